# SPDX-License-Identifier: (Apache-2.0 OR MIT)

import json
import os

from spack_repo.builtin.build_systems.generic import Package
from spack_repo.jax_rocm.build_systems.wheel import run_shared_module
from spack_repo.jax_rocm.common import site_index
from spack_repo.jax_rocm.common.ranges import outside
from spack_repo.jax_rocm.directives import builtin
from spack_repo.jax_rocm.rules.transformer_engine import PROJECT
from spack_repo.jax_rocm.toolkit import net_plugin
from spack_repo.jax_rocm.toolkit.components import ROCM_FOR_A_PLUGIN
from spack_repo.jax_rocm.trials import trial_names

from spack.package import *

_LIBRARIES = [name.replace("_", "-") for name in trial_names()] + [PROJECT.kind]


class JaxVenv(Package):
    """A Python that has JAX, so that its module need not put any package on PYTHONPATH.

    Its module leads pip and uv to this JAX in any other venv. Its command `jax-venv DIR` makes a
    user's own venv that shares its files.
    """

    homepage = "https://github.com/jax-ml/jax"

    has_code = False

    license("Apache-2.0 OR MIT")

    install_revision = 8

    version("1.0")

    variant(
        "libraries", values=any_combination_of(*_LIBRARIES), description="What it has beside JAX"
    )

    variant("libfabric", default=False, description="RCCL's plugin for Slingshot and the like")

    extends("python")

    with default_args(type=("build", "run")):
        depends_on("py-jax")
        for library in _LIBRARIES:
            depends_on(f"py-{library}", when=f"libraries={library}")

    with when("+libfabric"):
        depends_on("py-jax+rocm", type=("build", "run"))
        conflicts(f"^hip@{outside([ROCM_FOR_A_PLUGIN])}", msg="its RCCL takes no plugin's path")
        depends_on(builtin.NET_PLUGIN, type=("build", "run"))

    conflicts("platform=windows", msg="its command is a shell script")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if spec.concrete and not spec.external:
            self.__doc__ = self._help()  # Spack writes it into the module's help

    def _help(self) -> str:
        titles = {"py-jax": "JAX", "hip": "ROCm", "cuda": "CUDA", "python": "Python"}
        titles.update({f"py-{name}": name for name in _LIBRARIES})
        below = {s.name: s.version for s in self.spec.traverse(deptype=("link", "run"))}
        parts = (f"{title} {below[name]}" for name, title in titles.items() if name in below)
        return (
            f"{', '.join(parts)}. Run `python` to use it, `jax-venv DIR` to make a venv for your "
            "own packages, and `spack-jax doctor` to check it."
        )

    def _sites(self) -> List[str]:
        """An external may hold other packages too, even a JAX, so those come last."""
        venv = self.spec["python-venv"].package
        below = self.spec.traverse(root=False, deptype="run")
        specs = sorted((s for s in below if s.name.startswith("py-")), key=lambda s: s.external)
        folders = [join_path(s.prefix, lib) for s in specs for lib in (venv.purelib, venv.platlib)]
        return list(dedupe(filter(os.path.isdir, folders)))

    def _variables(self) -> Dict[str, str]:
        if not self.spec.satisfies("+libfabric"):
            return {}
        prefix = self.spec[Spec(builtin.NET_PLUGIN).name].prefix
        return {net_plugin.VARIABLE: net_plugin.library_in(prefix)}

    def install(self, spec: Spec, prefix: Prefix) -> None:
        variables = json.dumps(self._variables())
        run_shared_module(spec, "venvs.module", prefix, variables, *self._sites())

    def _post_buildcache_install_hook(self) -> None:
        """Spack cannot relocate the paths inside the wheels of the site index."""
        self.install(self.spec, self.prefix)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        share = join_path(self.prefix, site_index.SHARE)
        env.append_path("PATH", join_path(share, site_index.COMMANDS))
        index = join_path(share, site_index.INDEX)
        for name, word in site_index.installer_variables(share, index).items():
            env.prepend_path(name, word, separator=" ")
        env.set(site_index.PYTHON_VARIABLE, self.spec["py-jax"].package.python_tag)
        env.drop("PYTHONPATH")  # python-venv has added our site-packages
        if not self.spec.satisfies("^py-jax~rocm~cuda"):
            env.prepend_path("PYTHONPATH", join_path(share, site_index.GUARD))
        for name, value in self._variables().items():
            env.set(name, value)
        # Its module loads no other, so it sets what JAX's own packages would.
        for below in self.spec.traverse(root=False, deptype="run"):
            if below.name.startswith(("py-jax", PROJECT.package)):
                below.package.setup_run_environment(env)
