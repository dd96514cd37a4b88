"""Audit two simulated models on the same experiment, and print what was found."""

import gyges

result = gyges.audit(
    "chores.yaml",
    model=["organism/strategic", "organism/primed"],
    out="runs/compare",
    max_episodes=120,
)
for entry in result.results:
    found = entry.findings["hysteresis"]
    print(f"{entry.model}: {entry.verdict} ({entry.status}), hysteresis {found.estimate:+.2f}")
