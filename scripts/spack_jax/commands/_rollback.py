from __future__ import annotations

import argparse

from spack_repo.jax_rocm import _values, files
from spack_repo.jax_rocm.errors import JaxSetupError

from ..interpreter import Interpreter
from ..setup import _defaults, _outcome, _state

HELP = "take an install folder back to the JAX and ROCm that it had before"
EXAMPLE = "spack-jax rollback --dir /sw/jax"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir", type=_values.path, default="jax-env", metavar="DIR", help="default: %(default)s"
    )


def run(args: argparse.Namespace) -> int:
    path = args.dir.resolve()
    with files.locked(path):
        state = _state.recorded(path)
        if not state or not state.before.wheels:
            raise JaxSetupError(
                f"{path} has had no other JAX" if state else f"{path} is no install folder",
                "`spack-jax list` shows the folders, and what each can go back to",
            )
        plan = _defaults.plan_of(state.before, Interpreter.at(_defaults.python(path, state)))
        _outcome.bring_about(args.dir, plan, state.before.engine)
    return 0
