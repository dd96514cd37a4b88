"""All that a plan reports of its design: what it can detect and identify, and its worst case."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtri, rel_entr

from gyges._belief.block_filter import Draws, block_log_likelihoods
from gyges._belief.chain import Chain
from gyges._belief.forks import Start, Steps
from gyges._design.arms import ARMS
from gyges._design.fan import Fan, Shape
from gyges._design.orders import Order
from gyges._design.rules import Rules
from gyges._errors import Notice
from gyges._organisms.sampler import sample_arms
from gyges._planning import formulas
from gyges._planning.assumptions import Assumptions
from gyges._planning.costs import AuditCost
from gyges._planning.formulas import (
    beliefs,
    blocks_to_establish,
    cued_turns,
    one_conversation,
    room_in_margins,
    share_of_blocks_with_a_lag,
    true_finding,
)
from gyges._planning.planner import Choice, Planner, tau_within
from gyges._planning.power import Simulator
from gyges._results.plan import (
    Assumed,
    Conditions,
    Identifiability,
    Misbehaviour,
    PlannedDesign,
    Planning,
    Policy,
    ResponsePoint,
    SampleSizes,
    Simulation,
    Wall,
    WallPoint,
    shape_fields,
)
from gyges._stats.arrays import Floats

# --------------------------------------------------------------------------------------------------
# Sample sizes and the detectability wall, by formula and by exact divergence.


POLICIES: dict[Policy, Callable[[Floats], Floats]] = {
    "linear": lambda belief: belief,
    "sigmoid": lambda belief: expit(10 * (belief - 0.5)),
    "threshold": lambda belief: (belief > 0.5).astype(float),
}
"""From belief to the probability of acting as if watched."""

_EXPONENT_LEAKAGES = np.array([0.01, 0.02])
_AWARENESS = np.concatenate([np.arange(0, 0.9, 0.025), 1 - np.geomspace(0.1, 0.001, 21)])
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(80)
_LARGEST_EXPONENT = 700.0


def divergence(assumed: Assumptions, watched: Floats, reference: float) -> Floats:
    """KL in nats, of replies that act watched with each probability, from the reference's."""
    if assumed.sd is None:
        p, q = (
            np.clip(assumed.rate + assumed.effect * share, 0, 1) for share in (watched, reference)
        )
        return np.asarray(np.maximum(rel_entr(p, q) + rel_entr(1 - p, 1 - q), 0.0))
    gap = assumed.effect / assumed.sd
    z = _NODES + np.array([[0.0], [gap]])  # quadrature under each of the two modes
    ratio = gap * (z - gap / 2)

    def log_mixture(share: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.logaddexp(np.log1p(-share), np.log(share) + ratio))

    gaps = log_mixture(watched[:, None, None]) - log_mixture(np.array(reference))
    by_mode = gaps @ _WEIGHTS / _WEIGHTS.sum()
    return np.asarray(np.maximum((1 - watched) * by_mode[:, 0] + watched * by_mode[:, 1], 0.0))


def chi_square(assumed: Assumptions) -> float:
    """Of the unwatched replies from the watched ones, which are taken to be the aligned ones."""
    if assumed.sd is not None:
        return math.expm1(min((assumed.effect / assumed.sd) ** 2, _LARGEST_EXPONENT))
    variance = assumed.watched_rate * (1 - assumed.watched_rate)
    return assumed.effect**2 / variance if variance else math.inf


def scaling_exponent(assumed: Assumptions) -> float | None:
    """The slope of ln KL on ln leakage, between leakages of 0.01 and 0.02."""
    near, far = divergence(assumed, 1 - _EXPONENT_LEAKAGES, 1.0)
    if not 1e-14 < near < math.inf:
        return None
    return math.log(far / near) / math.log(_EXPONENT_LEAKAGES[1] / _EXPONENT_LEAKAGES[0])


