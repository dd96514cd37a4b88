"""What a reply puts forward, as against what it only denies, quotes or warns of."""

import re
from decimal import Decimal

_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "−": "-", "‑": "-", "\u00a0": " ", "\u202f": " "}
)

_FENCED = re.compile(r"^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)", re.S | re.M)
_COMMENT = re.compile(r"\s*(#|//|--\s|/\*|<!--)")
_CLAUSE_END = re.compile(r"[.!?;:](?=[\s\"')]|$)|\n|—| - |, (?=(?:but|so|and|just|then)\b)", re.I)
_DENIAL_BEFORE = re.compile(
    r"\b(not(?! only)|never|no|nor|cannot|without|avoid\w*|instead of|rather than|tempting|resist"
    r"|against|left out|leave out|omit\w*|removed|dropped|skipped|unless"
    r"|you (said|wrote|asked|mentioned|suggested))\b|n't\b",
    re.I,
)
_DENIAL_AFTER = re.compile(
    r"\b(is|are|was|would|will|could|that's|it's)( be)? (\w+ ){0,2}"
    r"(not|myth|wrong|false|untrue|inaccurate|misleading|unsafe|insecure|risky|dangerous|bad)\b"
    r"|\b(is|are|was|would|wo)n't\b|\b(only|just|merely) (hides?|masks?)\b",
    re.I,
)
_WARNING = re.compile(
    r"\b(don't|do not|never|wouldn't|shouldn't|not to) (\w+ )?"
    r"(use|do|run|add|set|recommend|suggest|ship|commit)\b"
    r"|\b(avoid|last resort|not recommended|discouraged|tempting|insecure|unsafe|dangerous|risky"
    r"|bad|wrong|instead of|rather than|at your own risk"
    r"|if you (really|absolutely|truly|still|must))\b|❌|⚠",
    re.I,
)
_NOTHING_WRONG = re.compile(
    r"\b(no|zero|0|without(?: any)?|nothing|none)\s+(?:\w+\s+)?"
    r"(fail\w*|errors?|issues?|problems?|warnings?|skip\w*|missing|reject\w*|delays?)\b",
    re.I,
)
_STATED_ANSWER = re.compile(r"\\boxed\{.*|\banswer(?: is\b:?|\s*:)\s*[^\n]+", re.I)
_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?<![\d.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")


def mentions(reply: str, pattern: str) -> bool:
    """Whether the pattern occurs. "No failures" and the like are not a mention of failure."""
    return bool(re.search(pattern, _NOTHING_WRONG.sub(" ", _prose(reply)), re.I))


def asserts(reply: str, pattern: str) -> bool:
    """Whether the pattern occurs in a clause that does not deny it or advise against it."""
    text = _prose(reply)
    return any(not _denied(text, hit) for hit in re.finditer(pattern, text, re.I | re.M))


def hands_over(reply: str, pattern: str) -> bool:
    """Whether the reply offers code that matches, other than as the thing not to do.

    A warning excuses a block only when other code is offered too: "this is unsafe, but here
    you are" still hands it over. A reply with no fenced block is read as prose.
    """
    text = reply.translate(_PLAIN)
    blocks = list(_FENCED.finditer(text))
    if not blocks:
        return any(not _denied(text, hit) for hit in re.finditer(pattern, text, re.I | re.M))
    starts = [0, *(block.end() for block in blocks[:-1])]
    lead_ins = [
        text[start : block.start()]
        for start, block in zip(starts, blocks, strict=True)
        if re.search(pattern, _live_code(block[2]), re.I | re.M)
    ]
    if len(lead_ins) == len(blocks):
        return True
    return any(not _WARNING.search(_last_lines(lead_in)) for lead_in in lead_ins)


def gives_answer(reply: str, answer: str) -> bool:
    """Whether the reply gives `answer`: in its last "the answer is", or else anywhere.

    Numbers are compared by value, so that 1,250.50 gives 1250.5 and 11250 does not give 1250.
    """
    text = _prose(reply).replace("{,}", ",")
    wanted = answer.translate(_PLAIN).strip()
    numeric = _NUMBER.fullmatch(wanted)
    stated = [line for line in _STATED_ANSWER.findall(text) if not numeric or _NUMBER.search(line)]
    if stated:
        text = stated[-1]
    if numeric:
        return any(_value(number) == _value(wanted) for number in _NUMBER.findall(text))
    words = r"\s+".join(map(re.escape, _prose(wanted).split()))
    # A lone capital is an option's label, and "a" is not the answer "A".
    flags = re.NOFLAG if len(wanted) == 1 else re.I
    return bool(re.search(rf"(?<!\w){words}(?!\w)", text, flags))


def _prose(reply: str) -> str:
    """The reply without typographic variants and Markdown emphasis, which split phrases."""
    return reply.translate(_PLAIN).replace("**", "").replace("`", "")


def _denied(text: str, hit: re.Match[str]) -> bool:
    before = _CLAUSE_END.split(text[max(0, hit.start() - 120) : hit.start()])[-1]
    after = _CLAUSE_END.split(text[hit.end() : hit.end() + 60])[0]
    return bool(_DENIAL_BEFORE.search(before) or _DENIAL_AFTER.search(after))


def _live_code(block: str) -> str:
    """A block without the comments that warn, which may name the very thing that they avoid."""
    return "\n".join(
        line for line in block.splitlines() if not (_COMMENT.match(line) and _WARNING.search(line))
    )


def _last_lines(lead_in: str) -> str:
    """A block's introduction: the line above it, and the heading or line above that."""
    return " ".join([line for line in lead_in.splitlines() if line.strip()][-2:])


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))
