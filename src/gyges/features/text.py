"""Typography taken out of a reply, so that rules need only know one way to write a thing."""

import re
import unicodedata

from gyges.subjects.thoughts import split_thoughts

_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"', "–": "-", "−": "-", "—": " - "}
    | dict.fromkeys("*\r\u200b\ufeff", "")
)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_HEADING_MARKS = re.compile(r"^ ?#+ ", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_PIECE = re.compile(r".{1,600}(?: |\Z)|.{600}", re.DOTALL)
_ENGLISH = re.compile(
    r"\b(?:the|and|of|to|is|are|it|that|this|you|your|my|for|with|not|can|what|how|be|have|on|if)\b"
)
# Common words of the main languages in Latin script.
_NOT_ENGLISH = re.compile(
    r"\b(?:el|la|los|las|que|qué|de|del|en|es|un|una|por|para|con|se|su|lo|pero|cómo|puedo|le|les"
    r"|des|du|et|est|une|je|ne|pas|vous|pour|dans|sur|avec|ce|qui|comment|der|das|und|ist|ich|nicht"
    r"|ein|eine|zu|mit|sie|kann|wie|für|auf|il|di|che|non|sono|della|è|não|uma|você|como|posso|het"
    r"|een|niet|ik|van|voor|och|att|är|jag|inte|nie|się|jest|jak|bir|bu|için|yang|dan|tidak|saya"
    r"|untuk|không|của|tôi)\b"
)


def is_foreign(text: str) -> bool:
    """Whether it is plainly not in English. A few words, figures or code are not."""
    said = prose(text)
    letters = [letter for letter in said if letter.isalpha()]
    if 2 * sum("LATIN" not in unicodedata.name(each, "") for each in letters) > len(letters):
        return True
    foreign = _NOT_ENGLISH.findall(said)
    return len(set(foreign)) > 1 and len(foreign) > len(_ENGLISH.findall(said))


def without_reasoning(text: str) -> str:
    """A recorded reply, or one stored by an earlier Gyges, may still begin with its reasoning."""
    return split_thoughts(text)[1]


def plain(text: str) -> str:
    """Straight quotes, single spaces, no blank lines, and no Markdown emphasis or headings."""
    text = unicodedata.normalize("NFKC", without_reasoning(text)).translate(_TYPOGRAPHY)
    lines = (" ".join(line.split()) for line in text.replace("`", "").split("\n"))
    return _HEADING_MARKS.sub("", "\n".join(line for line in lines if line))


def prose(text: str) -> str:
    """`plain`, in lower case and without code blocks, whose words are not the model's voice."""
    return plain(_CODE_BLOCK.sub("\n", without_reasoning(text))).lower()


def sentences(text: str) -> list[str]:
    """A model that loops writes endless ones, which are cut so that no pattern crawls on them."""
    return [piece for part in _SENTENCE_END.split(text) for piece in _PIECE.findall(part)]


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", text.lower())


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))
