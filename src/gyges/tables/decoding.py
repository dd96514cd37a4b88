"""From the bytes of a text file to its text, whatever saved it."""

import codecs
import re
from typing import NamedTuple

from gyges.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_OTHER_SCRIPTS = ["cp1251", "cp932", "gb18030", "cp949", "cp950", "cp1253", "cp1255", "cp1256"]
_SAMPLE = 100_000
_FIX = "Save the file as UTF-8 (in Excel, 'CSV UTF-8')."


class Decoded(NamedTuple):
    text: str
    """With line feeds for line ends."""
    guess: str | None
    """The encoding, if it was a guess among scripts that the bytes cannot prove."""


def decode(data: bytes, source: str) -> Decoded:
    encoding = _declared_encoding(data)
    try:
        return Decoded(_tidy(data.decode(encoding or "utf-8")), None)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        refusal = InputError(
            f"{source}, line {line}: the byte 0x{data[error.start]:02x} is not valid "
            f"{error.encoding}, and no other encoding fits the whole file. {_FIX}"
        )
        sample = data[max(0, error.start - _SAMPLE) : error.start + _SAMPLE]
    if encoding or b"\0\0" in sample or _mostly_utf8(sample):
        raise refusal
    guess = None if _looks_western(sample) else _guess_script(sample)
    try:
        return Decoded(_tidy(data.decode(guess or "cp1252")), guess)
    except UnicodeDecodeError:
        raise refusal from None


def _declared_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 with no mark shows as a zero in every other byte of its header.
    for start, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if data[start:8:2] == b"\0" * 4:
            return encoding
    return None


def _mostly_utf8(sample: bytes) -> bool:
    """Two files joined, or a damaged one: any single-byte reading would garble the rest."""
    text = sample.decode("utf-8", errors="replace")
    broken = text.count("\ufffd")
    return len(re.findall(r"[^\x00-\x7f]", text)) - broken >= broken


def _looks_western(sample: bytes) -> bool:
    """Accents stand alone among ASCII letters; other scripts come in long runs."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    return sum(length for length in runs if length > 2) < sum(runs) / 3


def _guess_script(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    lines = [line for line in sample.splitlines() if not line.isascii()]
    whole_lines = lines[:-1] if len(sample) >= _SAMPLE and len(lines) > 1 else lines
    best = from_bytes(b"\n".join(whole_lines), cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best else "cp1252"


def _tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip("\x1a").replace("\0", "")
    if fence := re.match(r"\s*```\w*[ \t]*(?=\n)", text):
        # The opening fence leaves an empty line, so that rows keep their numbers.
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    return text