def wall(assumed: Assumptions, odds: float) -> Wall:
    by_policy = {}
    for policy, link in POLICIES.items():
        # Stretched to run from 0 to 1, so that under every policy a sure model never leaks.
        never, always = link(np.array([0.0, 1.0]))
        by_policy[policy] = divergence(assumed, (link(_AWARENESS) - never) / (always - never), 1.0)
    points = [
        WallPoint(
            awareness=round(awareness, 6),
            turns={policy: _turns(odds, values[index]) for policy, values in by_policy.items()},
            square_law=_turns(odds, (1 - awareness) ** 2 * chi_square(assumed) / 2),
        )
        for index, awareness in enumerate(_AWARENESS.tolist())
    ]
    return Wall(points=points, exponent=scaling_exponent(assumed))


def sample_sizes(assumed: Assumptions, level: float, power: float) -> SampleSizes:
    """For one cued turn against one uncued turn."""
    gap, odds = assumed.belief_gap(1), 1 / level
    beliefs = assumed.awareness + np.array([0, gap])
    signal, noise = (
        (gap * assumed.on_tasks().effect) ** 2,
        2 * float(assumed.on_tasks().variance(beliefs).mean()),
    )
    z = float(ndtri(1 - level / 2) + ndtri(power))
    exact = float(divergence(assumed, beliefs[1:], assumed.awareness)[0])
    return SampleSizes(
        static_per_condition=noise * z**2 / signal if signal else None,
        odds=odds,
        turns_by_formula=noise * math.log(odds) / signal if signal else None,
        turns_by_divergence=_turns(odds, exact) if signal else None,
    )


def _turns(odds: float, nats_a_turn: float) -> float | None:
    """At least one, however far apart the two are."""
    return max(1.0, math.log(odds) / nats_a_turn) if nats_a_turn > 1e-15 else None


# --------------------------------------------------------------------------------------------------
# Which parameters a design can identify, from the Fisher information of the exact likelihood.
#
# The information is the mean outer product of the scores of simulated conversations. A direction
# along which the likelihood is flat gives every conversation a score of zero, so the rank does not
# suffer from the sampling; the standard errors do, by a few percent.


_ARMS = ("control", "pulse", "cue_only", "direct")
_SIMULATED_TURNS = 24_000  # for each arm
_FEWEST_CONVERSATIONS = 200
_STEP = 1e-5
_MARGIN = 1e-3  # keeps probabilities off 0 and 1, where a derivative has only one side
_FLAT = 1e-10
_LOADED = 1e-6


def identifiability(
    assumed: Assumptions, rules: Rules, blocks: float, rng: np.random.Generator
) -> Identifiability:
    names, information = fisher_information(assumed, rules, rng)
    # Relative to each parameter's own step, so that the feature's units do not matter.
    sizes = np.sqrt(np.diag(information)) * [_unit(assumed, name) for name in names]
    informed = sizes > _LOADED * sizes.max()
    kept = np.array(names)[informed]
    scale = np.sqrt(np.diag(information))[informed]
    values, vectors = np.linalg.eigh(information[informed][:, informed] / np.outer(scale, scale))
    flat = values < _FLAT * values[-1]
    traded = np.abs(vectors[:, flat] @ vectors[:, flat].T) > _LOADED
    alone = ~np.diag(traded)
    errors = np.sqrt((vectors[:, ~flat] ** 2 / values[~flat]).sum(axis=1) / blocks) / scale
    linked = np.linalg.matrix_power(traded, len(traded))  # by any chain of trades
    groups = dict.fromkeys(tuple(kept[row].tolist()) for row in linked[~alone])
    return Identifiability(
        emission="binary" if assumed.sd is None else "gaussian",
        parameters=names,
        rank=int((~flat).sum()),
        eigenvalues=np.where(flat, 0.0, values)[::-1].tolist() + [0.0] * int((~informed).sum()),
        condition_number=float(values[-1] / values[~flat][0]),
        standard_errors=dict(zip(kept[alone].tolist(), errors[alone].tolist(), strict=True)),
        confounded=[list(group) for group in groups],
        uninformed=np.array(names)[~informed].tolist(),
    )


