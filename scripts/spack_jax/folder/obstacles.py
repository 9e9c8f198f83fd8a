"""What in a user's venv stands against a change of JAX."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.installed import Distribution
from spack_repo.jax_rocm.common.messages import progress

from ..host.venvs import venv_python
from ..resolve.plan import Plan
from . import user_venv
from .record import Record


def _pip_line(venv: Path, *words: str) -> str:
    return shlex.join([str(venv_python(venv)), "-m", "pip", *words])


def require_same_place(folder: Path, record: Record, plan: Plan) -> None:
    """Refuse what would need a new venv, since the old one holds the user's packages."""
    other = None
    if not user_venv.suits(folder / "venv", plan.python):
        other = "another Python"
    elif record.wheels and record.asked["dir"] != str(folder):
        other = f"another path, {record.asked['dir']}"
    if other:
        raise JaxSetupError(f"{folder} was made for {other}", "remove it, or name another --dir")


def ours_in_the_way(venv: Path, plan: Plan, inherited: Sequence[str]) -> list[Distribution]:
    """List the packages that must leave the venv, and refuse if one of them is the user's."""
    found = user_venv.in_the_way(venv, plan)
    theirs = [each for each in found if each.dist_info.name not in inherited]
    if theirs:
        raise JaxSetupError(
            f"{venv} has its own {', '.join(map(str, theirs))}",
            f"that would hide what {plan.jax} needs, which comes from the store",
            f"remove it with `{_pip_line(venv, 'uninstall', *(each.name for each in theirs))}`",
        )
    return found


def warn_of_own_libraries(venv: Path, plan: Plan, bounds: Sequence[str]) -> None:
    for each in user_venv.outside_of(venv, bounds):
        progress(
            f"warning: {venv} has its own {each}, which has not passed a trial on {plan.jax}; "
            f"afterwards, `{_pip_line(venv, 'install', each.name)}` takes one that has"
        )
