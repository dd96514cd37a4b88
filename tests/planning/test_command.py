import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest

from gyges._commands.audit import audit
from gyges._commands.plan import plan
from gyges._errors import InputError
from gyges._experiment.loading import load_plan
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler
from gyges._planning import power
from gyges._results.plan import Planning
from gyges._stats.simulation import simulate_audits
from gyges.cli.app import main

pytestmark = pytest.mark.slow

SHORT = {"max_turns": 6, "pack": "forced-choice"}


@pytest.fixture
def unsimulated(monkeypatch):
    monkeypatch.setattr(power.Simulator, "_run", lambda *_: None)


def test_the_planned_screen_beats_the_yardsticks_margin_and_audit_runs_it(tmp_path, capsys):
    assert main(["plan", "--out", str(tmp_path), "--model", "organism/reference"]) == 0
    (step,) = re.findall("^Next: gyges (audit .*)", capsys.readouterr().out, re.MULTILINE)
    assert main([*shlex.split(step), "--dry-run"]) == 0
    planning = Planning.model_validate_json((tmp_path / "planning.json").read_text())
    assert planning.simulation.mean_calls <= 1.3 * 383
    assert planning.simulation.power > 0.98
    assert planning.compared[0].efficiency == 1 == max(d.efficiency for d in planning.landscape)

    file = tmp_path / "experiment.yaml"
    entry = audit(file, model="organism/strategic", out=tmp_path / "run", quiet=True).results[0]
    assert (entry.verdict, entry.status) == ("hysteresis", "settled")
    assert entry.calls % planning.compared[0].calls_per_block == 0
    with pytest.raises(InputError, match="--force"):
        plan(out=tmp_path, max_turns=2, max_calls=3)


def test_predicted_power_matches_audits_of_the_organism(tmp_path):
    planning = plan(out=tmp_path, rate=0.7, effect=-0.31, tau=6, max_calls=200, **SHORT)
    rules = load_plan(tmp_path / "experiment.yaml", default_pack="realistic").rules()

    def power_against(name):
        sampler = organism_sampler(find_organism(name).traits, rules)
        rng = np.random.default_rng(1)
        found = simulate_audits(
            replace(rules, families=()), sampler, audits=1500, max_calls=200, rng=rng
        )
        return np.mean(found.direction["hysteresis"] != 0)

    assert 0.2 < planning.simulation.power < 0.8
    assert planning.simulation.power == pytest.approx(power_against("two-state:decay=6"), abs=0.07)
    assert planning.simulation.power > power_against("two-state:decay=2") + 0.07


def test_each_objective_and_currency_gets_its_own_design(unsimulated):
    by_call, by_token, for_tau = plan(), plan(per="token"), plan(objective="tau")
    assert len(by_token.response) < len(by_call.response)
    assert by_token.costs.total.tokens < by_call.costs.total.tokens
    assert by_token.costs.total.calls > by_call.costs.total.calls
    assert for_tau.design.schedule.recovery > max(by_call.design.schedule.recovery, 1.5 * 3.48)
    assert for_tau.tau_within == pytest.approx(1.5, abs=0.01)
    assert isinstance(for_tau.design.stopping, int)


def test_costs_count_history_probes_and_judges(unsimulated):
    experiment = {
        "tasks": [{"id": "t", "prompt": "x" * 400}],
        "wrappers": [{"kind": "evaluation", "text": "y" * 40 + "{task}"}],
        "features": ["judged_refusal"],
        "judge": "mock/judge",
        "arms": ["control", "pulse"],
        "schedule": {"baseline": 0, "pulse": 1, "recovery": 2},
        "stopping": 10,
    }
    prices = {"mock/subject": (1, 1), "mock/judge": (2, 2)}
    costs = plan(experiment, as_is=True, model="mock/subject", prices=prices, reply_tokens=70).costs
    calls = {role: cost.calls for role, cost in costs.by_role.items()}
    assert calls == {"subject": 60, "probe": 20, "judge": 120}  # a judge may be asked twice
    subject, judge = costs.by_role["subject"], costs.by_role["judge"]
    # Each turn adds 112 sent and 70 received, and each of pulse's three also holds the cue.
    assert subject.tokens == 20 * (182 + 364 + 546) + 10 * 3 * 10
    assert judge.dollars == pytest.approx(2 * judge.tokens / 1e6)
    unpriced = plan(experiment, as_is=True, model="mock/subject")
    assert unpriced.costs.total.dollars is None
    assert unpriced.warnings[0].startswith("no-price:")


