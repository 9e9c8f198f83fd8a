import pytest

from support import spacks


@pytest.fixture(scope="session")
def spack(tmp_path_factory):
    """On the stand-in builtin, with no settings of a site's. No test may change it."""
    with spacks.Spack(tmp_path_factory.mktemp("spack")) as spack:
        yield spack
