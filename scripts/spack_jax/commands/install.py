from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from spack_repo.jax_rocm import _values, files
from spack_repo.jax_rocm._guard import hardware
from spack_repo.jax_rocm.doctor import _driver
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.fit._driver import Driver
from spack_repo.jax_rocm.fit._site import Site

from .. import _newer_rocm
from ..interpreter import Interpreter
from ..setup import _bundle, _defaults, _outcome, _place, _state, request
from ..setup.plan import Plan, decide

HELP = "from nothing to a working JAX, with nothing compiled"
EXAMPLE = "spack-jax install py-jax+rocm amdgpu_target=gfx942 --rocm /opt/rocm-7.2.0"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "spec",
        nargs="*",
        metavar="SPEC",
        help="JAX and libraries, as in py-jax+rocm py-flax (default: the folder's last, else "
        "py-jax, with +rocm if there is a ROCm)",
    )
    add(
        "--rocm",
        type=_values.place,
        metavar="DIR",
        help="the ROCm to use (default: the folder's own, then $ROCM_PATH, then /opt/rocm)",
    )
    add(
        "--python",
        type=_values.place,
        metavar="EXE",
        help="the Python to install for (default: the folder's own, else the one that runs this)",
    )
    add(
        "--dir",
        type=_values.path,
        default="jax-env",
        metavar="DIR",
        help="the folder for the venv and `activate` (default: %(default)s)",
    )
    add(
        "--engine",
        choices=("auto", "spack", "venv"),
        default="auto",
        help="auto uses Spack, or does without where Spack cannot be fetched",
    )
    add(
        "--from",
        type=_values.path,
        dest="bundle",
        metavar="DIR",
        help="take everything from what `spack-jax bundle` gathered, with no network",
    )
    _driver.add_option(parser)


def _advise(driver: Driver | None, plan: Plan) -> None:
    if driver and plan.request.rocm is not False:
        python, gpus = plan.python, plan.request.gpus or sorted(set(hardware.amd_gpus()))
        site = Site(python.tag, python.platform, plan.rocm, gpus, glibc=python.glibc)
        _newer_rocm.tell(driver, site)


def _from_network(args: argparse.Namespace, path: Path, spec: str, driver: Driver | None) -> None:
    state = _state.read(path)
    has_rocm_flag = args.rocm is not None
    wanted = _defaults.typed_spec(state, spec) if spec else _defaults.spec(state, has_rocm_flag)
    rocm = _defaults.rocm(path, state, wanted) if args.rocm is None else args.rocm
    newest = decide(wanted, rocm, Interpreter.at(args.python or _defaults.python(path, state)))
    plan = _defaults.held_back(newest, state)
    if plan.jax is not newest.jax:
        progress(f"keeping {plan.jax}; to move on, ask for {request.JAX}@{newest.jax.version}")
    _advise(driver, plan)
    _outcome.bring_about(args.dir, plan, args.engine)


def _from_bundle(args: argparse.Namespace, path: Path, spec: str, driver: Driver | None) -> None:
    state, bundle = _state.read(path), _bundle.read(args.bundle)
    bundle.make_known()
    wanted = request.parse(spec or bundle.spec)
    if not bundle.rocm and state.asked.get("rocm") and wanted.rocm is None:
        raise JaxSetupError(
            f"{path} has {state}, and the bundle is for the CPU",
            "ask for py-jax~rocm if that is meant, or make a bundle with --rocm",
        )
    rocm = _defaults.rocm(path, state, wanted) if args.rocm is None and bundle.rocm else args.rocm
    if bundle.has_rocm and rocm is None:
        command = f"spack-jax rocm fetch --from {shlex.quote(str(args.bundle))} --to DIR"
        progress(f"note: to use the bundle's own ROCm, run `{command}` and give --rocm DIR")
    python = Interpreter.at(args.python or bundle.default_python(_defaults.python(path, state)))
    plan = bundle.plan(wanted, rocm, python)
    _advise(driver, plan)
    engine = state.engine if args.engine == "auto" and state.engine else args.engine
    with _bundle.opened(bundle, python, engine) as engine:
        _outcome.bring_about(args.dir, plan, engine, bundle.wheels_in(_bundle.DEPENDENCIES))


def run(args: argparse.Namespace) -> int:
    path, spec = args.dir.resolve(), " ".join(args.spec).strip()
    driver = _driver.find(args.driver)
    _place.require_usable(path)
    with files.locked(path):
        if args.bundle:
            _from_bundle(args, path, spec, driver)
        else:
            _from_network(args, path, spec, driver)
    return 0
