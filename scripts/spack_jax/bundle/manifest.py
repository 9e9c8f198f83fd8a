"""A bundle: all that `install --from` needs, each file with its checksum."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from spack_repo.jax_rocm.common import JaxSetupError, files
from spack_repo.jax_rocm.rules.libraries import trial_fault
from spack_repo.jax_rocm.table.entries import File
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE, load_table, site_table_paths

from ..host import activity, downloads, home, pip, process, tools
from ..host.interpreter import Interpreter
from ..resolve.plan import Plan, decide
from ..resolve.spec import Request
from ..spack_driver import pinned

MANIFEST = "bundle.json"
FORMAT = 1

#: The release table's entries for its wheels.
TABLE = "releases.json"

#: Its folders of wheels.
JAX, DEPENDENCIES, TOOLS = "jax", "dependencies", "tools"

#: The folder for an archive of ROCm, if it has one.
ROCM = "rocm"

COPY_AGAIN = "copy the bundle again, or make it anew with `spack-jax bundle`"


def archive_of(pin: pinned.Pin) -> str:
    return f"spack/{pin.name}-{pin.commit}.tar.gz"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    spec: str
    #: Such as `3.12`, `linux-x86_64` and `7.2.0`. There is no ROCm for the CPU.
    python: str
    platform: str
    rocm: str
    #: JAX's and then the libraries', each as `name version`.
    wheels: list[str]
    #: The SHA-256 of every other file in it, by its path.
    checksums: Mapping[str, str]

    def text(self) -> str:
        record = {"format": FORMAT, **vars(self)}
        del record["folder"]
        return json.dumps(record, indent=1) + "\n"

    def wheels_in(self, part: str) -> list[File]:
        """Only those that it lists, whatever else has been put there."""
        return [
            File(name, digest, (self.folder / name).stat().st_size)
            for name, digest in self.checksums.items()
            if name.startswith(f"{part}/")
        ]

    @property
    def has_rocm(self) -> bool:
        return any(name.startswith(f"{ROCM}/") for name in self.checksums)

    def rocm_archive(self) -> tuple[Path, str]:
        """Its path and its SHA-256."""
        for name, digest in self.checksums.items():
            if name.startswith(f"{ROCM}/"):
                if not (self.folder / name).is_file():
                    raise JaxSetupError(f"the bundle lacks {self.folder / name}", COPY_AGAIN)
                return self.folder / name, digest
        raise JaxSetupError(f"{self.folder} has no ROCm", "bundle it anew with --with-rocm")

    def verify(self) -> None:
        """All that an install uses. ROCm's archive is checked when it is unpacked."""
        used = {k: v for k, v in self.checksums.items() if not k.startswith(f"{ROCM}/")}
        with activity.step(f"checking the {len(used)} files of {self.folder}"):
            for name, digest in used.items():
                path = self.folder / name
                if not path.is_file():
                    raise JaxSetupError(f"the bundle lacks {path}", COPY_AGAIN)
                if files.sha256(path) != digest:
                    raise JaxSetupError(f"{path} has a wrong checksum", COPY_AGAIN)

    def default_python(self, preferred: str) -> str:
        for candidate in (preferred, sys.executable):
            if Interpreter.at(candidate).tag == self.python:
                return candidate
        return shutil.which(f"python{self.python}") or preferred

    def make_known(self) -> None:
        """Its wheels and their trials may be a site's own, or newer than this repository."""
        known, (_, jax) = load_table(), self.wheels[0].split(" ", 1)
        releases = (known.get(*wheel.split(" ", 1)) for wheel in self.wheels)
        if not all(release and not trial_fault(known, release, jax) for release in releases):
            paths = [*site_table_paths(), str(self.folder / TABLE)]
            os.environ[SITE_VARIABLE] = os.pathsep.join(paths)

    def plan(self, wanted: Request, rocm: str | None, python: Interpreter) -> Plan:
        again = f"spack-jax bundle {shlex.quote(self.spec)} --python {python.tag}"
        if (python.tag, python.platform) != (self.python, self.platform):
            raise JaxSetupError(
                f"the bundle is for Python {self.python} on {self.platform}, and "
                f"{python.executable} is {python.tag} on {python.platform}",
                f"name such a Python with --python, or make another bundle: {again} --to DIR",
            )
        if wanted.rocm == (not self.rocm) or (rocm and not self.rocm):
            raise JaxSetupError(
                f"the bundle is for {f'ROCm {self.rocm}' if self.rocm else 'the CPU'} only",
                "ask for that, or make another bundle",
            )
        wanted = dataclasses.replace(wanted, rocm=bool(self.rocm), only=self.wheels)
        return decide(wanted, rocm, python)


def read_bundle(folder: Path) -> Bundle:
    path = folder / MANIFEST
    if not path.is_file():
        raise JaxSetupError(
            f"{folder} is no bundle: it has no {MANIFEST}",
            "name a folder that `spack-jax bundle` has finished",
        )
    try:
        record = json.loads(path.read_bytes())
        if files.has_newer_format(record, FORMAT):
            raise JaxSetupError(f"a newer spack-jax made {folder}", f"run {folder}/spack-jax")
        if record.pop("format") != FORMAT:
            raise ValueError
        bundle = Bundle(folder.resolve(), **record)
        texts = [bundle.spec, bundle.python, bundle.platform, bundle.rocm, *bundle.wheels]
        names = map(PurePosixPath, bundle.checksums.keys())
        leaves = any(name.is_absolute() or ".." in name.parts for name in names)
        if leaves or not all(isinstance(text, str) for text in texts):
            raise ValueError
        parts = {name.partition("/")[0] for name in bundle.checksums}
        has_wheels = bundle.wheels and all(" " in wheel for wheel in bundle.wheels)
        if not has_wheels or not parts >= {JAX, DEPENDENCIES, TOOLS}:
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError):
        raise JaxSetupError(f"{path} is damaged", COPY_AGAIN) from None
    return bundle


@contextlib.contextmanager
def opened_bundle(bundle: Bundle, python: Interpreter, engine: str) -> Iterator[str]:
    """Within this, all that an install would fetch comes from the bundle. Yields the engine."""
    bundle.verify()
    for file in bundle.wheels_in(JAX) + bundle.wheels_in(DEPENDENCIES):
        with downloads.locked(file):
            if not downloads.is_whole(downloads.cached(file), file):
                downloads.keep(bundle.folder / file.path, file)
    pins = (pinned.SPACK, pinned.BUILTIN)
    has_spack = all(archive_of(pin) in bundle.checksums for pin in pins)
    uses_pinned = engine != "venv" and not os.environ.get("SPACK_ROOT")
    if uses_pinned and not has_spack and engine == "spack":
        raise JaxSetupError(
            "the bundle does not have the Spack that this spack-jax is pinned to",
            f"use --engine venv, or set SPACK_ROOT, or run {bundle.folder}/spack-jax",
        )
    with home.scratch() as wheelhouse, pip.only_from(wheelhouse):
        for file in bundle.wheels_in(TOOLS):
            (wheelhouse / file.name).symlink_to(bundle.folder / file.path)
        if uses_pinned and has_spack:
            with process.side_by_side(1) as pool:
                # The bundle has a solver for this Python only.
                needs = list(tools.SOLVER.values())
                solver = pool.submit(tools.tools_of, python, "solver", needs)
                for pin in pins:
                    pinned.unpack(pin, bundle.folder / archive_of(pin))
                solver.result()
        yield "venv" if uses_pinned and not has_spack else engine
