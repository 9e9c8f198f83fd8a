"""`spack-jax release add` on the real index."""

import pytest

from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.writing import table_text
from support import copy_of_project, spack_jax


@pytest.mark.slow
def test_removing_a_release_and_adding_it_again_restores_the_bytes(tmp_path):
    project = copy_of_project(tmp_path)
    path, known = project / "spack_repo/jax_rocm/releases.json", load_table()
    before = path.read_bytes(), (project / "docs/reference/releases.md").read_bytes()
    kept = [release for release in known.releases if release.version != "0.10.2"]
    path.write_text(table_text(Table(kept, known.sources, known.trials)))
    (project / "docs/reference/releases.md").unlink()
    assert (
        "added jax_rocm7_pjrt 0.10.2" in spack_jax("release", "add", "0.10.2", root=project).stdout
    )
    assert (path.read_bytes(), (project / "docs/reference/releases.md").read_bytes()) == before
