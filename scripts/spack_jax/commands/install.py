from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from spack_repo.jax_rocm.common import files, user_input
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.messages import progress
from spack_repo.jax_rocm.doctor import kernel_driver
from spack_repo.jax_rocm.guard import hardware
from spack_repo.jax_rocm.rules.driver import Driver
from spack_repo.jax_rocm.rules.site import Site

from ..bundle.manifest import DEPENDENCIES, opened_bundle, read_bundle
from ..folder import access, defaults
from ..folder.record import read_record
from ..folder.update import update_folder
from ..host.interpreter import Interpreter
from ..resolve.plan import Plan, decide
from ..resolve.spec import JAX, parse_spec
from ..rocm_fetch import advice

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
        type=user_input.place,
        metavar="DIR",
        help="the ROCm to use (default: the folder's own, then $ROCM_PATH, then /opt/rocm)",
    )
    add(
        "--python",
        type=user_input.place,
        metavar="EXE",
        help="the Python to install for (default: the folder's own, else the one that runs this)",
    )
    add(
        "--dir",
        type=user_input.path,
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
        type=user_input.path,
        dest="bundle",
        metavar="DIR",
        help="take everything from what `spack-jax bundle` gathered, with no network",
    )
    kernel_driver.add_option(parser)


def _advise(driver: Driver | None, plan: Plan) -> None:
    if driver and plan.request.rocm is not False:
        python, gpus = plan.python, plan.request.gpus or sorted(set(hardware.amd_gpus()))
        site = Site(python.tag, python.platform, plan.rocm, gpus, glibc=python.glibc)
        advice.tell(driver, site)


def _from_network(args: argparse.Namespace, path: Path, spec: str, driver: Driver | None) -> None:
    record = read_record(path)
    has_rocm_flag = args.rocm is not None
    wanted = defaults.typed_spec(record, spec) if spec else defaults.spec(record, has_rocm_flag)
    rocm = defaults.rocm(path, record, wanted) if args.rocm is None else args.rocm
    newest = decide(wanted, rocm, Interpreter.at(args.python or defaults.python(path, record)))
    plan = defaults.held_back(newest, record)
    if plan.jax is not newest.jax:
        progress(f"keeping {plan.jax}; to move on, ask for {JAX}@{newest.jax.version}")
    _advise(driver, plan)
    update_folder(args.dir, plan, args.engine)


def _from_bundle(args: argparse.Namespace, path: Path, spec: str, driver: Driver | None) -> None:
    record, bundle = read_record(path), read_bundle(args.bundle)
    bundle.make_known()
    wanted = parse_spec(spec or bundle.spec)
    if not bundle.rocm and record.asked.get("rocm") and wanted.rocm is None:
        raise JaxSetupError(
            f"{path} has {record}, and the bundle is for the CPU",
            "ask for py-jax~rocm if that is meant, or make a bundle with --rocm",
        )
    rocm = defaults.rocm(path, record, wanted) if args.rocm is None and bundle.rocm else args.rocm
    if bundle.has_rocm and rocm is None:
        command = f"spack-jax rocm fetch --from {shlex.quote(str(args.bundle))} --to DIR"
        progress(f"note: to use the bundle's own ROCm, run `{command}` and give --rocm DIR")
    python = Interpreter.at(args.python or bundle.default_python(defaults.python(path, record)))
    plan = bundle.plan(wanted, rocm, python)
    _advise(driver, plan)
    engine = record.engine if args.engine == "auto" and record.engine else args.engine
    with opened_bundle(bundle, python, engine) as engine:
        update_folder(args.dir, plan, engine, bundle.wheels_in(DEPENDENCIES))


def run(args: argparse.Namespace) -> int:
    path, spec = args.dir.resolve(), " ".join(args.spec).strip()
    driver = kernel_driver.find(args.driver)
    access.require_usable(path)
    with files.locked(path):
        if args.bundle:
            _from_bundle(args, path, spec, driver)
        else:
            _from_network(args, path, spec, driver)
    return 0
