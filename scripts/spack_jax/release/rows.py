"""Writes the row of one release from its files."""

from __future__ import annotations

import re
from email.message import Message
from typing import Any

from spack_repo.jax_rocm.common import JaxSetupError, versions
from spack_repo.jax_rocm.common.projects import Project, is_library, project_of
from spack_repo.jax_rocm.rules.needs import is_known_need
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.wheel_tags import wheel_slot
from spack_repo.jax_rocm.toolkit import components

from . import binaries, private_names, requirements, wheel_metadata
from .origin import Entry, Origin, as_wheel


def reference(entries: list[Entry]) -> Entry:
    """The file whose metadata speaks for a release."""
    return min(
        entries, key=lambda e: ("linux" not in e.filename, not wheel_slot(e.filename), e.filename)
    )


def _built_on(metadata: Message, version: str, stamps: set[str], major: int) -> str | None:
    stated = re.findall(r"ROCm:[A-Za-z ]*(\d+(?:\.\d+)+)", metadata.get("Summary", ""))
    labelled = re.findall(r"rocm(\d+(?:\.\d+)+)", version.partition("+")[2])
    claims = [c for c in (*stated, *labelled, *stamps) if versions.numbers(c)[0] == major]
    return max(claims, key=versions.numbers, default=None)


def _target_order(target: str) -> tuple[bool, int, str]:
    """gfx90a, then gfx1100, then gfx9-4-generic."""
    family, dash, _ = target.partition("-")
    return bool(dash), len(family), target


def _rocm_facts(origin: Origin, entries: list[Entry], project: Project) -> dict[str, Any]:
    found = binaries.Binaries()
    for entry in entries:
        with origin.fetch(entry) as path:
            wheel = as_wheel(path)
            binaries.survey(wheel, found)
            metadata = wheel.metadata
    return {
        "built_on": _built_on(metadata, str(wheel.version), found.stamps, project.major),
        "links": sorted(found.links),
        "opens": sorted(found.opens),
        "targets": sorted(found.targets, key=_target_order),
    }


def _nvidia_in_jax(origin: Origin, plugin: Entry, major: int) -> list[list[str]]:
    """Early plugins left NVIDIA's wheels to jax's extras."""
    wheels = (entry for entry in origin.entries("jax") if wheel_slot(entry.filename))
    jax = next((entry for entry in wheels if entry.version == plugin.version), None)
    if not jax:
        return []
    return requirements.cuda_packages(origin.metadata(jax), [f"cuda{major}", f"cuda{major}-pip"])


def _requires(origin: Origin, entry: Entry, project: Project) -> list[list[str]]:
    if project.kind == "jax":
        with origin.fetch(entry) as path:
            if path.suffix == ".whl":
                private_names.report_missing(path)
            return requirements.of_jax(path, str(entry.version))
    metadata = origin.metadata(entry)
    if is_library(project):
        return wheel_metadata.requires(metadata)
    rows = requirements.python_packages(metadata)
    if (project.kind, project.gpu) == ("plugin", "cuda"):
        nvidia = requirements.cuda_packages(metadata, ["with-cuda"])
        rows += nvidia or _nvidia_in_jax(origin, entry, project.major)
    return sorted(rows)


def new_row(origin: Origin, name: str, entries: list[Entry], **more: str) -> dict[str, Any]:
    project = project_of(name)
    row: dict[str, Any] = {"name": name, "version": str(entries[0].version), **more}
    try:
        row["requires"] = _requires(origin, reference(entries), project)
    except ValueError as error:
        raise JaxSetupError(
            f"cannot read the requirements of {reference(entries).filename}: {error}",
            "the table is unchanged; report it to whoever built the wheel",
        ) from None
    if project.gpu == "rocm":
        row.update(_rocm_facts(origin, entries, project))
    row["files"] = [{"path": e.path, "sha256": e.sha256, "size": origin.size(e)} for e in entries]
    return {key: value for key, value in row.items() if value}


def check_declared(release: Release) -> None:
    """A person decides which Spack package meets a need, so an unknown one stops the command."""
    cures = {
        soname: "name its Spack package in spack_repo/jax_rocm/toolkit/components.py, "
        "and in the plugin's and the pjrt's recipes"
        for soname in release.links + release.opens
        if not components.owner(soname)
    }
    for need in release.requires:
        if not is_known_need(release, need):
            cures[need.name] = "add it to RUN_PACKAGES in spack_repo/jax_rocm/rules/needs.py"
    if cures:
        raise JaxSetupError(
            f"{release} needs {', '.join(cures)}, which no recipe declares",
            *dict.fromkeys(cures.values()),
            "the table is unchanged",
        )
