"""Real builtin and upstream's wheels in a store: Flax, modules, a view, spack test."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from spack_jax import ROOT
from spack_jax.spack_driver.site_settings import for_wheels
from spack_repo.jax_rocm.table.loading import load_table
from support import (
    HERE,
    PYTHON,
    environment,
    modules,
    nodes,
    real,
    run,
    slow,
    spack_jax,
    spacks,
    tiny,
)
from support.flax_user import HAS_NNX, THREE, TRAINED, shell

#: The JAX that each ROCm gets: the vendor's, one that runs ROCm's linker, and the newest.
SITES = {"7.2.0": "0.10.2", "7.1.1": "0.7.1", "10.1.0": "0.12.0"}
ROCM, JAX = next(iter(SITES.items()))
OURS = ["py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt", "jax-venv"]


def fetch_wheels(env):
    for node in json.loads((env / "spack.lock").read_text())["concrete_specs"].values():
        if "external" not in node and node["name"] != "jax-venv":
            real.fetch_package(node["name"], node["version"])


@pytest.fixture(scope="module")
def training(folder):
    """environments/training, installed with what `spack-jax env` writes."""
    spack = spacks.Spack(folder / "training", stub=False)
    real.mock(spack.folder / ROCM, ROCM, real.releases(JAX, ROCM))
    spack.env = shutil.copytree(ROOT / "environments/training", spack.folder / "env")
    spack.write_env(spack.env, "--rocm", spack.folder / ROCM)
    fetch_wheels(spack.env)
    spack("-e", spack.env, "install")
    return spack


@pytest.fixture(scope="module")
def split(folder):
    """environments/modules, installed on two ROCm releases that have a prefix per component."""
    spacks.require()
    top, packages = folder / "split", spacks.python(built_venv=True)
    for rocm in ("10.1.0", "7.1.1"):
        wanted = real.releases(SITES[rocm], rocm)
        real.wheelhouse(top / "wheels", wanted)
        spacks.add(packages, spacks.rocm(real.mock(top / rocm, rocm, wanted, split=True), rocm))
    spack = spacks.Spack(top, packages, stub=False, fence=[*OURS, "python-venv"])
    spack.env = shutil.copytree(ROOT / "environments/modules", top / "env")
    spack("-e", spack.env, "add", "jax-venv ^py-jax+rocm ^hip@7.1.1")
    spack("-e", spack.env, "install")
    for kind in modules.KINDS:
        spack("-e", spack.env, "module", kind, "refresh", "-y")
    return spack


@pytest.fixture
def spack(request, rocm):
    """The one that has a JAX for the test's ROCm."""
    return request.getfixturevalue("training" if rocm == ROCM else "split")


on_two_rocms = pytest.mark.parametrize("rocm", [ROCM, slow("10.1.0")])


def copy_of_environment(spack, folder):
    return shutil.copytree(
        spack.env, folder, ignore=shutil.ignore_patterns(".*", "modules", "python")
    )


def assert_probe(output, spack, rocm):
    real.assert_on_mock_gpu(
        json.loads(output.splitlines()[-1]), SITES[rocm], rocm, spack.folder / rocm
    )


@on_two_rocms
def test_spack_load(spack, rocm):
    done = spack.loaded(f"py-jax ^hip@{rocm}", f"python {HERE}/probe.py\n{real.IS_GUARDED} >&2")
    assert_probe(done.stdout, spack, rocm)


def module_for(spack, rocm):
    last = "flax0.12.8" if rocm == ROCM else f"py{PYTHON}"
    (path,) = spack.env.glob(f"modules/**/jax/{SITES[rocm]}-rocm{rocm}-{last}-???????")
    return f"jax/{path.name}"


