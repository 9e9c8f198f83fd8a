"""The routes through a site's own Spack, as the docs give them."""

import json
import re
import sys
from pathlib import Path

from spack_jax import ROOT
from support import (
    HERE,
    environment,
    modules,
    real,
    run,
    spack_jax,
    spacks,
)
from support.small_site import new_home

OURS = {"py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"}
JIT = "import jax; print(jax.jit(lambda x: x * 2)(21))"


def commands_in(page):
    return re.findall(r"^\$ (.*)", (ROOT / page).read_text(), re.MULTILINE)


def by_the_readme(folder, env, kind="lmod"):
    """Run its lines in a stand-in for a clone. Returns what the last one prints."""
    clone = folder / "clone"
    clone.mkdir()
    (clone / "scripts").symlink_to(ROOT / "scripts")
    write, install, *use = commands_in("README.md")
    run("bash", "-ec", write, env=env, cwd=clone)
    # Lest a wrong plan start to compile.
    assert built_in(clone / "jax-site") == {*OURS, "jax-venv"}
    run("bash", "-ec", install, env=env, cwd=clone)
    return run("bash", "-c", "\n".join([modules.started(kind), *use]), env=env, cwd=clone).stdout


def built_in(env):
    nodes = json.loads((env / "spack.lock").read_text())["concrete_specs"].values()
    return {node["name"] for node in nodes if "external" not in node}


def audit(env):
    recipes = [path.name.replace("_", "-") for path in ROOT.glob("packages/[!_]*")]
    return spack_jax("spack", "audit", "packages", *recipes, env=env).stdout


class Site:
    """With upstream's wheels."""

    def __init__(self, version, folder):
        self.folder, variables = folder, spacks.of_a_site(version, folder / "spack")
        wanted = real.releases("0.10.2", "7.2.0")
        real.wheelhouse(folder / "wheels", wanted)
        real.mock(folder / "rocm", "7.2.0", wanted)
        variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
        home = new_home(folder / "home")
        self.env = environment(**variables, ROCM_PATH=folder / "rocm", SPACK_JAX_HOME=home)
        assert "http" not in run("spack", "mirror", "list", env=self.env).stdout

    def _assert_it_runs(self, setup):
        script = f"{setup}\nunset LD_LIBRARY_PATH\npython -c '{JIT}'\npython {HERE}/probe.py"
        lines = run("bash", "-ec", script, env={"PATH": "/usr/bin:/bin"}).stdout.splitlines()
        assert lines[0] == "42"
        real.assert_on_mock_gpu(json.loads(lines[-1]), "0.10.2", "7.2.0", self.folder / "rocm")

    def by_env(self):
        """The stand-in ROCm computes nothing, so the README's last line gets the CPU."""
        assert by_the_readme(self.folder, {**self.env, "JAX_PLATFORMS": "cpu"}).startswith("42 ")
        self._assert_it_runs(
            f"{modules.using('tcl', self.folder / 'clone/jax-site')}\nmodule load jax"
        )

    def by_repo_add(self):
        clone = self.folder / "clone"
        clone.mkdir()
        for name in ("spack_repo", "scripts"):
            (clone / name).symlink_to(ROOT / name)
        (clone / "site-python").symlink_to(real.numpy_venv())
        # A dry run, lest a wrong plan start to compile.
        *before, install = commands_in("docs/reference/environments.md")
        solve = install.replace("install --add", "add") + "\nspack -e jax-site concretize"
        run("bash", "-ec", "\n".join([*before, solve]), env=self.env, cwd=clone)
        assert built_in(clone / "jax-site") == OURS
        script = f"{install} >&2\nspack -e jax-site load --sh py-jax"
        self._assert_it_runs(run("bash", "-ec", script, env=self.env, cwd=clone).stdout)

    def by_spack_root(self):
        spack_jax("install", "--engine=spack", env=self.env, cwd=self.folder)
        self._assert_it_runs(f"source {self.folder}/jax-env/activate")
        assert list(self.folder.glob("spack/store/*/py-jax-0.10.2-*"))
