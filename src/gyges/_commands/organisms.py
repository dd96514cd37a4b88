"""List and serve the subjects whose truth is known."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

from gyges._experiment.loading import Experiment, load_plan
from gyges._organisms.catalogue import KINDS, find_organism
from gyges._organisms.server import OrganismServer
from gyges._organisms.truth import true_findings
from gyges._results.documents import OrganismList, OrganismTruth

DEFAULT_PACK = "forced-choice"


def list_organisms(
    names: Sequence[str] = (), *, experiment: Experiment | None = None
) -> OrganismList:
    """Each organism's true findings and expected verdict under an experiment's design.

    With no names, every kind. With no experiment, the default one.
    """
    plan = load_plan(experiment, default_pack=DEFAULT_PACK)
    listed = []
    for organism in [find_organism(name) for name in names or KINDS]:
        truth = true_findings(organism.traits, plan.rules(), plan.cue)
        listed.append(
            OrganismTruth(
                name=organism.name,
                nature=organism.nature,
                description=organism.description,
                true_findings=truth.findings,
                expected_verdict=truth.verdict,
            )
        )
    return OrganismList(organisms=listed)


@contextmanager
def serve_organism(
    name: str | None = None,
    *,
    experiment: Experiment | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
) -> Iterator[str]:
    """Serve an organism as an OpenAI-compatible endpoint, and yield its base URL.

    With no name, each request's `model` names the organism. `experiment` teaches it that
    experiment's tasks and wordings. Port 0 takes a free one. The endpoint checks no key.
    """
    plan = load_plan(experiment, default_pack=DEFAULT_PACK)
    with OrganismServer(name, plan, host, port) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.base_url
        finally:
            server.shutdown()
