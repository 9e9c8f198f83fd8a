"""The libraries that the commands need, kept in venvs under SPACK_JAX_HOME."""

from __future__ import annotations

import collections
import contextlib
import hashlib
import importlib.metadata
import importlib.util
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from spack_repo.jax_rocm import _distributions, _tools, files, versions
from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.wheels._ownership import listed, lost

from . import _home, _pip, _seed, process
from ._home import home as home
from .interpreter import Interpreter


def _by_module(tools: Iterable[_tools.Tool]) -> dict[str, str]:
    usable = (tool for tool in tools if tool.module or sys.platform == "linux")
    return {tool.module or tool.name: tool.requirement for tool in usable}


#: Each set gives the requirement behind each module or program.
WHEEL_TOOLS = _by_module(_tools.FOR_WHEELS)
INDEX_TOOLS = _by_module(_tools.FOR_INDEXES)
SOLVER = _by_module([_tools.SOLVER])


#: By folder. On its file's lock alone, a thread would report that it waits for another run.
_THREADS: dict[Path, threading.Lock] = collections.defaultdict(threading.Lock)


def venv_python(venv: Path) -> Path:
    return venv / "bin" / "python"


def _venv(python: Interpreter, venv: Path, *options: str) -> None:
    """Without `--clear`, a venv that is there keeps its packages."""
    for link in venv.glob("bin/python*"):
        if not link.exists():  # the venv module would leave a broken link as it is
            link.unlink()
    process.run(
        [python.executable, "-I", "-m", "venv", *options, venv],
        f"cannot make a venv at {venv}",
        _seed.CURE,
    )


def make_venv(python: Interpreter, venv: Path) -> None:
    _venv(python, venv, "--clear", "--without-pip")
    _seed.add_pip(python, venv)


def pip(venv: Path, command: str, *arguments: str | Path) -> None:
    """With the site's index, proxy and certificates. It is never allowed to compile."""
    with _home.scratch() as scratch:
        _pip.run(venv_python(venv), command, *arguments, scratch=scratch)


def _files_of(venv: Path) -> list[str]:
    records = venv.glob("lib/python*/site-packages/*.dist-info/RECORD")
    lists = (listed(path.read_text("utf-8", "replace"), str(path.parents[1])) for path in records)
    return [path for paths in lists for path in paths]


def _is_whole(folder: Path) -> bool:
    """Sites purge old files from scratch disks. `ready` lists what there was, or is empty."""
    venv, ready = folder / "venv", folder / "ready"
    if lost(map(str, [ready, venv / "pyvenv.cfg", venv_python(venv)])):
        return False
    names = ready.read_text("utf-8", "replace").splitlines()
    paths = [os.path.join(venv, name) for name in names] or _files_of(venv)
    return bool(paths) and not lost(paths)


def _folder(name: str, python_key: str, requirements: Sequence[str]) -> str:
    digest = hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:8]
    return f"{name}-{python_key}-{digest}"


def _kept(
    python: Interpreter, name: str, requirements: Sequence[str], make: Callable[[Path], None]
) -> Path:
    """A venv that is made on first use, and again if it has lost files."""
    folder = home() / "tools" / _folder(name, python.key, requirements)
    venv, ready = folder / "venv", folder / "ready"
    if not _is_whole(folder):
        with _THREADS[folder], _home.scratch(), files.locked(folder):
            if not _is_whole(folder):
                ready.unlink(missing_ok=True)
                make(venv)
                names = (os.path.relpath(path, venv) for path in _files_of(venv))
                files.write_text(ready, "\n".join(names))
    return venv


def _pip_venv(python: Interpreter) -> Path:
    """It has that Python's own pip and no more, so it needs no network."""

    def make(venv: Path) -> None:
        make_venv(python, venv)
        with process._side_by_side(1) as pool:
            pool.submit(_pip.settings, str(venv_python(venv)))
            _pip.warm_up(venv_python(venv))

    return _kept(python, "pip", [], make)


def _resuming_pip_venv(python: Interpreter) -> Path:
    """For a network that breaks transfers off."""

    def make(venv: Path) -> None:
        make_venv(python, venv)
        pip(venv, "install", "--no-compile", _pip.RESUMING)

    return _kept(python, "pip", [_pip.RESUMING], make)


def environment(python: Interpreter, name: str, requirements: Sequence[str]) -> Path:
    """A venv that holds the requirements, made on first use and again if it has lost files."""

    def make(venv: Path) -> None:
        with process.step(f"setting up the {name} tools for Python {python.tag}"):
            shared = site_packages(_pip_venv(python))
            _venv(python, venv, "--clear", "--without-pip")
            site = site_packages(venv)
            # With pip's .dist-info, this venv counts pip's files among its own.
            for path in shared.glob("pip*"):
                (site / path.name).symlink_to(os.path.relpath(path, site))
            pip(venv, "install", *requirements)

    return _kept(python, name, requirements, make)


def _for_wheels(python: Interpreter) -> Path:
    return environment(python, "wheel", list(WHEEL_TOOLS.values()))


def _of_any_python(name: str, requirements: Sequence[str]) -> Path:
    """As `environment`, where it does not matter whose Python it is."""
    for folder in sorted(home().glob(f"tools/{_folder(name, '*', requirements)}")):
        # Another machine may share this home, or that Python's module may not be loaded.
        with contextlib.suppress(JaxSetupError):
            python = Interpreter.at(str(venv_python(folder / "venv")))
            if folder.name == _folder(name, python.key, requirements) and _is_whole(folder):
                return folder / "venv"
    return environment(Interpreter.at(), name, requirements)


def site_packages(venv: Path) -> Path:
    return next(venv.glob("lib/python*/site-packages"))


def _has(name: str, requirement: str) -> bool:
    if name == _tools.PATCHELF.name:
        beside_python = os.path.dirname(sys.executable)
        return bool(shutil.which(name) or shutil.which(name, path=beside_python))
    distribution, specifier = _distributions.split_requirement(requirement)
    try:
        version = importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return False
    is_new_enough = versions.within(version, versions.specifier_range(specifier))
    return is_new_enough and importlib.util.find_spec(name) is not None


def provide(tools: Mapping[str, str]) -> None:
    """Make the tools usable in this process, without installing into its Python."""
    if all(_has(*tool) for tool in tools.items()):
        return
    name = "wheel" if tools == WHEEL_TOOLS else "index"
    venv = environment(Interpreter.at(), name, list(tools.values()))
    sys.path.insert(0, str(site_packages(venv)))
    os.environ["PATH"] = f"{venv / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    importlib.invalidate_caches()
