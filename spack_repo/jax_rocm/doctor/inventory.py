"""Which of JAX's wheels are installed, and whether they are whole and belong together."""

from __future__ import annotations

import dataclasses
import importlib.metadata
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _guard, fit, naming, table, versions
from .._together import clashes, halves
from ..naming import Project
from ..wheels import RECEIPT, _ownership, loader
from .finding import FAILED, PASSED, WARNING, Finding

#: Up to here jaxlib itself could be built for a GPU, and was then called 0.4.30+rocm611.
_BUILT_IN_RELEASES = ":0.4.30"


@dataclass(frozen=True)
class Installed:
    name: str
    version: str
    project: Project
    libraries: list[Path]
    #: Empty unless this project's helper installed it.
    receipt: dict[str, Any]
    #: All that its RECORD lists, there or not.
    files: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def targets(self) -> list[str]:
        release = table.load().get(self.name, self.version)
        return list(self.receipt.get("targets") or (release.targets if release else []))


def _receipt(distribution: importlib.metadata.Distribution) -> dict[str, Any]:
    try:
        return dict(json.loads(distribution.read_text(RECEIPT) or "{}"))
    except (ValueError, TypeError):
        return {}


def _find(project_of: Callable[[str], Project | None]) -> list[Installed]:
    """Those that are of some project. Of two with one name, the one that Python would import."""
    found: dict[str, Installed] = {}
    for distribution in importlib.metadata.distributions():
        name = naming.normalize(distribution.metadata["Name"] or "")
        project = project_of(name)
        if project and name not in found and not distribution.read_text(naming._SIGNPOST):
            # Not its `files`, which from Python 3.12 leaves out those that are gone.
            record, site = distribution.read_text("RECORD") or "", distribution.locate_file("")
            files = _ownership.listed(record, os.path.abspath(str(site)))
            libraries = [Path(path) for path in files if loader.is_library(path)]
            found[name] = Installed(
                name, distribution.version, project, libraries, _receipt(distribution), files
            )
    return sorted(found.values(), key=lambda each: each.name)


def scan() -> list[Installed]:
    """JAX's own wheels."""
    return sorted(_find(naming.parse_name), key=lambda each: naming.KINDS.index(each.project.kind))


def _with_gpu_built_in(jaxlib: Installed) -> Installed | None:
    label = re.search(r"\+(rocm)([0-9])|\+(cuda)([0-9]+)", jaxlib.version)
    if label and versions.within(jaxlib.version, _BUILT_IN_RELEASES):
        gpu, major = filter(None, label.groups())
        return dataclasses.replace(jaxlib, project=Project("jaxlib", gpu, int(major)))
    gpus = {path.parent.name for path in jaxlib.libraries} & set(naming.TITLES)
    return dataclasses.replace(jaxlib, project=Project("jaxlib", min(gpus))) if gpus else None


def _by_gpu(wheels: list[Installed]) -> dict[str, list[Installed]]:
    """The wheels that serve each vendor's GPUs."""
    found: dict[str, list[Installed]] = {}
    for wheel in wheels:
        if wheel.project.gpu:
            found.setdefault(wheel.project.gpu, []).append(wheel)
    for jaxlib in (wheel for wheel in wheels if wheel.name == "jaxlib"):
        if built_in := _with_gpu_built_in(jaxlib):
            found.setdefault(built_in.project.gpu, [built_in])
    return found


def _accepts(jax: Installed, jaxlib: Installed) -> bool:
    known = table.load().get("jax", versions.base(jax.version))
    return not known or fit.accepts_jaxlib(known, jaxlib.version)


def _file_faults(wheels: list[Installed]) -> Iterator[Finding]:
    for wheel in wheels:
        lost = _ownership.lost(wheel.files)
        if lost:
            more = f" and {len(lost) - 1} more files" if len(lost) > 1 else ""
            cure = "install it again; `spack-jax install` mends its own folders"
            yield Finding("files", FAILED, f"{wheel} has lost {lost[0]}{more}", cure)
        is_guarded = any(f"/jax_plugins/{_guard.PREFIX}" in path for path in wheel.files)
        if wheel.project.kind == "pjrt" and wheel.receipt and not is_guarded:
            fault = f"{wheel} has no guard, so a job may land on the CPU without a word"
            cure = "run `spack-jax install` on its folder; in Spack, solve and install it anew"
            yield Finding("guard", WARNING, fault, cure)


def check(wheels: list[Installed]) -> list[Finding]:
    named = {wheel.name for wheel in wheels}
    missing = [name for name in naming.CPU_KINDS if name not in named]
    if missing:
        cure = "activate the right environment, or run `spack-jax install`"
        return [
            Finding("versions", FAILED, f"this Python has no {' and no '.join(missing)}", cure)
        ]
    faults = [*halves(wheels), *clashes(wheels, _accepts)]
    findings = [Finding("versions", FAILED, *fault) for fault in faults]
    passed = Finding("versions", PASSED, ", ".join(map(str, wheels)))
    return [*(findings or [passed]), *_file_faults(wheels)]
