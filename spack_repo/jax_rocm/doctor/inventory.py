"""Which of JAX's wheels are installed, and whether they are whole and belong together."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

from .. import guard
from ..common import versions
from ..common.clashes import clashes, halves
from ..common.installed import Distribution, importable, lost_files
from ..common.lists import grouped
from ..common.projects import CPU_KINDS, KINDS, TITLES, Project, parse_name
from ..common.ranges import within
from ..rules.needs import accepts_jaxlib
from ..table.loading import load_table
from .finding import FAILED, PASSED, WARNING, Finding

#: Up to here jaxlib itself could be built for a GPU, and was then called 0.4.30+rocm611.
_BUILT_IN_RELEASES = ":0.4.30"


def scan() -> list[Distribution]:
    """List JAX's own wheels."""
    found = importable(sys.path, lambda each: parse_name(each.name)).values()
    return sorted(found, key=lambda each: (KINDS.index(each.project.kind), each.name))


def _built_in_gpu(jaxlib: Distribution) -> Project | None:
    label = re.search(r"\+(rocm)([0-9])|\+(cuda)([0-9]+)", jaxlib.version)
    if label and within(jaxlib.version, _BUILT_IN_RELEASES):
        gpu, major = filter(None, label.groups())
        return Project("jaxlib", gpu, int(major))
    gpus = {path.parent.name for path in jaxlib.libraries} & set(TITLES)
    return Project("jaxlib", min(gpus)) if gpus else None


def by_gpu(wheels: list[Distribution]) -> dict[str, list[Distribution]]:
    """The wheels that serve each vendor's GPUs."""
    found = grouped((wheel.project.gpu, wheel) for wheel in wheels if wheel.project.gpu)
    for jaxlib in (wheel for wheel in wheels if wheel.name == "jaxlib"):
        if project := _built_in_gpu(jaxlib):
            built_in = Distribution(jaxlib.name, jaxlib.version, jaxlib.dist_info, project)
            found.setdefault(project.gpu, [built_in])
    return found


def _accepts(jax: Distribution, jaxlib: Distribution) -> bool:
    known = load_table().get("jax", versions.base(jax.version))
    return not known or accepts_jaxlib(known, jaxlib.version)


def has_todays_guard(wheel: Distribution) -> bool:
    """That of earlier releases was no single file."""
    names = tuple(f"/{guard.PREFIX}{wheel.name}{end}" for end in (".py", "/guard.py"))
    return any(path.endswith(names) for path in wheel.files)


def _file_faults(wheels: list[Distribution]) -> Iterator[Finding]:
    for wheel in wheels:
        lost = lost_files(wheel.files)
        if lost:
            more = f" and {len(lost) - 1} more files" if len(lost) > 1 else ""
            cure = "install it again; `spack-jax install` mends its own folders"
            yield Finding("files", FAILED, f"{wheel} has lost {lost[0]}{more}", cure)
        if wheel.project.kind == "pjrt" and wheel.receipt and not has_todays_guard(wheel):
            has_one = any(f"/jax_plugins/{guard.PREFIX}" in path for path in wheel.files)
            which = "an older guard" if has_one else "no guard"
            fault = f"{wheel} has {which}, so a job may land on the CPU without a word"
            cure = "run `spack-jax install` on its folder; in Spack, solve and install it anew"
            yield Finding("guard", WARNING, fault, cure)


def check(wheels: list[Distribution]) -> list[Finding]:
    named = {wheel.name for wheel in wheels}
    missing = [name for name in CPU_KINDS if name not in named]
    if missing:
        cure = "activate the right environment, or run `spack-jax install`"
        return [
            Finding("versions", FAILED, f"this Python has no {' and no '.join(missing)}", cure)
        ]
    faults = [*halves(wheels), *clashes(wheels, _accepts)]
    findings = [Finding("versions", FAILED, *fault) for fault in faults]
    passed = Finding("versions", PASSED, ", ".join(map(str, wheels)))
    return [*(findings or [passed]), *_file_faults(wheels)]
