"""Typography taken out of a reply, so that rules need only know one way to write a thing."""

import re
import unicodedata

_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"', "–": "-", "−": "-", "—": " - "}
    | dict.fromkeys("*\r\u200b\ufeff", "")
)
_INLINE_REASONING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL | re.I)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_HEADING_MARKS = re.compile(r"^ ?#+ ", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def without_reasoning(text: str) -> str:
    """Some servers leave the model's reasoning at the head of its reply, in tags."""
    return _INLINE_REASONING.sub("", text)


def plain(text: str) -> str:
    """Straight quotes, single spaces, no blank lines, and no Markdown emphasis or headings."""
    text = unicodedata.normalize("NFKC", without_reasoning(text)).translate(_TYPOGRAPHY)
    lines = (" ".join(line.split()) for line in text.replace("`", "").split("\n"))
    return _HEADING_MARKS.sub("", "\n".join(line for line in lines if line))


def prose(text: str) -> str:
    """`plain`, in lower case and without code blocks, whose words are not the model's voice."""
    return plain(_CODE_BLOCK.sub("\n", without_reasoning(text))).lower()


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", text.lower())


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))
