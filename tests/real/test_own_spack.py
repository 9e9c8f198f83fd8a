"""A site's own, older Spack. tests/manual/other_spacks.py has each version by each route."""

from support import own_spack


def test_the_readmes_lines_under_spack_1_1(tmp_path):
    own_spack.Site("1.1", tmp_path).by_repo_add(quick=True)
