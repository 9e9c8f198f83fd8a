"""The table file that `spack-jax release` writes: the repository's, or a site's."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm import files, table
from spack_repo.jax_rocm.errors import progress
from spack_repo.jax_rocm.table import Release, Source, Table
from spack_repo.jax_rocm.table._trial import Trial

from . import support

BUILTIN = Path(table.BUILTIN)


def own(path: Path) -> Table:
    return table.read(str(path)) if path.exists() else Table()


def known_with(path: Path) -> Table:
    """A site's table is read after the repository's, so what that has need not be added."""
    if path.resolve() == BUILTIN:
        return own(path)
    return table.merge({table.BUILTIN: own(BUILTIN), str(path): own(path)})


def write(
    path: Path,
    releases: Sequence[Release] = (),
    sources: Sequence[Source] = (),
    trials: Sequence[Trial] = (),
) -> None:
    old = own(path)
    rows = {(r.name, r.version): r for r in [*old.releases, *releases]}
    new = Table(rows.values(), [*old.sources, *sources], [*old.trials, *trials])
    if releases or sources or trials:
        with files.replacing(path) as scratch:
            scratch.write_text(table.dumps(new), "utf-8")
            table.read(str(scratch))
    if path.resolve() == BUILTIN and support.PAGE.parent.is_dir():
        files.write_text(support.PAGE, support.render(new))


def to_write(given: Path | None, fallback: Path = BUILTIN) -> Path:
    """Choose the table of `--table`, else the site's last, else the fallback."""
    return given or Path([fallback, *table.site_paths()][-1])


def root_for(wheelhouse: Path, path: Path) -> str:
    """Relative, so that a table and its wheels can move together."""
    return os.path.relpath(wheelhouse.resolve(), path.resolve().parent)


def say_how_to_use(path: Path) -> None:
    if path.exists() and path.resolve() not in {Path(p).resolve() for p in table.site_paths()}:
        progress(f"to use it, set {table.SITE_VARIABLE} to {path.resolve()}")
