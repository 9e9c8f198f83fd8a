"""The list of releases at the top of the ROCm plugin's recipe and of its pjrt's.

It is a comment, which is no part of a recipe's hash. `spack info` would run a docstring's lines
together.
"""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.lists import grouped
from spack_repo.jax_rocm.common.projects import Project
from spack_repo.jax_rocm.rules.needs import LINKER_PACKAGE, needed_packages, runs_linker
from spack_repo.jax_rocm.rules.wheels import wheel_limits
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.model import Table

from .. import REPOSITORY
from .releases_page import offered_rocm, source_rocm_text

_LIST = re.compile(r"(?ms)^(# Begin of the releases[^\n]*\n).*?^(?=# End of the releases)")


def _wrapped(title: str, words: str) -> list[str]:
    start = f"#   {title:12}"
    later = "#".ljust(len(start))
    return textwrap.wrap(
        words, 99, initial_indent=start, subsequent_indent=later, break_on_hyphens=False
    )


def _facts(table: Table, release: Release) -> tuple[str, str]:
    """Say what a wheel is called and which ROCm it takes, and name its components."""
    wheels = filter(None, [release, table.pjrt_of(release)])
    limits = [limit for wheel in wheels for limit in wheel_limits(table, wheel)]
    rocm = offered_rocm(limits, release.project.major, older_rocm=False)
    components = {"hip", *needed_packages(release)}
    if runs_linker(release.project, release.version):
        components.add(LINKER_PACKAGE)
    return f"{release.name}, for ROCm {rocm}", " ".join(sorted(components))


def _lines(table: Table, project: Project) -> Iterator[str]:
    releases = table.select(project.kind, project.gpu)
    releases.sort(key=lambda each: (versions.sort_key(each.version), each.project), reverse=True)
    for (wheel, components), some in grouped(
        (_facts(table, r), r.version) for r in releases
    ).items():
        yield from ("#", f"# JAX {', '.join(some)}")
        yield from _wrapped("wheel", wheel) + _wrapped("components", components)
    yield from ("#", "# A source build takes this ROCm:")
    for rocm, trees in itertools.groupby(reversed(table.trees(project)), source_rocm_text):
        newest, *older = (tree.version for tree in trees)
        yield f"#   JAX {f'{older[-1]} to {newest}' if older else newest:20}{rocm}"
    yield "#"


def render(table: Table) -> dict[Path, str]:
    """Return the text that each of the two recipes should have."""
    texts = {}
    for project in (Project("plugin", "rocm"), Project("pjrt", "rocm")):
        path = REPOSITORY / "packages" / project.package.replace("-", "_") / "package.py"
        lines = "".join(f"{line}\n" for line in _lines(table, project))
        texts[path.resolve()] = _LIST.sub(rf"\g<1>{lines}", path.read_text("utf-8"))
    return texts
