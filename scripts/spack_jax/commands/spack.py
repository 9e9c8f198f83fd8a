import argparse
import os

from spack_repo.jax_rocm.common import permissions

from ..spack_driver.command import locate_spack

HELP = "run the pinned Spack, with this repository registered first"
EXAMPLE = "spack-jax spack spec py-jax+rocm"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for Spack")


def run(args: argparse.Namespace) -> int:
    with permissions.readable():
        spack = locate_spack()
    environment = {**os.environ, **spack.settings}
    # It would switch off the two scopes that hold the pinned Spack's settings.
    if spack.settings:
        environment.pop("SPACK_DISABLE_LOCAL_CONFIG", None)
    os.execve(spack.command[0], [*spack.command, *args.arguments], environment)
