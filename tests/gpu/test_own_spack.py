"""From a site's own Spack to a jit on the GPU, and the jobs of the page about CI."""

import re
import sys

import pytest
import yaml

from spack_jax import ROOT
from spack_jax.host.home import home_folder
from support import commit_all, environment, layouts, own_spack, run, slow, spacks
from support.small_site import UV

JIT = "import jax; print(jax.jit(lambda x: x * 2)(21), jax.devices())"
ON_THE_GPU = "42 [RocmDevice(id=0)"
PAGE = (ROOT / "docs/guides/ci.md").read_text()


@pytest.mark.parametrize("version", ["1.2", slow("1.1"), slow("1.0")])
def test_the_readmes_lines_then_spack_load_and_spack_test(install, tmp_path, version):
    # A kernel that an earlier run has compiled would hide a crash of the compiler.
    env = install.environment(1, AMD_COMGR_CACHE=0)
    variables = spacks.of_a_site(version, tmp_path / "spack")
    variables["PATH"] = f"{variables['SPACK_ROOT']}/bin:{env['PATH']}"
    env.update({name: str(value) for name, value in variables.items()})
    assert own_spack.by_the_readme(tmp_path, env).startswith(ON_THE_GPU)

    spack = f"spack -e {tmp_path}/clone/jax-site"
    script = f'eval "$({spack} load --sh py-jax)"\npython -c "$0"'
    assert run("bash", "-ec", script, JIT, env=env).stdout.startswith(ON_THE_GPU)
    spack += f" -c config:test_stage:{tmp_path}/results"
    script = f"{spack} test run --alias mine py-jax && {spack} test results --logs mine"
    said = run("bash", "-ec", script, env=env).stdout
    assert re.search(r"passed +jit", said), said


@pytest.fixture(scope="module")
def pinned(folder):
    """The variables that pin a repository with this checkout's files."""
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout
    present = [name for name in listed.splitlines() if (ROOT / name).exists()]
    run("cp", "--no-dereference", "--parents", *present, folder, cwd=ROOT)
    commit = run("git", "-C", commit_all(folder), "rev-parse", "HEAD").stdout.strip()
    return {"SPACK_JAX_URL": folder.as_uri(), "SPACK_JAX_REF": commit}


def test_the_jobs_for_ci(emulated, pinned, tmp_path):
    github, gitlab = map(yaml.safe_load, re.findall(r"(?ms)^```yaml\n(.*?)^```", PAGE))
    script = github["jobs"]["smoke"]["steps"][-1]["run"]
    assert script.splitlines() == gitlab["smoke"]["script"]
    layouts.write(tmp_path, {"smoke_test.py": JIT})
    env = environment(**pinned, SPACK_JAX_HOME=home_folder())
    said = run("bash", "-eo", "pipefail", "-c", script, env=env, cwd=tmp_path).stdout
    assert said.splitlines()[-1].startswith(ON_THE_GPU)


def test_the_command_from_pip_and_from_uv(pinned, tmp_path):
    (lines,) = re.findall(r"(?ms)^```sh\n(.*?)^```", PAGE)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    env = environment(**pinned, UV_TOOL_DIR=tmp_path / "tools", UV_TOOL_BIN_DIR=tmp_path / "bin")
    env["PATH"] = f"{tmp_path}/venv/bin:{UV.parent}:{env['PATH']}"
    run("bash", "-ec", lines, env=env)
    for folder in ("venv/bin", "bin"):
        assert "0.10.2" in run(tmp_path / folder / "spack-jax", "versions", "--rocm=7.2.0").stdout
