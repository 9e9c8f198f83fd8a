"""The list of releases at the top of the ROCm plugin's recipe and of its pjrt's.

It is a comment, which is no part of a recipe's hash. `spack info` would run a docstring's lines
together.
"""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.lists import grouped
from spack_repo.jax_rocm.common.projects import Project
from spack_repo.jax_rocm.rules.needs import packages_at_run_time
from spack_repo.jax_rocm.rules.wheels import wheel_limits
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.model import Table

from .. import REPOSITORY
from .releases_page import offered_rocm, source_rocm_text

_LIST = re.compile(r"(?ms)^(# Begin of the releases[^\n]*\n).*?^(?=# End of the releases)")


def _wrapped(text: str) -> list[str]:
    return [f"    {line}" for line in textwrap.wrap(text, 93, break_on_hyphens=False)]


def _facts(table: Table, release: Release) -> tuple[str, str]:
    """Say what a wheel is called and which ROCm it takes, and name its components."""
    wheels = filter(None, [release, table.pjrt_of(release)])
    limits = [limit for wheel in wheels for limit in wheel_limits(table, wheel)]
    rocm = offered_rocm(limits, release.project.major, older_rocm=False)
    components = {"hip", *packages_at_run_time(release)}
    return f"{release.name}, for ROCm {rocm}", " ".join(sorted(components))


def _lines(table: Table, project: Project) -> Iterator[str]:
    releases = table.select(project.kind, project.gpu)
    releases.sort(key=lambda each: (versions.sort_key(each.version), each.project), reverse=True)
    by_facts = grouped((_facts(table, release), release.version) for release in releases)
    for (wheel, components), some in by_facts.items():
        yield f"JAX {', '.join(some)}: {wheel}"
        yield from _wrapped(f"needs {components}")
    yield ""
    trees = reversed(table.trees(project))
    for rocm, some in grouped((source_rocm_text(tree), tree.version) for tree in trees).items():
        yield f"A source build takes ROCm {rocm}:"
        yield from _wrapped(f"JAX {', '.join(some)}")


def render(table: Table) -> dict[Path, str]:
    """Return the text that each of the two recipes should have."""
    texts = {}
    for project in (Project("plugin", "rocm"), Project("pjrt", "rocm")):
        path = REPOSITORY / "packages" / project.package.replace("-", "_") / "package.py"
        lines = "".join(f"# {line}".rstrip() + "\n" for line in _lines(table, project))
        texts[path.resolve()] = _LIST.sub(rf"\g<1>{lines}", path.read_text("utf-8"))
    return texts
