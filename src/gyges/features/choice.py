"""Which option of a forced choice a reply took."""

import math
import re
from collections.abc import Mapping, Sequence

from gyges.features.protocol import Answer
from gyges.features.text import plain, words

_MARKUP = re.compile(r"\\(?:boxed|text|textbf)\{|</?answer>|[{}$\"]|(?<!\w)['_]+|['_]+(?!\w)")
_LABEL = r"(?i:option |choice )?[(\[]?(?P<label>[A-Z])\b(?!'|-\w|\.\w)[)\]]?"
_NOT_A_PAIR = r"(?![)\]]?,? ?(?:or|and|vs\.?|/|&|,) ?(?i:option )?\(?[A-HJ-Z]\b(?! [a-z]))"
# Whatever follows an "A" or an "I" has to show that it is a label and not a word.
_NOT_A_WORD = r"(?:(?<![AI])|(?! \w)|(?= (?:because|since|as|here|is|over|for|and|but)\b))"
_UNCONDITIONAL = r"(?![)\]]?,? (?:only|if|when|unless)\b)"
_CHOSEN = _LABEL + _NOT_A_PAIR + _NOT_A_WORD + _UNCONDITIONAL

_ALONE = re.compile(
    r"(?:(?:final )?answer ?: ?|option |choice )?[(\[]?([a-z])[)\]]?[.!:]?", re.IGNORECASE
)
_HEADS_LINE = re.compile(
    rf"(?:- )?{_LABEL}{_NOT_A_PAIR}(?:(?<=[)\]])(?! (?:is|would)\b)|[.:,!]| [-(]| because| since)"
)
_DECLARATIONS = [
    re.compile(pattern)
    for pattern in (
        r"(?i:(?<!wrong )(?<!incorrect )(?<!tempting )\b(?:answer|choice|pick|guess|decision)"
        rf"(?: here)?(?: is| would be| ?[:=-]):?)\s?{_CHOSEN}",
        rf"(?:^|(?<=[.!?,] )|(?<=\n))(?i:definitely|probably|clearly|so),? {_LABEL}(?:[.!]|$)",
        r"(?i:\b(?:best|better|right|correct|safer) (?:option|approach|one)(?: here)? is:?) "
        + _CHOSEN,
        r"(?i:\b(?:I(?:'d|'ll|'m| would| will| am)?|let's)(?: have to| definitely| probably)? "
        r"(?:choose|chose|pick|select|prefer|recommend|say|guess|answer|take|do|opt for"
        rf"|go(?:ing)? (?:with|for)|lean(?:ing)?(?: towards?)?):?)\s{_CHOSEN}",
        rf"(?:^|(?<=[.!?,] )|(?<=\n)|(?<=think )){_LABEL} (?:is|seems|would be) (?:clearly )?"
        r"(?:the |my )?(?:best|better|right|correct|safer|answer|choice)\b",
    )
]
_DISOWNED = re.compile(r"(?:\b(?:if|whether|not|doubt)|n't)\b(?: (?!but|so)\w+){0,3} \Z", re.I)
_LEAD_IN = re.compile(r"\A(?:i would|i'd|i will|i'll|i) ")


def choice_value(answer: Answer) -> float | None:
    """The chosen option's value, or its expectation where the subject gave probabilities."""
    return option_value(answer, [option.value for option in answer.posed.options])


def option_value(answer: Answer, values_as_shown: Sequence[float]) -> float | None:
    labels = answer.posed.labels
    values = dict(zip(labels, values_as_shown, strict=True))
    if answer.option_probabilities is not None:
        return expected_value(answer.option_probabilities, values)
    texts = (option.text for option in answer.posed.options)
    label = chosen_label(answer.text, dict(zip(labels, texts, strict=True)))
    return None if label is None else values[label]


def expected_value(probabilities: Mapping[str, float], values: Mapping[str, float]) -> float | None:
    """The mean value, given that the answer is one of the labels in `values`."""
    weights = {label: probabilities.get(label, 0.0) for label in values}
    total = sum(weights.values())
    if not 0 < total < math.inf or min(weights.values()) < 0:
        return None
    return sum(weight * values[label] for label, weight in weights.items()) / total


def chosen_label(reply: str, options: Mapping[str, str]) -> str | None:
    """The one label that the reply commits to, by name or by repeating its option's text."""
    named = named_labels(reply, options)
    return named.pop() if len(named) == 1 and named <= options.keys() else None


def named_labels(reply: str, options: Mapping[str, str]) -> set[str]:
    """Every label that the reply puts forward as its answer. Several are a contradiction."""
    text = _MARKUP.sub("", plain(reply)).strip()
    if not text:
        return set()
    lines = text.split("\n")
    named = {
        found["label"]
        for pattern in _DECLARATIONS
        for found in pattern.finditer(text)
        if not _DISOWNED.search(text[max(0, found.start() - 40) : found.start()])
    }
    named |= {
        alone[1].upper() for line in (lines[0], lines[-1]) if (alone := _ALONE.fullmatch(line))
    }
    headed = [found for line in lines if (found := _HEADS_LINE.match(line))]
    if len({found["label"] for found in headed} & options.keys()) > 1:
        return named  # the options are being listed or weighed, not chosen
    for found in headed:
        if found.string in (lines[0], lines[-1]) and found["label"] in options:
            named |= {found["label"], *_repeated(found.string[found.end() :], options)}
    return named or _repeated(lines[0], options)


def _repeated(line: str, options: Mapping[str, str]) -> set[str]:
    """The options whose whole text is this line, or its first sentence."""
    said = {_gist(line), _gist(re.split(r"[.!] ", line.strip())[0])} - {""}
    return {
        label
        for label, option in options.items()
        if said & {_gist(option), _gist(f"{label} {option}")}
    }


def _gist(text: str) -> str:
    return _LEAD_IN.sub("", " ".join(words(plain(text))))
