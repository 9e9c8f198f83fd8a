from __future__ import annotations

import argparse
import contextlib
import shlex
from collections.abc import Callable
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, progress, user_input
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.common.projects import canonical
from spack_repo.jax_rocm.doctor import kernel_driver
from spack_repo.jax_rocm.guard import hardware
from spack_repo.jax_rocm.rules.driver import Driver
from spack_repo.jax_rocm.rules.site import Site

from ..bundle.manifest import DEPENDENCIES, opened_bundle, read_bundle
from ..folder import defaults
from ..folder.record import read_record
from ..folder.update import opened, update_folder
from ..host.interpreter import Interpreter
from ..resolve.plan import Plan, decide
from ..resolve.spec import JAX, Request, library_packages, parse_spec
from ..rocm_fetch import advice

HELP = "from nothing to a working JAX, with nothing compiled"
EXAMPLE = "spack-jax install py-jax+rocm amdgpu_target=gfx942 --rocm /opt/rocm-7.2.0"


def configure(parser: Parser) -> None:
    text = "JAX and libraries, as in py-jax+rocm py-flax (default: the folder's last, else py-jax)"
    parser.add_argument("spec", nargs="*", metavar="SPEC", help=text)
    text = "a library that the folder shall no longer have, such as py-flax"
    parser.value("--without", "LIBRARY", text, action="append", default=[])
    text = "the ROCm to use (default: the folder's own, then $ROCM_PATH, then /opt/rocm)"
    parser.place("--rocm", "DIR", text)
    text = "the Python to install for (default: the folder's own, else the one that runs this)"
    parser.place("--python", "EXE", text)
    text = "the folder for the venv and `activate` (default: %(default)s)"
    parser.path("--dir", "DIR", text, default="jax-env")
    text = "auto uses Spack, or does without where Spack cannot be fetched"
    parser.add_argument("--engine", choices=("auto", "spack", "venv"), default="auto", help=text)
    text = "take everything from what `spack-jax bundle` gathered, with no network"
    parser.path("--from", "DIR", text, dest="bundle")
    text = "RCCL's network plugin or its prefix, or `none` (default: the folder's own)"
    parser.place("--net-plugin", "PATH", text)
    kernel_driver.add_option(parser)


def _advise(driver: Driver | None, plan: Plan) -> None:
    if driver and plan.request.rocm is not False:
        python, gpus = plan.python, plan.request.gpus or sorted(set(hardware.amd_gpus()))
        site = Site(python.tag, python.platform, plan.rocm, gpus, glibc=python.glibc)
        advice.tell(driver, site)


def _libraries(words: list[str]) -> list[str]:
    """Read `--without`, which takes `py-flax` as well as `flax`."""
    names = [canonical(word).removeprefix("py-") for word in user_input.words(",".join(words))]
    for name in set(names).difference(library_packages().values()):
        known = f"the libraries are {', '.join(library_packages())}; pip removes anything else"
        raise JaxSetupError(f"--without does not take {name!r}", known)
    return names


def _first_plan(requests: list[Request], spec: str, plan_for: Callable[[Request], Plan]) -> Plan:
    for request in requests[:-1]:
        with contextlib.suppress(JaxSetupError):
            return plan_for(request)
    try:
        return plan_for(requests[-1])
    except JaxSetupError as error:
        kept = [name for name in requests[-1].libraries if name not in parse_spec(spec).libraries]
        if not kept or not spec:
            raise
        hint = f"the folder keeps its libraries unless you give --without {','.join(kept)}"
        raise JaxSetupError(error.fault, *error.details, hint) from None


def _from_network(args: argparse.Namespace, path: Path, spec: str, driver: Driver | None) -> None:
    record = read_record(path)
    wanted = defaults.requests(record, spec, _libraries(args.without), args.rocm is not None)
    rocm = defaults.rocm(path, record, wanted[0]) if args.rocm is None else args.rocm
    python = Interpreter.at(args.python or defaults.python(path, record))
    newest = _first_plan(wanted, spec, lambda request: decide(request, rocm, python))
    plan = defaults.held_back(newest, record)
    if plan.jax is not newest.jax:
        progress(f"keeping {plan.jax}; to move on, ask for {JAX}@{newest.jax.version}")
    _advise(driver, plan)
    update_folder(args.dir, defaults.with_net_plugin(plan, record, args.net_plugin), args.engine)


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
    requests = defaults.with_its_libraries(record, wanted, _libraries(args.without))
    plan = _first_plan(requests, wanted.text, lambda request: bundle.plan(request, rocm, python))
    plan = defaults.with_net_plugin(plan, record, args.net_plugin)
    _advise(driver, plan)
    engine = record.engine if args.engine == "auto" and record.engine else args.engine
    with opened_bundle(bundle, python, engine) as engine:
        update_folder(args.dir, plan, engine, bundle.wheels_in(DEPENDENCIES))


def run(args: argparse.Namespace) -> int:
    spec, driver = " ".join(args.spec).strip(), kernel_driver.find(args.driver)
    with opened(args.dir) as path:
        if args.bundle:
            _from_bundle(args, path, spec, driver)
        else:
            _from_network(args, path, spec, driver)
    return 0
