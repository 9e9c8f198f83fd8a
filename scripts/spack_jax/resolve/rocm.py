"""Decides which ROCm a command line means.

`--rocm` comes first, then $ROCM_PATH, then /opt/rocm. A folder may hold several releases, and a
spec's ^hip@ chooses among them. For an install folder, its own ROCm takes the place of `--rocm`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from spack_repo.jax_rocm.common import JaxSetupError, progress, user_input
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.toolkit.discovery import default_rocm_folder, open_toolkit, rocm_releases
from spack_repo.jax_rocm.toolkit.model import Toolkit

from .spec import Request


def _releases_in(folder: str) -> Iterator[Toolkit]:
    open_toolkit("rocm", [folder])  # refuses a folder that is no ROCm, by its own name
    return (open_toolkit("rocm", [root]) for root, *_ in rocm_releases(folder))


def named_rocms(given: str | None, may_be_elsewhere: bool = False) -> Iterator[Toolkit]:
    """Yield the releases that `--rocm` stands for, the preferred one first.

    For a command that may be about another machine, `given` can be a bare version.
    """
    if given is None:
        folder = default_rocm_folder()
        return _releases_in(folder) if folder else iter(())
    typed = user_input.clean(given)
    if may_be_elsewhere and not os.path.isdir(given) and re.match(r"[0-9]|$", typed):
        return iter([open_toolkit("rocm", [], typed)])
    return _releases_in(user_input.place(given))


def rocm_for(
    request: Request, given: str | None, may_be_elsewhere: bool = False
) -> Toolkit | None:
    """Choose the ROCm of a spec. None stands for the CPU."""
    if request.rocm is False:
        if given is not None:
            raise JaxSetupError("--rocm contradicts ~rocm", "drop one of them")
        return None
    found, wanted = [], request.versions.get("hip", ":")
    for rocm in named_rocms(given, may_be_elsewhere):
        if within(rocm.version, wanted):
            return rocm
        found.append(rocm)
    if found:
        raise JaxSetupError(f"^hip@{wanted} is not {found[0]}", "name that ROCm with --rocm")
    # The machine that makes a bundle seldom has a ROCm, so that is no sign of what is wanted.
    if may_be_elsewhere:
        raise JaxSetupError(
            "the bundle's ROCm is unknown", "give its version with --rocm, or ask for py-jax~rocm"
        )
    if request.rocm:
        raise JaxSetupError(
            f"{request.text} needs a ROCm, and there is none at $ROCM_PATH or /opt/rocm",
            "name its folder with --rocm",
        )
    progress("found no ROCm at $ROCM_PATH or /opt/rocm, so this installs JAX for the CPU")
    return None


def rocms_in(folders: list[str]) -> list[Toolkit]:
    """List every release in some folders, each version once."""
    found: dict[str, Toolkit] = {}
    for rocm in (rocm for folder in folders for rocm in _releases_in(folder)):
        if found.setdefault(rocm.version, rocm) != rocm:
            progress(f"left out {rocm}: Spack could not tell it from {found[rocm.version]}")
    return list(found.values())
