"""Sets the emulator up: scripts/dev -m emulator"""

import argparse
import shlex
import sys

from spack_repo.jax_rocm.common.command_line import exit_status

from . import machine


def main() -> int:
    argparse.ArgumentParser(prog="scripts/dev -m emulator", description=__doc__).parse_args()
    machine.set_up()
    print("To run the tests on it: scripts/test tests/gpu")
    print(f"To use it yourself: source {shlex.quote(str(machine.ACTIVATE))}")
    return 0


sys.exit(exit_status(main))
