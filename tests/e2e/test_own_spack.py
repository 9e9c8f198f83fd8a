"""A site's own Spack. tests/manual/other_spacks.py has each version by each route."""

import pytest

from support import own_spack


def test_the_readmes_lines(tmp_path):
    """test_libraries.py installs upstream's wheels with the same settings."""
    own_spack.SmallSite("1.2", tmp_path).by_repo_add(quick=True)


@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.2", "1.1"])
def test_the_readmes_lines_with_upstreams_wheels(tmp_path, version):
    own_spack.Site(version, tmp_path).by_repo_add(quick=True)
