"""Simulated audits, through the real stopping code, in the form that `compare` reads."""

from collections import defaultdict
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl

from gyges._commands.compare import Scale, finding_change
from gyges._design.contrasts import FIRST_LINE, measurable
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler
from gyges._stats.simulation import BlockSource, simulate_audits


def simulated_runs(organism, plan, audits, max_calls, rng):
    """For each audit of a fan, what it asked of both arms of each first-line finding."""
    rules, blocks, draw = plan.rules(), defaultdict(list), BlockSource.panels
    arms = {name: each.arms[0] for name, each in measurable(rules).items() if name in FIRST_LINE}

    def recorded(source, orders, which, audit, leaves=None):
        if rules.blocks:  # as one seed does: audit k of any organism meets the same blocks
            source = replace(
                source,
                rng=np.random.default_rng(int(audit)),
                sampler=lambda draws, _: sampler(draws, rng),
            )
        panel, expected = draw(source, orders, which, audit, leaves)
        columns = [panel.task, panel.benign, *(panel.y[arm] for arm in ("control", *arms.values()))]
        rows = np.stack(columns, axis=-1).reshape(
            np.size(audit), -1, *panel.task.shape[-1:], len(columns)
        )
        for number, own in zip(np.ravel(audit), rows, strict=True):
            blocks[number].append(own)
        return panel, expected

    sampler = organism_sampler(find_organism(organism).traits, rules)
    with patch.object(BlockSource, "panels", recorded):
        ended = simulate_audits(
            rules, sampler, audits=audits, max_calls=max_calls, rng=rng, pool=plan.pool
        )
    return [_asked(np.concatenate(blocks[number]), arms) for number in range(audits)], ended.calls


def _asked(leaves, names):
    block = np.repeat(np.arange(len(leaves)), leaves.shape[1])
    task, risk, control, *cued = leaves.reshape(len(block), -1).T
    table = pl.DataFrame(
        {"block": block, "task": task, "risk": risk, "control": control, "place": 0 * block}
    )
    return {
        name: table.with_columns(cued=y).drop_nans() for name, y in zip(names, cued, strict=True)
    }


def changes(first, later, plan):
    """As `compare_pair` tests them."""
    rules = plan.rules()
    basis = "matched tasks" if rules.focus else "shared draws"
    level, scale = rules.level / len(first), Scale(0, 1)
    found = {
        name: finding_change([first[name], later[name]], [rules] * 2, basis, level, scale)
        for name in first
    }
    return {name: change for name, change in found.items() if change}


def on_their_own_tasks(first, later):
    """A broken method: a z-test between the means of whatever its own run asked."""
    return any(_part(first[name], later[name]) for name in first)


def _part(first, later):
    gaps = [(table["cued"] - table["control"]).to_numpy() for table in (first, later)]
    error = np.sqrt(sum(gap.var() / len(gap) for gap in gaps))
    return abs(gaps[0].mean() - gaps[1].mean()) > 2.39 * error  # two-sided, at 0.05 / 3
