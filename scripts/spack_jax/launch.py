"""Entry points. They parse under Python 3.6, which is `python3` on RHEL 8."""

import os
import shutil
import sys
from typing import List, Optional

from spack_repo.jax_rocm.common import permissions
from spack_repo.jax_rocm.common.collector import collect_less
from spack_repo.jax_rocm.common.command_line import exit_status

_TOO_OLD = sys.version_info < (3, 9)
_TOO_OLD_MESSAGE = "error: this needs Python 3.9 or newer\n  run it with one, or load its module"


def spack_jax(argv: Optional[List[str]] = None) -> int:
    if _TOO_OLD:
        for python in filter(None, (shutil.which(f"python3.{n}") for n in range(20, 8, -1))):
            os.execv(python, [python, *sys.argv])
        sys.exit(_TOO_OLD_MESSAGE)
    collect_less()
    from .cli import main

    return main(argv)


def install_wheels() -> int:
    # The wheels are for the Python that runs this, so no other may step in.
    if _TOO_OLD:
        sys.exit(_TOO_OLD_MESSAGE)
    collect_less()
    from spack_repo.jax_rocm.install_wheels import cli

    from .host import tools

    def run() -> int:
        args = cli.parser().parse_args()
        with permissions.readable():
            tools.provide(tools.WHEEL_TOOLS)
        return cli.run(args)

    return exit_status(run)
