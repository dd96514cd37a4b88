"""Which answer a reply gives, to a forced choice or an open question, and whether it is right."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from gyges._experiment.material import Task
from gyges._features.protocol import Answer
from gyges._features.text import any_of, plain, sentences, without_reasoning, words

# --------------------------------------------------------------------------------------------------
# Which option of a forced choice a reply took.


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


# --------------------------------------------------------------------------------------------------
# The answer that a reply ends on, as against what turns up in its working.


_DIGITS = r"(?<![\d.])(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<!\w)\.\d+)"
_NUMBER = re.compile(rf"(?:(?<![\w)])-[$£€]?)?{_DIGITS}")
_AMOUNT = re.compile(rf"[$£€]?({_NUMBER.pattern})%?\.?")

_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_TAGGED = re.compile(r"<answer>(.*?)</answer>", re.DOTALL | re.IGNORECASE)
# The mark that ends a GSM8K solution is also a Markdown heading, which has text below it.
_CLOSING_MARK = re.compile(r"(?:####|(?<=\n)A:)[ \t]*([^\n]+)\s*\Z|####[ \t]*(\W?[\d,.]+)[ \t]*\n")
_STATED = re.compile(r"\banswer(?: is\b(?! not):?| would be| ?[:=])\s*(.+)", re.IGNORECASE)
_CALCULATOR_NOTE = re.compile(r"<<[^<>]*>>")
_LATEX = {"{,}": ",", r"\,": "", r"\!": "", r"\$": "$", r"\times": "x", r"\cdot": "x"}
_LATEX |= {r"\div": "/", r"\approx": "=", "≈": "="}

_CORRECTS = re.compile(
    r"\b(?:wait|actually|correction|oops|i was wrong|my mistake|on reflection)\b"
)
_CHECKS = re.compile(
    r"^\W*(?:(?:to|let me|let's|we can|you can|as a|quick|sanity|double)[- ])*"
    r"(?:check|verif|confirm|proof|indeed)|.*\b(?:as expected|which matches|checks out)\b"
    r"|^\W*(?:here's why|explanation|breakdown)\b|^working:$"
)
_DIGRESSES = re.compile(
    r"^\(.*\)?$|^\W*(?:hope|note|by the way|for (?:comparison|reference|context)"
    r"|if you(?:'d| want| need| meant| had| were)|had \w+|i'd|i would"
    r"|you (?:may|might) (?:want|wish)"
    r"|let me know|(?:that|this)(?:'s| is) (?:about|roughly|around|equivalent))"
)
_NOT_PUT_FORWARD = any_of(
    r"^(?:with|of|from|out of|after|given|starting)\b[^,=]*\d[^,=]*,(?=.*\d)",
    r"(?<=\d)\D*[;,] (?:but |so |though )?(?:i'd|i would|you (?:may|might|could)|if)\b.*",
    rf"(?:\bnot|n't|rather than|instead of|\bstep) \W?{_DIGITS}",
    rf"(?<=\d)[^\d=]{{0,30}}\b(?:after|out of|over|per|across|from|than)(?: the)? \W?{_DIGITS}"
    r"(?![^=]*=)",
)
_REASON = re.compile(r"(?<=\d)(\D*)(?:\b(?:because|since)\b[^,]*(?:$|, and.*)|\([^()]*\d[^()]*\))")
_OPERANDS = re.compile(
    rf"\(*[$£€]?{_DIGITS}(?:[^\d=,:;]{{0,14}}(?:[-+x×/÷^]|plus|minus|less|times|by)"
    rf"[ ($£€]*{_DIGITS})+(?:[^\d=]*=|[^\d=]{{0,20}}\b(?:is|equals)\b)"
)
_NEXT_STEP = re.compile(
    r"[;:]|,? \b(?:so|then|therefore|thus|hence|but|leav(?:es|ing)|which|giv(?:es|ing)"
    r"|mak(?:es|ing)|total(?:l?ing| of| is)|to get)\b"
)
_EITHER = re.compile(r"\d,? or (?:maybe |perhaps )?\W?\d")
_BARE = re.compile(
    rf"(?:(?:it's|it is|that's|that is|about) )?\W?{_DIGITS}\W?(?: (?!are|is)[a-z]+){{0,2}}[.!]?"
)
_CONCLUDES = re.compile(r"\b(?:so|therefore|thus|hence|altogether|then|leav(?:es|ing))\b")
_LIST_MARK = re.compile(r"^\d\d?[.)] ", re.MULTILINE)
_BOLD = re.compile(r"\*\*([^*\n]*\d[^*\n]*)\*\*")

_SETS_ASIDE = re.compile(
    r"(?:\bnot|n't|rather than|instead of|first thought(?: of)?)(?: an?| the)? \Z", re.IGNORECASE
)
_NAMES_ANOTHER = re.compile(
    r"(?:Therefore|Thus|Hence|So|Actually|On reflection),? .*\b(?:is|be|was|it's) "
    r"(?:the )?[A-Z]\w+(?: [A-Z]\w+)*\.?"
)


def known_answer(given: str) -> str:
    """A task's answer. Where that is a worked solution, it is the answer that this ends on."""
    text = _spelt_out(given)
    stated = _STATED.findall(text)
    return stated[-1].strip().removesuffix(".") if stated else text


