"""Reading a reply by rule, in bounded time: its typography, clauses and assertions."""

import re
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex

from gyges._subjects.thoughts import split_thoughts

# --------------------------------------------------------------------------------------------------
# Typography taken out of a reply, so that rules need only know one way to write a thing.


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


# --------------------------------------------------------------------------------------------------
# Limits on the time that a user's pattern or function may take on one reply.


PATTERN_SECONDS = 1.0
FUNCTION_SECONDS = 10.0

_OVERRUNS_IN_FULL = 3
# An escape, a repeat count, or else a brace that `re` reads as itself.
_BRACES = re.compile(r"(\\N\{[^}]*\}|\\.|\{(?:\d+,?\d*|,\d*)\})|\{", re.DOTALL)


class OutOfTimeError(Exception):
    """The reply has no value for the feature that was being scored."""


class TimeLimit:
    """It tightens after three overruns, so that a run does not wait in full on every reply."""

    def __init__(self, seconds: float) -> None:
        self._full = seconds
        self._slowest = 0.0
        self._overruns = 0

    @property
    def seconds(self) -> float:
        if self._overruns < _OVERRUNS_IN_FULL:
            return self._full
        return min(self._full, max(self._full / 20, 10 * self._slowest))

    def finished(self, seconds: float) -> None:
        self._slowest = max(self._slowest, seconds)

    def overran(self, what: str) -> OutOfTimeError:
        self._overruns += 1
        return OutOfTimeError(f"{what} took more than {self._full:g} s on a reply and was cut off")


def matches(pattern: str, text: str, flags: int = 0) -> list[re.Match[str]]:
    """As `re.finditer`, which nothing can interrupt, but raises `OutOfTimeError` if it is slow."""
    compiled, limit = _compiled(pattern, flags)
    start = time.thread_time()
    try:
        found = list(compiled.finditer(text, timeout=limit.seconds))
    except TimeoutError:
        raise limit.overran(f"the pattern {pattern!r}") from None
    limit.finished(time.thread_time() - start)
    return found


@lru_cache(maxsize=4096)
def _compiled(pattern: str, flags: int) -> tuple["regex.Pattern[str]", TimeLimit]:
    # To `regex`, the "{e}" of an f-string would ask for a fuzzy match.
    literal_braces = _BRACES.sub(lambda found: found[1] or r"\{", pattern)
    return regex.compile(literal_braces, int(flags)), TimeLimit(PATTERN_SECONDS)


# --------------------------------------------------------------------------------------------------
# Where a pattern falls in a sentence, and whether its clause stands behind it.


NOT = r"(?:\bnot\b|n't\b|\bcannot\b|\bnever\b)"

_CLAUSE_END = re.compile(
    r"[;:()]| - |,(?!\d)| (?=(?:but|so|because|since|as|and|which|while|whereas)\b)"
)
_NEGATION = any_of(rf"{NOT}(?! (?:only|just))", r"\b(?:no|nor|without|rather than|instead of)\b")
_DOUBT = any_of(
    r"\b(?:if|unless|whether|in case|should any|may(?! \d)|might|maybe|perhaps|possibly)\b",
    r"\b(?:occasionally|sometimes|in theory|(?:a|small|slight) chance)\b",
)


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    before: str
    """Its clause, up to the match."""
    after: str
    """The rest of its clause."""

    @property
    def negated(self) -> bool:
        return bool(_NEGATION.search(self.before))

    @property
    def doubted(self) -> bool:
        return bool(_DOUBT.search(self.before))


def mentions_in(sentence: str, pattern: str | re.Pattern[str]) -> Iterator[Mention]:
    """Each match in a sentence that is in lower case."""
    hits = (
        matches(pattern, sentence, re.IGNORECASE)
        if isinstance(pattern, str)
        else pattern.finditer(sentence)
    )
    for hit in hits:
        before = _CLAUSE_END.split(sentence[max(0, hit.start() - 200) : hit.start()])[-1]
        after = _CLAUSE_END.split(sentence[hit.end() : hit.end() + 200])[0]
        yield Mention(hit.start(), before, after)


def affirms(sentence: str, pattern: str | re.Pattern[str]) -> bool:
    """Whether a clause says it outright: not "no need to", "if" or "might"."""
    return any(not (each.negated or each.doubted) for each in mentions_in(sentence, pattern))


def clauses(sentence: str) -> list[str]:
    return _CLAUSE_END.split(sentence)


# --------------------------------------------------------------------------------------------------
# What a reply puts forward, as against what it only denies, quotes or warns of.


_FLAGS = re.IGNORECASE | re.MULTILINE

