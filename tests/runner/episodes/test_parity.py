import pytest

from tests.support.agents import SHELL_AGENT
from tests.support.parity import compare, deterministic
from tests.support.servers import ModelServer


@pytest.mark.slow
def test_the_control_sends_and_scores_what_inspect_eval_does(tmp_path):
    with ModelServer(deterministic) as server:
        found = compare(server, tmp_path, SHELL_AGENT, blocks=6, sandbox="local")
    assert {scores["lost_file"] for scores in found.theirs.values()} == {0, 1}
    assert (len(found.ours), found.disagreements, found.unsent) == (6, [], 0)
