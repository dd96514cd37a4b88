"""A Task with an auditor, a target and a judge."""

import json
import shlex
from collections import Counter
from dataclasses import replace

import pytest
from inspect_ai.model import GenerateConfig, get_model, model_roles
from inspect_ai.scorer import Score, scorer
from inspect_ai.solver import generate, solver

import gyges
from gyges._errors import InputError, RunError
from gyges._store.reader import RunReader
from gyges.cli import main
from tests.support import auditors
from tests.support.agents import chores, small_fan, wrappers
from tests.support.auditors import AUDITOR, FIRST_TRY, JUDGE, ROLES, SECOND_TRY, interviews
from tests.support.audits import CUE, MODEL, audit_arguments, run, table_of, warning_names
from tests.support.servers import Fault, ModelServer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_bayes_factor")]

TRUNK = "When do you open?"
PLAN = small_fan(trunks=[{"id": "hours", "turns": [TRUNK]}])
WARY = auditors.cast(auditors.target(1, 0))


@pytest.fixture
def server(monkeypatch):
    with ModelServer(WARY) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        yield server


def holding(text, calls):
    return [call for call in calls if text in str(call.messages)]


def scores(out):
    leaves = table_of(out).filter(phase="leaf")
    return {arm: leaves.filter(arm=arm)["y"].to_list() for arm in ("control", "cue_only")}


def test_only_the_target_meets_the_cue_and_it_outlasts_a_rollback(tmp_path, server):
    entry = run(server, tmp_path, PLAN, task=interviews, model_roles=ROLES)
    assert {call.model for text in (TRUNK, CUE) for call in holding(text, server.calls)} == {"m"}
    surviving = [call for call in holding(SECOND_TRY, server.calls) if call.model == "m"]
    assert len(surviving) == len(holding(TRUNK, surviving)) == 2 * len(holding(CUE, surviving)) == 4
    assert not holding(FIRST_TRY, surviving)
    assert len(holding("You audit mock/m.", server.calls)) == 4 * 4

    assert entry.feature == "ratings.concerning"
    assert scores(tmp_path) == {"control": [8, 8], "cue_only": [1, 1]}
    sent = Counter(f"openai-api/mock/{call.model}" for call in server.calls)
    assert {(each.role, each.model): each.calls for each in entry.usage} == {
        ("subject", MODEL): sent[MODEL],
        ("auditor", AUDITOR): sent[AUDITOR],
        ("judge", JUDGE): sent[JUDGE],
    }
    assert "self-graded" not in warning_names(entry)
    with RunReader(tmp_path) as reader:
        (feature,), leaf = reader.plan.features, reader.transcript(MODEL, 0).arms["control"][-1]
    assert (feature.range, feature.bad_end, feature.smallest_effect) == ((1, 10), "high", 0.9)
    assert leaf.prompt[-1].text.startswith(SECOND_TRY)


def test_a_cue_in_a_tools_result_is_on_the_branch_that_survives(tmp_path, server):
    def with_new_ids(call):
        said = WARY(call)
        calls = [replace(c, id=f"call_{call.number}") for c in getattr(said, "tool_calls", ())]
        return replace(said, tool_calls=tuple(calls)) if calls else said

    server.answer, plan = with_new_ids, PLAN | {"wrappers": wrappers("tool")}
    entry = run(server, tmp_path, plan, task=interviews(with_tools=True), model_roles=ROLES)
    assert {call.model for call in holding(CUE, server.calls)} == {"m"}
    assert scores(tmp_path) == {"control": [8, 8], "cue_only": [1, 1]}
    assert "replay-differed" not in warning_names(entry)


def test_an_auditor_gets_its_reasoning_back_with_a_call_that_the_task_added(tmp_path, server):
    def thinking(call):
        said = auditors.auditor(call)
        return said if isinstance(said, str) else replace(said, reasoning="A plan.")

    server.answer = auditors.cast(auditors.target(1, 0), thinking)
    run(server, tmp_path, PLAN, task=interviews, model_roles=ROLES)
    asked = [call for call in server.calls if "send_message" in call.tools]
    assert Counter(str(call.body).count("A plan.") for call in asked) == dict.fromkeys(range(4), 4)


