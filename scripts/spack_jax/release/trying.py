"""Runs the libraries' trials on each JAX, on the CPU, and records what comes of them."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.common.requirements import without_extras
from spack_repo.jax_rocm.rules.libraries import has_trial, jax_to_try
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.entries import Release, Trial
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.trials import FAILURE_MARK

from ..host import downloads, home, process, tools
from ..host.interpreter import Interpreter
from ..host.venvs import create_venv_with_pip, venv_python
from ..resolve.libraries import Stack, Unfit
from ..resolve.verdicts import Judge
from . import table_file

_LONGEST_ERROR = 200


class Pair(NamedTuple):
    library: Release
    #: The release of JAX, and its jax and jaxlib.
    version: str
    jax: Sequence[Release]


def _lowest_first(known: Table) -> list[Release]:
    """A library is tried on top of those below it that have passed, so they go first."""
    libraries, order, seen = known.libraries(), [], set()

    def visit(name: str) -> None:
        if name in libraries and name not in seen:
            seen.add(name)
            for release in libraries[name]:
                for need in release.requires:
                    visit(without_extras(need.name))
            order.append(name)

    for name in libraries:
        visit(name)
    return [release for name in order if has_trial(name) for release in libraries[name]]


def _site(python: Interpreter) -> Site:
    return Site(python.tag, python.platform, glibc=python.glibc)


def _pairs(known: Table, site: Site) -> Iterator[Pair]:
    libraries = _lowest_first(known)
    for verdict in Judge(known, site).verdicts():
        for library in libraries:
            if verdict.releases and within(verdict.version, jax_to_try(library)):
                yield Pair(library, verdict.version, verdict.releases)


def _wheels(known: Table, site: Site, pair: Pair) -> list[Release]:
    """All that a trial needs of the table. Nothing, if the pair cannot be installed."""
    library = known.get(pair.library.name, pair.library.version)

    def allows(release: Release) -> bool:
        return release is library or release.name != pair.library.name

    try:
        stack = Stack(known, site, pair.version, allows, on_trial=library)
        return [*pair.jax, *stack.choose([pair.library.project.kind])]
    except Unfit:
        return []


def untried(known: Table) -> list[Pair]:
    """The pairs that this Python could try, and that have no result."""
    site = _site(Interpreter.at())
    return [
        pair
        for pair in _pairs(known, site)
        if not known.trial(pair.library).has_tried(pair.version) and _wheels(known, site, pair)
    ]


def remind(path: Path, added: Sequence[Release]) -> None:
    """Say so if a JAX that was just added still needs its trials."""
    if any(release.name == "jax" for release in added) and untried(table_file.known_with(path)):
        command = f"spack-jax release try --table {shlex.quote(str(path))}"
        progress(f"no library goes with a new JAX until `{command}` has tried it")


def _install(releases: Sequence[Release], python: Interpreter, venv: Path) -> None:
    wanted = list(filter(None, (each.wheel(python.tag, python.platform) for each in releases)))
    downloads.fetch(wanted, venv)
    with home.scratch() as wheelhouse:
        downloads.link_into(wheelhouse, wanted)
        tools.install(venv, *wheelhouse.iterdir())


def _error(library: Release, venv: Path) -> str:
    """Run a trial, and return its error, if any. One that is killed shows nothing, so raise."""
    command = [str(venv_python(venv)), "-I", *module_arguments("trials"), library.name]
    cure = "mend that, and run `spack-jax release try`; the earlier results are kept"
    env = process.isolated(JAX_PLATFORMS="cpu")
    try:
        process.run(command, f"the trial of {library} came to no result", cure, env, timeout=1800)
    except JaxSetupError as error:
        said = re.findall(rf"\| {FAILURE_MARK}(.+)", str(error))
        if not said:
            raise
        # An ImportError ends with a path, which means nothing on another machine.
        return re.sub(r" \(/.*?\)", "", said[-1])[:_LONGEST_ERROR]
    return ""


def run(path: Path, again: Collection[str] = ()) -> None:
    """Try these releases anew, each as `name version`; with none, all that has no result.

    Call it while holding the lock of the table's folder. It writes after each trial.
    """
    python, known, count = Interpreter.at(), table_file.known_with(path), 0
    site = _site(python)
    with home.scratch() as venv:
        for pair in _pairs(known, site):
            library, version = pair.library, pair.version
            is_new = not known.trial(library).has_tried(version)
            is_due = str(library) in again if again else is_new
            wheels = _wheels(known, site, pair) if is_due else []
            if not wheels:
                continue
            if not count:
                progress("each trial takes some seconds; `spack-jax release try` resumes them")
                create_venv_with_pip(python, venv)
            _install(wheels, python, venv)
            error = _error(library, venv)
            passed, failed = ([], {version: error}) if error else ([version], {})
            table_file.write(path, trials=[Trial(library.name, library.version, passed, failed)])
            known, count = table_file.known_with(path), count + 1
            print(f"{library} on jax {version}: {error or 'passed'}", flush=True)
    if not count:
        print("nothing to try")
