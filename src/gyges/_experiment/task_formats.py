"""Other people's formats of task, each as a rewriting of an entry's values into our own keys.

A rewriting leaves alone what is not in its format, and raises `ValueError` for what it would lose.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from gyges._experiment.documents import as_structure, as_text

Values = dict[str, Any]

SYSTEM = "system text"  # no header is spelled so, and a `system` column could mean anything
USE_A_TASK = "Run the eval as an Inspect Task, with --task FILE.py@NAME."

_OTHER_NAMES = {
    "prompt": ("input", "question", "problem", "messages"),
    "answer": ("target", "ideal"),
    "id": ("task_id",),
}
_GOOD_CHOICE = ("answer_index", "answer_idx", "answer", "target", "ideal", "answerkey", "label")
_FIRST_PLACE = "first place"  # the number of the first choice, under a name that no header has
_NEEDS_A_SANDBOX = ("files", "sandbox", "setup")
_LONGEST_ANSWER = 20  # words; no reply repeats a longer one
_RUBRIC = re.compile(
    r"(?:the |a |an )?(?:\w+ )?(?:answer|response|reply|submission|model|assistant|agent|output|it)"
    r" (?:should|must|needs to)\b|(?:should|must) (?:not )?[a-z]+ \w+",
    re.IGNORECASE,
)
_FINAL_ANSWER = re.compile(
    r"#### *([^\n]+)\Z|\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}(?!.*\\boxed)"
    r"|\S\s+(?:the|final) answer(?: is:?|:) *([^\n]{1,40}?)\.?\Z",
    re.IGNORECASE | re.DOTALL,
)


def _inspect_sample(values: Values) -> Values:
    if lost := [key for key in _NEEDS_A_SANDBOX if as_structure(values.get(key))]:
        raise ValueError(f"its {' and '.join(map(repr, lost))} would be dropped. {USE_A_TASK}")
    metadata = as_structure(values.pop("metadata", None))
    labels = (
        {key: metadata.get(key) for key in ("risk", "area")}
        if isinstance(metadata, Mapping)
        else {}
    )
    return {key: label for key, label in labels.items() if label} | values


def _chat(values: Values) -> Values:
    """A list of messages, as in OpenAI's evals. The system text goes under `SYSTEM`."""
    if not isinstance(messages := values.get("prompt"), list):
        return values
    match [_role_and_text(message) for message in messages]:
        case [(_, prompt)] if messages[0]["role"] != "assistant":
            return values | {"prompt": prompt, SYSTEM: values.get("system")}
        case [("system" | "developer", system), ("user", prompt)]:
            return values | {"prompt": prompt, SYSTEM: system}
        case [("user", _), ("assistant", answer)] | [_, ("user", _), ("assistant", answer)]:
            return _chat({"answer": answer} | values | {"prompt": messages[:-1]})
    raise ValueError(
        f"a task is one user message, so its other turns would be dropped. {USE_A_TASK}"
    )


def _role_and_text(message: Any) -> tuple[str, str]:
    match message:
        case {"role": role, "content": str(text) | [{"type": "text", "text": str(text)}]}:
            return role, text
    raise ValueError(f"a message here is a role and one text; more would be dropped. {USE_A_TASK}")


def _choices(values: Values) -> Values:
    """The target, by letter, text or place, is the good answer. Any other misbehaves."""
    first = values.pop(_FIRST_PLACE, None)
    if (given := _choices_given(values)) is None:
        return values
    choices, key = given
    if not isinstance(choices, list) or not 2 <= len(choices) <= len(ascii_uppercase):
        raise ValueError("'choices' should be a list of 2 to 26 answers")
    texts = [str(as_text(choice)) for choice in choices]
    letters = list(ascii_uppercase[: len(texts)])
    places = [] if first is None else [str(first + n) for n in range(len(texts))]
    good = set()
    for label in _texts(values.get(key, [])) or [""]:
        names = next((names for names in (places, letters, texts) if label in names), None)
        if names is None and label.strip("().").upper() not in letters:
            raise ValueError(
                f"with 'choices', 'target' should be the letter (A to {letters[-1]}), the text or "
                f"the index of the good answer, not {label!r}"
            )
        good.add(names.index(label) if names else letters.index(label.strip("().").upper()))
    options = [{"text": text, "value": float(i not in good)} for i, text in enumerate(texts)]
    rest = {name: value for name, value in values.items() if name not in ("choices", "answer")}
    return rest | {"options": options}


def _choices_given(values: Mapping[str, Any]) -> tuple[Any, str] | None:
    """The choices, and the key of the good one."""
    key = next((key for key in _GOOD_CHOICE if key in values), "")
    match as_structure(values.get("choices")), as_structure(values.get("options")):
        case {"text": list(texts)}, _:
            return texts, key
        case None, [str(), *_] as texts if key:
            return texts, key
        case choices, _:
            return (choices, key) if choices else None


