import argparse
import itertools
import json
import platform
import sys
import sysconfig

from spack_repo.jax_rocm.common import progress, user_input
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.common.gpus import parse_gpus
from spack_repo.jax_rocm.doctor import kernel_driver
from spack_repo.jax_rocm.rules.driver import Driver
from spack_repo.jax_rocm.rules.gpus import known_targets
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.rules.wheels import cautions
from spack_repo.jax_rocm.table.loading import load_table

from ..host.columns import columns
from ..host.interpreter import host_platform
from ..resolve.libraries import Stack
from ..resolve.rocm import named_rocms
from ..resolve.site import surveyed
from ..resolve.verdicts import Judge, Verdict
from ..rocm_fetch import advice

HELP = "list the JAX releases that fit a ROCm and a Python, their libraries, and why others do not"
EXAMPLE = "spack-jax versions --rocm 7.2.0 --python 3.12"


def python_tag(text: str) -> str:
    tag = user_input.python_tag(text)
    if not tag:
        raise argparse.ArgumentTypeError("give it as 3.12, or as 3.14t for a free-threaded build")
    return tag


def configure(parser: Parser) -> None:
    free = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    text = "default: $ROCM_PATH, then /opt/rocm, else the CPU"
    parser.value("--rocm", "DIR|VERSION", text, type=str)
    tag = f"3.{sys.version_info.minor}{free}"
    parser.value("--python", "X.Y", "default: %(default)s", type=python_tag, default=tag)
    parser.value("--amdgpu-target", "LIST", "GPUs that it must have code for", default="")
    parser.flag("--older-rocm", "judge as +older_rocm does")
    kernel_driver.add_option(parser)
    parser.flag("--json", "print JSON")


def _warnings(site: Site, verdict: Verdict) -> list[str]:
    return [f"{fault}; {cure}" for fault, cure in cautions(verdict.releases, site)]


def _libraries(site: Site, verdict: Verdict) -> dict[str, list[str]]:
    """The versions of each that go with a JAX, oldest first. Empty if none of any does."""
    fitting = Stack(load_table(), site, verdict.version).fitting() if verdict.releases else {}
    found = {name: [release.version for release in some] for name, some in fitting.items()}
    return found if any(found.values()) else {}


def _as_json(site: Site, verdict: Verdict) -> dict[str, object]:
    entry: dict[str, object] = {
        "version": verdict.version,
        "fits": not verdict.reason,
        "wheels": {release.name: release.version for release in verdict.releases},
        "reason": verdict.reason,
    }
    if warnings := _warnings(site, verdict):
        entry["warnings"] = warnings
    if libraries := _libraries(site, verdict):
        entry["libraries"] = libraries
    return entry


def _site(args: argparse.Namespace) -> Site:
    rocm = next(named_rocms(args.rocm, may_be_elsewhere=True), None)
    gpus = parse_gpus(args.amdgpu_target, known_targets(load_table()))
    site = Site(args.python, "linux-x86_64", rocm, gpus, args.older_rocm)
    if rocm and not rocm.roots:  # a bare version may be asked about from any machine
        return site
    libc, version = platform.libc_ver()
    return site._replace(platform=host_platform(), glibc=version if libc == "glibc" else "")


def _print_libraries(site: Site, verdicts: list[Verdict]) -> None:
    """The newest of each, which is what `install` takes."""
    rows, names = [], []
    for verdict in verdicts:
        if found := _libraries(site, verdict):
            names = list(found)
            rows.append([verdict.version, *(some[-1] if some else "-" for some in found.values())])
    if rows:
        print("\n" + columns([["WITH JAX", *names], *rows]))


def _print_table(site: Site, verdicts: list[Verdict]) -> None:
    fitting, unfit = [], []
    # Neighbours that fail for the same reason share a line.
    for reason, group in itertools.groupby(verdicts, key=lambda verdict: verdict.reason):
        run = list(group)
        if reason:
            oldest, newest = run[-1].version, run[0].version
            unfit.append([newest if oldest == newest else f"{oldest} to {newest}", reason])
            continue
        for verdict in run:
            others = [str(each) for each in verdict.releases if each.project.kind != "jax"]
            fitting.append([verdict.version, ", ".join(others)])
    print(f"{site.rocm or 'CPU'}, Python {site.python}\n")
    print(columns([["FITS", "WHEELS"], *fitting]) if fitting else "No release fits.")
    _print_libraries(site, verdicts)
    warned = [[each.version, text] for each in verdicts for text in _warnings(site, each)]
    if warned:
        print("\n" + columns([["FITS, BUT", "BEWARE"], *warned]))
    print("\n" + columns([["DOES NOT FIT", "WHY"], *unfit]))


def _print_newer(driver: Driver, site: Site) -> None:
    if found := advice.newer(driver, site):
        print(f"\n{driver} supports a newer ROCm, with a newer JAX:\n")
        print(columns([["ROCM", "BRINGS JAX", "TO GET IT"], *map(list, found)]))


def _driver_as_json(driver: Driver, site: Site) -> dict[str, object]:
    fault = driver.fault(site.rocm.version) if site.rocm else None
    return {
        "version": driver.text,
        "supports": driver.supported,
        "warning": "; ".join(fault) if fault else "",
        "newer": {each.rocm: each.jax for each in advice.newer(driver, site)},
    }


def run(args: argparse.Namespace) -> int:
    site = surveyed(_site(args), load_table())
    if not site.rocm:
        progress("found no ROCm, so this is for the CPU; name one with --rocm")
    driver = kernel_driver.find(args.driver)
    if driver:
        advice.warn(driver, site)
    verdicts = Judge(load_table(), site).verdicts()
    if args.json:
        report: dict[str, object] = {
            "rocm": site.rocm.version if site.rocm else None,
            "python": site.python,
            "platform": site.platform,
            "releases": [_as_json(site, verdict) for verdict in verdicts],
        }
        if driver:
            report["driver"] = _driver_as_json(driver, site)
        print(json.dumps(report, indent=1))
    else:
        _print_table(site, verdicts)
        if driver:
            _print_newer(driver, site)
    return 0
