"""Which of JAX's wheels are installed, and whether they belong together."""

from __future__ import annotations

import importlib.metadata
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import fit, naming, table, versions
from ..fit._together import clashes
from ..naming import TITLES, Project
from ..wheels import RECEIPT, loader
from .finding import FAILED, PASSED, Finding


@dataclass(frozen=True)
class Installed:
    name: str
    version: str
    project: Project
    libraries: list[Path]
    #: Empty unless this project's helper installed it.
    receipt: dict[str, Any]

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


def scan() -> list[Installed]:
    """Of two with one name, the one that Python would import."""
    found: dict[str, Installed] = {}
    for distribution in importlib.metadata.distributions():
        name = naming.normalize(distribution.metadata["Name"] or "")
        project = naming.parse_name(name)
        if project and name not in found:
            listed = (file for file in distribution.files or () if loader.is_library(file.name))
            paths = [Path(str(file.locate())) for file in listed]
            found[name] = Installed(
                name, distribution.version, project, paths, _receipt(distribution)
            )
    return sorted(
        found.values(), key=lambda each: (naming.KINDS.index(each.project.kind), each.name)
    )


def _gpu_faults(wheels: list[Installed]) -> Iterator[tuple[str, str]]:
    for gpu, title in TITLES.items():
        mine = [wheel for wheel in wheels if wheel.project.gpu == gpu]
        if len({wheel.project.major for wheel in mine}) > 1:
            yield (
                f"two {title} plugins at once: {', '.join(map(str, mine))}\n"
                "JAX takes the runtime of one and the kernels of the other",
                f"uninstall the plugin and pjrt that are not for your {title}",
            )
            return
        kinds = {wheel.project.kind: wheel for wheel in mine}
        for kind, other, effect in (
            ("plugin", "pjrt", "JAX runs on the CPU without a word"),
            ("pjrt", "plugin", "JAX has no solver kernels"),
        ):
            if kind in kinds and other not in kinds:
                name = kinds[kind].name.replace(kind, other)
                yield (
                    f"{kinds[kind]} has no {name}, so {effect}",
                    f"install {name} of that release",
                )


def _accepts(jax: Installed, jaxlib: Installed) -> bool:
    known = table.load().get("jax", versions.base(jax.version))
    return not known or fit.accepts_jaxlib(known, jaxlib.version)


def check(wheels: list[Installed]) -> list[Finding]:
    named = {wheel.name for wheel in wheels}
    missing = [name for name in naming.CPU_KINDS if name not in named]
    if missing:
        cure = "activate the right environment, or run `spack-jax install`"
        return [
            Finding("versions", FAILED, f"this Python has no {' and no '.join(missing)}", cure)
        ]
    faults = [*_gpu_faults(wheels), *clashes(wheels, _accepts)]
    findings = [Finding("versions", FAILED, *fault) for fault in faults]
    return findings or [Finding("versions", PASSED, ", ".join(map(str, wheels)))]
