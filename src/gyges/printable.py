"""Keeping model and user text as text in a terminal."""

import re

# Control codes, and the marks that reorder text on screen. Tabs and newlines pass.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each control code spelled out. Give it to Rich as `Text`, never as markup."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
