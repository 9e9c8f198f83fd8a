"""Checks a wheelhouse and publishes it as a static PEP 503 index."""

from __future__ import annotations

import html
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from packaging.utils import canonicalize_name

from spack_repo.jax_rocm import files, naming
from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.wheels.archive import Wheel


@dataclass
class Sorting:
    promote: list[Wheel] = field(default_factory=list)
    #: Why each other file is not promoted, by its path in the wheelhouse.
    unknown: dict[str, str] = field(default_factory=dict)


def sort(wheelhouse: Path, index: Path) -> Sorting:
    if not wheelhouse.is_dir():
        raise JaxSetupError(f"{wheelhouse} is not a folder", "name the one that holds the wheels")
    sorting = Sorting()
    for path in sorted(wheelhouse.rglob("*")):
        if path.is_dir() or index.resolve() in path.resolve().parents:
            continue
        wheel = Wheel.at(path)
        reason = naming.misnaming(wheel.name) if wheel else "not one of JAX's wheels"
        if wheel and not reason:
            sorting.promote.append(wheel)
        else:
            sorting.unknown[str(path.relative_to(wheelhouse))] = str(reason)
    return sorting


def _place(index: Path, wheel: Wheel) -> Path:
    return index / canonicalize_name(wheel.name) / wheel.path.name


def _label_fault(wheel: Wheel) -> str | None:
    _, gpu, major = wheel.project
    label = re.search(r"(rocm|cuda)\.?(\d+)", wheel.version.local or "")
    # Some labels leave the dots out: rocm700 for 7.0.0.
    if not gpu or not label or re.fullmatch(rf"{gpu}{major}(\d\d)?", "".join(label.groups())):
        return None
    return f"{wheel.path.name} is named for {gpu} {major}, but its version says {label.group()}"


def _serves(pjrt: Wheel, plugin: Wheel) -> bool:
    machines = tuple(tag.platform.rpartition("_")[2] for tag in plugin.tags)
    return plugin.accepts(pjrt) and any(t.platform.endswith((*machines, "any")) for t in pjrt.tags)


def _faults(wheels: list[Wheel], index: Path) -> Iterator[str]:
    known: dict[object, list[Wheel]] = {}
    for wheel in [*wheels, *filter(None, map(Wheel.at, index.glob("*/*.whl")))]:
        build = wheel.name, wheel.version.release, wheel.version.local
        known.setdefault(build, []).append(wheel)
    first: dict[Path, Path] = {}
    for wheel in wheels:
        wheel.verify()
        if fault := _label_fault(wheel):
            yield fault
        name = naming.pjrt_name(wheel.name)
        pjrts = known.get((name, wheel.version.release, wheel.version.local), [])
        if wheel.project.kind == "plugin" and not any(_serves(pjrt, wheel) for pjrt in pjrts):
            yield f"{wheel.path.name} has no {name} that satisfies it, here or in the index"
        target = _place(index, wheel)
        other = target if target.exists() else first.setdefault(target, wheel.path)
        if other != wheel.path and files.sha256(other) != files.sha256(wheel.path):
            yield f"{other} has that name and other bytes than {wheel.path}; use a new version"


def check(wheels: list[Wheel], index: Path) -> None:
    faults = list(_faults(wheels, index))
    if faults:
        raise JaxSetupError("nothing was published", *faults)


def _page(title: str, links: Iterable[tuple[str, str]]) -> str:
    anchors = "".join(
        f'<a href="{html.escape(to)}">{html.escape(text)}</a><br>\n' for text, to in links
    )
    head = f'<head><meta charset="utf-8"><title>{html.escape(title)}</title></head>'
    return f"<!DOCTYPE html>\n<html>\n{head}\n<body>\n{anchors}</body>\n</html>\n"


def _digest(path: Path) -> str:
    """Kept beside the wheel, so that adding one wheel does not mean reading them all."""
    note = path.with_name(f"{path.name}.sha256")
    if not note.exists() or note.stat().st_mtime < path.stat().st_mtime:
        files.write_text(note, files.sha256(path) + "\n")
        note.touch()
    return note.read_text().strip()


def publish(wheels: list[Wheel], index: Path) -> None:
    """Files first and pages last, so that a page never links to what is not there."""
    for wheel in wheels:
        target = _place(index, wheel)
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            with files.replacing(target) as scratch:
                shutil.copyfile(wheel.path, scratch)
    folders = sorted({path.parent for path in index.glob("*/*.whl")})
    for folder in folders:
        links = [
            (p.name, f"{quote(p.name)}#sha256={_digest(p)}") for p in sorted(folder.glob("*.whl"))
        ]
        files.write_text(folder / "index.html", _page(f"Links for {folder.name}", links))
    projects = [(folder.name, f"{quote(folder.name)}/") for folder in folders]
    files.write_text(index / "index.html", _page("Simple index", projects))
