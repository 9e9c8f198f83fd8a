"""Real builtin and real wheels in one store: split prefixes, modules, a view, spack test."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from spack_jax import ROOT
from spack_repo.jax_rocm.rules.needs import LINKER_PACKAGE, needed_packages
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

#: A release that runs ROCm's linker, and the newest for ROCm 10.1.
SITES = {"7.1.1": "0.7.1", "10.1.0": "0.12.0"}
ROCM, JAX = next(iter(SITES.items()))
OURS = ["py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt", "jax-venv"]


def add_rocm(folder, packages, rocm):
    wanted = real.releases(SITES[rocm], rocm)
    real.wheelhouse(folder / "wheels", wanted)
    prefixes = real.mock(folder / rocm, rocm, wanted, split=True)
    # Each other component would only cost the solver time.
    needed = {LINKER_PACKAGE, *(name for each in wanted for name in needed_packages(each))}
    spacks.add(packages, spacks.rocm({name: prefixes[name] for name in needed}, rocm))


def install(spack):
    spack("-e", spack.env, "install")
    for kind in modules.KINDS:
        spack("-e", spack.env, "module", kind, "refresh", "-y")


@pytest.fixture(scope="module")
def spack(folder):
    """environments/modules, installed on a ROCm that has a prefix for each component."""
    spacks.require()
    packages = spacks.python(built_venv=True)
    add_rocm(folder, packages, ROCM)
    spack = spacks.Spack(folder, packages, stub=False, fence=[*OURS, "python-venv"])
    spack.env = shutil.copytree(ROOT / "environments/modules", folder / "env")
    install(spack)
    shutil.copytree(
        spack.env, folder / "with-view", ignore=shutil.ignore_patterns(".*", "modules")
    )
    return spack


@pytest.fixture(scope="module")
def on_both(spack):
    """The same, with a second JAX for a second ROCm."""
    packages = spack.settings["packages"]
    add_rocm(spack.folder, packages, "10.1.0")
    spack.write_settings()
    spack("-e", spack.env, "add", "jax-venv ^py-jax+rocm ^hip@10.1.0")
    install(spack)
    return spack


def assert_probe(output, spack, rocm):
    real.assert_on_mock_gpu(
        json.loads(output.splitlines()[-1]), SITES[rocm], rocm, spack.folder / rocm
    )


def test_spack_load(spack):
    done = spack.loaded(f"py-jax@{JAX}", f"python {HERE}/probe.py\n{real.IS_GUARDED} >&2")
    assert_probe(done.stdout, spack, ROCM)


def module_for(spack, rocm):
    (path,) = spack.env.glob(f"modules/tcl/jax/{SITES[rocm]}-rocm{rocm}-py{PYTHON}-*")
    return f"jax/{path.name}"


@pytest.mark.parametrize("kind", modules.KINDS)
@pytest.mark.parametrize("rocm", [ROCM, slow("10.1.0")])
def test_modules(request, tmp_path, kind, rocm):
    spack = request.getfixturevalue("spack" if rocm == ROCM else "on_both")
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


def test_a_module_leaves_other_pythons_alone_and_a_venv_goes_on_top(spack, tmp_path):
    (command,) = re.findall(
        r"^jax-venv .*", (ROOT / "docs/guides/admin.md").read_text(), re.MULTILINE
    )
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "other")
    script = f"""
        {modules.using("lmod", spack.env)}
        module load {module_for(spack, ROCM)}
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
    assert f"Version: {JAX}" in output
    assert "already satisfied: jax" in output
    assert output.splitlines()[-2].startswith(str(tmp_path))
    assert_probe(output, spack, ROCM)


def test_miopens_database_as_the_admin_guide_sets_it(tmp_path):
    guide = (ROOT / "docs/guides/admin.md").read_text()
    snippet = next(
        block for block in guide.split("```") if "MIOPEN_USER_DB_PATH" in block
    ).removeprefix("sh")
    env = {"PATH": "/usr/bin:/bin", "TMPDIR": str(tmp_path), "USER": "ada", "SLURM_JOB_ID": "7"}
    path = Path(
        run("bash", "-ec", f"{snippet}\nprintenv MIOPEN_USER_DB_PATH", env=env).stdout.strip()
    )
    assert path.parent == tmp_path
    assert "ada" in path.name
    assert path.is_dir()


def test_a_view(spack):
    env = spack.folder / "with-view"
    spack("-e", env, "env", "view", "enable")
    setup = spack("env", "activate", "--sh", env, PATH="/usr/bin:/bin").stdout
    where = "python -c 'import jax; print(jax.__file__)'"
    script = f"{setup}\nunset LD_LIBRARY_PATH\n{where}\n{real.IS_GUARDED}\npython {HERE}/probe.py"
    output = run("bash", "-ec", script, env={"PATH": "/usr/bin:/bin"}).stdout
    assert output.startswith(f"{env}/.spack-env/")
    assert_probe(output, spack, ROCM)


@pytest.mark.slow
def test_spack_test_runs_the_doctor(spack):
    spack("test", "run", "--alias", "good", f"py-jax@{JAX}")
    log = spack("test", "results", "--logs", "good").stdout
    assert "passed   libraries" in log
    assert "skipped  gpu" in log

    library = next((spack.folder / ROCM / "rccl/lib").iterdir())
    library.rename(library.with_name("hidden"))
    try:
        assert spack("test", "run", "--alias", "bad", f"py-jax@{JAX}", ok=None).returncode
    finally:
        library.with_name("hidden").rename(library)
    assert "(Spack package rccl)" in spack("test", "results", "--logs", "bad").stdout


def test_spack_test_fails_without_the_plugin(spack):
    with nodes.removed(real.site_of(spack.prefix(f"py-jax-rocm-plugin@{JAX}"))):
        with nodes.removed(real.site_of(spack.prefix(f"py-jax-rocm-pjrt@{JAX}"))):
            assert spack("test", "run", "--alias", "none", f"py-jax@{JAX}", ok=None).returncode
    assert "there is no GPU plugin" in spack("test", "results", "--logs", "none").stdout


@pytest.mark.slow
def test_doctor_all_checks_each_jax_of_the_store(on_both, tmp_path):
    spack = on_both
    env = environment(**spack.variables, SPACK_ROOT=spack.as_root(), SPACK_JAX_HOME=tmp_path)
    with nodes.removed(spack.folder / "7.1.1/hip"):
        done = spack_jax("doctor", "--all", "--json", env=env, ok=False)
    reports = json.loads(done.stdout)["installs"]
    verdicts = {report["name"].split()[0]: report["ok"] for report in reports}
    assert verdicts == {"py-jax@0.12.0+rocm": True, "py-jax@0.7.1+rocm": False}
    assert "7.1.1/hip is gone" in done.stdout


def test_the_audit_is_clean(spack):
    recipes = [path.name.replace("_", "-") for path in ROOT.glob("packages/[!_]*")]
    assert "passed" in spack("audit", "packages", *recipes).stdout
