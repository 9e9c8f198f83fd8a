"""The `spack-jax` that a venv carries. It has the commands that need no checkout."""

from ..common.command_line import Parser, exit_status
from ..doctor import cli as doctor
from . import own_venv


def main() -> int:
    parser = Parser("spack-jax", epilog="The other commands need a checkout of spack-jax-rocm.")
    doctor.configure(parser.command("doctor", doctor.HELP, doctor.EXAMPLE))
    own_venv.configure(parser.command("venv", own_venv.HELP, own_venv.EXAMPLE))
    commands = {"doctor": doctor.check_active_python, "venv": own_venv.run}

    def run() -> int:
        args = parser.parse_args()
        return commands[args.command](args)

    return exit_status(run)
