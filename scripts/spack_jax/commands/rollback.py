import argparse

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.command_line import Parser

from ..folder import defaults
from ..folder.record import find_record
from ..folder.update import opened, update_folder
from ..host.interpreter import Interpreter

HELP = "take an install folder back to the JAX and ROCm that it had before"
EXAMPLE = "spack-jax rollback --dir /sw/jax"


def configure(parser: Parser) -> None:
    parser.path("--dir", "DIR", "default: %(default)s", default="jax-env")


def run(args: argparse.Namespace) -> int:
    with opened(args.dir) as path:
        record = find_record(path)
        if not record or not record.before.wheels:
            raise JaxSetupError(
                f"{path} has had no other JAX" if record else f"{path} is no install folder",
                "`spack-jax list` shows the folders, and what each can go back to",
            )
        plan = defaults.plan_of(record.before, Interpreter.at(defaults.python(path, record)))
        update_folder(args.dir, defaults.with_net_plugin(plan, record), record.before.engine)
    return 0
