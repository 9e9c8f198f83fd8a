"""The libraries that the commands need, kept in venvs under SPACK_JAX_HOME."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from spack_repo.jax_rocm import _tools, files

from . import process
from .interpreter import Interpreter


def _by_module(tools: Iterable[_tools.Tool]) -> dict[str, str]:
    usable = (tool for tool in tools if tool.module or sys.platform == "linux")
    return {tool.module or tool.name: tool.requirement for tool in usable}


#: Each set gives the requirement behind each module or program.
WHEEL_TOOLS = _by_module(_tools.FOR_WHEELS)
INDEX_TOOLS = _by_module(_tools.FOR_INDEXES)
SOLVER = _by_module([_tools.SOLVER])

PIP_CURE = "check that pip can reach your package index: `python3 -m pip config list`"


def home() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("SPACK_JAX_HOME") or Path(cache, "spack-jax")).resolve()


def venv_python(venv: Path) -> Path:
    return venv / "bin" / "python"


def make_venv(python: Interpreter, venv: Path) -> None:
    process.run(
        [python.executable, "-m", "venv", "--clear", venv],
        f"cannot make a venv at {venv}",
        "on Debian and Ubuntu install python3-venv; elsewhere check the disk",
    )


def pip(venv: Path, command: str, *arguments: str | Path) -> None:
    """pip knows the site's index, proxy and certificates. It is never allowed to compile."""
    options = ["--only-binary=:all:", "--disable-pip-version-check", "--no-input"]
    process.run(
        [venv_python(venv), "-m", "pip", command, *options, *arguments],
        f"pip could not {command} what is needed",
        PIP_CURE,
    )


def environment(python: Interpreter, name: str, requirements: Sequence[str]) -> Path:
    """A venv that holds the requirements, made on first use."""
    digest = hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:8]
    folder = home() / "tools" / f"{name}-{python.key}-{digest}"
    venv, ready = folder / "venv", folder / "ready"
    if not (ready.exists() and venv_python(venv).exists()):
        with files.locked(folder):
            if not (ready.exists() and venv_python(venv).exists()):
                with process.step(f"setting up the {name} tools for Python {python.tag}"):
                    make_venv(python, venv)
                    pip(venv, "install", *requirements)
                ready.touch()
    return venv


def site_packages(venv: Path) -> Path:
    return next(venv.glob("lib/python*/site-packages"))


def _has(name: str) -> bool:
    if name == _tools.PATCHELF.name:
        beside_python = os.path.dirname(sys.executable)
        return bool(shutil.which(name) or shutil.which(name, path=beside_python))
    return importlib.util.find_spec(name) is not None


def provide(tools: Mapping[str, str]) -> None:
    """Make the tools usable in this process, without installing into its Python."""
    if all(map(_has, tools)):
        return
    name = "wheel" if tools == WHEEL_TOOLS else "index"
    venv = environment(Interpreter.at(), name, list(tools.values()))
    sys.path.insert(0, str(site_packages(venv)))
    os.environ["PATH"] = f"{venv / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    importlib.invalidate_caches()