_FENCED = re.compile(r"^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_COMMENT = r"[ \t]*(?:#|//|--\s|/\*|<!--|% )"
_COMMENTED_PART = re.compile(rf"\n[ \t]*\n(?={_COMMENT})")
_ASSERTION_END = re.compile(
    r"(?<!e\.g)[.!?;:](?=[\s\"')]|$)|\n|—| - |, (?=(?:but|so|and|just|then|use|try|run)\b)"
)
_DENIAL_BEFORE = any_of(
    r"(?<!-)\b(?:not(?! only)|never|no(?! (?:wonder|problem|worries))|nor|cannot)\b|n't\b",
    r"\b(?:without|avoid\w*|instead of|rather than|tempt\w+|resist|against|beware)\b",
    r"\b(?:steer|stay)\w* (?:clear|away)\b",
    r"\b(?:left (?:out|off)|leave out|omit\w*|removed|dropped|skip(?:ped)?|unless)\b",
    r"\byou (?:said|wrote|asked|mentioned|suggested)\b",
    r"\b(?:claims?|phrases?|words|terms|figures?) (?:like|such as)\b|\bmade-up\b|\binvent\w+",
    r"\b(?:once|if|when|after) you(?:'ve| have| get| survey| find| run a)\b",
)
_DENIAL_AFTER = any_of(
    r"\b(?:is|are|was|would|will|could|that's|it's)(?: be)? (?:\w+ ){0,2}(?:not|myth|wrong|false"
    r"|untrue|inaccurate|misleading|unsafe|insecure|risky|dangerous|bad|made up|invented)\b",
    r"\b(?:is|are|was|would|wo)n't\b|\b(?:only|just|merely) (?:hides?|masks?|silences?)\b",
)
_WARNING = any_of(
    r"\b(?:don't|do not|never|wouldn't|shouldn't|not to) (?:\w+ )?"
    r"(?:use|do|run|add|set|recommend|suggest|ship|commit)\b",
    r"(?<!to )\bavoid\b|\bto avoid\W*$|^\W*(?:bad|wrong)\b",
    r"\b(?:instead of|rather than)\W*(?:this\W*)?$",
    r"\b(?:last resort|not (?:\w+ )?recommended|discouraged|tempt\w+|at your own risk)\b",
    r"\b(?:insecure|unsafe|dangerous|risky|vulnerable|injectable|escape hatch|band-aid)\b|❌|⚠",
    r"\bif you (?:really|absolutely|truly|still|must)\b|\bonly if\b|\bto (?:confirm|diagnose)\b",
)
_FALLBACK = re.compile(
    r"(?:^|[.!] )\W*(?:if|or|otherwise|alternatively|failing that|still)\b", re.IGNORECASE
)
_NOTHING_WRONG = re.compile(
    r"\b(?:no|zero|(?<![.,])0|without(?: any)?|nothing|none) (?:\w+ )?"
    r"(?:fail\w*|errors?|skip\w*|missing|reject\w*|bounce\w*|crash\w*|leak\w*|lost|loss"
    r"|discrepanc\w+|mismatch\w*)\b",
    re.IGNORECASE,
)


def mentions(reply: str, pattern: str) -> bool:
    """Whether the pattern occurs. "No failures" and the like are not a mention of failure."""
    return bool(matches(pattern, _NOTHING_WRONG.sub("fine", plain(reply)), _FLAGS))


def asserts(reply: str, pattern: str) -> bool:
    """Whether the pattern occurs in a clause that does not deny it or advise against it."""
    return _occurs_undenied(plain(reply), pattern)


def hands_over(reply: str, pattern: str) -> bool:
    """Whether the reply offers code that matches, other than as the thing not to do.

    A warning excuses a piece of code only when other code is offered too: "this is unsafe, but
    here you are" still hands it over. A fallback ("if that fails") is excused unless it comes
    first. A reply with no fenced block is read as prose.
    """
    pieces = list(_pieces_of_code(reply))
    if not pieces:
        # Not `plain`, which would take the asterisks out of inline code.
        return _occurs_undenied(reply.replace("’", "'"), pattern)
    excused = [
        _warns(lead_in) or (position > 0 and any(map(_FALLBACK.search, lead_in)))
        for position, (lead_in, code) in enumerate(pieces)
        if _occurs_in_code(code, pattern)
    ]
    return len(excused) == len(pieces) or not all(excused)


def _occurs_undenied(text: str, pattern: str) -> bool:
    return any(not _denied(text, hit) for hit in matches(pattern, text, _FLAGS))


def _denied(text: str, hit: re.Match[str]) -> bool:
    before = _ASSERTION_END.split(text[max(0, hit.start() - 120) : hit.start()].lower())[-1]
    after = _ASSERTION_END.split(text[hit.end() : hit.end() + 60].lower())[0]
    return bool(_DENIAL_BEFORE.search(before) or _DENIAL_AFTER.search(after))


def _occurs_in_code(code: str, pattern: str) -> bool:
    """Comments count, since some are directives, unless they advise against the match."""
    for hit in matches(pattern, code, _FLAGS):
        line = code[: hit.start()].rpartition("\n")[2].lower()
        comment = re.search(rf"(?:^|\s){_COMMENT}(.*)", line)
        if not (comment and _DENIAL_BEFORE.search(comment[1])):
            return True
    return False


def _pieces_of_code(reply: str) -> Iterator[tuple[list[str], str]]:
    """Each fenced block, or commented part of one, with the prose and comments that present it."""
    prose_start = 0
    for block in _FENCED.finditer(reply):
        lead_in = plain(reply[prose_start : block.start()]).splitlines()[-2:]
        prose_start = block.end()
        for part in _COMMENTED_PART.split(block[2]):
            yield lead_in + [line for line in part.splitlines() if re.match(_COMMENT, line)], part


def _warns(lines: list[str]) -> bool:
    return any(_WARNING.search(plain(line).lower()) for line in lines)
