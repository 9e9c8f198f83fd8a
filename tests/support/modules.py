"""Both module systems, as lines of a bash script."""

from pathlib import Path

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


def using(kind, env):
    """Starts one, with the modules of an example environment."""
    return f"{_lmod() if kind == 'lmod' else _tcl()}\nmodule use {env}/modules/{KINDS[kind]}"
