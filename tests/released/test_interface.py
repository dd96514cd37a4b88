from pathlib import Path

import pytest

from tests.released.interface import interface


@pytest.mark.parametrize("release", ["abc42f2", "7a0be12"])
def test_a_program_written_for_a_release_finds_all_that_it_uses(release):
    then = set(Path(__file__).with_name(f"{release}.txt").read_text().splitlines())
    now = set(interface())
    assert {line for line in then - now if not line.endswith(" is required")} == set()
    demands = {line for line in now - then if line.endswith(" is required")}
    assert {line for line in demands if line.rsplit(maxsplit=3)[0] in then} == set()
