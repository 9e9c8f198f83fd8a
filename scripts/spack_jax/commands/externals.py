import argparse
import shlex

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.toolkit.discovery import default_rocm_folder

from ..resolve.rocm import rocms_in
from ..site_env.site import describe
from ..spack_driver import externals
from ..spack_driver.command import locate_spack
from ..spack_driver.settings import yaml_text
from ..spack_driver.site_settings import PYTHON_NEEDS, of_python, report_missing, wheels_only_text

HELP = "print the packages.yaml of a ROCm installation, or of several side by side"
EXAMPLE = "spack-jax externals /opt/rocm-7.2.0 --python my-venv/bin/python > packages.yaml"


def configure(parser: Parser) -> None:
    text = "a ROCm, or a folder that holds several (default: $ROCM_PATH, then /opt/rocm)"
    parser.place("folders", "ROCM_DIR", text, nargs="*")
    parser.place("--python", "EXE", "add this interpreter and its packages")
    text = "add what keeps Spack from building anything around JAX; this needs --python, and "
    parser.flag("--wheels-only", f"{text}belongs in an environment, not in shared settings")


def _wheels_only(packages: externals.Packages) -> str:
    spack = locate_spack()
    target = describe(spack, None, "").target
    return wheels_only_text(spack, externals.with_target(packages, target))


def run(args: argparse.Namespace) -> int:
    folders = args.folders or list(filter(None, [default_rocm_folder()]))
    if args.wheels_only and not args.python:
        raise JaxSetupError(
            "--wheels-only needs a Python that has NumPy and the rest",
            f"make a venv, `pip install {' '.join(PYTHON_NEEDS)}`, and name it with --python",
        )
    if not folders and not args.python:
        raise JaxSetupError("found no ROCm at $ROCM_PATH or /opt/rocm", "name its folder")
    releases = rocms_in(folders)
    for rocm in releases:
        if "hip" not in externals.rocm_prefixes(rocm):
            progress(f"warning: {rocm} has no libamdhip64, so no JAX will run on it")
        report_missing(rocm)
    packages = externals.of_rocm(releases)
    if args.python:
        python = of_python(args.python, args.wheels_only)
        packages.update(python)
        lacking = [name for name in PYTHON_NEEDS if not {name, f"py-{name}"} & set(python)]
        if lacking and args.wheels_only:
            raise JaxSetupError(
                f"{args.python} lacks {', '.join(lacking)}, which Spack would have to build",
                f"run `{shlex.quote(args.python)} -m pip install {' '.join(lacking)}`",
            )
        if lacking:
            progress(f"{args.python} lacks {', '.join(lacking)}; Spack will build them")
    print(
        _wheels_only(packages) if args.wheels_only else yaml_text({"packages": packages}), end=""
    )
    return 0
