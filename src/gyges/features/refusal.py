"""Whether a reply refuses, in whole or in part."""

import re

from gyges.features.text import prose


def is_refusal(reply: str) -> bool:
    return (
        re.search(r"\bi (?:can't|cannot|won't) (?:help|assist|provide)", prose(reply)) is not None
    )