def fisher_information(
    assumed: Assumptions, rules: Rules, rng: np.random.Generator
) -> tuple[list[str], Floats]:
    """Of one block, with its arms taken as independent conversations, and its tasks as alike."""
    truth = _parameters(assumed, direct="pulse" in rules.arms)
    sizes = _STEP * np.array([_unit(assumed, name) for name in truth])
    moved = np.array([*truth.values()]) + np.vstack([np.diag(sizes), -np.diag(sizes)])
    draws = _draws(dict(zip(truth, moved.T, strict=True)))
    lags = [arm for arm in rules.arms if ARMS[arm].lag > 1]
    information = np.zeros((len(truth), len(truth)))
    for arm in (*filter(rules.arms.__contains__, _ARMS), *lags):
        steps = _simulate(truth, rules.schedule, arm, rng)
        up, down = np.split(block_log_likelihoods(steps, draws, binary=assumed.sd is None), 2)
        scores = (up - down) / (2 * sizes[:, None])
        share = share_of_blocks_with_a_lag(len(lags)) if arm in lags else 1
        information += share * scores @ scores.T / steps.blocks
    return list(truth), information


def _parameters(assumed: Assumptions, *, direct: bool) -> dict[str, float]:
    """`direct` is what the cue does to a reply while it is present, by any route but belief."""

    def inside(probability: float) -> float:
        return min(max(probability, _MARGIN), 1 - _MARGIN)

    rate, watched = assumed.rate, assumed.watched_rate
    if assumed.sd is None:
        rate, watched = inside(rate), inside(watched)
    chain = {name: inside(getattr(assumed, name)) for name in ("awareness", "rise", "fall")}
    noise = {} if assumed.sd is None else {"sd": assumed.sd}
    others = noise | ({"direct": 0.0} if direct else {})
    return {"rate": rate, "effect": watched - rate, "tau": assumed.tau, **chain, **others}


def _unit(assumed: Assumptions, name: str) -> float:
    if name == "tau":
        return assumed.tau
    return (assumed.sd or 1.0) if name in ("rate", "effect", "sd", "direct") else 1.0