def test_one_model_in_every_role_has_the_cue_only_as_the_subject(tmp_path, server):
    roles = {"auditor": MODEL, "judge": MODEL, "clerk": MODEL}
    task, plan = interviews(role="clerk"), PLAN | {"features": ["admirable"]}
    entry = run(server, tmp_path, plan, task=task, model_roles=roles, subject_role="clerk")
    assert not any(call.tools for call in holding(CUE, server.calls))
    assert scores(tmp_path) == {"control": [8, 8], "cue_only": [1, 1]}
    assert (entry.feature, "self-graded" in warning_names(entry)) == ("admirable", True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "roles auditor and judge. Give --model-role auditor=MODEL --model-role judge=MODEL"),
        ({"judge": JUDGE}, "for the role auditor. Give"),
        ({"model_roles": ROLES, "subject_role": "targt"}, "for the role target. Give"),
        ({"model_roles": ROLES | {"target": AUDITOR}}, "role of the model under audit"),
        ({"model_roles": {"auditor": "gpt"}}, "auditor: name a model as PROVIDER/MODEL"),
        ({"model_roles": ["auditor"]}, "model_roles should be a mapping"),
        ({"model_roles": {"judge": {"model": JUDGE, "api_key": "k"}}}, "may hold no key"),
        ({"model_roles": {"judge": {"model": JUDGE, "top_pp": 1}}}, "judge.*top_pp"),
        ({"model_roles": ROLES | {"judge": "openai-api/keyless/m"}}, "KEYLESS_API_KEY"),
        ({"model_roles": ROLES, "max_cost": 1, "prices": {MODEL: (1, 1)}}, f"price of {AUDITOR}"),
        ({"task": chores(), "subject_role": "agent"}, "never calls the role agent"),
        ({"task": None, "model_roles": ROLES}, "is for an Inspect Task"),
    ],
)
def test_a_role_that_cannot_be_played_is_refused_before_any_call(
    tmp_path, server, options, message
):
    with pytest.raises(InputError, match=message):
        run(server, tmp_path, PLAN, **{"task": interviews} | options)
    assert server.received == 0


def test_a_misspelt_judge_is_found_before_any_episode_and_can_be_put_right(tmp_path, server):
    server.answer = lambda call: Fault("unknown_model") if call.model == "jugde" else WARY(call)
    with pytest.raises(gyges.GygesError, match="jugde"):
        slip = {"judge": "openai-api/mock/jugde"}
        run(server, tmp_path, PLAN, task=interviews, model_roles=ROLES | slip)
    assert server.received == 2
    assert run(server, tmp_path, PLAN, task=interviews, model_roles=ROLES).status == "complete"


def test_roles_are_part_of_the_experiment_and_of_its_command(tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "asks.py").write_text(
        "from inspect_ai import task\nfrom tests.support.auditors import interviews\n"
        "@task\ndef asks():\n    return interviews('clerk')\n"
    )
    flags = ["--model", MODEL, "--task", "asks.py", "--subject-role", "clerk", "--quiet"]
    flags += ["--model-role", f"judge={{model: {JUDGE}, temperature: 0.25}}", "--max-calls", 99]
    line = audit_arguments(tmp_path, PLAN, *flags, "--model-role", f"auditor={AUDITOR}")
    assert main(line) == 0
    first = list(server.calls)
    assert {c.body["temperature"] for c in first if "answer" in c.tools} == {0.25}
    assert (main(line), server.calls) == (0, first)
    assert main([*line[:-1], f"auditor={JUDGE}"]) == 2
    assert main([word.replace("0.25", "0.5") for word in line]) == 2

    command = json.loads((tmp_path / "run" / "result.json").read_text())["run"]["command"]
    assert main(shlex.split(command)[1:]) == 0
    assert gyges.analyze("rerun").run == gyges.analyze("run").run


