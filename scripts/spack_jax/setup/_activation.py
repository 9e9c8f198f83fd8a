"""The script that a user sources."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from pathlib import Path

from spack_repo.jax_rocm import files

ACTIVATE = "activate"


def write(folder: Path, venv: Path, variables: Mapping[str, str]) -> None:
    lines = ["# Source this file to use JAX.", f". {shlex.quote(f'{venv}/bin/activate')}"]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    files.write_text(folder / ACTIVATE, "\n".join(lines) + "\n")