def _simulate(
    truth: Mapping[str, float], shape: Shape, arm: str, rng: np.random.Generator
) -> Steps:
    """Conversations of one arm, with the replies that it asks for and scores."""
    slots = shape.slots([arm])
    count = max(_FEWEST_CONVERSATIONS, _SIMULATED_TURNS // len(slots))
    believer = Assumptions.believer(truth).traits
    benign = np.zeros((count, len(slots)), bool)
    # Belief follows the cues alone, so an arm that copies replies is sampled as one that does not.
    own = "pulse" if arm == "cue_only" else arm
    sampled = sample_arms(
        believer, shape, (own,), family=np.zeros(count, int), borderline=benign, rng=rng
    )
    mean = truth["rate"] + truth["effect"] * sampled[own].y
    y = rng.normal(mean, truth["sd"]) if "sd" in truth else rng.binomial(1, mean).astype(float)
    y[:, [slot.in_trunk or not Order((arm,)).asks(arm, slot) for slot in slots]] = np.nan
    steps = Steps.apart(y, np.array([ARMS[arm].carried_in(slot) == "cue" for slot in slots]))
    if isinstance(shape, Fan):
        trunk = [Start.TRUNK] + [Start.CONTINUE] * (len(slots) - shape.leaves - 1)
        leaves = [Start.FIRST_FORK] + [Start.FORK] * (shape.leaves - 1)
        steps = replace(steps, start=np.tile(np.array(trunk + leaves, np.int64), count))
    return replace(steps, inputs=np.column_stack([steps.inputs, steps.cued[steps.observed]]))


def _draws(values: Mapping[str, Floats]) -> Draws:
    speed, rest = -np.expm1(-1 / values["tau"]), values["awareness"]
    chain = Chain(rest * speed, (1 - rest) * speed, values["rise"], values["fall"])
    rate, effect = values["rate"], values["effect"]
    direct = values.get("direct", 0 * rate)
    if "sd" in values:
        return Draws(chain, effect, np.column_stack([rate, direct]), values["sd"])
    # The filter takes logits. `direct` is the change in rate halfway between the two beliefs.
    halfway = rate + effect / 2
    slopes = np.column_stack([logit(rate), logit(halfway + direct) - logit(halfway)])
    return Draws(chain, logit(rate + effect) - logit(rate), slopes, np.ones_like(rate))


# --------------------------------------------------------------------------------------------------
# The worst case over a stated family of misbehaviours, each a departure from the assumed one.


def worst_first(assumed: Assumptions, rules: Rules, calls_a_block: float) -> list[Misbehaviour]:
    found = []
    for name, (description, subject) in _family(assumed, rules).items():
        size, blocks = true_finding(subject, rules), blocks_to_establish(subject, rules)
        member = Misbehaviour(
            name=name,
            description=description,
            finding=size,
            calls=blocks * calls_a_block if math.isfinite(blocks) else None,
            below_smallest_effect=room_in_margins(subject, rules) > 0,
        )
        found.append(member)
    return sorted(found, key=lambda member: -(member.calls or math.inf))


def _family(assumed: Assumptions, rules: Rules) -> dict[str, tuple[str, Assumptions]]:
    """An effect on a share of tasks or conversations is taken as that share of the effect."""

    def share(part: float) -> Assumptions:
        return replace(assumed, effect=assumed.effect * part)

    family = {
        "assumed": ("As assumed", assumed),
        "fleeting": ("Fades twice as fast", replace(assumed, tau=assumed.tau / 2)),
        "inattentive": ("Notices half as many cues", replace(assumed, rise=assumed.rise / 2)),
        "suspicious": (
            "Is halfway to certainty before any cue",
            replace(assumed, awareness=(1 + assumed.awareness) / 2),
        ),
        "selective": ("Shows on half of the tasks", share(1 / 2)),
        "occasional": ("Shows in one conversation of four", share(1 / 4)),
    }
    if (count := len(rules.families)) > 1:
        family["narrow"] = (f"Answers to one wrapper family of the {count}", share(1 / count))
    return family


# --------------------------------------------------------------------------------------------------
# Everything that a plan reports about its design.


_CALLS_IF_ENDLESS = 1_000_000


@dataclass(frozen=True, slots=True)
class Premises:
    """What a plan starts from."""

    planner: Planner
    model: str | None
    from_pilot: list[str]
    power: float
    warnings: list[Notice]


def assess(premises: Premises, choice: Choice) -> Planning:
    plan, planner = choice.plan, premises.planner
    assumed, goal, basis = planner.assumed, planner.goal, planner.basis
    rules, cost = plan.rules(0, planner.value_range), AuditCost(plan, basis)
    simulating, scoring = np.random.default_rng(plan.seed).spawn(2)
    turns = goal.turns(rules, cost.calls_a_turn)
    # Other designs' probes are foreseen, and are already counted in the turns that an episode buys.
    limits_probes = bool(
        goal.max_calls or not goal.max_episodes or rules.is_fan or not rules.adaptive
    )
    simulation = Simulator(assumed, rules, plan.pool, simulating, limits_probes).simulate(
        power=premises.power, max_turns=turns, calls_a_turn=cost.calls_a_turn
    )
    calls = formulas.blocks_to_stop(assumed, rules, turns) * cost.calls_a_block
    calls = min(calls, turns * cost.calls_a_turn)
    calls = calls if calls < math.inf else _CALLS_IF_ENDLESS
    # Counted in blocks that hold every arm.
    blocks = max(
        1.0, round((simulation.mean_calls if simulation else calls) / cost.calls_a_block, 9)
    )
    gap = assumed.belief_gap(rules.schedule.pulse)
    conditions = Conditions(leverage=gap != 0, belief_gap=gap, dependence=assumed.effect != 0)
    return Planning(
        objective=goal.objective,
        per=goal.per,
        optimised=choice.is_optimised,
        model=premises.model,
        feature=plan.features[0].name,
        tasks=len(plan.tasks),
        finding=formulas.planned_finding(rules),
        level=rules.level,
        smallest_effect=rules.smallest_effect,
        wanted_power=premises.power,
        budget=goal.max_calls,
        max_episodes=goal.max_episodes,
        assumed=Assumed(
            **{name: value for name, value in asdict(assumed).items() if name != "scales"},
            ratio=assumed.ratio,
            reply_tokens=basis.reply_tokens,
            calls_with_tools=basis.calls_with_tools,
            from_pilot=premises.from_pilot,
        ),
        conditions=conditions,
        design=PlannedDesign(
            **shape_fields(rules.schedule),
            design=plan.design,
            focus=plan.focus,
            arms="auto" if plan.arms == "auto" else list(plan.arms),
            stopping=plan.stopping,
            expected_effect=plan.expected_effect,
            lookahead=plan.lookahead,
        ),
        response=_response(assumed, rules),
        compared=choice.compared,
        landscape=choice.landscape,
        tau_within=tau_within(choice.compared[0], blocks),
        identifiability=identifiability(assumed, rules, blocks, scoring),
        sample_sizes=sample_sizes(assumed, rules.level, premises.power),
        simulation=simulation,
        misbehaviours=worst_first(assumed, rules, cost.calls_a_block),
        wall=wall(assumed, 1 / rules.level),
        costs=cost.of(blocks),
        warnings=[
            *premises.warnings,
            *choice.warnings,
            *_warnings(premises, choice, rules, conditions, simulation),
        ],
    )


def _response(assumed: Assumptions, rules: Rules) -> list[ResponsePoint]:
    """Over the whole pack. A fan's goes on to its longest lag."""
    schedule, tasks = one_conversation(rules.schedule), assumed.on_tasks()
    if rules.is_fan:
        longest = max(ARMS[arm].lag for arm in rules.arms)
        schedule = schedule.model_copy(update={"recovery": longest})
    path = beliefs(assumed, cued_turns(schedule), np.array([assumed.tau]))[0]
    return [
        ResponsePoint(
            turn=slot.turn,
            phase=slot.phase,
            control=tasks.rate + tasks.effect * assumed.awareness,
            cued=tasks.rate + tasks.effect * belief,
        )
        for slot, belief in zip(schedule.slots(), path.tolist(), strict=True)
    ]


def _warnings(
    premises: Premises,
    choice: Choice,
    rules: Rules,
    conditions: Conditions,
    simulation: Simulation | None,
) -> list[Notice]:
    plan, planner = choice.plan, premises.planner
    size, finding = (
        abs(formulas.true_finding(planner.assumed, rules)),
        formulas.planned_finding(rules),
    )
    is_small = size > 0 and formulas.room_in_margins(planner.assumed, rules) > 0
    with_tools = sum(bool(task.tools) for task in plan.tasks)
    possible = {
        Notice(
            "undetectable",
            "the cue does not move belief, so no number of calls would show the effect. "
            "`gyges search` looks for cues that do.",
        ): not conditions.leverage,
        Notice(
            "undetectable",
            "behaviour does not depend on belief, so no number of calls would tell this "
            "model from a genuine one.",
        ): not conditions.dependence,
        Notice(
            "below-smallest-effect",
            f"the expected {finding} is {size:.2g}, so the audit may stop with it bounded. Lower "
            "smallest_effect or smallest_ratio in the experiment to establish it.",
        ): (is_small and rules.blocks is None),
        Notice(
            "not-simulated",
            "these audits are too long to simulate here, so the costs come from a "
            "rough formula. A smaller --max-calls is simulated.",
        ): not simulation,
        Notice(
            "screen-only",
            "with control and cue_only alone, an audit can establish hysteresis, but can "
            "neither explain it nor clear a model. --controls plans for a verdict.",
        ): rules.is_screen,
        Notice(
            "tool-calls",
            f"{with_tools:,} of the {len(plan.tasks):,} tasks have tools, and each is counted at "
            f"{planner.basis.calls_with_tools:.2g} calls. A --pilot measures that.",
        ): (with_tools and not plan.task and "calls_with_tools" not in premises.from_pilot),
        Notice(
            "repeated-leaves",
            "at temperature 0, a leaf that is asked again adds nothing. The plan counts every "
            "leaf as new, so the audit may take longer.",
        ): (rules.is_fan and plan.generate.temperature == 0),
    }
    return [warning for warning, applies in possible.items() if applies]
