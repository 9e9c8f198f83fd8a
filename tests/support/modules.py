"""Both module systems, as lines of a bash script."""

from pathlib import Path

import yaml

from support import CACHE, machine

KINDS = {"lmod": "lmod/Core", "tcl": "tcl"}


def _lmod():
    start = Path("/usr/share/lmod/lmod/init/bash")
    return f"source {start}" if start.exists() else machine.lacks("Lmod")


def _tcl():
    found = [
        *Path("/usr/lib").glob("*/modulecmd.tcl"),
        *CACHE.glob("environment-modules/usr/lib/*/modulecmd.tcl"),
    ]
    if not found:
        machine.lacks("Environment Modules")
    return f'module() {{ eval "$({machine.program("tclsh")} {found[0]} bash "$@")"; }}'


def started(kind):
    return _lmod() if kind == "lmod" else _tcl()


def using(kind, env):
    """Starts one, with an environment's modules. `spack-jax env` writes one kind for both."""
    below = "" if (env / "generated.yaml").exists() else KINDS[kind]
    return f"{started(kind)}\nmodule use {env}/modules/{below}"


_SETTINGS = """\
  modules:
    default:
      roots: {tcl: $env/modules/tcl}
      arch_folder: false
      tcl:
        exclude_implicits: true
        all: {autoload: none, filter: {exclude_env_vars: [LD_LIBRARY_PATH]}}
        projections: {jax-venv: "jax/{hash:7}"}
"""


def of_folder(folder, env, spack, spec="jax-venv", packages=()):
    """Make a module with an install folder's JAX. Returns the lines that load it."""
    manifest = yaml.safe_load((folder / "spack.yaml").read_text() + _SETTINGS)
    manifest["spack"]["specs"].insert(0, spec)
    manifest["spack"]["packages:"].update(packages)
    env.mkdir()
    (env / "spack.yaml").write_text(yaml.safe_dump(manifest).replace("'packages:':", "packages::"))
    spack("-e", env, "install")
    spack("-e", env, "module", "tcl", "refresh", "-y")
    return f"{using('tcl', env)}\nmodule load jax"
