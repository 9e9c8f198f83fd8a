"""From nothing to a first jit, with no caches: for JAX alone, and with Flax on top."""

from __future__ import annotations

import json
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from measure import Calls, Case, Comparison, interleave
from waits import BUILTIN_SPEC, OUR_SPEC, SPACK_JAX, clearing, vendor_site

from spack_jax import ROOT
from spack_jax.host import tools
from spack_jax.spack_driver.site_settings import general_libraries
from spack_repo.jax_rocm.common.collector import collecting_less
from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.table.loading import load_table
from support import SCRIPTS, environment, modules, real, run, spack_jax, spacks

RELEASE, ROCM = "0.10.2", "7.2.0"
_UV = Path(sys.executable).with_name("uv")
_JIT = "import jax; jax.jit(lambda x: x * 2)(1.0)"


class Stack(NamedTuple):
    title: str
    libraries: Sequence[str]

    @property
    def specs(self) -> list[str]:
        return [f"py-{name}" for name in self.libraries]


def _rocm(work: Path) -> Path:
    if not (work / "rocm").exists():
        real.mock(work / "rocm", ROCM, real.releases(RELEASE, ROCM))
    return work / "rocm"


def _install(work: Path, stack: Stack, engine: str, name: str) -> list[object]:
    places = ["--rocm", _rocm(work), "--dir", work / name]
    return [*SPACK_JAX, "install", f"py-jax@{RELEASE}", *stack.specs, *places, "--engine", engine]


def _chosen(work: Path, stack: Stack) -> dict[str, Any]:
    """The record of an install, from which the peers get the same wheels."""
    run(*_install(work, stack, "venv", "model"))
    return dict(json.loads((work / "model/spack-jax.json").read_text()))


def _pins(record: dict[str, Any]) -> list[str]:
    others = (" ".join(name.split("-")[:2]) for name, *_ in record["dependencies"])
    return [wheel.replace(" ", "==") for wheel in (*record["wheels"], *others)]


def _peer(name: str, venv: Path, stack: Stack, *steps: Sequence[object]) -> Case:
    """It ends as `install` does: with a jit, and a first step with each library."""
    python = venv / "bin/python"
    steps += ([python, "-c", _JIT],)
    if stack.libraries:
        trials = collecting_less(*module_arguments("trials")[1:])  # as `install` runs them
        steps += ([python, *trials, "--first-step", *map(normalize, stack.libraries)],)
    script = " && ".join(shlex.join(map(str, step)) for step in steps)
    env = environment(JAX_PLATFORMS="cpu")
    return Case(name, ["sh", "-c", script], env, lambda: clearing(venv))


def _installs(work: Path, stack: Stack, runs: int) -> Iterator[Comparison]:
    pins, venv = _pins(_chosen(work, stack)), work / "peer"
    uv = _peer(
        "uv",
        venv,
        stack,
        [_UV, "venv", "--no-cache", "--python", sys.executable, venv],
        [_UV, "pip", "install", "--no-cache", "--compile-bytecode", "--python", venv, *pins],
    )
    pip = _peer(
        "pip",
        venv,
        stack,
        [sys.executable, "-m", "venv", venv],
        [venv / "bin/pip", "install", "--no-cache-dir", *pins],
    )
    env = environment(SPACK_JAX_HOME=work / "home", PIP_NO_CACHE_DIR=1)

    def ours(engine: str, name: str, *cleared: str) -> Case:
        command = _install(work, stack, engine, name)
        return Case(
            f"{engine}, {name}", command, env, lambda: clearing(*map(work.joinpath, cleared))
        )

    first, second = {}, {}
    for engine in ("venv", "spack"):
        first[engine] = ours(engine, "first", "home", "first")
        second[engine] = ours(engine, "second", "second")
    interleave(runs, first["venv"], second["venv"], uv, first["spack"], second["spack"], pip)
    yield Comparison(f"{stack.title}: `install --engine venv`", first["venv"], uv)
    yield Comparison(f"{stack.title}: `install` through Spack", first["spack"], pip)
    yield Comparison(f"{stack.title}: a second folder", second["venv"], uv)
    yield Comparison(f"{stack.title}: the same, through Spack", second["spack"], uv)


def _wheels_only(work: Path, *needs: str) -> tuple[spacks.Spack, Path]:
    """A site's Spack, and what `externals --wheels-only` prints for it."""
    python = real.venv(
        "numpy", "scipy", "ml-dtypes", "opt-einsum", *tools.WHEEL_TOOLS.values(), *needs
    )
    options = ["--wheels-only", "--python", python / "bin/python"]
    (work / "wheels.yaml").write_text(spack_jax("externals", _rocm(work), *options).stdout)
    return spacks.Spack(work / "site", stub=False), work / "wheels.yaml"


