"""Finds the ROCm releases in a folder, however AMD or a distribution has laid them out."""

import os
from typing import Iterable, List, Optional

from ..common import user_input
from ..common.errors import JaxSetupError
from ..common.lists import unique
from ..common.projects import TITLES
from ..common.versions import numbers, same_release
from ..common.wheel_names import name_number
from .folders import find_library, library_folders, matching
from .model import Toolkit
from .version_files import stated_version

DEFAULT_ROCM = "/opt/rocm"


def default_rocm_folder() -> Optional[str]:
    """Where ROCm is when nobody names it."""
    named = user_input.place(os.environ.get("ROCM_PATH", ""))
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
    """Find the whole ROCm that `rocm-sdk init` unpacks beside a prefix of pip's ROCm.

    The other parts have no unversioned libraries, and only HIP's headers.
    """
    site, is_pip, _ = os.path.realpath(prefix).rpartition("/_rocm_sdk_")
    devel = f"{site}/_rocm_sdk_devel"
    return devel if is_pip and os.path.isdir(f"{devel}/include") else None


def open_toolkit(
    gpu: str, folders: Iterable[str], version: Optional[str] = None, flag: str = ""
) -> Toolkit:
    """The toolkit in the given folders.

    `version` is needed only if none of them states one. `flag` gives it, if the command has one.
    """
    title = TITLES[gpu]
    roots: List[str] = []
    for folder in folders:
        if not os.path.isdir(folder):
            raise JaxSetupError(
                f"there is no {title} at {folder}: no such folder",
                f"name the prefix that holds {title}'s lib folder",
            )
        roots += rocm_releases(folder)[0] if gpu == "rocm" else [os.path.realpath(folder)]
    claims = [("the version asked for", version)] if version is not None else []
    for root in roots:
        stated = stated_version(gpu, root)
        if stated:
            claims.append((root, stated))
    if not claims:
        files = ".info/version, rocm_version.h or librocm-core" if gpu == "rocm" else "cuda.h"
        other_cure = f"give the version with {flag}" if flag else "install what states its version"
        raise JaxSetupError(
            f"{', '.join(roots)} does not say which {title} it is: found no version in {files}",
            f"name the top of a {title} installation, or {other_cure}",
        )
    first, version = claims.pop(0)
    name_number(gpu, version)  # refuses one that JAX has no plugin for
    for place, other in claims:
        if not same_release(version, other):
            raise JaxSetupError(
                f"{first} is {title} {version}, but {place} is {title} {other}",
                f"use the folders of one {title} release, under its own version",
            )
    return Toolkit(gpu, version, tuple(unique(roots)))
