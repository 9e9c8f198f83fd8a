"""One bundle, made for another Python, and installed with no network for a second user."""

import json
import shutil

import pytest

from spack_jax.host.interpreter import Interpreter
from support import HERE, apptainer, other_user, real, run, spack_jax, spacks
from support.other_user import NO_ROUTE, PYTHON, SCRIPTS

pytestmark = pytest.mark.root

JIT = "python -c 'import jax; print(jax.jit(lambda x: x * 2)(21))'"
BARE = {"PATH": "/usr/bin:/bin"}


@pytest.fixture(scope="module")
def shared():
    spacks.require()
    with other_user.shared_folder() as folder:
        python = Interpreter.at(PYTHON).tag
        real.mock(folder / "rocm", "7.2.0", real.releases("0.10.2", "7.2.0"))
        shutil.copy(HERE / "probe.py", folder)
        there = ["--rocm=7.2.0", f"--python={python}"]
        spack_jax("bundle", "py-jax+rocm", *there, "--to", folder / "bundle", umask=0o077)
        yield folder


def assert_another_user_can_use(shared, folder):
    for shell, script in SCRIPTS.items():
        assert other_user.job(shell, f"source {folder}/{script}", JIT) == "42\n"
    said = other_user.job("bash", f"source {folder}/activate", f"python {shared}/probe.py")
    real.assert_on_mock_gpu(json.loads(said), "0.10.2", "7.2.0", shared / "rocm")


@pytest.mark.parametrize("engine", ["spack", "venv"])
def test_from_an_empty_home_with_no_route_and_a_private_umask(shared, engine):
    """Without Spack even the home may be private."""
    home, folder = shared / f"{engine}-home", shared / engine
    home.mkdir(0o755 if engine == "spack" else 0o700)
    command = [*NO_ROUTE, PYTHON, shared / "bundle/spack-jax"]
    options = {"env": {**BARE, "HOME": str(home)}, "umask": 0o077}
    places = ["--from", shared / "bundle", "--rocm", shared / "rocm", "--dir", folder]
    said = run(*command, "install", *places, f"--engine={engine}", **options).stderr
    assert ("solving with Spack" in said) == (engine == "spack") and "other users" not in said
    assert_another_user_can_use(shared, folder)

    if engine == "spack":
        store = home / ".cache/spack-jax/store"
        assert run(*command, "gc", **options).stdout == "freed 0 kB\n"
        assert len(list(store.glob("*/py-jax*"))) == 4
        shutil.rmtree(folder)
        run(*command, "gc", **options)
        assert not [*store.glob("*/py-jax*"), *store.glob("spack-jax/[!.]*")]


@pytest.mark.slow
def test_the_shell_steps_of_the_apptainer_definition(shared):
    opt = shared / "opt"
    steps = apptainer.steps(opt, BUNDLE=shared / "bundle", ROCM=shared / "rocm")
    run(*NO_ROUTE, "sh", "-c", steps["post"], env={**BARE, "HOME": str(shared / "none")})
    assert not list(opt.glob("spack-jax/**/*.whl"))
    checked = other_user.job("sh", steps["environment"], steps["test"])
    assert "passed   libraries" in checked
    arguments = f"set -- {JIT.removeprefix('python ')}"
    assert other_user.job("sh", steps["environment"], arguments, steps["runscript"]) == "42\n"
