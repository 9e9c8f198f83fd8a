"""`doctor --all`: finds every JAX that this repository has installed, and checks each."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.doctor.finding import FAILED, SKIPPED, Finding, finding_of_error
from spack_repo.jax_rocm.venvs.activation import ACTIVATE

from ..host import process
from ..host.venvs import venv_python
from ..resolve.spec import JAX
from ..spack_driver.command import Spack, spacks_with_stores
from . import register
from .record import read_record


@dataclass(frozen=True)
class Install:
    name: str
    #: Shell code that makes it the JAX in use, and the Python to run then.
    setup: str = ""
    python: str = ""
    has_plugin: bool = False
    #: Why it cannot be checked, if so.
    obstacle: Finding | None = None


def _unreachable(name: str, error: JaxSetupError) -> Install:
    return Install(name, obstacle=finding_of_error("install", error))


def _folders() -> Iterator[Install]:
    for folder in register.known():
        if not folder.is_dir():
            yield Install(str(folder), obstacle=Finding("install", SKIPPED, "it is gone"))
            continue
        setup, python = f". {shlex.quote(str(folder / ACTIVATE))}", venv_python(folder / "venv")
        try:
            rocm = read_record(folder).asked.get("rocm")
            yield Install(str(folder), setup, str(python), bool(rocm))
        except JaxSetupError as error:
            yield _unreachable(str(folder), error)


def _in_store(spack: Spack) -> Iterator[Install]:
    fields = "{namespace}|{name}|{version}|{hash}|{variants}"
    listing = spack.run("Spack cannot list its store", "mend it", "find", "--format", fields)
    for line in listing.splitlines():
        if not line.startswith(f"jax_rocm|{JAX}|"):
            continue
        _, _, version, digest, variants = line.split("|", 4)
        gpu = next((flag for flag in ("+rocm", "+cuda") if flag in variants), "")
        name, spec = f"{JAX}@{version}{gpu} /{digest[:7]}", f"/{digest}"
        fault, cure = "Spack cannot load it", f"install it again, or `spack uninstall {spec}`"
        try:
            setup = spack.run(fault, cure, "load", "--sh", spec)
            venv = spack.run(fault, cure, "find", "--format", "{^python-venv.prefix}", spec)
            yield Install(name, setup, f"{venv.strip()}/bin/python", bool(gpu))
        except JaxSetupError as error:
            yield _unreachable(name, error)


def installs() -> Iterator[Install]:
    yield from _folders()
    try:
        for spack in spacks_with_stores():
            yield from _in_store(spack)
    except JaxSetupError as error:
        yield _unreachable("Spack's store", error)


def examine(install: Install, flags: Sequence[str]) -> list[Finding]:
    if install.obstacle:
        return [install.obstacle]
    if not os.access(install.python, os.X_OK):
        message = f"its Python, {install.python}, is gone"
        return [Finding("install", FAILED, message, "install it again, or remove it")]
    command = [install.python, *module_arguments("doctor"), "--json"]
    if install.has_plugin:
        command += [*flags, "--require-plugin"]
    else:
        command.append("--expect-cpu")
    # Its report says more than its status.
    script = f'{install.setup}\n"$@" || [ $? = 1 ]'
    fault, cure = "the doctor could not run there", "activate or load it, and run the doctor"
    try:
        report = json.loads(process.run(["bash", "-ec", script, "-", *command], fault, cure))
    except JaxSetupError as error:
        return [finding_of_error("install", error)]
    except ValueError:
        return [Finding("install", FAILED, fault, cure)]
    return [Finding(**entry) for entry in report["findings"]]
