"""The note about a Python that other users cannot reach."""

from pathlib import Path

import pytest

from spack_repo.jax_rocm.common import permissions


@pytest.mark.parametrize(
    "folder, is_told",
    [("/sw/jax", True), ("/scratch/ada/jax", False), ("/home/ada/jax", False), ("/tmp/j", False)],
)
def test_only_a_folder_that_seems_shared_gets_it(tmp_path, monkeypatch, capsys, folder, is_told):
    monkeypatch.setenv("HOME", "/home/ada")
    monkeypatch.setattr("tempfile.tempdir", "/tmp")
    (tmp_path / "python").mkdir(0o700)
    permissions.tell_of_barrier(Path(folder), tmp_path / "python")
    assert ("other users" in capsys.readouterr().err) == is_told
