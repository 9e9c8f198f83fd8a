"""The guard as one file, for a wheel and for PYTHONPATH. It needs nothing of this repository.

As a package it would cost each rank of a job 120 more file calls.
"""

from __future__ import annotations

import ast
import zipfile
from pathlib import Path

from . import PREFIX

_TOP = Path(__file__).parents[1]

#: The guard and all that it imports, each after what it needs. No two may define the same name.
CARRIED = [
    *(f"common/{name}.py" for name in ("errors", "lists", "versions", "ranges", "projects")),
    *(f"common/{name}.py" for name in ("receipt", "installed", "clashes")),
    *(f"toolkit/{name}.py" for name in ("components", "folders", "version_files", "model")),
    "toolkit/changes.py",
    *(f"guard/{name}.py" for name in ("hardware", "job", "ranks", "soundness", "causes")),
    *(f"guard/{name}.py" for name in ("network", "remedies", "private_names", "hooks")),
]

_HEAD = '''"""Added by spack-jax-rocm, so that no job lands on the CPU unnoticed."""

from __future__ import annotations

import sys

# This file holds them all.
{modules} = sys.modules[__name__]
'''

_SPARE = '''"""Added by spack-jax-rocm. This guard acts only if the usual one is not there."""

import os

import jax_plugins


def initialize():
    folders = filter(os.path.isdir, jax_plugins.__path__)
    names = (name for folder in folders for name in os.listdir(folder))
    if not any(name.startswith({usual!r}) for name in names):
        from . import guard

        guard.initialize({gpu!r})
'''


def one_file() -> str:
    """Join the modules, less their imports of each other."""
    parts: list[str] = []
    modules: set[str] = set()
    for name in CARRIED:
        text = (_TOP / name).read_text("utf-8")
        lines = text.splitlines(keepends=True)
        for node in reversed(ast.parse(text).body):
            if isinstance(node, ast.ImportFrom) and (node.level or node.module == "__future__"):
                del lines[node.lineno - 1 : node.end_lineno]
                if not node.module or f"{node.module}/{node.names[0].name}.py" in CARRIED:
                    modules.update(alias.name for alias in node.names)
        parts.append(f"\n\n# {name}\n{''.join(lines)}")
    return _HEAD.format(modules=" = ".join(sorted(modules))) + "".join(parts)


def spare(name: str, usual: str, gpu: str) -> dict[str, str]:
    """The files of a copy that is not even loaded while one whose name starts so is there."""
    package = f"jax_plugins/{PREFIX}{name}"
    entry = _SPARE.format(usual=PREFIX + usual, gpu=gpu)
    return {f"{package}/__init__.py": entry, f"{package}/guard.py": one_file()}


def write_for_any_jax(path: Path, gpu: str) -> None:
    """JAX calls each module of `jax_plugins`, so on PYTHONPATH this archive reaches any JAX.

    Python would look at a folder again for each package that it imports, but not at an archive.
    """
    texts = {"jax_plugins/": "", **spare("site", f"jax_{gpu}", gpu)}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in texts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
