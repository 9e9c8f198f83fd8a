"""A site's own Spack. tests/manual/other_spacks.py has each version by each route.

test_modules_and_views.py installs what `spack-jax env` writes under the real builtin too.
"""

import pytest

from support import own_spack

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("version", ["1.2", "1.1"])
def test_the_readmes_lines(tmp_path, version):
    own_spack.Site(version, tmp_path).by_env()


def test_externals_that_are_registered_by_hand(tmp_path):
    own_spack.Site("1.2", tmp_path).by_repo_add()


def test_the_audit_is_clean_under_an_older_builtin(tmp_path):
    assert "passed" in own_spack.audit(own_spack.Site("1.1", tmp_path).env)