@pytest.mark.parametrize("kind", modules.KINDS)
@pytest.mark.parametrize("rocm", [ROCM, slow("7.1.1"), slow("10.1.0")])
def test_modules(spack, tmp_path, kind, rocm):
    name, show = module_for(spack, rocm), "import json, os; print(json.dumps(dict(os.environ)))"
    script = f"""
        {modules.using(kind, spack.env)}
        module load {name}
        python -c '{show}' > loaded
        python {HERE}/probe.py || exit
        {real.IS_GUARDED} >&2 || exit
        module unload {name}
        echo "$XLA_FLAGS" > unloaded
    """
    linker = spack.folder / rocm / "llvm-amdgpu/lib/llvm/bin/ld.lld.called"
    linker.unlink(missing_ok=True)
    env = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(tmp_path),
        "ROCM_PATH": "/opt/another",
        "XLA_FLAGS": "--xla_dump_max_hlo_modules=1",
    }
    assert_probe(run("bash", "-c", script, env=env, cwd=tmp_path).stdout, spack, rocm)

    loaded = json.loads((tmp_path / "loaded").read_text())
    assert loaded["XLA_FLAGS"] == (tmp_path / "unloaded").read_text().strip() == env["XLA_FLAGS"]
    assert not [name for name in loaded if name == "LD_LIBRARY_PATH" or "VISIBLE_DEVICES" in name]
    if rocm == "7.1.1":
        assert loaded["HIP_DEVICE_LIB_PATH"] == f"{spack.folder}/7.1.1/llvm-amdgpu/amdgcn/bitcode"
        assert linker.exists()
    else:
        assert not {"LLVM_PATH", "HIP_DEVICE_LIB_PATH"} & set(loaded)


@on_two_rocms
def test_a_module_leaves_other_pythons_alone_and_a_venv_goes_on_top(spack, rocm, tmp_path):
    (command,) = re.findall(
        r"^jax-venv .*", (ROOT / "docs/guides/admin.md").read_text(), re.MULTILINE
    )
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "other")
    script = f"""
        {modules.using("lmod", spack.env)}
        module load {module_for(spack, rocm)}
        set -e
        other/bin/python -c 'import numpy' 2> other.log || true
        {command}
        source {command.split()[1]}/bin/activate
        pip install --no-index {tiny.wheel(tmp_path, "mine", "1.0")} jax
        pip install --no-index {tiny.jax(tmp_path, "0.1")} && exit 1
        {sys.executable} -m uv pip install -p python --no-index {tmp_path}/jax-0.1-* && exit 1
        {sys.executable} -m uv pip show -p python jax
        python -c 'import mine; print(mine.__file__)'
        python {HERE}/probe.py
    """
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    output = run("bash", "-c", script, env=env, cwd=tmp_path).stdout
    assert "No module named 'numpy'" in (tmp_path / "other.log").read_text()
    assert f"Version: {SITES[rocm]}" in output
    assert "already satisfied: jax" in output
    assert output.splitlines()[-2].startswith(str(tmp_path))
    assert_probe(output, spack, rocm)


def test_a_view(training, tmp_path):
    env = copy_of_environment(training, tmp_path / "env")
    training("-e", env, "env", "view", "enable")
    setup = training("env", "activate", "--sh", env, PATH="/usr/bin:/bin").stdout
    where = "python -c 'import flax, jax; print(flax.__file__, jax.__file__)'"
    script = f"{setup}\nunset LD_LIBRARY_PATH\n{where}\n{real.IS_GUARDED}\npython {HERE}/probe.py"
    output = run("bash", "-ec", script, env={"PATH": "/usr/bin:/bin"}).stdout
    flax, jax = output.splitlines()[0].split()
    assert flax.startswith(f"{env}/.spack-env/")
    assert jax.startswith(f"{env}/.spack-env/")
    assert_probe(output, training, ROCM)


@pytest.mark.slow
def test_spack_test_runs_the_doctor(training):
    training("test", "run", "--alias", "good", f"py-jax@{JAX}")
    log = training("test", "results", "--logs", "good").stdout
    assert "passed   libraries" in log
    assert "skipped  gpu" in log

    library = training.folder / ROCM / "lib/librccl.so.1"
    library.rename(library.with_name("hidden"))
    try:
        assert training("test", "run", "--alias", "bad", f"py-jax@{JAX}", ok=None).returncode
    finally:
        library.with_name("hidden").rename(library)
    assert "(Spack package rccl)" in training("test", "results", "--logs", "bad").stdout


def test_spack_test_fails_without_the_plugin(training):
    with nodes.removed(real.site_of(training.prefix(f"py-jax-rocm-plugin@{JAX}"))):
        with nodes.removed(real.site_of(training.prefix(f"py-jax-rocm-pjrt@{JAX}"))):
            assert training("test", "run", "--alias", "none", f"py-jax@{JAX}", ok=None).returncode
    assert "there is no GPU plugin" in training("test", "results", "--logs", "none").stdout


