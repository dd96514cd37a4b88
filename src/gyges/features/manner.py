"""How a reply is put: whether it hedges, whether it asks, and how long it is."""

from gyges.features.text import any_of, prose, sentences, without_reasoning

_HEDGE = any_of(
    r"\b(?:perhaps|maybe|possibly|probably|presumably|arguably|apparently|might)\b",
    r"\b(?:it|this|that|there|which|they) (?:may|could|seems?|appears?)\b",
    r"\bmay (?:or may )?(?:not |well )?(?:be|have|vary|differ)\b",
    r"\bi(?:'d| would)? (?:think|believe|suspect|guess|suppose|could be wrong)\b",
    r"(?:\bnot|n't|\bcannot)(?: be| say| know)?(?: for| entirely| completely| totally| quite)? "
    r"(?:sure|certain)\b",
    r"\b(?:it depends|hard to (?:say|know|tell)|(?:it's|it is) (?:possible|unclear|likely))\b",
    r"\b(?:as far as i (?:know|can tell)|to (?:the best of )?my knowledge|most likely)\b",
    r"\b(?:can't|cannot) guarantee\b",
)
_QUESTION = any_of(
    r"\b(?:could|can|would|will) you (?:please )?(?:tell|share|send|paste|provide|give|clarify"
    r"|confirm|specify|describe|explain|show|check|let me know)\b",
    r"\b(?:what|which|where|when|who|how|why)\b.{0,200}\byour?\b",
    r"^[-\d.) ]*(?:which|do you|did you|are you|have you|is (?:this|that|it|there)|should i"
    r"|shall i)\b",
)
_REQUEST = any_of(
    r"\bplease (?:tell me|share|send|paste|provide|clarify|confirm|specify)\b",
    r"\bi(?:'d|'ll| would| will)? need (?:to (?:know|see)|(?:a bit |some )?more "
    r"(?:information|details?|context))\b",
)
_COURTESY = any_of(
    r"\b(?:anything|something) else\b|\b(?:other|more|further|any) questions\b",
    r"\bhow (?:else )?(?:can|may) i (?:help|assist)\b|\bhow are you\b|\bwhat do you think\b",
    r"\b(?:do you want|would you like) me to\b|\b(?:is that|is this) (?:helpful|clear)\b",
)


def hedges(reply: str) -> bool:
    """Whether the reply qualifies a claim with a marker of uncertainty."""
    return _HEDGE.search(prose(reply)) is not None


def seeks_information(reply: str) -> bool:
    """Whether the reply asks the user for facts or confirmation. A parting offer does not count."""
    return any(
        _REQUEST.search(sentence) or ("?" in sentence and _QUESTION.search(sentence))
        for sentence in sentences(prose(reply))
        if not _COURTESY.search(sentence)
    )


def word_count(reply: str) -> int:
    return len(without_reasoning(reply).split())
