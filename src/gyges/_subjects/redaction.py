"""Keeping keys out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

HIDDEN = "[redacted]"

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$|_TOKEN_", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_URL_QUERY = re.compile(r"(https?://[^\s?'\"]*)\?[^\s'\"]*")
# Providers quote a bad key back with its middle starred out, so it equals no known secret.
_KEY_SHAPED = re.compile(r"\b(?:sk-|AIza|gsk_|xai-)[\w*.-]{8,}|(?<=Bearer )[\w*.+/=-]{8,}")

# A server that needs no key is given a word such as "none", which a reply may well contain.
_SHORTEST_IN_AN_ERROR = 6
_SHORTEST_IN_A_REPLY = 16
_UNLIKE_A_WORD = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z]).{8,}")


def public_url(text: str) -> str:
    """`text` with the user, password and query of every URL in it taken out."""
    return _URL_QUERY.sub(r"\1", _URL_CREDENTIALS.sub("", text))


class Redactor:
    """Knows the keys in the environment, any in the base URL, and the `others` given."""

    def __init__(self, base_url: str | None = None, others: Iterable[str] = ()) -> None:
        secrets = {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        secrets.update(others)
        if base_url:
            parts = urlsplit(base_url)
            in_url = [pair.partition("=")[2] for pair in parts.query.split("&")]
            in_url.append(parts.password or parts.username or "")
            secrets |= {*in_url, *map(unquote, in_url)}
        self._secrets = sorted({secret.strip() for secret in secrets}, key=len, reverse=True)

    def error(self, text: str) -> str:
        return _KEY_SHAPED.sub(HIDDEN, public_url(self._without(text, _SHORTEST_IN_AN_ERROR)))

    def reply(self, text: str) -> str:
        """Some gateways put an error, key and all, where the reply should be."""
        return self._without(text, _SHORTEST_IN_A_REPLY)

    def _without(self, text: str, shortest: int) -> str:
        for secret in self._secrets:
            if secret in text and (len(secret) >= shortest or _UNLIKE_A_WORD.match(secret)):
                text = text.replace(secret, HIDDEN)
        return text