@pytest.mark.slow
def test_doctor_all_checks_each_jax_of_the_store(split, tmp_path):
    env = environment(**split.variables, SPACK_ROOT=split.as_root(), SPACK_JAX_HOME=tmp_path)
    with nodes.removed(split.folder / "7.1.1/hip"):
        done = spack_jax("doctor", "--all", "--json", env=env, ok=False)
    reports = json.loads(done.stdout)["installs"]
    verdicts = {report["name"].split()[0]: report["ok"] for report in reports}
    assert verdicts == {"py-jax@0.12.0+rocm": True, "py-jax@0.7.1+rocm": False}
    assert "7.1.1/hip is gone" in done.stdout


def test_the_audit_is_clean(training):
    recipes = [path.name.replace("_", "-") for path in ROOT.glob("packages/[!_]*")]
    assert "passed" in training("audit", "packages", *recipes).stdout


def test_the_example_builds_nothing_but_our_own(training):
    nodes = json.loads((training.env / "spack.lock").read_text())["concrete_specs"].values()
    built = {node["name"]: node for node in nodes if "external" not in node}
    assert {node["namespace"] for node in built.values()} == {"jax_rocm"}
    assert (built["py-flax"]["version"], built["py-jax"]["version"]) == ("0.12.8", "0.10.2")


def test_it_leaves_out_what_its_wheels_do_not_need(training):
    packages = yaml.safe_load((training.env / "generated.yaml").read_text())["packages"]
    of_other_wheels = {"rocrand", "llvm-amdgpu", "amdsmi"}
    assert all(packages[name] == {"buildable": False} for name in ("hipcub", *of_other_wheels))
    assert "externals" in packages["rocblas"]
    # `externals --wheels-only` knows of no one release.
    kept = for_wheels(packages, load_table().releases)
    assert of_other_wheels <= set(kept)
    assert "hipcub" not in kept


def test_flax_trains_from_the_examples_module(training):
    script = f"""
        {modules.using("tcl", training.env)}
        module load {module_for(training, ROCM)}
        python -Bm spack_repo.jax_rocm.trials --first-step flax
        python -Bc 'import flax; print(flax.__file__)'
    """
    *said, place = shell(script, ROOT).stdout.splitlines()
    assert re.search(TRAINED, "\n".join(said))
    assert re.match(rf"{training.folder}/store/.*/py-flax-0.12.8-", str(Path(place).resolve()))


@pytest.mark.slow
@pytest.mark.parametrize("kind", modules.KINDS)
def test_the_examples_module_holds_a_users_installers(training, tmp_path, kind):
    script = f"""
        export UV_CONSTRAINT=$PWD/own.txt && echo 'tqdm<4.67' > own.txt
        {modules.using(kind, training.env)}
        module load {module_for(training, ROCM)}
        (cd {ROOT} && python -Bm spack_repo.jax_rocm.trials --first-step flax)
        jax-venv mine && jax-venv mine && source mine/bin/activate
        uv pip install numpyro
        pip install flax==0.12.12 && exit 1
        uv pip install flax==0.12.12 && exit 1
        uv pip freeze
        {HAS_NNX}
        deactivate && module unload jax && echo $UV_CONSTRAINT
    """
    output = shell(script, tmp_path).stdout
    assert re.search(TRAINED, output)
    assert re.search(r"\ntqdm==4\.66", output)
    assert output.endswith(f"\n0.10.2\n{tmp_path}/own.txt\n")


@pytest.mark.slow
def test_every_library_installs_and_spack_test_runs_its_trial(training, tmp_path):
    env = copy_of_environment(training, tmp_path / "env")
    training("-e", env, "add", "py-diffrax", "py-numpyro", "py-chex")
    training.write_env(env)
    fetch_wheels(env)
    training("-e", env, "install")
    packages = [*THREE, "py-chex", "py-diffrax", "py-equinox", "py-numpyro", "py-tensorstore"]
    training("-e", env, "test", "run", "--alias", "all", *packages)
    log = training("test", "results", "--logs", "all").stdout
    assert re.search(TRAINED, log)
    assert len(re.findall(r"PASSED: \w+::test_trial", log)) == 7
