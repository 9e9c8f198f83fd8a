"""Finds the *fence* around some packages: their direct dependencies, less themselves.

Spack's solver loads every recipe that it can reach, even through an external, unless a package is
unbuildable by name. Marking the fence shrinks its problem from over 800 recipes to 30.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.table.loading import OUR_TABLE, site_table_paths

from .. import REPOSITORY
from ..host import activity, home
from .command import Spack


def recipe_checksums() -> list[str]:
    """What our recipes say follows from their code and from the tables."""
    sources = [*REPOSITORY.rglob("*.py"), *REPOSITORY.glob("packages/*/package.py")]
    sources += map(Path, [OUR_TABLE, *site_table_paths()])
    return sorted({files.sha256(path) for path in sources})


def read_recipes(spack: Spack, names: Sequence[str]) -> Any:
    path, cure = Path(__file__).parent / "inside_spack/mentions.py", "mend it, or use another"
    with activity.step("reading Spack's recipes"):
        output = spack.run("Spack cannot read its recipes", cure, "python", path, *names)
    return json.loads(output.splitlines()[-1])


def remembered(spack: Spack, about: object, find: Callable[[], Any]) -> Any:
    """An answer that holds until Spack or a recipe changes."""
    question = [spack.identity, spack.version, about, recipe_checksums()]
    path = home.home_folder() / "fences" / f"{files.fingerprint(question, 16)}.json"
    if not path.exists():
        answer = find()
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_text(path, json.dumps(answer))
    return json.loads(path.read_text())


def fence_around(spack: Spack, inside: Iterable[str]) -> list[str]:
    names = sorted(set(inside))
    below, _ = remembered(spack, names, lambda: read_recipes(spack, ["--providers", *names]))
    return sorted(set(below) - set(names))
