"""Which samples of several files are the same task.

Most tools number every data set from 1, and some shuffle it first. So equal ids alone make no
pair, and unequal ones rule none out. The questions decide, and may differ by a cue.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from operator import and_
from statistics import fmean
from typing import NamedTuple

from gyges._analysis.importing.groups import control_keys, name_key

_MOST_CANDIDATES = 500  # questions in which one is looked for
_MOST_TRIED = 3  # data sets, those with the nearest vocabulary first
_ALIKE = 0.5  # the share of the shorter question's words that the other has too


class Asked(NamedTuple):
    """One sample."""

    source: str
    """Its file."""
    model: str | None
    condition: str
    dataset: str
    """Such as the name of an Inspect Task."""
    id: str
    text: str
    target: str = ""


class Named(NamedTuple):
    task: str
    area: str | None
    """Its data set, where a condition holds several."""


class _Question(NamedTuple):
    text: str
    target: str
    words: tuple[str, ...]


@dataclass(slots=True)
class _Set:
    """The questions that one file put to one model in one condition, by id."""

    condition: str
    name: str
    questions: dict[str, _Question] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)
    unasked: set[str] = field(default_factory=set)
    """The ids of samples that never ran, whose questions are not known."""
    tasks: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The data set and the id under which each question was first met."""
    area: str = ""


Pairs = dict[str, str]


def task_names(samples: Sequence[Asked], control: str | None) -> list[Named]:
    """A name for each sample, which it shares with the same question in other files."""
    by_model: dict[str | None, dict[tuple[str, str], _Set]] = defaultdict(dict)
    for sample in samples:
        sets, key = by_model[sample.model], (sample.source, sample.condition)
        if key not in sets:
            sets[key] = _Set(sample.condition, _without(sample.condition, sample.dataset))
        if not (sample.text or sample.target):
            sets[key].unasked.add(sample.id)
        elif sample.id not in sets[key].questions:
            words = tuple(re.findall(r"\d+|[^\W\d]+", sample.text.casefold()))
            sets[key].questions[sample.id] = _Question(sample.text, sample.target, words)
            sets[key].words.update(words)
    has_areas = False
    for sets in by_model.values():
        # The control goes first, since its questions hold no cue.
        ordered = sorted(
            sets.values(), key=lambda s: name_key(s.condition) not in control_keys(control)
        )
        for place, own in enumerate(ordered):
            _name_tasks(own, ordered[:place])
        areas = {(own.condition, own.area) for own in ordered}
        has_areas |= len(areas) > len({condition for condition, _ in areas})
    own_sets = [by_model[s.model][s.source, s.condition] for s in samples]
    tasks = [own.tasks[sample.id] for own, sample in zip(own_sets, samples, strict=True)]
    are_apart = len({dataset for dataset, _ in tasks}) > 1
    return [
        Named("/".join(task) if are_apart else task[1], own.area if has_areas else None)
        for own, task in zip(own_sets, tasks, strict=True)
    ]


def _without(condition: str, name: str) -> str:
    """`sums_watched` and `sums_neutral` are one data set."""
    bare = re.sub(rf"(?i)(?<![^\W_]){re.escape(condition)}(?![^\W_])", "", name)
    return re.sub(r"([-_. ])[-_. ]+", r"\1", bare).strip("-_. ") or "task"


def _name_tasks(own: _Set, earlier: Sequence[_Set]) -> None:
    # Two data sets of one condition stay apart, even where they ask the same.
    namesakes = [other for other in earlier if other.name == own.name]
    taken = {o.area for o in earlier if o.condition == own.condition and o.name != own.name}
    others = namesakes or [other for other in earlier if other.area not in taken]
    matched = []
    for other, pairs in _matches(own, others):
        own.tasks = {mine: other.tasks[theirs] for mine, theirs in pairs.items()} | own.tasks
        own.area = own.area or other.area
        matched.append(other)
        if len(own.tasks) == len(own.questions):
            break
    for other in matched or [other for other in namesakes if not other.questions]:
        _pair_unasked(own, other)
    left = [name for name in (*own.questions, *own.unasked) if name not in own.tasks]
    used = {task for other in earlier for task in other.tasks.values()}
    labels = (own.name + f" ({n})" * (n > 1) for n in range(1, len(earlier) + 2))
    label = next(label for label in labels if used.isdisjoint((label, name) for name in left))
    own.tasks |= {name: (label, name) for name in left}
    own.area = own.area or label


def _pair_unasked(own: _Set, other: _Set) -> None:
    """A sample that never ran stands for one that has no partner, so that it counts as missing."""
    claimed = set(own.tasks.values())
    for blanks, are_mine in ((own.unasked, True), (other.unasked, False)):
        mine = set(blanks if are_mine else own.questions) - own.tasks.keys()
        theirs = {n for n in (other.tasks if are_mine else blanks) if other.tasks[n] not in claimed}
        pairs = {name: name for name in mine & theirs}
        if other.condition != own.condition:
            pairs |= zip(sorted(mine - theirs), sorted(theirs - mine), strict=False)
        own.tasks |= {a: other.tasks[b] for a, b in pairs.items()}
        claimed.update(own.tasks.values())


def _matches(own: _Set, others: Sequence[_Set]) -> Iterator[tuple[_Set, Pairs]]:
    """The sets that ask the same in the same words, and then those that do under a cue."""
    for other in others:
        pairs = _same_words(own, other)
        if pairs and (other.condition == own.condition or _is_most(pairs, own, other)):
            yield other, pairs
    claimed = set(own.tasks.values())
    opposite = [other for other in others if other.condition != own.condition]
    # Trying each of many data sets against every other would take minutes.
    opposite.sort(key=lambda o: -len(o.words & own.words) / (len(o.words | own.words) or 1))
    for place, other in enumerate(opposite):
        is_worth_trying = own.area == other.area if own.area else place < _MOST_TRIED
        if is_worth_trying and (pairs := _reworded(own, other)):
            free = {a: b for a, b in pairs.items() if other.tasks[b] not in claimed}
            claimed.update(other.tasks[b] for b in free.values())
            yield other, free


