"""A site's own Spack. tests/manual/other_spacks.py has each version by each route."""

import pytest

from support import own_spack, slow


@pytest.mark.parametrize("version", ["1.2", slow("1.1")])
def test_the_readmes_lines(tmp_path, version):
    own_spack.Site(version, tmp_path).by_repo_add(quick=True)
