"""The table file that `spack-jax release` writes: the repository's, or a site's."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import files, locks, progress
from spack_repo.jax_rocm.table import loading
from spack_repo.jax_rocm.table.entries import Release, Source, Trial
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.writing import table_text

from . import recipe_comments, releases_page

OF_REPOSITORY = Path(loading.OUR_TABLE)


def own(path: Path) -> Table:
    return loading.read_table(str(path)) if path.exists() else Table()


def known_with(path: Path) -> Table:
    """A site's table is read after the repository's, so what that has need not be added."""
    if path.resolve() == OF_REPOSITORY:
        return own(path)
    return loading.merge_tables({loading.OUR_TABLE: own(OF_REPOSITORY), str(path): own(path)})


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
            scratch.write_text(table_text(new), "utf-8")
            loading.read_table(str(scratch))
    if path.resolve() == OF_REPOSITORY:
        for derived, text in derived_files(new).items():
            files.write_text(derived, text)


def derived_files(table: Table) -> dict[Path, str]:
    """Return what the files that follow from the repository's table should say."""
    has_docs = releases_page.PAGE.parent.is_dir()  # an installed package has none
    page = {releases_page.PAGE: releases_page.render(table)} if has_docs else {}
    return {**page, **recipe_comments.render(table)}


def to_write(given: Path | None, fallback: Path = OF_REPOSITORY) -> Path:
    """Choose the table of `--table`, else the site's last, else the fallback."""
    return given or Path([str(fallback), *loading.site_table_paths()][-1])


@contextlib.contextmanager
def opened(given: Path | None, beside: Path | None = None) -> Iterator[tuple[Path, Table]]:
    """Hold the table to write, and yield it with all that is known. A site's may be `beside`."""
    path = to_write(given, beside / "releases.json" if beside else OF_REPOSITORY)
    with locks.locked(path.parent):
        yield path, known_with(path)
    in_use = {Path(each).resolve() for each in loading.site_table_paths()}
    if beside and path.exists() and path.resolve() not in in_use:
        progress(f"to use it, set {loading.SITE_VARIABLE} to {path.resolve()}")


def root_for(wheelhouse: Path, path: Path) -> str:
    """Relative, so that a table and its wheels can move together."""
    return os.path.relpath(wheelhouse.resolve(), path.resolve().parent)
