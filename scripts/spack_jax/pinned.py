"""The Spack that the commands run: the pinned one under SPACK_JAX_HOME, or a site's own."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import JaxSetupError

from . import REPOSITORY, process, tools
from .interpreter import Interpreter


class Pin(NamedTuple):
    name: str
    url: str
    commit: str


#: Spack 1.2.
SPACK = Pin(
    "spack", "https://github.com/spack/spack.git", "63943396d634faa92cb59474df3558ec9b9b2425"
)
#: The builtin repository, v2026.06.0.
BUILTIN = Pin(
    "spack-packages",
    "https://github.com/spack/spack-packages.git",
    "d4f7c711a6a42f1c4d551c8fd10fce9a11340a81",
)

#: At 0.6 AMD's tree wants Bazel 6 and jaxlib's wants Bazel 7.
CONCRETIZER = {"duplicates": {"max_dupes": {"bazel": 2}}}

# A firewall that drops packets would otherwise hold git for many minutes.
_CONTACT_SECONDS = 30
_FETCH_SECONDS = 1800


class SpackUnavailable(JaxSetupError):
    """Spack cannot be fetched from here."""


def _git(pin: Pin, *arguments: str | Path, timeout: float = _FETCH_SECONDS) -> None:
    # In a git hook these would point every command at the caller's repository.
    stray = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {k: v for k, v in process.isolated(GIT_TERMINAL_PROMPT="0").items() if k not in stray}
    try:
        process.run(
            ["git", *arguments],
            f"cannot fetch {pin.url}",
            "give git a route to it, or set SPACK_ROOT to a Spack that you have",
            env,
            timeout,
        )
    except JaxSetupError as error:
        raise SpackUnavailable(error.fault, *error.details) from None


def checkout(pin: Pin) -> Path:
    """The pinned commit's files. The folder appears only once it is whole."""
    folder = tools.home() / f"{pin.name}-{pin.commit[:12]}"
    if not folder.is_dir():
        work = folder.with_name(f".{folder.name}")
        with files.locked(work):
            if not folder.is_dir():
                with process.step(f"fetching {pin.name} {pin.commit[:12]}"):
                    _clone(pin, work / "clone", folder)
    return folder


def _clone(pin: Pin, scratch: Path, folder: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        _git(pin, "ls-remote", pin.url, "HEAD", timeout=_CONTACT_SECONDS)
        _git(pin, "init", "--quiet", scratch)
        _git(pin, "-C", scratch, "fetch", "--quiet", "--depth", "1", pin.url, pin.commit)
        _git(pin, "-C", scratch, "checkout", "--quiet", "--detach", pin.commit)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def builtin_repository() -> Path:
    return checkout(BUILTIN) / "repos" / "spack_repo" / "builtin"


def _scope(sections: dict[str, Any]) -> Path:
    """A folder of Spack settings, named for its contents. JSON is YAML."""
    digest = hashlib.sha256(json.dumps(sections).encode()).hexdigest()[:12]
    folder = tools.home() / "scopes" / digest
    folder.mkdir(parents=True, exist_ok=True)
    for name, settings in sections.items():
        # Spack reads a doubled colon as "in place of the defaults", and only after a bare key.
        text = f"{name}: {json.dumps(settings, ensure_ascii=False, indent=1)}\n"
        files.write_text(folder / f"{name.rstrip(':')}.yaml", text)
    return folder


@dataclass(frozen=True)
class Spack:
    command: list[str]
    settings: dict[str, str]

    @property
    def identity(self) -> str:
        return hashlib.sha256(json.dumps([self.command, self.settings]).encode()).hexdigest()[:12]

    def run(self, fault: str, cure: str, *arguments: str | Path) -> str:
        env = process.isolated(**self.settings, SPACK_COLOR="never")
        return process.run([*self.command, *arguments], fault, cure, env)


def _of_site() -> Spack | None:
    root = os.environ.get("SPACK_ROOT")
    # Spack's shell setup exports SPACK_ROOT for the pinned one too.
    if not root or Path(root).resolve().parent == tools.home():
        return None
    program = Path(root, "bin", "spack")
    if not os.access(program, os.X_OK):
        raise JaxSetupError(
            f"SPACK_ROOT is {root}, which has no bin/spack",
            "correct it, or unset it to use the pinned Spack",
        )
    scope = _scope({"repos": {"jax_rocm": str(REPOSITORY)}})
    return Spack([str(program), "-C", str(scope)], {})


def source_cache() -> Path:
    return tools.home() / "downloads"


def locate() -> Spack:
    """Spack with this repository first, set up if this is its first use."""
    return _of_site() or _of_project()


def _of_project() -> Spack:
    home, spack = tools.home(), checkout(SPACK)
    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(builtin_repository)
        solver = tools.environment(Interpreter.at(), "solver", list(tools.SOLVER.values()))
        builtin = fetching.result()
    ours = {
        "repos:": {"jax_rocm": str(REPOSITORY), "builtin": str(builtin)},
        "bootstrap": {"enable": False},
        "mirrors:": {},
        "concretizer": CONCRETIZER,
        "config": {
            "install_tree": {"root": str(home / "store")},
            "source_cache": str(source_cache()),
        },
    }
    python = str(tools.venv_python(solver))
    settings = {
        "SPACK_PYTHON": python,
        "SPACK_SYSTEM_CONFIG_PATH": str(_scope(ours)),
        "SPACK_USER_CONFIG_PATH": str(home / "config"),
        "SPACK_USER_CACHE_PATH": str(home / "cache"),
    }
    return Spack([python, "-E", str(spack / "bin" / "spack")], settings)
