"""The files of an install folder, as they follow from its state."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path

from spack_repo.jax_rocm import _installers
from spack_repo.jax_rocm.errors import progress

from .. import tools
from . import _activation, _state, _switch, _venv
from ._state import State

_CONSTRAINTS = "constraints.txt"
_OF_SPACK = ("spack.yaml", "spack.lock")

#: A file that a user has put under one of these names stays theirs.
_OPTIONAL = (_CONSTRAINTS, "activate.csh", "activate.fish")


def _for_people(folder: Path, state: State) -> dict[str, str]:
    pins = "".join(f"{name}=={version}\n" for name, version in state.of_jax.items())
    scripts = _activation.scripts(folder / "venv", state.variables)
    return {**scripts, _CONSTRAINTS: f"# For `pip install --constraint`.\n{pins}"}


def _exact(state: State, is_first: bool) -> dict[str, str]:
    record = _state.text_of(state)
    pointer = _venv.pointer(state.sites, is_first)
    held = _installers.constraints(state.of_jax, state.bounds)
    return {_state.STATE: record, _state.SPARE: record, _venv.POINTER: pointer, **held}


def _place(folder: Path, name: str) -> Path:
    if name == _venv.POINTER:
        return tools.site_packages(folder / "venv") / name
    is_hidden = name in (_state.SPARE, _installers.HELD, _installers.FOR_PIP)
    return _switch.current(folder) / name if is_hidden else folder / name


def _text(path: Path) -> str | None:
    return path.read_text("utf-8", "replace") if path.is_file() else None


def _earlier(folder: Path, state: State) -> list[str]:
    """Write the scripts as earlier releases did."""
    scripts = _activation.scripts(folder / "venv", state.variables).values()
    of_format_1 = _activation.as_released(folder / "venv", state.variables)
    return [of_format_1, *map(_activation.without_undo, scripts)]


def _of_spack(state: State) -> dict[str, str]:
    """Read the environment that installed a JAX, as far as the store still has it."""
    paths = [Path(state.entry, name) for name in _OF_SPACK if state.entry]
    return {path.name: path.read_text("utf-8") for path in paths if path.is_file()}


def are_whole(folder: Path, state: State) -> bool:
    """The scripts need only be there, since a site may have added a line."""
    if state.variables and _text(folder / _activation.ACTIVATE) in _earlier(folder, state):
        return False
    present = [*_for_people(folder, state), *(_OF_SPACK if state.engine == "spack" else ())]
    exact = _exact(state, is_first=False)
    return all((folder / name).exists() for name in present) and all(
        _text(_place(folder, name)) == text for name, text in exact.items()
    )


def _save_edit(path: Path, ours: Collection[str | None]) -> None:
    text = _text(path)
    if text is not None and text not in ours:
        digest = hashlib.sha256(text.encode()).hexdigest()[:6]
        copy = shutil.copyfile(path, path.with_name(f"{path.name}.edited-{digest}"))
        progress(f"warning: {path} is replaced; the edited one is now {copy.name}")


def write(folder: Path, old: State, new: State, is_first: bool) -> None:
    """`is_first` puts the store before the venv on Python's path."""
    texts, old_texts = _for_people(folder, new), _for_people(folder, old)
    for name in list(texts):
        path = folder / name
        if name in _OPTIONAL and path.exists() and not (_switch.current(folder) / name).exists():
            progress(f"warning: {path} is not ours, so it stays as it is")
            del texts[name]
        else:
            _save_edit(path, [texts[name], old_texts[name], *_earlier(folder, old)])
    if "spack" in (old.engine, new.engine):
        for name in _OF_SPACK:
            _save_edit(folder / name, [_of_spack(state).get(name) for state in (old, new)])
    names = [*texts, _state.STATE, _venv.POINTER]
    names += _OF_SPACK if "spack" in (old.engine, new.engine) else ()
    texts.update({**_exact(new, is_first), **_of_spack(new)})
    _switch.switch(folder, texts, [_place(folder, name) for name in names])


def remove_links(folder: Path) -> None:
    """Those that a first switch has made, and that lead nowhere yet."""
    for name in (_activation.ACTIVATE, *_OPTIONAL, *_OF_SPACK, _state.STATE):
        if (folder / name).is_symlink() and not (folder / name).exists():
            (folder / name).unlink()