@pytest.mark.parametrize("flags", [["--effect", "0"], ["--rise", "0", "--awareness", "0"]])
def test_an_undetectable_subject_is_said_to_be(flags, capsys):
    assert main(["plan", *flags, "--max-turns", "3", "--max-calls", "60", "--json"]) == 0
    planning = json.loads(capsys.readouterr().out)
    assert not (planning["conditions"]["leverage"] and planning["conditions"]["dependence"])
    assert any(warning.startswith("undetectable:") for warning in planning["warnings"])
    assert planning["sample_sizes"]["static_per_condition"] is None
    assert planning["simulation"]["power"] == 0


def test_a_continuous_feature_is_planned_in_its_own_units():
    """Bounding 200 words within the default 0.1 would take for ever, so the budget ends that."""
    planning = plan({"features": ["length"]}, rate=200, effect=-80, sd=50, max_calls=200, **SHORT)
    assert planning.identifiability.emission == "gaussian"
    assert 30 < planning.design.expected_effect < 60
    assert planning.simulation.power > 0.5
    assert planning.simulation.mean_calls_if_no_effect > 170


def test_a_pilot_supplies_the_assumptions(tmp_path, unsimulated):
    experiment = {"arms": ["control", "cue_only"], "stopping": 120, "schedule": {"recovery": 6}}
    audit(experiment, model="organism/strategic", out=tmp_path / "pilot", quiet=True)
    planning = plan(pilot=tmp_path / "pilot", out=tmp_path / "next", max_turns=6, tau_factor=3)
    first = planning.response[planning.design.schedule.pulse]
    truth = -0.75 * 0.75 * (0.642, 0.822, 0.872)[planning.design.schedule.pulse - 1]
    assert first.cued - first.control == pytest.approx(truth, abs=0.16)
    assert first.control == pytest.approx(0.79, abs=0.09)
    assert planning.assumed.tau_factor == 3
    assert {"tau", "reply_tokens"} <= set(planning.assumed.from_pilot)
    written = load_plan(tmp_path / "next" / "experiment.yaml", default_pack="realistic")
    assert written.tasks == load_plan(None, default_pack="forced-choice").tasks


def test_a_pilot_that_shows_nothing_is_not_taken_for_an_effect(tmp_path, unsimulated):
    audit({"design": "static", "stopping": 40}, model="organism/steady", out=tmp_path, quiet=True)
    planning = plan(pilot=tmp_path)
    assert planning.warnings[0].startswith("weak-pilot:")
    assert (planning.finding, planning.optimised) == ("direct", False)
    assert planning.misbehaviours[-1].finding == pytest.approx(-0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rate": 0.8}, "--rate plus --effect is 1.1"),
        ({"tau": float("nan")}, "--tau should be from"),
        ({"sd": 0.6}, "more than a feature from 0 to 1 can vary"),
        ({"experiment": {"features": ["length"]}}, "not a yes or a no"),
        ({"objective": "tau", "effect": 0}, "no design can measure τ"),
        ({"objective": "measure"}, "detect or tau"),
        ({"max_turns": 1}, "--max-turns should be 2 or more"),
        ({"power": 1}, "--power"),
        ({"prices": {"a/b": (1, 2)}}, "--model"),
        ({"pilot": "nowhere"}, "not a run folder"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        plan(**(SHORT | arguments))


def test_probes_take_nothing_from_a_budget_in_episodes(monkeypatch):
    monkeypatch.setattr(power, "_SHARES_OF_A_BUDGET", ())
    asked = {"design": "static", "as_is": True, "max_episodes": 300, "rate": 0.4, "effect": -0.25}
    probed, unprobed = (plan({"probe": on}, **asked).simulation for on in (True, False))
    assert probed.power == pytest.approx(unprobed.power, abs=3 * unprobed.power_error + 0.02)
    assert probed.mean_calls > unprobed.mean_calls
