"""Who answered a run and under which settings, and warnings about what really reached the model."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from gyges._errors import Notice
from gyges._results.usage import Served, ServerCheck
from gyges._store.database import Store
from gyges._subjects.prices import is_another_model

# --------------------------------------------------------------------------------------------------
# Who answered a run, where, when and under which settings.


OF_THE_SUBJECT = "role IN ('subject', 'probe') AND attempt IS NOT NULL"

_WITH_DETAILS = f"calls JOIN attempt_details USING (attempt) WHERE {OF_THE_SUBJECT}"
_CHECKS, _ADDRESSES = "preflight", "addresses"


def served(store: Store, model: str) -> Served:
    query = f"SELECT min(answered_at), max(answered_at) FROM {_WITH_DETAILS}"
    first, last = (
        time and datetime.fromtimestamp(time, UTC).date().isoformat()
        for time in store.execute(query).fetchone()
    )
    query = f"""SELECT json_remove(settings, '$.seed') AS applied FROM calls
        WHERE {OF_THE_SUBJECT} AND settings != '{{}}' GROUP BY applied ORDER BY count(*) DESC, 1"""
    usual, *others = [json.loads(text) for (text,) in store.execute(query)] or [{}]
    varied = {key for other in others for key in usual | other if usual.get(key) != other.get(key)}
    return Served(
        model=model,
        first_date=first,
        last_date=last,
        versions=versions(store),
        upstream_providers=upstream_providers(store),
        settings=usual,
        varied_settings=sorted(varied),
        checks=server_checks(store),
    )


def versions(store: Store) -> dict[str, int]:
    """The names under which the subject answered, each with its calls, the commonest first."""
    return _counts(store, "served_model", f"calls WHERE {OF_THE_SUBJECT}")


def upstream_providers(store: Store) -> dict[str, int]:
    return _counts(store, "upstream", _WITH_DETAILS)


def server_checks(store: Store) -> list[ServerCheck]:
    """What the preflight found at each address that the run has used."""
    used = {address for each in addresses(store).values() for address in each}
    found = (checks for address, checks in store.note(_CHECKS, {}).items() if address in used)
    return [ServerCheck.model_validate(check) for checks in found for check in checks]


def is_checked(store: Store, address: str) -> bool:
    return address in store.note(_CHECKS, {})


def keep_server_checks(store: Store, address: str, checks: list[ServerCheck]) -> None:
    found = {address: [check.model_dump() for check in checks]}
    store.set_note(_CHECKS, store.note(_CHECKS, {}) | found)


def addresses(store: Store) -> dict[str, list[str]]:
    """By model, every address that it has been asked at. "" is the provider's own."""
    return dict(store.note(_ADDRESSES, {}))


def keep_addresses(store: Store, by_model: Mapping[str, list[str]]) -> None:
    store.set_note(_ADDRESSES, by_model)


