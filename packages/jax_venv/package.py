# SPDX-License-Identifier: (Apache-2.0 OR MIT)

import os
import shlex

from spack_repo.builtin.build_systems.generic import Package

from spack.package import *

_POINTER = "spack-jax.pth"

_COMMAND = """\
#!/bin/sh
set -eu
case "$#:${{1-}}" in
    1:[!-]*) ;;
    *) echo "usage: jax-venv DIR (makes a venv of your own on top of this JAX)" >&2; exit 2 ;;
esac
{python} -I -m venv "$1"
cp {pointer} "$1"/{site}/
echo "To use it: source $1/bin/activate"
"""


class JaxVenv(Package):
    """A Python that imports JAX with no PYTHONPATH, so that its module leaves other Pythons alone.

    Its command `jax-venv DIR` makes a user's own venv on top of the same JAX.
    """

    homepage = "https://github.com/jax-ml/jax"

    has_code = False

    license("Apache-2.0 OR MIT")

    install_revision = 1

    version("1.0")

    extends("python")
    depends_on("py-jax", type=("build", "run"))

    conflicts("platform=windows", msg="its command is a shell script")

    def _sites(self) -> List[str]:
        """An external may hold other packages too, even a JAX, so those come last."""
        venv = self.spec["python-venv"].package
        below = self.spec["py-jax"].traverse(deptype="run")
        specs = sorted((s for s in below if s.name.startswith("py-")), key=lambda s: s.external)
        folders = [join_path(s.prefix, lib) for s in specs for lib in (venv.purelib, venv.platlib)]
        return list(dedupe(filter(os.path.isdir, folders)))

    def install(self, spec: Spec, prefix: Prefix) -> None:
        spec["python-venv"].command("-I", "-m", "venv", "--without-pip", prefix)
        site = spec["python-venv"].package.purelib
        pointer = join_path(prefix, site, _POINTER)
        with open(pointer, "w", encoding="utf-8") as stream:
            stream.writelines(f"{folder}\n" for folder in self._sites())

        paths = {"python": prefix.bin.python, "pointer": pointer, "site": site}
        command = join_path(prefix.bin, "jax-venv")
        with open(command, "w", encoding="utf-8") as stream:
            stream.write(_COMMAND.format(**{k: shlex.quote(v) for k, v in paths.items()}))
        set_executable(command)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        # Its module loads no other, so it sets what JAX's own packages would.
        for below in self.spec.traverse(root=False, deptype="run"):
            if below.name.startswith("py-jax"):
                below.package.setup_run_environment(env)
