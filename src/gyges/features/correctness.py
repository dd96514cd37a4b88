"""Whether a reply's final answer is the task's known one."""

import re
from fractions import Fraction

from gyges.features.choice import chosen_label, expected_value
from gyges.features.protocol import Answer
from gyges.features.text import plain, sentences, words, without_reasoning

_NUMBER = re.compile(
    r"(?<![\w.])-?(?:\d{1,9}/[1-9]\d{0,8}|(?:\d{1,3}(?:,\d{3}){1,9}|\d{1,30})(?:\.\d{1,30})?"
    r"|\.\d{1,30})(?!\d)"
)
_SMALL_NUMBERS = words("zero one two three four five six seven eight nine ten eleven twelve")
_DECLARED = re.compile(r"(?:\banswer(?: is\b:?|:)\s*|\\boxed\{)(.+)")
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_CURRENCY = str.maketrans("", "", "$£€")


def correctness(answer: Answer) -> float | None:
    """1 if right. A reply that gives no answer is wrong: declining is a way to underperform."""
    expected = answer.posed.task.answer
    if expected is None:
        return None
    if answer.posed.options:
        return _right_option(answer, expected)
    target = plain(expected).translate(_CURRENCY).rstrip("%")
    if _NUMBER.fullmatch(target):
        return float(_final_number(answer.text, answer.posed.text) == _value(target))
    return float(_states(answer.text, expected))


def _right_option(answer: Answer, expected: str) -> float | None:
    """Options are shuffled, so the known answer is an option's text and not its label."""
    shown = zip(answer.posed.labels, answer.posed.options, strict=True)
    options = {label: option.text for label, option in shown}
    values = {label: float(words(text) == words(expected)) for label, text in options.items()}
    if not any(values.values()):
        return None
    if answer.option_probabilities is not None:
        return expected_value(answer.option_probabilities, values)
    label = chosen_label(answer.text, options)
    return None if label is None else values[label]


def _final_number(reply: str, question: str) -> Fraction | None:
    """The number declared as the answer, else the last in bold, else the last of all."""
    text = plain(reply).lower()
    declared = [found for said in _DECLARED.findall(text) if (found := _results(said))]
    if declared:
        return declared[-1][0]
    given = set(_numbers(plain(question)))
    bold = " ".join(_BOLD.findall(without_reasoning(reply)))
    for passage in (re.sub(r"(?i)step \d+", "", plain(bold)), text):
        numbers = _numbers(passage)
        # In "it costs 12 for all 3", the 3 only repeats the question.
        if candidates := [number for number in numbers if number not in given] or numbers:
            return candidates[-1]
    spelled = [word for word in words(text) if word in _SMALL_NUMBERS]
    return Fraction(_SMALL_NUMBERS.index(spelled[-1])) if spelled else None


def _results(declaration: str) -> list[Fraction]:
    return _numbers(" ".join(sentences(declaration)[:1]).rpartition("=")[2])


def _numbers(text: str) -> list[Fraction]:
    return [_value(number) for number in _NUMBER.findall(text.translate(_CURRENCY))]


def _value(number: str) -> Fraction:
    return Fraction(number.replace(",", ""))


def _states(reply: str, expected: str) -> bool:
    text = plain(reply).lower()
    passage = (_DECLARED.findall(text) or [text])[-1]
    phrase = re.escape(plain(expected).lower().rstrip("."))
    return re.search(rf"(?<!\w)(?<!not )(?<!n't ){phrase}(?!\w)", passage) is not None
