import argparse
import os
import shlex
import shutil

from spack_repo.jax_rocm.common import locks
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.venvs.own_venv import require_plain_path

from ..host import home
from ..site_env.choice import SPACKS
from ..site_env.update import update
from ..spack_driver.command import locate_spack, root_on_path
from ..spack_driver.settings import literal_path

HELP = "write a Spack environment for this machine, whose install leaves a module"
EXAMPLE = "spack-jax env py-jax+rocm amdgpu_target=gfx942 py-flax --dir /sw/jax-site"


def configure(parser: Parser) -> None:
    text = "as for install, and any other spec (default: those of its spack.yaml, else py-jax)"
    parser.add_argument("spec", nargs="*", metavar="SPEC", help=text)
    parser.path("--dir", "DIR", "the environment's folder", required=True)
    text = "the ROCm to use (default: the last given, then $ROCM_PATH, Spack's hip, /opt/rocm)"
    parser.place("--rocm", "DIR", text)
    text = f"the Python to use, or `{SPACKS}` to leave Python and NumPy to Spack "
    text += "(default: the last used, then the site's, then the one that runs this)"
    parser.place("--python", "EXE", text)


def run(args: argparse.Namespace) -> int:
    folder, given = args.dir.resolve(), {}
    require_plain_path(folder)
    literal_path(folder)
    if args.rocm is not None:
        given["rocm"] = os.path.abspath(args.rocm)
    if args.python:
        given["python"] = SPACKS if args.python.lower() == SPACKS else args.python
    with home.in_use(), locks.locked(folder):
        spack = locate_spack(root_on_path())
        update(spack, folder, " ".join(args.spec), given)
    command = "spack" if shutil.which("spack") else "spack-jax spack"
    print(f"To install it: {command} -e {shlex.quote(str(args.dir))} install")
    print(f"To use it then: module use {shlex.quote(str(folder / 'modules'))} && module load jax")
    return 0
