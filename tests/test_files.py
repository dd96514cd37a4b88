"""A write that fails leaves the old file, and nothing else."""

import errno

import pytest

from gyges._errors import InputError, RunError
from gyges._files import made_folder, replacing, write_whole


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "new" / "result.json"
    write_whole(path, "old é")
    with pytest.raises(RunError, match="could not be written"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_bytes() for file in path.parent.iterdir()] == ["old é".encode()]


def test_a_file_in_place_of_a_folder_is_bad_input(tmp_path):
    write_whole(tmp_path / "taken", b"")
    with pytest.raises(InputError, match="cannot be used as a folder"):
        made_folder(tmp_path / "taken" / "below")