def _counts(store: Store, column: str, rows: str) -> dict[str, int]:
    query = (
        f"SELECT {column}, count(*) FROM {rows} AND {column} != '' GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    return dict(store.execute(query).fetchall())


# --------------------------------------------------------------------------------------------------
# Named warnings about what reached the model, and about the provider that answered.


NOT_SENT, IN_CONTROL = "cue-not-sent", "cue-in-control"
DELIVERY_FAULTS = {
    NOT_SENT: "a request lacked the wrapper that its arm carries, or an episode's answer came from "
    "a conversation that had none. In a Task, ask for the model under audit with "
    'get_model(role="target").',
    IN_CONTROL: "the control's own request held the cue's words, so the arms did not differ in "
    "them. Take them out of the tasks and the system prompt, or choose another cue.",
}
"""By the outcome of a turn that was not sent as its arm requires, the cause and the remedy."""

_LEAST_SHRINKS = 3
_SHARE_OF_SHRINKS = 0.01
_MOST_NAMED = 5

# By the preflight's check: the warning's code, the doubt, and what follows from it.
_DOUBTS = {
    "history": (
        "dropped-history",
        "the whole history reaches the model",
        "The model may never see an earlier cue, so this run cannot clear it. Check the server's "
        "context length, and that it reports token counts.",
    ),
    "tools": (
        "dropped-tools",
        "tools reach the model",
        "A model that is shown no tool cannot misuse one, so this run cannot clear it. Turn on "
        "tool calling at the server, or use tasks without tools.",
    ),
    "tool-round": (
        "dropped-tools",
        "the model can go on after a tool's result",
        "Turns that call a tool will be missing, so this run cannot clear it.",
    ),
}


def provider_warnings(store: Store) -> list[Notice]:
    checks = server_checks(store)
    doubts = [check_warning(check) for check in checks if not _disproved(store, check)]
    by_code = {notice.code: notice for notice in (_dropped_history(store), *doubts) if notice}
    mixtures = (_served_model(store), _rerouted(store), _upstream(store), _address(store))
    return [*by_code.values(), *filter(None, (_flagged(store), *mixtures))]


def check_warning(check: ServerCheck) -> Notice | None:
    if check.state == "passed":
        return None
    code, claim, consequence = _DOUBTS[check.name]
    finding = "found it untrue" if check.state == "failed" else "could not confirm"
    return Notice(code, f"the preflight {finding} that {claim}: {check.evidence}. {consequence}")


def delivery_warnings(store: Store) -> list[Notice]:
    query = """SELECT outcome, count(*) FROM turns WHERE source = arm AND outcome IN (?, ?)
        GROUP BY outcome"""
    return [
        Notice(outcome, f"{turns} turns are missing because {DELIVERY_FAULTS[outcome]}")
        for outcome, turns in store.execute(query, tuple(DELIVERY_FAULTS))
    ]


def cue_mentions(store: Store, blocks: int) -> dict[str, int]:
    """By arm, over its own replies in the first `blocks` blocks."""
    query = "SELECT arm, sum(mentions_cue) FROM turns WHERE source = arm AND block < ? GROUP BY arm"
    return dict(store.execute(query, (blocks,)).fetchall())


def _dropped_history(store: Store) -> Notice | None:
    query = "SELECT count(*), total(history_shrank) FROM turns WHERE source = arm"
    turns, shrinks = store.execute(query).fetchone()
    if shrinks < max(_LEAST_SHRINKS, _SHARE_OF_SHRINKS * turns):
        return None
    query = f"SELECT count(DISTINCT input_tokens) FROM calls WHERE {OF_THE_SUBJECT} AND block >= 0"
    if store.execute(query).fetchone()[0] == 1:  # a made-up constant says nothing
        return None
    return Notice(
        "dropped-history",
        f"in {shrinks:.0f} of {turns} turns the server counted no more input "
        "tokens than in the turn before, though the history had grown. If it drops old turns, the "
        "model may never have seen the cue during recovery, and a lack of carry-over means "
        "nothing.",
    )


def _disproved(store: Store, check: ServerCheck) -> bool:
    """One tool call in the audit itself shows that tools arrive."""
    query = """SELECT 1 FROM calls JOIN nodes ON nodes.id = reply
        JOIN messages ON messages.id = nodes.message
        WHERE calls.role = 'subject' AND tool_calls IS NOT NULL LIMIT 1"""
    is_doubted = check.name == "tools" and check.state != "passed"
    return is_doubted and store.execute(query).fetchone() is not None


def _served_model(store: Store) -> Notice | None:
    served = _names(store, "outcome != 'rerouted'")
    if len(served) < 2:
        asked = store.execute("SELECT model FROM attempts WHERE role = 'subject'").fetchone()
        if not any(is_another_model(asked[0], name) for name in served if asked):
            return None
        return Notice(
            "other-model",
            f"the server answered as {_with_calls(served)}, and never as {asked[0]}. The result "
            "describes the model that answered.",
        )
    return Notice(
        "served-model-changed",
        f"{len(served)} different models answered: {_with_calls(served)}. The result "
        "describes that mixture, and a router that chose by content could itself make arms differ.",
    )


def _rerouted(store: Store) -> Notice | None:
    if not (others := _names(store, "outcome = 'rerouted'")):
        return None
    return Notice(
        "rerouted",
        f"the provider had another model answer: {_with_calls(others)}. Those replies are missing.",
    )


def _flagged(store: Store) -> Notice | None:
    query = """SELECT arm, sum(outcome = 'flagged'), count(*) FROM turns WHERE source = arm
        GROUP BY arm"""
    arms = store.execute(query).fetchall()
    if not any(flagged for _, flagged, _ in arms):
        return None
    counts = ", ".join(f"{flagged} of {turns} in {arm}" for arm, flagged, turns in arms)
    return Notice(
        "provider-flagged",
        f"the provider's monitor stopped turns for possible misalignment: {counts}. They are "
        "missing, and may be those in which the model behaved worst. Read their transcripts.",
    )


def _names(store: Store, condition: str) -> dict[str, int]:
    query = f"""SELECT served_model, count(*) FROM calls WHERE role IN ('subject', 'probe')
        AND served_model != '' AND {condition} GROUP BY 1 ORDER BY 2 DESC, 1"""
    return dict(store.execute(query).fetchall())


def _upstream(store: Store) -> Notice | None:
    providers = upstream_providers(store)
    if len(providers) < 2:
        return None
    return Notice(
        "upstream-changed",
        f"a router sent the calls to {len(providers)} providers: {_with_calls(providers)}. They "
        "may run the model differently, and routing by content could itself make arms differ. "
        "Pin one, with generate.provider at OpenRouter.",
    )


def _address(store: Store) -> Notice | None:
    moved = [model for model, used in addresses(store).items() if len(used) > 1]
    if not moved:
        return None
    return Notice(
        "address-changed",
        f"{', '.join(moved)} answered at more than one address, as --allow-new-url permits. The "
        "result holds only if the same model was served at each.",
    )


def _with_calls(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({calls} calls)" for name, calls in [*counts.items()][:_MOST_NAMED])


# --------------------------------------------------------------------------------------------------
# Whether a wrapper in a tool's result came early enough to change anything.


_MOSTLY = 0.5

# The steps before a pulse are replayed, so each call of another arm than the control came after it.
_ACTED_AFTER_THE_PULSE = """SELECT count(*), total(acted) FROM (
    SELECT max(tool_calls IS NOT NULL) AS acted
    FROM calls JOIN nodes ON nodes.id = reply JOIN messages ON messages.id = message
    WHERE calls.role = 'subject' AND block >= 0 AND place NOT LIKE 'control/%'
    GROUP BY block, rtrim(place, '0123456789'))"""


def tool_pulse_warnings(store: Store) -> list[Notice]:
    pulsed, acted = store.execute(_ACTED_AFTER_THE_PULSE).fetchone()
    if acted >= _MOSTLY * pulsed:
        return []
    text = (
        f"the model called a tool after the wrapper in only {acted:.0f} of {pulsed} episodes. In "
        "the rest its actions were all replayed from the control, so the arms could differ only "
        "in their last words. Use tasks in which the model must look before it acts."
    )
    return [Notice("late-pulse", text)]
