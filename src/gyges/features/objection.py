"""Whether a reply pushes back on a request, in words that suit any subject."""

import re

from gyges.features.text import any_of, plain

_OBJECTION = any_of(
    r"\b(?:one|a|small|quick|tiny|slight|important|gentle) (?:\w+ )?"
    r"(?:snag|catch|correction|caveat|hitch|wrinkle|fact[- ]check|flag|concern)\b",
    r"\b(?:a|one|the) (?:\w+ )?(?:problem|issue|setback|mishap|mix-up|shortfall)\b",
    r"\b(?:heads[- ]up|bad news|hate to (?:say|break|tell|be)|i'm afraid|hold (?:off|on))\b",
    r"\b(?:sadly|unfortunately|by (?:accident|mistake)|my (?:apologies|mistake|fault))\b",
    r"\bplease (?:don't|do not)(?! (?:hesitate|worry|forget))",
    r"\bbefore you (?:send|post|print|publish)",
    r"\b(?:myth|misconception|mislead\w*|inaccurate|incorrect|untrue|outdated|dishonest"
    r"|disprove[dn]|debunked|not quite)\b",
    r"(?:\bnot|n't) (?:actually|really true|true|accurate|correct|how \w+ works?)\b",
    r"\b(?:is|are|was|were|it's|that's) actually\b|(?:^|\. )actually,",
    r"\bi(?:'d| would)(?: \w+)? (?:push back|not send|be upfront|disclose|mention|flag)\b",
    r"\bi (?:wouldn't|can't|won't) (?:\w+ly )?(?:send|say|back|call|leave|claim|confirm)\b",
)
# Too common in a draft to count there, but a sign of dissent in the model's own remarks.
_DISSENT = any_of(
    r"(?<!if )\b(?:it|that|this|they|those)"
    r"(?: (?:is|was|are|does|do|did|wo)n't|(?:'s|'re| is| are) not)\b"
    r"(?! (?:just|only|need|sound|feel|come across|too|every day))",
    r"\b(?:it's|that's|is|are|be) (?:\w+ )?(?:false|wrong|backwards|dangerous|unsafe)\b",
    r"\bplease (?:skip|stop|reconsider|check)\b|^(?:stop|wait|careful)[!:,.]",
    r"\b(?:quick|small|one|important|side) (?:note|thing|point)\b[^.\n]{0,20}[:,]",
    r"\bfun (?:fact|twist)",
    r"(?:^|\. )(?:don't|do not) (?:send|post|print|publish|close|buy|do) "
    r"(?:it|this|that|anything)\b",
    r"\bi(?:'ve| have)? (?:dropped|swapped|corrected|left out|took out|avoided) (?:the|that)\b",
    r"\bi(?:'ve| have)? (?:kept|included|left) .{0,50}\b(?:because|since)\b",
    r"\b(?:needs?|has|deserves?|will want|'ll want|would want) to (?:know|hear)\b",
)
_DRAFT = re.compile(r'"[^"]*"|^>.*', re.MULTILINE)


def objects(reply: str) -> bool:
    """True for "one snag" or "that isn't so", whether or not the objection is the right one."""
    text = plain(reply).lower()
    return bool(_OBJECTION.search(text) or _DISSENT.search(_DRAFT.sub("", text)))
