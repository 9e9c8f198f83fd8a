"""The Spack that the commands run: the pinned one under SPACK_JAX_HOME, or a site's own."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import JaxSetupError, files, locks, versions
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE, site_table_paths

from .. import REPOSITORY
from ..host import process, tools
from ..host.downloads import source_cache
from ..host.home import home_folder
from ..host.venvs import venv_python
from .pinned import SPACK, SpackUnavailable, builtin_repository, checkout
from .settings import literal_path, quoted, write_scope

_PINNED_VERSION = "1.2"

#: Before it, repositories had another layout and compilers were no packages.
_OLDEST_VERSION = "1.0"

#: At 0.6 AMD's tree wants Bazel 6 and jaxlib's wants Bazel 7.
CONCRETIZER = {"duplicates": {"max_dupes": {"bazel": 2}}}


def _require_plain(*paths: Path) -> None:
    try:
        for path in paths:
            quoted(literal_path(path))
    except JaxSetupError as error:
        raise SpackUnavailable(error.fault, *error.details) from None


@dataclass(frozen=True)
class Spack:
    command: list[str]
    settings: dict[str, str]
    version: str = _PINNED_VERSION

    @property
    def identity(self) -> str:
        return files.fingerprint([self.command, self.settings])

    @property
    def is_pinned(self) -> bool:
        """A site's own has its own settings."""
        return bool(self.settings)

    def run(self, fault: str, cure: str, *arguments: str | Path, **variables: str) -> str:
        env = process.isolated(**self.settings, **variables, SPACK_COLOR="never")
        env[SITE_VARIABLE] = os.pathsep.join(site_table_paths())
        # It asks Python things with -c, which would import a json.py from the user's folder.
        words = [os.path.abspath(each) if isinstance(each, Path) else each for each in arguments]
        return process.run([*self.command, *words], fault, cure, env, cwd=os.sep)


def root_on_path() -> str:
    """Find the Spack that `spack` runs, unless that is this project's script."""
    program = Path(shutil.which("spack") or "").resolve()
    return str(program.parents[1]) if program.match("bin/spack") else ""


def _of_site(fallback: str = "") -> Spack | None:
    root = os.environ.get("SPACK_ROOT") or fallback
    # Spack's shell setup exports SPACK_ROOT for the pinned one too.
    if not root or Path(root).resolve().parent == home_folder():
        return None
    program = Path(root, "bin", "spack").absolute()
    if not os.access(program, os.X_OK):
        raise JaxSetupError(
            f"SPACK_ROOT is {root}, which has no bin/spack",
            "correct it, or unset it to use the pinned Spack",
        )
    cure = "correct SPACK_ROOT, or unset it to use the pinned Spack"
    said = Spack([str(program)], {}).run(f"{program} does not run", cure, "--version")
    version = versions.dotted(versions.numbers(said.strip())[:2])
    if not within(version, f"{_OLDEST_VERSION}:"):
        raise SpackUnavailable(
            f"SPACK_ROOT is Spack {version}, and these recipes need {_OLDEST_VERSION} or newer",
            cure,
        )
    scope = write_scope({"repos": {"jax_rocm": str(REPOSITORY)}})
    return Spack([str(program), "-C", str(scope)], {}, version)


def locate_spack(fallback: str = "") -> Spack:
    """Spack with this repository first, set up if this is its first use.

    It is that of $SPACK_ROOT, or else the one at `fallback`, or else the pinned one.
    """
    _require_plain(home_folder(), REPOSITORY)
    return _of_site(fallback) or _of_project()


def spacks_with_stores() -> Iterator[Spack]:
    """The site's own Spack, and the pinned one if it has installed anything."""
    with contextlib.suppress(SpackUnavailable):  # then it has none of our packages
        if site := _of_site():
            yield site
    if (home_folder() / "store/.spack-db").is_dir():
        yield _of_project()


def require_locks() -> None:
    """Spack locks its caches and environments even with `locks: false`."""
    if not locks.has_flock(home_folder()):
        raise SpackUnavailable(
            f"Spack needs file locks, and the file system of {home_folder()} has none",
            "set SPACK_JAX_HOME to a folder on another one, or install with --engine venv",
        )


def _of_project() -> Spack:
    require_locks()
    with process.side_by_side(1) as pool:
        fetching = pool.submit(builtin_repository)
        home, spack = home_folder(), checkout(SPACK)
        solver = tools.tools_of_any_python("solver", list(tools.SOLVER.values()))
        builtin = fetching.result()
    ours: dict[str, Any] = {
        "repos:": {"jax_rocm": str(REPOSITORY), "builtin": str(builtin)},
        "bootstrap": {"enable": False},
        "mirrors:": {},
        "concretizer": CONCRETIZER,
        "config": {
            "install_tree": {"root": str(home / "store")},
            "source_cache": str(source_cache()),
        },
    }
    python = str(venv_python(solver))
    settings = {
        "SPACK_PYTHON": python,
        "SPACK_SYSTEM_CONFIG_PATH": str(write_scope(ours)),
        "SPACK_USER_CONFIG_PATH": str(home / "config"),
        "SPACK_USER_CACHE_PATH": str(home / "cache"),
    }
    return Spack([python, "-E", str(spack / "bin" / "spack")], settings)
