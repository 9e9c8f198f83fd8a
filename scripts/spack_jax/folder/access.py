"""Whether a path will do for an install folder, and who can use what is installed there."""

from collections.abc import Iterable
from pathlib import Path

from spack_repo.jax_rocm.common import permissions
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.messages import progress

from ..resolve.plan import Plan
from . import store, switch

#: CPython's `activate` and pip's scripts hold the path between double quotes. PATH splits at `:`.
_NOT_TEXT = '$`"\\:'


def require_usable(folder: Path) -> None:
    for character in str(folder):
        if character in _NOT_TEXT or not character.isprintable():
            raise JaxSetupError(
                f"{ascii(str(folder))} holds {ascii(character)}, which a venv's path must not",
                "a shell would not read it as text",
                "name another folder with --dir",
            )


def store_without_spack(folder: Path, plan: Plan) -> Path:
    """The shared one, unless that alone would keep the folder's other users out."""
    has_other_users = not permissions.barrier(folder, Path(plan.python.base_prefix))
    if has_other_users and permissions.barrier(folder, store.shared_store()):
        return switch.own(folder) / "store"
    return store.shared_store()


def warn_of_barriers(folder: Path, plan: Plan, sites: Iterable[str]) -> None:
    needed = {
        "set SPACK_JAX_HOME to a folder that they can enter": sites,
        "use a --python that they can run": [plan.python.base_prefix],
    }
    for cure, paths in needed.items():
        barrier = next(filter(None, (permissions.barrier(folder, Path(p)) for p in paths)), None)
        if barrier:
            progress(
                f"note: other users can enter {folder} and not {barrier}; to share it, {cure}"
            )
