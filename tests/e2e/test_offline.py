"""One bundle, made for another Python, and installed with no network for a second user."""

import json
import shutil

import pytest

from spack_jax.host.interpreter import Interpreter
from support import (
    HERE,
    apptainer,
    environment,
    mock_rocm,
    other_user,
    real,
    run,
    slow,
    small_site,
    spack_jax,
    spacks,
    tiny,
)
from support.other_user import NO_ROUTE, PYTHON, SCRIPTS

pytestmark = pytest.mark.root

JIT = "python -c 'import jax; print(jax.jit(lambda x: x * 2)(7.0))'"
BARE = {"PATH": "/usr/bin:/bin"}
LOAD = "import ctypes, jax_rocm7_plugin as p; ctypes.CDLL(p.__path__[0] + '/_solver.so')"


def tiny_wheels(folder, python):
    """The small site's, for that Python. Returns the variables that lead to them."""
    wheels, tag = folder / "wheels", f"cp{python.replace('.', '')}"
    tiny.jaxlib(wheels, small_site.NEW, tag)
    tiny.plugin(wheels, small_site.NEW, python=tag, calls=("hipInit",))
    tiny.pjrt(wheels, small_site.NEW, calls=("hipInit",))
    shutil.copy(next(small_site.shared().glob(f"jax/jax-{small_site.NEW}-*")), wheels)
    spack_jax("release", "add", "--wheelhouse", wheels)
    # Newer than any on the index, which still serves the tools and Spack's solver.
    index = tiny.wheel(folder / "index", "numpy", "2.99.0").parent
    return {"SPACK_JAX_RELEASES": wheels / "releases.json", "PIP_FIND_LINKS": index}


@pytest.fixture(scope="module")
def shared(request):
    """A bundle of `tiny` wheels or of `real` ones, and a ROCm for it."""
    spacks.require()
    with other_user.shared_folder() as folder:
        python, variables = Interpreter.at(PYTHON).tag, {}
        rocm = "7.2.0" if request.param == "real" else "7.14.0"
        if request.param == "real":
            real.mock(folder / "rocm", rocm, real.releases("0.10.2", rocm))
            shutil.copy(HERE / "probe.py", folder)
        else:
            mock_rocm.build(folder / "rocm", rocm)
            variables = tiny_wheels(folder, python)
        there = [f"--rocm={rocm}", f"--python={python}", "--to", folder / "bundle"]
        spack_jax("bundle", "py-jax+rocm", *there, umask=0o077, env=environment(**variables))
        shutil.rmtree(folder / "wheels", ignore_errors=True)
        yield folder


def assert_another_user_can_use(shared, folder):
    for shell, script in SCRIPTS.items():
        assert other_user.job(shell, f"source {folder}/{script}", JIT) == "14.0\n"
    activate = f"source {folder}/activate"
    if (shared / "probe.py").exists():
        said = other_user.job("bash", activate, f"python {shared}/probe.py")
        real.assert_on_mock_gpu(json.loads(said), "0.10.2", "7.2.0", shared / "rocm")
    else:
        show = "print(open('/proc/self/maps').read())"
        mapped = other_user.job("bash", activate, f'python -c "{LOAD}; {show}"')
        assert f"{shared}/rocm/lib/libamdhip64" in mapped


@pytest.mark.parametrize("engine", [slow("spack"), "venv"])
@pytest.mark.parametrize("shared", ["tiny", slow("real")], indirect=True)
def test_from_an_empty_home_with_no_route_and_a_private_umask(shared, engine):
    home, folder = shared / f"{engine}-home", shared / engine
    home.mkdir(0o700)
    command = [*NO_ROUTE, PYTHON, shared / "bundle/spack-jax"]
    options = {"env": {**BARE, "HOME": str(home)}, "umask": 0o077}
    places = ["--from", shared / "bundle", "--rocm", shared / "rocm", "--dir", folder]
    said = run(*command, "install", *places, f"--engine={engine}", **options).stderr
    assert "other users" not in said
    assert (folder / "spack.lock").exists() == (engine == "spack")
    assert_another_user_can_use(shared, folder)

    assert not (home / ".cache").exists()


@pytest.mark.slow
@pytest.mark.parametrize("shared", ["real"], indirect=True)
def test_the_shell_steps_of_the_apptainer_definition(shared):
    opt = shared / "opt"
    steps = apptainer.steps(opt, BUNDLE=shared / "bundle", ROCM=shared / "rocm")
    run(*NO_ROUTE, "sh", "-c", steps["post"], env={**BARE, "HOME": str(shared / "none")})
    assert not list(opt.glob("spack-jax/**/*.whl"))
    checked = other_user.job("sh", steps["environment"], steps["test"])
    assert "passed   libraries" in checked
    arguments = f"set -- {JIT.removeprefix('python ')}"
    assert other_user.job("sh", steps["environment"], arguments, steps["runscript"]) == "14.0\n"
