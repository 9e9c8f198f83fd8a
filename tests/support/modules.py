"""Both module systems, as lines of a bash script."""

from pathlib import Path

import pytest

from support import CACHE

KINDS = {"lmod": "lmod/Core", "tcl": "tcl"}


def _lmod():
    start = Path("/usr/share/lmod/lmod/init/bash")
    return f"source {start}" if start.exists() else pytest.skip("Lmod is not installed")


def _tcl():
    found = [
        *Path("/usr/lib").glob("*/modulecmd.tcl"),
        *CACHE.glob("environment-modules/usr/lib/*/modulecmd.tcl"),
    ]
    if not found:
        pytest.skip("Environment Modules is not installed")
    return f'module() {{ eval "$(tclsh {found[0]} bash "$@")"; }}'


def using(kind, env):
    """Starts one, with the modules of an example environment."""
    return f"{_lmod() if kind == 'lmod' else _tcl()}\nmodule use {env}/modules/{KINDS[kind]}"
