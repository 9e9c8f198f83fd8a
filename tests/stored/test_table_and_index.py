"""A site's table and a published index of each release still open."""

import shutil

import pytest

from spack_repo.jax_rocm.table.loading import read_table
from spack_repo.jax_rocm.table.writing import table_text
from support import released
from support.in_process import spack_jax

each_release = pytest.mark.parametrize("record", released.RECORDS, ids=lambda path: path.name)


@each_release
def test_a_sites_table_reads_whole_and_is_written_back_unchanged(record):
    path = record / "releases.json"
    known = read_table(str(path))
    assert len(known.releases) == 4
    assert table_text(known) == path.read_text()


@each_release
def test_a_published_index_grows_and_keeps_its_links(record, tmp_path):
    index = shutil.copytree(record / "index", tmp_path / "index")
    released.published_wheel(index / "jax", "0.99.0")
    before = set((index / "jax/index.html").read_text().splitlines())
    released.published_wheel(tmp_path / "built", "0.99.1")
    spack_jax("promote", tmp_path / "built", "--to", index)
    now = set((index / "jax/index.html").read_text().splitlines())
    (added,) = now - before
    assert before < now
    assert "jax-0.99.1" in added
