"""The two routes through a site's own Spack, as the README gives them."""

import json
import re
import shutil
import sys
from pathlib import Path

from spack_jax import ROOT
from support import (
    HERE,
    environment,
    in_process,
    layouts,
    mock_rocm,
    real,
    run,
    small_site,
    spack_jax,
    spacks,
)
from support.small_site import new_home

OURS = {"py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"}
JIT = "import jax; print(jax.jit(lambda x: x * 2)(21))"
_LOAD = """
import ctypes, jax, jax_rocm7_plugin
ctypes.CDLL(jax_rocm7_plugin.__path__[0] + "/_solver.so")
print(jax.__version__, open("/proc/self/maps").read(), sep="\\n")
"""


class Site:
    """With upstream's wheels."""

    def __init__(self, version, folder):
        self.folder, variables = folder, spacks.of_a_site(version, folder / "spack")
        variables.update(self._wheels_and_rocm())
        variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
        home = new_home(folder / "home")
        self.env = environment(**variables, ROCM_PATH=folder / "rocm", SPACK_JAX_HOME=home)
        assert "http" not in run("spack", "mirror", "list", env=self.env).stdout

    def _wheels_and_rocm(self):
        """Returns the variables that they need."""
        wanted = real.releases("0.10.2", "7.2.0")
        real.wheelhouse(self.folder / "wheels", wanted)
        real.mock(self.folder / "rocm", "7.2.0", wanted)
        return {}

    def _assert_it_runs(self, setup):
        script = f"{setup}\nunset LD_LIBRARY_PATH\npython -c '{JIT}'\npython {HERE}/probe.py"
        lines = run("bash", "-ec", script, env={"PATH": "/usr/bin:/bin"}).stdout.splitlines()
        assert lines[0] == "42"
        real.assert_on_mock_gpu(json.loads(lines[-1]), "0.10.2", "7.2.0", self.folder / "rocm")

    def by_repo_add(self, quick=False):
        """With `quick`, the venv that the lines make is one that the tests have already."""
        clone = self.folder / "clone"
        clone.mkdir()
        for name in ("spack_repo", "scripts"):
            (clone / name).symlink_to(ROOT / name)
        lines = re.findall(r"^\$ (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
        if quick:
            lines = [line for line in lines if not re.search("-m venv|pip install", line)]
            (clone / "site-python").symlink_to(real.numpy_venv())
        # A dry run, lest a wrong plan start to compile.
        *before, install = lines
        solve = install.replace("install --add", "add") + "\nspack -e jax-site concretize"
        run("bash", "-ec", "\n".join([*before, solve]), env=self.env, cwd=clone)
        nodes = json.loads((clone / "jax-site/spack.lock").read_text())["concrete_specs"].values()
        assert {node["name"] for node in nodes if "external" not in node} == OURS
        script = f"{install} >&2\nspack -e jax-site load --sh py-jax"
        self._assert_it_runs(run("bash", "-ec", script, env=self.env, cwd=clone).stdout)

    def by_spack_root(self):
        spack_jax("install", "--engine=spack", env=self.env, cwd=self.folder)
        self._assert_it_runs(f"source {self.folder}/jax-env/activate")
        assert list(self.folder.glob("spack/store/*/py-jax-0.10.2-*"))


class SmallSite(Site):
    """With tiny wheels, which need HIP alone. Solving for the rest of ROCm takes 20 seconds."""

    def _wheels_and_rocm(self):
        rocm = self.folder / "rocm"
        mock_rocm.compile_stub(rocm / "lib/libamdhip64.so.7", [("hipInit", "")], [])
        layouts.write(rocm, {".info/version": "7.14.0"})
        wheels = shutil.copytree(small_site.shared() / "jax", self.folder / "wheels")
        in_process.spack_jax("release", "add", "--wheelhouse", wheels)
        return {"SPACK_JAX_RELEASES": wheels / "releases.json"}

    def _assert_it_runs(self, setup):
        script = f'{setup}\nunset LD_LIBRARY_PATH\npython -c "$0"'
        said = run("bash", "-ec", script, _LOAD, env={"PATH": "/usr/bin:/bin"}).stdout
        assert said.startswith(f"{small_site.NEW}\n")
        assert f"{self.folder}/rocm/lib/libamdhip64" in said