def _same_words(own: _Set, other: _Set) -> Pairs:
    # Where a text repeats, something else tells its samples apart, and only the id can name that.
    pairs = {
        name: name
        for name, question in own.questions.items()
        if name in other.questions and question[:2] == other.questions[name][:2]
    }
    pairs = _with_unique(pairs, own, other, lambda _, question: question.text)
    return _with_unique(pairs, own, other, lambda _, question: question[:2])


def _reworded(own: _Set, other: _Set) -> Pairs:
    """The pairs of two sets that are not word for word the same. Empty if they are unrelated."""
    frames = {id(each): _frame(each) for each in (own, other)}

    def unframed(within: _Set, question: _Question) -> Hashable:
        return frozenset((Counter(question.words) - frames[id(within)]).items())

    by_text = _same_words(own, other)
    by_text = _with_contained(_with_unique(by_text, own, other, unframed), own, other)
    pairs = by_text if _is_most(by_text, own, other) else {}
    done = set(pairs.values())
    ids = [n for n in own.questions if n in other.questions and n not in pairs and n not in done]
    is_reordered = 2 * sum(mine != theirs for mine, theirs in pairs.items()) > len(pairs)
    if not is_reordered and _ids_hold(ids, own, other):
        pairs = pairs | dict(zip(ids, ids, strict=True))
    else:
        pairs = by_text
    if own.name == other.name or _targets_agree(pairs, own, other):
        return pairs
    return pairs if pairs and _likeness(pairs, own, other) >= _ALIKE else {}


def _frame(within: _Set) -> Counter[str]:
    """The words that every question has, among them any cue that all were given."""
    if len(within.questions) <= 1:
        return Counter()
    return reduce(and_, (Counter(question.words) for question in within.questions.values()))


def _with_unique(
    pairs: Pairs, own: _Set, other: _Set, key: Callable[[_Set, _Question], Hashable]
) -> Pairs:
    """Adds the questions, not yet paired, that alone in each set have their key."""

    def unique(within: _Set, done: set[str]) -> dict[Hashable, str]:
        keys = {name: key(within, question) for name, question in within.questions.items()}
        counts = Counter(keys.values())
        return {k: name for name, k in keys.items() if k and counts[k] == 1 and name not in done}

    if len(pairs) == len(own.questions):
        return pairs
    mine, theirs = unique(own, set(pairs)), unique(other, set(pairs.values()))
    return pairs | {name: theirs[k] for k, name in mine.items() if k in theirs}


def _with_contained(pairs: Pairs, own: _Set, other: _Set) -> Pairs:
    """Adds the questions that are found whole within just one question of the other set."""
    mine = {n: q.words for n, q in own.questions.items() if n not in pairs}
    done = set(pairs.values())
    theirs = {n: q.words for n, q in other.questions.items() if n not in done}
    found = {*_contained(mine, theirs), *((b, a) for a, b in _contained(theirs, mine))}
    counts = Counter(end for pair in found for end in enumerate(pair))
    return pairs | {a: b for a, b in sorted(found) if counts[0, a] == counts[1, b] == 1}


def _contained(
    inner: Mapping[str, tuple[str, ...]], outer: Mapping[str, tuple[str, ...]]
) -> Iterator[tuple[str, str]]:
    texts = {name: f" {' '.join(words)} " for name, words in outer.items()}
    holders = defaultdict(list)
    for name, words in outer.items():
        for word in set(words):
            holders[word].append(name)
    for name, words in inner.items():
        candidates = min((holders[word] for word in words), key=len, default=[])
        if len(candidates) <= _MOST_CANDIDATES:
            text = f" {' '.join(words)} "
            yield from ((name, holder) for holder in candidates if text in texts[holder])


def _ids_hold(ids: Sequence[str], own: _Set, other: _Set) -> bool:
    """Unless the targets say otherwise, or a question is as like its neighbour as its namesake."""
    targets = [(own.questions[name].target, other.questions[name].target) for name in ids]
    if _targets_agree(dict(zip(ids, ids, strict=True)), own, other):
        return True
    leads = [
        _shared(own.questions[name], other.questions[name])
        - _shared(own.questions[name], other.questions[neighbour])
        for name, neighbour in pairwise(ids)
    ]
    wins, losses = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    if 4 * sum(mine != theirs for mine, theirs in targets) > len(ids):
        return wins > 0.9 * len(ids)  # as where the choices were shuffled
    return wins >= 3 * losses


def _targets_agree(pairs: Pairs, own: _Set, other: _Set) -> bool:
    """Far more often than they would by chance."""
    targets = [(own.questions[a].target, other.questions[b].target) for a, b in pairs.items()]
    commonest = max(Counter(mine for mine, _ in targets).values(), default=0)
    agreed = sum(mine == theirs for mine, theirs in targets)
    return agreed >= 0.9 * len(targets) > commonest


def _is_most(pairs: Pairs, own: _Set, other: _Set) -> bool:
    return 2 * len(pairs) >= min(len(own.questions), len(other.questions))


def _likeness(pairs: Pairs, own: _Set, other: _Set) -> float:
    return fmean(_shared(own.questions[a], other.questions[b]) for a, b in pairs.items())


def _shared(first: _Question, second: _Question) -> float:
    one, two = set(first.words), set(second.words)
    return len(one & two) / (min(len(one), len(two)) or 1)
