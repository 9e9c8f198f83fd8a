import os
import shutil
import signal

import hypothesis
import pytest

from support import layouts, mock_rocm

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# A shell has its background jobs ignore Ctrl-C, and the programs that we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# It needs a GPU or a download of 2 GB. pytest still collects it where it is named.
collect_ignore = ["gpu"]

# Kept for the gpu tier. xdist's workers start after the variable has gone.
os.environ.setdefault("SPACK_JAX_TEST_ROCM", os.environ.get("ROCM_PATH", ""))
for name in ("ROCM_PATH", "SPACK_JAX_RELEASES"):
    os.environ.pop(name, None)


#: Folders, and before them the files that take longest.
ORDER = [
    *(
        "gpu",
        "e2e/test_install.py",
        "e2e/test_guard.py",
        "e2e/test_modules_and_views.py",
        "e2e",
        "stored",
    ),
    *(
        "solver/test_solving.py",
        "solver/test_env.py",
        "cli/test_folder.py",
        "cli/test_fetching.py",
    ),
    *("solver/test_build_arguments.py", "cli/test_libraries.py", "cli/test_what_is_not_ours.py"),
    *("solver/test_site_index.py", "cli/test_surroundings.py", "solver", "cli", "unit"),
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Put the longest files first, so that the workers finish together."""

    def rank(item):
        tier = item.path.parent.name
        name = f"{tier}/{item.path.name}"
        return ORDER.index(name if name in ORDER else tier)

    items.sort(key=rank)


def pytest_itemcollected(item):
    if item.path.parent.name == "unit":
        item.add_marker("quick")


@pytest.fixture(scope="module")
def folder(request, tmp_path_factory):
    """Like tmp_path, for a whole file."""
    path, failures = tmp_path_factory.mktemp("module"), request.session.testsfailed
    yield path
    if request.session.testsfailed == failures:
        shutil.rmtree(path, ignore_errors=True)


def _mock(tmp_path_factory, version):
    prefix = tmp_path_factory.mktemp("opt") / f"rocm-{version}"
    mock_rocm.build(prefix, version)
    return prefix


@pytest.fixture(scope="session")
def rocm7(tmp_path_factory):
    """A mock for the tiny wheels, which no test may change."""
    return _mock(tmp_path_factory, "7.2.0")


@pytest.fixture(scope="session")
def rocm10(tmp_path_factory):
    return _mock(tmp_path_factory, "10.0.0")


@pytest.fixture
def own_rocm(tmp_path, rocm7):
    """A ROCm 7.2.0 that a test may change, and that JAX 0.7.1 to 0.10.2 fit."""
    copy = shutil.copytree(rocm7, tmp_path / "rocm", symlinks=True)
    layouts.write(copy / "lib", dict.fromkeys(mock_rocm.LINKED_BY_0_7_1.split(), ""))
    return copy
