"""The table file that `spack-jax release` writes: the repository's, or a site's."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.messages import progress
from spack_repo.jax_rocm.table.entries import Release, Source, Trial
from spack_repo.jax_rocm.table.loading import (
    OUR_TABLE,
    SITE_VARIABLE,
    merge_tables,
    read_table,
    site_table_paths,
)
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.writing import table_text

from . import recipe_comments, releases_page

OF_REPOSITORY = Path(OUR_TABLE)


def own(path: Path) -> Table:
    return read_table(str(path)) if path.exists() else Table()


def known_with(path: Path) -> Table:
    """A site's table is read after the repository's, so what that has need not be added."""
    if path.resolve() == OF_REPOSITORY:
        return own(path)
    return merge_tables({OUR_TABLE: own(OF_REPOSITORY), str(path): own(path)})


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
            read_table(str(scratch))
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
    return given or Path([str(fallback), *site_table_paths()][-1])


def root_for(wheelhouse: Path, path: Path) -> str:
    """Relative, so that a table and its wheels can move together."""
    return os.path.relpath(wheelhouse.resolve(), path.resolve().parent)


def say_how_to_use(path: Path) -> None:
    if path.exists() and path.resolve() not in {Path(p).resolve() for p in site_table_paths()}:
        progress(f"to use it, set {SITE_VARIABLE} to {path.resolve()}")
