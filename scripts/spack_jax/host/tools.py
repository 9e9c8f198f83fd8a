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

from spack_repo.jax_rocm.common import JaxSetupError, files, locks, required_tools
from spack_repo.jax_rocm.common.installed import Distribution, importable, in_prefix
from spack_repo.jax_rocm.common.ranges import specifier_range, within
from spack_repo.jax_rocm.common.requirements import split_requirement
from spack_repo.jax_rocm.install_wheels.placing import site_packages

from . import activity, home, pip
from .home import home_folder
from .interpreter import Interpreter
from .venvs import create_venv, create_venv_with_pip, venv_python


def _by_module(tools: Iterable[required_tools.Tool]) -> dict[str, str]:
    usable = (tool for tool in tools if tool.module or sys.platform == "linux")
    return {tool.module or tool.name: tool.requirement for tool in usable}


#: Each set gives the requirement behind each module or program.
WHEEL_TOOLS = _by_module(required_tools.FOR_WHEELS)
INDEX_TOOLS = _by_module(required_tools.FOR_INDEXES)
SOLVER = _by_module([required_tools.SOLVER])

#: By folder. On its file's lock alone, a thread would report that it waits for another run.
_THREADS: dict[Path, threading.Lock] = collections.defaultdict(threading.Lock)


def install(venv: Path, *wanted: str | Path, **settings: str) -> None:
    """Run a venv's pip with the site's index, proxy and certificates. It builds nothing."""
    with home.scratch() as scratch:
        pip.run(venv_python(venv), "install", "--no-compile", *wanted, scratch=scratch, **settings)


def _install_tools(venv: Path, name: str, requirements: Sequence[str]) -> None:
    """Those for wheels come with the inflater if they can. One run of pip is quicker than two."""
    if name == "wheel":
        with contextlib.suppress(JaxSetupError):
            return install(venv, *requirements, required_tools.INFLATER.requirement, retries="0")
    install(venv, *requirements)


def _is_whole(folder: Path) -> bool:
    venv = folder / "venv"
    has_python = (venv / "pyvenv.cfg").exists() and venv_python(venv).exists()
    return has_python and files.is_as_listed(folder / "ready", venv)


def _folder(name: str, python_key: str, requirements: Sequence[str]) -> str:
    digest = hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:8]
    return f"{name}-{python_key}-{digest}"


def _kept(
    python: Interpreter, name: str, requirements: Sequence[str], make: Callable[[Path], None]
) -> Path:
    """A venv that is made on first use, and again if it has lost files."""
    folder = home_folder() / "tools" / _folder(name, python.key, requirements)
    venv, ready = folder / "venv", folder / "ready"
    if not _is_whole(folder):
        with _THREADS[folder], home.scratch(), locks.locked(folder):
            if not _is_whole(folder):
                ready.unlink(missing_ok=True)
                make(venv)
                paths = (path for each in in_prefix(venv) for path in each.files)
                files.write_listing(ready, venv, filter(os.path.lexists, paths))
    return venv


def _make_with_pip_of(python: Interpreter, venv: Path, shared: Distribution) -> None:
    """With pip's .dist-info, the venv counts pip's files among its own."""
    create_venv(python, venv, "--clear", "--without-pip")
    site = site_packages(venv).resolve()
    for path in (shared.dist_info, shared.dist_info.with_name("pip")):
        (site / path.name).symlink_to(os.path.relpath(path, site))


def _pip_in(prefix: Path, python: Interpreter) -> Distribution | None:
    """A Linux distribution's pip has no RECORD, and may need the packages beside it."""
    found = importable([prefix.resolve() / f"lib/python{python.tag}/site-packages"]).get("pip")
    return found if found and found.rows else None


def pip_venv(python: Interpreter) -> Path:
    """It has that Python's own pip and no more, so it needs no network."""

    def make(venv: Path) -> None:
        # An installed one has bytecode, which spares each of the first runs most of a second.
        if installed := _pip_in(Path(python.base_prefix), python):
            _make_with_pip_of(python, venv, installed)
        else:
            create_venv_with_pip(python, venv)

    return _kept(python, "pip", [], make)


def pip_python(python: Interpreter) -> Path:
    return venv_python(pip_venv(python))


def resuming_pip_venv(python: Interpreter) -> Path:
    """Provide a pip that can resume a transfer."""

    def make(venv: Path) -> None:
        create_venv_with_pip(python, venv)
        install(venv, pip.RESUMING)

    return _kept(python, "pip", [pip.RESUMING], make)


def tools_of(python: Interpreter, name: str, requirements: Sequence[str]) -> Path:
    """A venv that holds the requirements, made on first use and again if it has lost files."""

    def make(venv: Path) -> None:
        with activity.step(f"setting up the {name} tools for Python {python.tag}"):
            shared = importable([site_packages(pip_venv(python)).resolve()])["pip"]
            _make_with_pip_of(python, venv, shared)
            _install_tools(venv, name, requirements)

    return _kept(python, name, requirements, make)


def wheel_tools(python: Interpreter) -> Path:
    return tools_of(python, "wheel", list(WHEEL_TOOLS.values()))


def tools_of_any_python(name: str, requirements: Sequence[str]) -> Path:
    """Do as `tools_of` does, but reuse the venv of whichever Python has one."""
    for folder in sorted(home_folder().glob(f"tools/{_folder(name, '*', requirements)}")):
        # Another machine may share this home, or that Python's module may not be loaded.
        with contextlib.suppress(JaxSetupError):
            python = Interpreter.at(str(venv_python(folder / "venv")))
            if folder.name == _folder(name, python.key, requirements) and _is_whole(folder):
                return folder / "venv"
    return tools_of(Interpreter.at(), name, requirements)


def _has(name: str, requirement: str) -> bool:
    if name == required_tools.PATCHELF.name:
        beside_python = os.path.dirname(sys.executable)
        return bool(shutil.which(name) or shutil.which(name, path=beside_python))
    distribution, specifier = split_requirement(requirement)
    try:
        version = importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return False
    is_new_enough = within(version, specifier_range(specifier))
    return is_new_enough and importlib.util.find_spec(name) is not None


def provide(tools: Mapping[str, str]) -> None:
    """Make the tools usable in this process, without installing into its Python."""
    if all(_has(*tool) for tool in tools.items()):
        return
    name = "wheel" if tools == WHEEL_TOOLS else "index"
    venv = tools_of(Interpreter.at(), name, list(tools.values()))
    sys.path.insert(0, str(site_packages(venv)))
    os.environ["PATH"] = f"{venv / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    importlib.invalidate_caches()
