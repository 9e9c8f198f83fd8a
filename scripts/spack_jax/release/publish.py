"""Checks a wheelhouse and publishes it as a static PEP 503 index."""

from __future__ import annotations

import html
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from packaging.utils import canonicalize_name

from spack_repo.jax_rocm.common import JaxSetupError, files, progress
from spack_repo.jax_rocm.common.projects import parse_name
from spack_repo.jax_rocm.common.wheel_names import misnaming, pjrt_name, split_file_name
from spack_repo.jax_rocm.install_wheels import fitness
from spack_repo.jax_rocm.install_wheels.archive import Wheel
from spack_repo.jax_rocm.rules import transformer_engine
from spack_repo.jax_rocm.table.loading import OUR_TABLE, read_table

_PAGE = "index.html"
_OUR_PAGE = re.compile(
    r'<!DOCTYPE html>\n<html>\n<head><meta charset="utf-8"><title>(Simple index|Links for .*)'
    r'</title></head>\n<body>\n(<a href="[^/"]+/?">[^<]*</a><br>\n)*</body>\n</html>\n'
)


@dataclass
class Sorting:
    promote: list[Wheel] = field(default_factory=list)
    #: Why each other file is not promoted, by its path in the wheelhouse.
    unknown: dict[str, str] = field(default_factory=dict)
    #: Source archives of TransformerEngine's extension, which has no wheel of AMD's.
    sources: list[Path] = field(default_factory=list)


def _wheel_at(path: Path) -> Wheel | None:
    """JAX's or TransformerEngine's."""
    wheel = Wheel.at(path, jax_only=False)
    return (
        wheel
        if wheel and (parse_name(wheel.name) or transformer_engine.is_part(wheel.name))
        else None
    )


def sort(wheelhouse: Path, index: Path) -> Sorting:
    if not wheelhouse.is_dir():
        raise JaxSetupError(f"{wheelhouse} is not a folder", "name the one that holds the wheels")
    sorting = Sorting()
    for path in sorted(wheelhouse.rglob("*")):
        if path.is_dir() or index.resolve() in path.resolve().parents:
            continue
        wheel = _wheel_at(path)
        reason = misnaming(wheel.name) if wheel else "not one of JAX's wheels"
        if re.fullmatch(rf"{transformer_engine.EXTENSION}-[0-9][\w.+]*\.tar\.gz", path.name):
            sorting.sources.append(path)
        elif wheel and not reason:
            sorting.promote.append(wheel)
        else:
            sorting.unknown[str(path.relative_to(wheelhouse))] = str(reason)
    return sorting


def _place(index: Path, path: Path) -> Path:
    return index / canonicalize_name(split_file_name(path.name)[0]) / path.name


def _label_fault(wheel: Wheel) -> str | None:
    _, gpu, major = wheel.project
    if of_core := transformer_engine.core_major(wheel.name):
        gpu, major = "rocm", of_core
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
    for wheel in wheels:
        wheel.verify()
        if fault := _label_fault(wheel):
            yield fault
        name = pjrt_name(wheel.name)
        pjrts = known.get((name, wheel.version.release, wheel.version.local), [])
        if wheel.project.kind == "plugin" and not any(_serves(pjrt, wheel) for pjrt in pjrts):
            yield f"{wheel.path.name} has no {name} that satisfies it, here or in the index"


def _to_inspect(wheels: list[Wheel], index: Path) -> Iterator[Wheel]:
    """Leave out what is published already, and upstream's own files, whose checksums pip may pin.

    A site's table does not count, since it may list kept wheels.
    """
    upstream = {file.sha256 for row in read_table(OUR_TABLE).releases for file in row.files}
    for wheel in wheels:
        digest, target = files.sha256(wheel.path), _place(index, wheel.path)
        if digest not in upstream and not (target.exists() and files.sha256(target) == digest):
            yield wheel


def repaired(wheels: list[Wheel], index: Path, scratch: Path) -> list[Wheel]:
    """Replace each unfit wheel by a fit copy below `scratch`."""
    copies = {}
    for number, wheel in enumerate(_to_inspect(wheels, index)):
        if fitness.faults(wheel, scratch):
            progress(f"repairing {wheel.path.name}")
            copies[wheel] = Wheel.at(fitness.fit_copy(wheel, scratch / str(number)), False)
    return [copies.get(wheel) or wheel for wheel in wheels]


def _unfit(wheels: list[Wheel], index: Path, scratch: Path) -> list[str]:
    lines = []
    for wheel in _to_inspect(wheels, index):
        if causes := fitness.faults(wheel, scratch):
            lines += [f"{wheel.path.name} is unfit for an index:", *(f"  {c}" for c in causes)]
    if lines:
        lines.append("add --repair to publish fit copies; the wheelhouse stays as it is")
    return lines


def _clashes(paths: Iterable[Path], index: Path) -> Iterator[str]:
    first: dict[Path, Path] = {}
    for path in paths:
        target = _place(index, path)
        other = target if target.exists() else first.setdefault(target, path)
        if other != path and files.sha256(other) != files.sha256(path):
            yield f"{other} has that name and other bytes than {path}; use a new version"


def _is_others(page: Path) -> bool:
    """Tell whether a page is there that `_page` did not write."""
    return page.exists() and not _OUR_PAGE.fullmatch(page.read_text("utf-8", "replace"))


def _pages_in_the_way(paths: Iterable[Path], index: Path) -> Iterator[str]:
    folders = {index, *(_place(index, path).parent for path in paths)}
    for page in filter(_is_others, sorted(folder / _PAGE for folder in folders)):
        yield f"{page} is not a page that promote wrote; move it, or name another folder with --to"


def check(wheels: list[Wheel], index: Path, scratch: Path, sources: Sequence[Path] = ()) -> None:
    paths = [*(wheel.path for wheel in wheels), *sources]
    faults = [*_faults(wheels, index), *_clashes(paths, index), *_pages_in_the_way(paths, index)]
    faults += _unfit(wheels, index, scratch)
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
    if note.exists() and not re.fullmatch(b"[0-9a-f]{64}\n", note.read_bytes()):  # not ours
        return files.sha256(path)
    if not note.exists() or note.stat().st_mtime < path.stat().st_mtime:
        files.write_text(note, files.sha256(path) + "\n")
        note.touch()
    return note.read_text().strip()


def _published(folder: Path) -> list[Path]:
    return sorted(
        [*folder.glob("*.whl"), *folder.glob(f"{transformer_engine.EXTENSION}-*.tar.gz")]
    )


def publish(wheels: list[Wheel], index: Path, sources: Sequence[Path] = ()) -> None:
    """Files first and pages last, so that a page never links to what is not there."""
    for path in [*(wheel.path for wheel in wheels), *sources]:
        target = _place(index, path)
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            with files.replacing(target) as scratch:
                shutil.copyfile(path, scratch)
    projects = []
    for folder in sorted(filter(Path.is_dir, index.iterdir())):
        if _published(folder) and not _is_others(folder / _PAGE):
            links = [(p.name, f"{quote(p.name)}#sha256={_digest(p)}") for p in _published(folder)]
            files.write_text(folder / _PAGE, _page(f"Links for {folder.name}", links))
        if (folder / _PAGE).exists():
            projects.append((folder.name, f"{quote(folder.name)}/"))
    files.write_text(index / _PAGE, _page("Simple index", projects))
