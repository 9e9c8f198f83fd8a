# SPDX-License-Identifier: (Apache-2.0 OR MIT)

import os
import shlex
from pathlib import Path

from spack_repo.builtin.build_systems.generic import Package
from spack_repo.jax_rocm.common import venv_pointer
from spack_repo.jax_rocm.rules.libraries import tried_bounds
from spack_repo.jax_rocm.rules.transformer_engine import PROJECT
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.trials import trial_names

from spack.package import *

#: What the command runs. A prefix must work once this repository is gone.
_CARRIED = ("venv_pointer.py", "installed.py", "projects.py", "receipt.py")
_MAIN = "from code_of_jax_venv.venv_pointer import main\n\nmain()\n"

_COMMAND = """\
#!/bin/sh
set -eu
case "$#:${{1-}}" in
    1:[!-]*) ;;
    *) echo "usage: jax-venv DIR (makes a venv of your own on top of this JAX)" >&2; exit 2 ;;
esac
{prefix}/bin/python -I -m venv "$1"
{prefix}/bin/python -I -B {prefix}/libexec "$1" {site} {prefix}
echo "To use it: source $1/bin/activate"
"""

_LIBRARIES = [name.replace("_", "-") for name in trial_names()] + [PROJECT.kind]


class JaxVenv(Package):
    """A Python that imports JAX with no PYTHONPATH, so that its module leaves other Pythons alone.

    Its command `jax-venv DIR` makes a user's own venv on top of the same JAX.
    """

    homepage = "https://github.com/jax-ml/jax"

    has_code = False

    license("Apache-2.0 OR MIT")

    install_revision = 4

    version("1.0")

    variant(
        "libraries", values=any_combination_of(*_LIBRARIES), description="What it has beside JAX"
    )

    extends("python")

    with default_args(type=("build", "run")):
        depends_on("py-jax")
        for library in _LIBRARIES:
            depends_on(f"py-{library}", when=f"libraries={library}")

    conflicts("platform=windows", msg="its command is a shell script")

    def _sites(self) -> List[str]:
        """An external may hold other packages too, even a JAX, so those come last."""
        venv = self.spec["python-venv"].package
        below = self.spec.traverse(root=False, deptype="run")
        specs = sorted((s for s in below if s.name.startswith("py-")), key=lambda s: s.external)
        folders = [join_path(s.prefix, lib) for s in specs for lib in (venv.purelib, venv.platlib)]
        return list(dedupe(filter(os.path.isdir, folders)))

    def install(self, spec: Spec, prefix: Prefix) -> None:
        spec["python-venv"].command("-I", "-m", "venv", "--without-pip", prefix)
        site, sites = spec["python-venv"].package.purelib, self._sites()
        bounds = tried_bounds(load_table(), str(spec["py-jax"].version))
        texts = {
            f"{site}/{venv_pointer.POINTER}": "\n".join(
                [*sites, venv_pointer.quick_imports(sites)]
            ),
            "bin/jax-venv": _COMMAND.format(prefix=shlex.quote(prefix), site=shlex.quote(site)),
            "libexec/__main__.py": _MAIN,
        }
        for name, text in venv_pointer.constraints(venv_pointer.jax_wheels(sites), bounds).items():
            texts[f"share/{name}"] = text
        for name in _CARRIED:
            source = Path(venv_pointer.__file__).with_name(name)
            texts[f"libexec/code_of_jax_venv/{name}"] = source.read_text("utf-8")
        for name, text in texts.items():
            Path(prefix, name).parent.mkdir(parents=True, exist_ok=True)
            Path(prefix, name).write_text(text, "utf-8")
        set_executable(join_path(prefix.bin, "jax-venv"))

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.append_flags(venv_pointer.UV_VARIABLE, join_path(self.prefix.share, venv_pointer.HELD))
        # Its module loads no other, so it sets what JAX's own packages would.
        for below in self.spec.traverse(root=False, deptype="run"):
            if below.name.startswith(("py-jax", PROJECT.package)):
                below.package.setup_run_environment(env)
