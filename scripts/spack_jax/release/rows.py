"""Writes the row of one release from its files."""

from __future__ import annotations

import ast
import re
from email.message import Message
from typing import Any

from spack_repo.jax_rocm import components, versions
from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.naming import Project, parse_name
from spack_repo.jax_rocm.table import Release, requirement_package, wheel_slot

from .. import REPOSITORY
from . import binaries, requirements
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
        "targets": sorted(found.targets, key=lambda t: (len(t.split("-")[0]) + 9 * ("-" in t), t)),
    }


def _requires(origin: Origin, entry: Entry, project: Project) -> list[list[str]]:
    if project.kind == "jax":
        with origin.fetch(entry) as path:
            return requirements.of_jax(path, str(entry.version))
    metadata = origin.metadata(entry)
    rows = requirements.python_packages(metadata)
    if project[:2] == ("plugin", "cuda"):
        nvidia = requirements.cuda_packages(metadata, ["with-cuda"])
        # Early plugins left NVIDIA's wheels to jax's extras.
        for jax in origin.entries("jax") if not nvidia else ():
            if jax.version == entry.version and wheel_slot(jax.filename):
                extras = [f"cuda{project.major}", f"cuda{project.major}-pip"]
                nvidia = requirements.cuda_packages(origin.metadata(jax), extras)
        rows += nvidia
    return sorted(rows)


def file_rows(origin: Origin, entries: list[Entry]) -> list[dict[str, Any]]:
    return [{"path": e.path, "sha256": e.sha256, "size": origin.size(e)} for e in entries]


def new_row(origin: Origin, name: str, entries: list[Entry], **more: str) -> dict[str, Any]:
    project = parse_name(name)
    assert project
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
    row["files"] = file_rows(origin, entries)
    return {key: value for key, value in row.items() if value}


def _declared(project: Project) -> set[str]:
    """The packages that a recipe takes from the table: `releases.depends_on("name")`."""
    recipe = REPOSITORY / "packages" / project.package.replace("-", "_") / "package.py"
    return {
        ast.literal_eval(node.args[0])
        for node in ast.walk(ast.parse(recipe.read_text("utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "releases.depends_on"
    }


def check_declared(release: Release) -> None:
    """A person decides what a recipe depends on, so a new need stops the command."""
    needs = {soname: components.owner(soname) for soname in release.links + release.opens}
    needs.update((r.name, requirement_package(r.name)) for r in release.requires)
    declared = _declared(release.project)
    recipe = f"packages/{release.project.package.replace('-', '_')}/package.py"
    for need, package in needs.items():
        if package not in declared:
            raise JaxSetupError(
                f"{release} needs {need}, which no recipe declares",
                *["name its Spack package in components.py, and"] * (package is None),
                f'add releases.depends_on("{package or "NAME"}") to {recipe}',
                "the table is unchanged",
            )
