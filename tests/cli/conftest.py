"""One small site for each worker. Putting it back takes a tenth of the time of making it."""

import pytest

from support.small_site import Site


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("installed") / "site")
    site.install()
    site.add_mine()
    return site.save()


@pytest.fixture
def site(installed):
    """Its folder has the newer JAX, and a package of the user's."""
    return installed.restore()


@pytest.fixture
def empty_site(installed):
    """It has installed nothing."""
    return installed.restore().uninstall()
