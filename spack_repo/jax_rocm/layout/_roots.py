"""Finds the ROCm releases in a folder, however AMD or a distribution has laid them out."""

import os
from typing import List, Optional

from .._values import place
from ..versions import numbers
from ._folders import find_library, library_folders, matching, unique
from ._version import stated_version

DEFAULT_ROCM = "/opt/rocm"


def default_rocm_folder() -> Optional[str]:
    """Where ROCm is when nobody names it."""
    named = place(os.environ.get("ROCM_PATH", ""))
    return named or (DEFAULT_ROCM if os.path.isdir(DEFAULT_ROCM) else None)


def _pip_roots(folder: str) -> List[str]:
    """The parts of a ROCm from pip, given its venv, its site-packages or one of those parts."""
    is_part = os.path.basename(folder).startswith("_rocm_sdk_")
    site = os.path.dirname(folder) if is_part else folder
    cores = matching(site, "_rocm_sdk_core") + matching(site, "lib/python3*/*/_rocm_sdk_core")
    # Debian's /usr has a ROCm of its own, whatever pip has put below it.
    if not cores or stated_version("rocm", site):
        return []
    libraries = matching(os.path.dirname(cores[0]), "_rocm_sdk_lib*")
    return [cores[0], *filter(os.path.isdir, libraries)]


def _releases_below(folder: str, *patterns: str) -> List[str]:
    paths = (path for pattern in patterns for path in matching(folder, pattern))
    return [path for path in paths if stated_version("rocm", path)]


def rocm_releases(folder: str) -> List[List[str]]:
    """The roots of each ROCm release that a folder is or holds, the preferred one first."""
    folder = os.path.realpath(folder)
    from_pip = _pip_roots(folder)
    if from_pip:
        return [from_pip]
    # TheRock's /opt/rocm is a folder of links, which move when another release is installed.
    linked = os.path.dirname(os.path.realpath(os.path.join(folder, "lib")))
    is_links = linked != folder and stated_version("rocm", linked)
    has_hip = find_library("libamdhip64.so", library_folders([folder]))
    if has_hip and stated_version("rocm", folder) and not is_links:
        return [[folder]]
    defaults = [linked] if is_links else []
    defaults += _releases_below(folder, "core", "rocm")
    numbered = _releases_below(folder, "core-*", "rocm-*", "rocm*/core-*")
    numbered.sort(key=lambda path: numbers(stated_version("rocm", path) or ""), reverse=True)
    return [[root] for root in unique(map(os.path.realpath, defaults + numbered))] or [[folder]]


def pip_devel(prefix: str) -> Optional[str]:
    """For a prefix in pip's ROCm, the whole ROCm beside it that `rocm-sdk init` unpacks.

    The other parts have no unversioned libraries, and only HIP's headers.
    """
    site, is_pip, _ = os.path.realpath(prefix).rpartition("/_rocm_sdk_")
    devel = f"{site}/_rocm_sdk_devel"
    return devel if is_pip and os.path.isdir(f"{devel}/include") else None