def _solves(work: Path, stack: Stack, runs: int) -> Iterator[Comparison]:
    site, settings = _wheels_only(work, *(general_libraries() if stack.libraries else ()))
    folder = site.environment("solve")
    site("-e", folder, "config", "add", "-f", settings)
    compilers = {**spacks.gcc(fortran=True), **spacks.clang()}
    with_compilers = spacks.Spack(work / "compilers", compilers, stub=False, project=None)
    with_compilers.write_env(work / "env", OUR_SPEC, *stack.specs, "--rocm", _rocm(work))
    packages = {**vendor_site(work / "vendor"), **spacks.python()}
    builtin = spacks.Spack(work / "builtin", packages, stub=False, project=None)
    for spack in (site, builtin):
        spack("providers", "mpi")  # makes the recipes' index, which is done once
    command = [*with_compilers.command, "-e", work / "env", "concretize", "--force"]
    of_env = Case("env", command, environment(**with_compilers.variables))
    # Flax depends on the other two.
    top = [f"{spec} ^" for spec in stack.specs[:1]]
    command = [*site.command, "-e", folder, "spec", "".join([*top, OUR_SPEC])]
    wheels_only = Case("wheels only", command, environment(**site.variables))
    command = [*builtin.command, "spec", "".join([*top, BUILTIN_SPEC])]
    # With Flax, builtin has no answer after eight minutes.
    peer = Case("builtin", command, environment(**builtin.variables), limit=70)
    interleave(runs, of_env, peer, wheels_only)
    yield Comparison(f"{stack.title}: a solve of what `env` writes", of_env, peer)
    yield Comparison(f"{stack.title}: a solve with `--wheels-only`", wheels_only, peer)


def _unpacking(work: Path, stack: Stack, runs: int) -> Iterator[Comparison]:
    names = (wheel.split() for wheel in _chosen(work, stack)["wheels"])
    wanted = [load_table().get(name, version) for name, version in names if name != "jax"]
    wheels, prefix = real.wheelhouse(work / "wheels", wanted), work / "prefix"
    others = [f"--with={each.name}" for each in wanted[3:] if each]
    # This Python has pip alone. The helper takes its tools from the home of the installs.
    run(sys.executable, "-m", "venv", work / "bare")
    python, env = work / "bare/bin/python", environment(SPACK_JAX_HOME=work / "home")
    helper = [SCRIPTS / "install_wheels.py", wheels, "--prefix", prefix, "--rocm", _rocm(work)]
    options = ["--no-deps", "--no-index", "--prefix", prefix, *wheels.iterdir()]
    commands = {
        "helper": [python, *helper, "--only=jaxlib,plugin,pjrt", *others],
        "pip": [python, "-m", "pip", "install", "--no-cache-dir", *options],
        "uv": [_UV, "pip", "install", "-p", python, "--no-cache", "--compile-bytecode", *options],
    }
    ours, pip, uv = (
        Case(name, command, env, lambda: clearing(prefix)) for name, command in commands.items()
    )
    interleave(2 * runs + 1, ours, pip, uv)
    yield Comparison(f"{stack.title}: `install_wheels.py`", ours, pip)
    yield Comparison(f"{stack.title}: the same", ours, uv)


def _waits(work: Path, stack: Stack, runs: int) -> Iterator[Comparison]:
    spacks.require()
    for part in (_installs, _solves, _unpacking):
        yield from part(work, stack, runs)


def jax(work: Path, runs: int) -> Iterator[Comparison]:
    return _waits(work, Stack("JAX", []), runs)


def flax(work: Path, runs: int) -> Iterator[Comparison]:
    return _waits(work, Stack("Flax", ["flax", "optax", "orbax-checkpoint"]), runs)


def imports(work: Path, runs: int) -> Iterator[Comparison]:
    """`import jax` and a first jit, as each rank of a job does them."""
    spacks.require()
    stack, plain = Stack("JAX", []), work / "plain"
    run(sys.executable, "-m", "venv", plain)
    run(plain / "bin/pip", "install", *_pins(_chosen(work, stack)))
    run(*_install(work, stack, "spack", "folder"))
    run(sys.executable, "-m", "venv", work / "own")
    run(work / "own/bin/pip", "install", "--constraint", work / "folder/constraints.txt", "jax")
    site, settings = _wheels_only(work)
    example = shutil.copytree(ROOT / "environments/modules", work / "modules")
    for arguments in (
        ["config", "add", "-f", settings],
        ["install"],
        ["module", "tcl", "refresh", "-y"],
    ):
        site("-e", example, *arguments)
    setups = {
        # Without the variable, the loader would make thousands of calls in search of ROCm.
        "a plain venv": f"source {plain}/bin/activate; export LD_LIBRARY_PATH={_rocm(work)}/lib",
        "a folder": f"source {work}/folder/activate",
        "the module": f"{modules.using('tcl', example)}\nmodule load jax",
        "a plain venv with the site's JAX": f"source {work}/own/bin/activate",
    }
    # -B, since the users of a store cannot write to it.
    jit = f"python -B -c '{_JIT}'"
    peer, *counted = (Calls(name, [setup, jit]) for name, setup in setups.items())
    interleave(runs, peer, *counted)
    for ours in counted:
        yield Comparison(f"File calls of a first jit, in {ours.name}", ours, peer)
    peer_time, our_time = (
        Case(name, ["bash", "-ec", f"{setups[name]}\n{jit}"]) for name in list(setups)[:2]
    )
    interleave(5 * runs, our_time, peer_time)
    yield Comparison("Its time, in a folder", our_time, peer_time)