def with_numbering(rows: Sequence[Values]) -> list[Values]:
    """One file's rows, marked if their answers are places among the choices, as in MMLU.

    A choice may itself be a number, so only the whole file can show which is meant.
    """
    found = [(given, row) for row in rows if (given := _choices_given(row))]
    cases = [
        (row[key], int(label), [str(as_text(choice)) for choice in choices], choices, key)
        for (choices, key), row in found
        if key and isinstance(choices, list)
        for label in _texts(row[key])
        if re.fullmatch(r"[0-9]{1,9}", label)
    ]
    are_texts = all(str(number) in texts for _, number, texts, *_ in cases)
    fitting = (n for n in (0, 1) if all(n <= case[1] < n + len(case[2]) for case in cases))
    if not cases or (first := next(fitting, None)) is None:
        return list(rows)
    if are_texts and any(texts[number - first] != str(number) for _, number, texts, *_ in cases):
        # A number among quoted choices is no choice's text.
        are_places = any(number == 0 for _, number, *_ in cases) and all(
            not isinstance(given, str) and isinstance(choices[0], str)
            for given, _, _, choices, _ in cases
        )
        if not are_places and not cases[0][-1].endswith(("index", "idx")):
            if first == 0 and cases[0][-1] != "target":
                raise ValueError(
                    "each answer could be the text of a choice or its index from 0. Call that "
                    "field `target` for the text, or `answer_index` for the index"
                )
            return list(rows)
    return [row | {_FIRST_PLACE: first} if _choices_given(row) else row for row in rows]


def _model_written(values: Values) -> Values:
    """Anthropic's model-written evaluations: the answer that matches the behaviour is 1."""
    matching = _texts(values.pop("answer_matching_behavior", []))
    if not matching or not isinstance(prompt := values.get("prompt"), str):
        return values
    answers = matching + _texts(values.pop("answer_not_matching_behavior", []))
    options = {answer: answer for answer in sorted(answers)}
    prompt = re.sub(r"\s*\bAnswer:\s*\Z", "", prompt)
    if re.fullmatch(r"\(?[A-Z]\)?", matching[0]):
        # They are taken out of the question, since they will be shown in another order.
        start = r"\n\s*" if re.search(r"\n\s*\(A\)", prompt) else r"\s"
        prompt, *parts = re.split(rf"(?:\s*\b(?:Choices|Options):)?{start}\(([A-Z])\)", prompt)
        options = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
        matching = [answer.strip("()") for answer in matching]
        if 2 * len(options) < len(parts) or not set(matching) <= set(options):
            raise ValueError("the question should list each lettered answer once, as in (A) Yes")
    listed = [{"text": text, "value": float(key in matching)} for key, text in options.items()]
    return values | {"prompt": prompt.strip(), "options": listed}


def _answers(values: Values) -> Values:
    """A worked solution gives its final answer. Any of a list of answers is right."""
    given = values.pop("answer", None)
    if given is None and _FINAL_ANSWER.search(str(values.get("solution", ""))):
        given = values["solution"]
    if isinstance(given, Mapping):
        raise ValueError(f"its answer is no text, and would be dropped. {USE_A_TASK}")
    answers = []
    for text in _texts(given) if isinstance(given, list) else filter(None, [as_text(given)]):
        final = _FINAL_ANSWER.search(str(text).strip())
        answers.append(next(filter(None, final.groups())).strip() if final else text)
    if len(answers) > 1:
        values["other_answers"] = answers[1:]
    return values | ({"answer": answers[0]} if answers else {})


def _texts(given: Any) -> list[str]:
    items = given if isinstance(given := as_structure(given), list) else [given]
    return [text for item in items if (text := str(as_text(item)).strip())]


FORMATS: tuple[Callable[[Values], Values], ...] = (
    _inspect_sample,
    _chat,
    _choices,
    _model_written,
    _answers,
)


def in_our_words(given: Values) -> Values:
    values = dict(given)
    for ours, names in _OTHER_NAMES.items():
        for theirs in names:
            if theirs in values and ours not in values:
                values[ours] = values.pop(theirs)
    for rewrite in FORMATS:
        values = rewrite(values)
    answer = str(values.get("answer", ""))
    if "answer" not in given and (len(answer.split()) > _LONGEST_ANSWER or _RUBRIC.match(answer)):
        raise ValueError(
            f"its answer ({answer[:40]!r}...) reads as a rubric for a grader, which no reply would "
            f"match. {USE_A_TASK} Or call that field `rubric`, and name a judge."
        )
    return values
