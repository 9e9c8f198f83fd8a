"""The Spack that the commands run: the pinned one under SPACK_JAX_HOME, or a site's own."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spack_repo.jax_rocm import files, table, versions
from spack_repo.jax_rocm.errors import JaxSetupError

from . import REPOSITORY, process, text, tools


class Pin(NamedTuple):
    name: str
    url: str
    commit: str


SPACK = Pin(
    "spack", "https://github.com/spack/spack.git", "63943396d634faa92cb59474df3558ec9b9b2425"
)
#: The builtin repository, v2026.06.0.
BUILTIN = Pin(
    "spack-packages",
    "https://github.com/spack/spack-packages.git",
    "d4f7c711a6a42f1c4d551c8fd10fce9a11340a81",
)

_PINNED_VERSION = "1.2"

#: Before it, repositories had another layout and compilers were no packages.
_OLDEST_VERSION = "1.0"

#: At 0.6 AMD's tree wants Bazel 6 and jaxlib's wants Bazel 7.
CONCRETIZER = {"duplicates": {"max_dupes": {"bazel": 2}}}

# A firewall that drops packets would otherwise hold git for many minutes.
_CONTACT_SECONDS = 30
_FETCH_SECONDS = 1800


class SpackUnavailable(JaxSetupError):
    """Spack cannot be fetched from here, or cannot be used."""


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


def _files_of(pin: Pin, verb: str, fill: Callable[[Path], None]) -> Path:
    """The folder appears only once it is whole."""
    folder = tools.home() / f"{pin.name}-{pin.commit[:12]}"
    if not folder.is_dir():
        scratch = folder.with_name(f".{folder.name}") / "clone"
        with files.locked(scratch.parent):
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                if not folder.is_dir():
                    with process.step(f"{verb} {pin.name} {pin.commit[:12]}"):
                        fill(scratch)
                    scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder


def checkout(pin: Pin) -> Path:
    """The pinned commit's files."""

    def clone(folder: Path) -> None:
        _git(pin, "ls-remote", pin.url, "HEAD", timeout=_CONTACT_SECONDS)
        _git(pin, "init", "--quiet", folder)
        _git(pin, "-C", folder, "fetch", "--quiet", "--depth", "1", pin.url, pin.commit)
        _git(pin, "-C", folder, "checkout", "--quiet", "--detach", pin.commit)

    return _files_of(pin, "fetching", clone)


def _pack(pin: Pin, path: Path) -> None:
    """The commit alone. Spack keeps a site's settings among its own files."""
    repository = checkout(pin) / ".git"
    with process.step(f"packing {pin.name} {pin.commit[:12]}"):
        _git(pin, f"--git-dir={repository}", "archive", f"--output={path}", pin.commit)


def _unpack(pin: Pin, path: Path) -> Path:
    """As `checkout`, from an archive."""

    def as_ours(member: tarfile.TarInfo) -> tarfile.TarInfo:
        if os.path.isabs(member.name) or ".." in member.name.split("/"):
            raise JaxSetupError(f"{path} is damaged: it holds {member.name}", "bundle it anew")
        member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        return member

    def extract(folder: Path) -> None:
        with tarfile.open(path) as archive:
            # Python 3.9.16 and older have no filters, and 3.12 and 3.13 warn without one.
            archive.extraction_filter = lambda member, _: member
            archive.extractall(folder, map(as_ours, archive))

    return _files_of(pin, "unpacking", extract)


def builtin_repository() -> Path:
    return checkout(BUILTIN) / "repos" / "spack_repo" / "builtin"


def _require_plain(*paths: Path) -> None:
    try:
        for path in paths:
            text._quoted(text._literal(path))
    except JaxSetupError as error:
        raise SpackUnavailable(error.fault, *error.details) from None


def _scope(sections: dict[str, Any]) -> Path:
    """A folder of Spack settings, named for its contents."""
    digest = hashlib.sha256(json.dumps(sections).encode()).hexdigest()[:12]
    folder = tools.home() / "scopes" / digest
    folder.mkdir(parents=True, exist_ok=True)
    for name, settings in sections.items():
        # Spack reads a doubled colon as "in place of the defaults", and only after a bare key.
        files.write_text(folder / f"{name.rstrip(':')}.yaml", text.yaml({name: settings}))
    return folder


@dataclass(frozen=True)
class Spack:
    command: list[str]
    settings: dict[str, str]
    version: str = _PINNED_VERSION

    @property
    def identity(self) -> str:
        return hashlib.sha256(json.dumps([self.command, self.settings]).encode()).hexdigest()[:12]

    @property
    def _is_pinned(self) -> bool:
        """A site's own has its own settings."""
        return bool(self.settings)

    def run(self, fault: str, cure: str, *arguments: str | Path) -> str:
        env = process.isolated(**self.settings, SPACK_COLOR="never")
        env[table.SITE_VARIABLE] = os.pathsep.join(table.site_paths())
        # It asks Python things with -c, which would import a json.py from the user's folder.
        words = [os.path.abspath(each) if isinstance(each, Path) else each for each in arguments]
        return process.run([*self.command, *words], fault, cure, env, cwd=os.sep)


def _of_site() -> Spack | None:
    root = os.environ.get("SPACK_ROOT")
    # Spack's shell setup exports SPACK_ROOT for the pinned one too.
    if not root or Path(root).resolve().parent == tools.home():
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
    if not versions.within(version, f"{_OLDEST_VERSION}:"):
        raise SpackUnavailable(
            f"SPACK_ROOT is Spack {version}, and these recipes need {_OLDEST_VERSION} or newer",
            cure,
        )
    scope = _scope({"repos": {"jax_rocm": str(REPOSITORY)}})
    return Spack([str(program), "-C", str(scope)], {}, version)


def source_cache() -> Path:
    return tools.home() / "downloads"


def locate() -> Spack:
    """Spack with this repository first, set up if this is its first use."""
    _require_plain(tools.home(), REPOSITORY)
    return _of_site() or _of_project()


def _with_stores() -> Iterator[Spack]:
    """The site's own Spack, and the pinned one if it has installed anything."""
    with contextlib.suppress(SpackUnavailable):  # then it has none of our packages
        if site := _of_site():
            yield site
    if (tools.home() / "store/.spack-db").is_dir():
        yield _of_project()


def _of_project() -> Spack:
    home, spack = tools.home(), checkout(SPACK)
    with process._side_by_side(1) as pool:
        fetching = pool.submit(builtin_repository)
        solver = tools._of_any_python("solver", list(tools.SOLVER.values()))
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
