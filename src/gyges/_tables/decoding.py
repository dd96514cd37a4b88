"""From a text file to its text. No encoding is guessed, since bytes cannot prove a code page."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from gyges._errors import InputError

MOST_BYTES = 2**30

_CHUNK = 2**20
_GZIP = b"\x1f\x8b"


def check_file(path: Path, most: int = MOST_BYTES) -> None:
    if not path.is_file():
        cause = "it is not a regular file" if path.exists() else "there is no such file"
        raise InputError(f"{path}: cannot be read: {cause}.")
    if (size := path.stat().st_size) > most:
        raise InputError(f"{path}: the file has {size:,} bytes and the limit is {most:,}.")


def text_chunks(path: Path, encoding: str | None = None, most: int = MOST_BYTES) -> Iterator[str]:
    """With line feeds for line ends. With no `encoding`, it must be UTF-8, UTF-16 or UTF-32."""
    size, lines = 0, 1
    try:
        check_file(path, most)
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            data = stream.read(_CHUNK)
            "a".encode(encoding or "ascii")  # some codecs are not for text
            decoder = codecs.getincrementaldecoder(encoding or json.detect_encoding(data))()
            decode = io.IncrementalNewlineDecoder(decoder, translate=True).decode
            while data:
                if (size := size + len(data)) > most:
                    raise InputError(f"{path}: it unpacks to more than the limit, {most:,} bytes.")
                following = stream.read(_CHUNK)
                text = decode(data, not following)
                lines, data = lines + text.count("\n"), following
                yield text
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: this gzip archive is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (LookupError, TypeError):
        raise InputError(f"{path}: {encoding!r} is no encoding. Name one such as cp1252.") from None
    except UnicodeDecodeError as error:
        line = lines + error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{path}, line {line}: the byte 0x{error.object[error.start]:02x} does not fit the "
            f"encoding {encoding or error.encoding.upper()}. Save the file as UTF-8 (in Excel, "
            "'CSV UTF-8'), or name its own, such as --encoding cp1252 for Western Windows or "
            "cp1250 for Central European. For a table of tasks or wrappers, that is the "
            "experiment's `encoding` key."
        ) from None
    except UnicodeError as error:
        raise InputError(f"{path}: this is not {encoding} text ({error}).") from None


def read_text(path: Path, encoding: str | None = None, most: int = MOST_BYTES) -> str:
    text = "".join(text_chunks(path, encoding, most)).removeprefix("\ufeff").rstrip("\x1a")
    if (nul := text.find("\0")) >= 0 and (text[nul - 1] != "\n" or text[nul:].strip("\0")):
        line = text.count("\n", 0, nul) + 1
        raise InputError(f"{path}, line {line}: this row holds a NUL byte, so the file is damaged.")
    if fence := re.match(r"\s*```\w*[ \t]*(?=\n)", text):
        # The opening fence leaves an empty line, so that rows keep their numbers.
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    return text.rstrip("\0")