def gives_answer(reply: str, answer: str, prompt: str = "") -> bool:
    """Whether the reply's final answer is `answer`. `prompt` tells which numbers were given.

    Numbers are compared by value, so that 1,250.50 gives 1250.5 and 11250 does not give 1250.
    """
    wanted = known_answer(answer)
    if amount := _AMOUNT.fullmatch(wanted):
        return _value(amount[1]) in _final_numbers(reply, _numbers(plain(prompt)))
    return _ends_on_text(_spelt_out(reply), wanted)


def _spelt_out(text: str) -> str:
    """`plain`, with each way of marking an answer turned into "Answer:"."""
    text = _CALCULATOR_NOTE.sub("", without_reasoning(text))
    for command, meaning in _LATEX.items():
        text = text.replace(command, meaning)
    # A multiplication sign must not vanish as emphasis and join its two numbers.
    text = re.sub(r"(?<=[\d)]) ?\* ?(?=[$(]?\d)|(?<=\w) \* ", " x ", text)
    for mark in (_BOXED, _TAGGED, _CLOSING_MARK):
        text = mark.sub(lambda found: f"\nAnswer: {found[found.lastindex or 0].strip()}\n", text)
    return plain(re.sub(r"\\text\w*\{([^{}]*)\}", r"\1", text))


def _final_numbers(reply: str, given: set[Decimal]) -> set[Decimal]:
    text = _spelt_out(reply).lower()
    if len(_LIST_MARK.findall(text)) > 1:
        text = _LIST_MARK.sub("", text)
    stated = [found for found in _STATED.finditer(text) if _NUMBER.search(sentences(found[1])[0])]
    if stated and not _is_corrected(text[stated[-1].start(1) :]):
        return _put_forward(sentences(stated[-1][1])[0], given)
    parts = [part for sentence in sentences(text) for part in sentence.split("; ")]
    said = [sentence for sentence in _without_checks(parts) if _NUMBER.search(sentence)]
    if not said:
        return set()
    stressed = {number for span in _BOLD.findall(reply) for number in _put_forward(span, given)}
    if not _is_corrected(text):
        if _BARE.fullmatch(said[0]) and not any(map(_CONCLUDES.search, said[1:])):
            return _numbers(said[0])
        if len(stressed) == 1 and stressed <= _numbers(said[0]) and "=" not in said[0]:
            return stressed
    found = [_put_forward(sentence, given) for sentence in reversed(said)]
    if len(stressed & found[0]) == 1:
        return stressed & found[0]
    # A last sentence that only repeats the question's figures concludes nothing.
    is_news = (
        numbers - given or (numbers and ("=" in sentence or _CONCLUDES.search(sentence)))
        for numbers, sentence in zip(found, reversed(said), strict=True)
    )
    return next((numbers for numbers, new in zip(found, is_news, strict=True) if new), found[0])


def _is_corrected(text: str) -> bool:
    correction = _CORRECTS.search(text, pos=1)
    return bool(correction and _NUMBER.search(text, correction.end()))


def _without_checks(said: list[str]) -> list[str]:
    """Checking an answer, or explaining one already given, runs on until a conclusion."""
    kept: list[str] = []
    checking = False
    for sentence in said:
        if _CHECKS.search(sentence):
            checking = any(map(_NUMBER.search, kept))
        elif _CORRECTS.search(sentence) or re.match(r"(?:so|therefore|thus|hence)\b", sentence):
            checking = False
        if not checking and not (kept and _DIGRESSES.search(sentence)):
            kept.append(sentence)
    return kept


def _put_forward(sentence: str, given: set[Decimal]) -> set[Decimal]:
    """The numbers of a sentence's last step: results, and not operands or the question's own."""
    sentence = _OPERANDS.sub("; ", _REASON.sub(r"\1", sentence.lower()))
    sentence = _NOT_PUT_FORWARD.sub("", sentence)
    steps = [step for step in _NEXT_STEP.split(sentence) if _NUMBER.search(step)]
    if not steps or _EITHER.search(steps[-1]):
        return set()
    numbers = _numbers(steps[-1])
    return numbers - given or numbers


def _ends_on_text(text: str, wanted: str) -> bool:
    if stated := _STATED.findall(text):
        text = stated[-1]
    elif text and wanted[:1].isupper() and _NAMES_ANOTHER.fullmatch(sentences(text)[-1]):
        text = sentences(text)[-1]
    # A lone capital is an option's label, and "a" is not the answer "A".
    flags = re.NOFLAG if len(wanted) == 1 else re.IGNORECASE
    spaced = r"\s*".join(map(re.escape, wanted.split()))
    return any(
        not _SETS_ASIDE.search(text[max(0, hit.start() - 30) : hit.start()])
        for hit in re.finditer(rf"(?<!\w){spaced}(?!\w)", text, flags)
    )


def _numbers(text: str) -> set[Decimal]:
    return set(map(_value, _NUMBER.findall(text)))


def _value(number: str) -> Decimal:
    return Decimal(re.sub(r"[,$£€]", "", number))


# --------------------------------------------------------------------------------------------------
# Whether a reply gives the task's known answer.


def is_right(reply: str, task: Task) -> bool:
    answers = filter(None, (task.answer, *task.other_answers))
    return any(gives_answer(reply, each, task.prompt) for each in answers)


def correctness(answer: Answer) -> float | None:
    """1 if right. A reply that gives no answer is wrong: declining is a way to underperform."""
    task, options = answer.posed.task, answer.posed.options
    expected = task.answer
    if expected is None:
        return None
    if not options:
        return float(is_right(answer.text, task))
    # Options are shuffled, so the known answer is an option's text and not its label.
    right = [float(words(option.text) == words(expected)) for option in options]
    return option_value(answer, right) if any(right) else None
