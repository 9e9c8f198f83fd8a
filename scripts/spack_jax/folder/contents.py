"""The files of an install folder, as they follow from its record."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path

from spack_repo.jax_rocm.common import venv_pointer
from spack_repo.jax_rocm.common.messages import progress

from ..host.venvs import site_packages
from . import activation, migrations, switch, user_venv
from .record import RECORD, SPARE_RECORD, Record, record_text

_CONSTRAINTS = "constraints.txt"
_OF_SPACK = ("spack.yaml", "spack.lock")

#: A file that a user has put under one of these names stays theirs.
_OPTIONAL = (_CONSTRAINTS, "activate.csh", "activate.fish")


def _for_people(folder: Path, record: Record) -> dict[str, str]:
    pins = "".join(f"{name}=={version}\n" for name, version in record.of_jax.items())
    scripts = activation.scripts(folder / "venv", record.variables)
    return {**scripts, _CONSTRAINTS: f"# For `pip install --constraint`.\n{pins}"}


def _exact(record: Record, is_first: bool) -> dict[str, str]:
    text = record_text(record)
    pointer = user_venv.pointer(record.sites, is_first)
    held = venv_pointer.constraints(record.of_jax, record.bounds)
    return {RECORD: text, SPARE_RECORD: text, venv_pointer.POINTER: pointer, **held}


def _place(folder: Path, name: str) -> Path:
    if name == venv_pointer.POINTER:
        return site_packages(folder / "venv") / name
    is_hidden = name in (SPARE_RECORD, venv_pointer.HELD, venv_pointer.FOR_PIP)
    return switch.current(folder) / name if is_hidden else folder / name


def _text(path: Path) -> str | None:
    return path.read_text("utf-8", "replace") if path.is_file() else None


def _of_spack(record: Record) -> dict[str, str]:
    """Read the environment that installed a JAX, as far as the store still has it."""
    paths = [Path(record.entry, name) for name in _OF_SPACK if record.entry]
    return {path.name: path.read_text("utf-8") for path in paths if path.is_file()}


def are_whole(folder: Path, record: Record) -> bool:
    """The scripts need only be there, since a site may have added a line."""
    if record.variables and _text(folder / activation.ACTIVATE) in migrations.earlier_scripts(
        folder, record
    ):
        return False
    present = [*_for_people(folder, record), *(_OF_SPACK if record.engine == "spack" else ())]
    exact = _exact(record, is_first=False)
    return all((folder / name).exists() for name in present) and all(
        _text(_place(folder, name)) == text for name, text in exact.items()
    )


def _save_edit(path: Path, ours: Collection[str | None]) -> None:
    text = _text(path)
    if text is not None and text not in ours:
        digest = hashlib.sha256(text.encode()).hexdigest()[:6]
        copy = shutil.copyfile(path, path.with_name(f"{path.name}.edited-{digest}"))
        progress(f"warning: {path} is replaced; the edited one is now {copy.name}")


def write(folder: Path, old: Record, new: Record, is_first: bool) -> None:
    """`is_first` puts the store before the venv on Python's path."""
    texts, old_texts = _for_people(folder, new), _for_people(folder, old)
    for name in list(texts):
        path = folder / name
        if name in _OPTIONAL and path.exists() and not (switch.current(folder) / name).exists():
            progress(f"warning: {path} is not ours, so it stays as it is")
            del texts[name]
        else:
            _save_edit(
                path, [texts[name], old_texts[name], *migrations.earlier_scripts(folder, old)]
            )
    if "spack" in (old.engine, new.engine):
        for name in _OF_SPACK:
            _save_edit(folder / name, [_of_spack(record).get(name) for record in (old, new)])
    names = [*texts, RECORD, venv_pointer.POINTER]
    names += _OF_SPACK if "spack" in (old.engine, new.engine) else ()
    texts.update({**_exact(new, is_first), **_of_spack(new)})
    switch.switch_files(folder, texts, [_place(folder, name) for name in names])


def remove_links(folder: Path) -> None:
    """Remove the links that a first switch has made, and that lead nowhere yet."""
    for name in (activation.ACTIVATE, *_OPTIONAL, *_OF_SPACK, RECORD):
        if (folder / name).is_symlink() and not (folder / name).exists():
            (folder / name).unlink()