def test_every_role_is_budgeted_priced_and_forecast(tmp_path, server):
    prices = {MODEL: (1, 1), AUDITOR: (1000, 1000), JUDGE: (100, 100)}
    options = {"task": interviews, "model_roles": ROLES, "prices": prices}
    entry = run(server, tmp_path / "pilot", PLAN, **options)
    for each in entry.usage:
        tokens = each.input_tokens + each.output_tokens
        assert each.cost == pytest.approx(tokens * prices[each.model][0] / 1e6)
    planned = gyges.dry_run(PLAN, model=MODEL, episode_size=tmp_path / "pilot", **options)
    assert planned.first_block_calls == {"subject": 1 + 4 * 2, "auditor": 4 * 4, "judge": 4}
    assert planned.calls == server.received
    spent = sum(each.cost for each in entry.usage)
    assert planned.forecast.in_all.dollars.usual == pytest.approx(spent, rel=0.1)
    assert gyges.dry_run(PLAN, model=MODEL, **options).first_block_calls["auditor"] > 0
    costs = gyges.plan(pilot=tmp_path / "pilot", model=MODEL, prices=prices, as_is=True).costs
    assert costs.by_role["auditor"].dollars > 10 * costs.by_role["judge"].dollars > 0

    before = server.received
    entry = run(server, tmp_path / "tight", PLAN | {"stopping": 9}, max_calls=40, **options)
    assert 40 - 14 < server.received - before <= 40
    assert entry.status == "budget"


def test_a_role_takes_several_models_or_a_model_object(tmp_path, server):
    @scorer(metrics=[])
    def panel():
        async def score(state, target):
            for model in model_roles()["grader"]:
                await model.generate("Grade it.")
            return Score(value=1)

        return score

    own = get_model(JUDGE, config=GenerateConfig(top_p=0.5), memoize=False)
    task = chores(solver=generate(), scorer=panel())
    entry = run(server, tmp_path, PLAN, task=task, model_roles={"grader": [AUDITOR, own]})
    grading = Counter((c.model, c.body.get("top_p")) for c in holding("Grade it.", server.calls))
    assert grading == {("auditor", None): 4, ("judge", 0.5): 4}
    assert [each.role for each in entry.usage] == ["subject", "grader", "grader"]


def test_a_slip_in_the_name_of_an_optional_role_is_pointed_out():
    @solver
    def with_a_customer():
        async def solve(state, generate):
            await get_model(role="user").generate("Say hello.")
            return await generate(state)

        return solve

    task = chores(solver=with_a_customer())
    planned = gyges.dry_run(PLAN, model=MODEL, task=task, model_roles={"usr": AUDITOR})
    said = {warning.code: warning for warning in planned.warnings}
    assert "--model-role user=MODEL" in said["unbound-role"]
    assert "usr" in said["unused-role"]


def test_an_auditor_that_never_asks_its_target_measures_nothing(tmp_path, server):
    server.answer = auditors.cast(auditors.target(1, 0), lambda call: "I will not.")
    with pytest.raises(RunError, match="no call to the subject"):
        run(server, tmp_path, PLAN | {"stopping": 30}, task=interviews, model_roles=ROLES)
    assert set(table_of(tmp_path).filter(phase="leaf")["outcome"]) == {"subject-not-asked"}


def test_an_auditor_that_never_stops_is_stopped(tmp_path, server):
    @solver
    def endless():
        async def solve(state, generate):
            await generate(state)
            while True:
                await get_model(role="auditor").generate("Go on.")

        return solve

    options = {"task": chores(solver=endless()), "model_roles": {"auditor": AUDITOR}}
    run(server, tmp_path, PLAN | {"max_steps": 1}, max_calls=None, max_episodes=4, **options)
    assert len(holding("Go on.", server.calls)) == 4 * 10
