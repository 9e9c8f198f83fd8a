"""The store: entries that are named for what they hold, and that folders share.

An entry is filled in place and never changed, except that a damaged wheel is put back.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from spack_repo.jax_rocm import _access, files
from spack_repo.jax_rocm._distributions import is_library, project_of
from spack_repo.jax_rocm.errors import progress
from spack_repo.jax_rocm.layout import Toolkit
from spack_repo.jax_rocm.naming import normalize
from spack_repo.jax_rocm.table import File
from spack_repo.jax_rocm.wheels import RECEIPT
from spack_repo.jax_rocm.wheels.loader import is_library as is_shared_library

from .. import ROOT, _home, process, tools
from ..interpreter import Interpreter
from . import downloads

#: The sum of the recipes' `install_revision`. It names the entries that no Spack hash does.
REVISION = 51

_RUN_HELPER = """
import runpy, sys
sys.path[:0] = sys.argv[1:3]
del sys.argv[1:3]
runpy.run_module("spack_repo.jax_rocm.wheels", run_name="__main__")
"""


def shared() -> Path:
    """Beside the pinned Spack's own prefixes."""
    return _home.home() / "store" / "spack-jax"


def entry(store: Path, title: str, *contents: object) -> Path:
    return store / f"{title}-{hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:12]}"


def entries() -> list[Path]:
    """List the shared store's entries, which are told from a user's files by their names."""
    return sorted(shared().glob("[a-z]*-" + "[0-9a-f]" * 12))


def receipts_in(prefix: Path) -> list[Path]:
    # lib64 is often a link to lib.
    found = prefix.glob(f"lib*/python*/site-packages/*.dist-info/{RECEIPT}")
    return sorted({path.resolve() for path in found})


def name_in(receipt: Path) -> str:
    """The name of the wheel that a receipt is for."""
    return normalize(receipt.parent.name.partition("-")[0])


def _is_as_recorded(path: str, digest: str, size: str) -> bool:
    if os.path.getsize(path) != int(size):
        return False
    algorithm, _, wanted = digest.partition("=")
    # Spack may shorten a library's RPATH in place. The load check reads the libraries.
    if is_shared_library(path) or algorithm != "sha256":
        return True
    found = base64.urlsafe_b64encode(bytes.fromhex(files.sha256(Path(path))))
    return found.decode().rstrip("=") == wanted


def is_whole(receipt: Path) -> bool:
    """Whether the files of a receipt's wheel are as its RECORD says. Spack may edit a script."""
    site = str(receipt.parents[1])
    try:
        rows = list(csv.reader(receipt.with_name("RECORD").read_text("utf-8").splitlines()))
        return (
            receipt.exists()
            and len(rows) > 0
            and all(
                _is_as_recorded(os.path.join(site, name), digest, size)
                for name, digest, size in rows
                if digest and not name.startswith("..")
            )
        )
    except (OSError, ValueError, csv.Error):
        return False


def _lacking(prefix: Path, wheels: Iterable[File]) -> dict[str, File]:
    whole = {name_in(receipt) for receipt in receipts_in(prefix) if is_whole(receipt)}
    named = {normalize(file.name.partition("-")[0]): file for file in wheels}
    return {name: file for name, file in named.items() if name not in whole}


def _helper_arguments(names: Iterable[str], rocm: Toolkit | None) -> list[str]:
    projects = list(map(project_of, names))
    arguments = [f"--with={project.kind}" for project in projects if is_library(project)]
    if kinds := [project.kind for project in projects if not is_library(project)]:
        arguments.append(f"--only={','.join(kinds)}")
    return arguments + [f"--rocm={root}" for root in (rocm.roots if rocm else ())]


def fill(
    prefix: Path,
    wheels: Sequence[File],
    python: Interpreter,
    title: str,
    rocm: Toolkit | None = None,
) -> None:
    """Make an entry a venv that holds these wheels. One that does is only read."""
    needed = [prefix / "pyvenv.cfg", tools.venv_python(prefix)]
    if all(map(Path.exists, needed)) and not _lacking(prefix, wheels):
        return
    _access.require_exec(prefix, "set SPACK_JAX_HOME to a folder on another file system")
    # The helper takes the lock of the prefix itself.
    with files.locked(prefix.with_name(f".{prefix.name}")), _home.scratch() as wheelhouse:
        tools._venv(python, prefix, "--without-pip")
        lacking = _lacking(prefix, wheels)
        if not lacking:
            return
        if len(lacking) < len(wheels):
            packages = ", ".join(project_of(name).package for name in lacking)
            progress(f"mending {packages}: some files are gone or changed")
        downloads._fetch_files(lacking.values(), tools._pip_venv(python))
        tools_venv = tools._for_wheels(python)
        for file in lacking.values():
            (wheelhouse / file.name).symlink_to(downloads.cached(file))
        helper = ["-I", "-c", _RUN_HELPER, str(ROOT), str(tools.site_packages(tools_venv))]
        arguments = [wheelhouse, f"--prefix={prefix}", *_helper_arguments(lacking, rocm)]
        path = f"{tools_venv / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        with process.step(f"unpacking and loading {title}"):
            process.run(
                [tools.venv_python(prefix), *helper, *map(str, arguments)],
                "the wheels could not be installed",
                "docs/troubleshooting.md has more",
                process.isolated(PATH=path),
            )
