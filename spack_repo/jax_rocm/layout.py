"""Reads a ROCm or CUDA installation: its folders, its version and its tools."""

import glob
import json
import os
import platform
import re
from typing import Iterable, Iterator, List, NamedTuple, Optional, Tuple

from .components import stem
from .errors import JaxSetupError
from .naming import TITLES, name_number
from .versions import dotted, numbers, series

DEFAULT_ROCM = "/opt/rocm"

_MULTIARCH = f"lib/{platform.machine()}-linux-gnu"
_LIBRARY_FOLDERS = (
    "lib",
    "lib64",
    _MULTIARCH,
    "lib/rocm_sysdeps/lib",
    "extras/CUPTI/lib64",
    "nvvm/lib64",
)
_SYSTEM_FOLDERS = {f"{top}/{lib}" for top in ("", "/usr") for lib in ("lib", "lib64", _MULTIARCH)}


def _glob(root: str, pattern: str) -> List[str]:
    return sorted(glob.glob(os.path.join(glob.escape(root), pattern)))


def unique(items: Iterable[str]) -> List[str]:
    return list(dict.fromkeys(items))


def library_folders(roots: Iterable[str]) -> List[str]:
    folders = (os.path.join(root, folder) for root in roots for folder in _LIBRARY_FOLDERS)
    return unique(folder for folder in folders if os.path.isdir(folder))


def is_system_folder(folder: str) -> bool:
    """Whether the loader searches it unasked. In an RPATH it would outrank Spack's libraries."""
    return os.path.realpath(folder) in _SYSTEM_FOLDERS


def find_library(soname: str, folders: Iterable[str]) -> Optional[str]:
    """A library's file. A name that ends in `.so` stands for any version of it."""
    pattern = glob.escape(soname) + ("*" if soname.endswith(".so") else "")
    paths = (path for folder in folders for path in _glob(folder, pattern))
    return next((path for path in paths if os.path.isfile(path)), None)


def _read(root: str, name: str) -> str:
    try:
        with open(os.path.join(root, name), "rb") as stream:
            data = stream.read(1 << 20)
    except OSError:
        return ""
    wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    return data.decode("utf-16" if wide else "utf-8-sig", "replace")


def _rocm_versions(root: str) -> Iterator[str]:
    """What each source says, the most trusted first. HIP numbers itself, so it is never asked."""
    yield _read(root, ".info/version").strip()
    for header in ("include/rocm-core/rocm_version.h", "include/rocm_version.h"):
        parts = dict(re.findall(r"define\s+ROCM_VERSION_(\w+)\s+(\d+)", _read(root, header)))
        yield ".".join(parts.get(part, "") for part in ("MAJOR", "MINOR", "PATCH"))
    for folder in library_folders([root]):
        for path in _glob(folder, "librocm-core.so.*"):
            match = re.search(r"\.so\.\d+\.\d+\.(\d+)(\d\d)(\d\d)$", path)
            yield dotted(map(int, match.groups())) if match else ""
    try:
        yield str(json.loads(_read(root, "share/therock/therock_manifest.json"))["rocm_version"])
    except (ValueError, KeyError, TypeError):
        pass
    if os.path.basename(root) == "_rocm_sdk_core":
        for metadata in _glob(os.path.dirname(root), "rocm_sdk_core-*.dist-info"):
            yield os.path.basename(metadata).split("-")[1]


def _cuda_versions(root: str) -> Iterator[str]:
    match = re.search(r"define\s+CUDA_VERSION\s+(\d+)(\d\d)0\b", _read(root, "include/cuda.h"))
    yield dotted(map(int, match.groups())) if match else ""


def stated_version(gpu: str, root: str) -> Optional[str]:
    """The release that a folder says it is, without any build suffix."""
    stated = _rocm_versions(root) if gpu == "rocm" else _cuda_versions(root)
    whole = (text for text in stated if re.match(r"[0-9]+\.[0-9]+(\.[0-9]|[-+\sa-z]|$)", text))
    return next((dotted(numbers(text)[:3]) for text in whole), None)


def rocm_releases(folder: str) -> List[List[str]]:
    """The roots of each ROCm release that a folder is or holds, the preferred one first."""
    folder = os.path.realpath(folder)
    is_pip_part = os.path.basename(folder).startswith("_rocm_sdk_")
    site = os.path.dirname(folder) if is_pip_part else folder
    for core in _glob(site, "_rocm_sdk_core") + _glob(site, "lib/python3*/*/_rocm_sdk_core"):
        # Debian's /usr has a ROCm of its own, whatever pip has put below it.
        if not stated_version("rocm", site):
            return [[core, *filter(os.path.isdir, _glob(os.path.dirname(core), "_rocm_sdk_lib*"))]]
    if stated_version("rocm", folder) and find_library(
        "libamdhip64.so", library_folders([folder])
    ):
        return [[folder]]
    inner = [p for name in ("core-*", "rocm-*", "rocm*/core-*") for p in _glob(folder, name)]
    inner = [path for path in inner if stated_version("rocm", path)]
    inner.sort(key=lambda path: numbers(stated_version("rocm", path) or ""), reverse=True)
    chosen = [
        p for p in _glob(folder, "core") + _glob(folder, "rocm") if stated_version("rocm", p)
    ]
    return [[root] for root in unique(map(os.path.realpath, chosen + inner))] or [[folder]]


def _pip_devel(prefix: str) -> Optional[str]:
    """For a prefix in pip's ROCm, the whole ROCm beside it that `rocm-sdk init` unpacks.

    The other parts have no unversioned libraries, and only HIP's headers.
    """
    site, is_pip, _ = os.path.realpath(prefix).rpartition("/_rocm_sdk_")
    devel = f"{site}/_rocm_sdk_devel"
    return devel if is_pip and os.path.isdir(f"{devel}/include") else None


class Toolkit(NamedTuple):
    """One release of ROCm or CUDA, in one prefix or spread over several."""

    gpu: str
    version: str
    roots: Tuple[str, ...] = ()

    def __str__(self) -> str:
        others = f" and {len(self.roots) - 1} more" if len(self.roots) > 1 else ""
        place = f" at {self.roots[0]}{others}" if self.roots else ""
        return f"{TITLES[self.gpu]} {self.version}{place}"

    @property
    def folders(self) -> List[str]:
        return library_folders(self.roots)

    def root_of(self, soname: str) -> Optional[str]:
        """The prefix that holds some version of a library."""
        wanted = f"lib{stem(soname)}.so"
        return next((r for r in self.roots if find_library(wanted, library_folders([r]))), None)


def open_toolkit(gpu: str, folders: Iterable[str], version: Optional[str] = None) -> Toolkit:
    """The toolkit in the given folders. `version` is needed only if none of them states one."""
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
    claims += [(root, found) for root in roots for found in [stated_version(gpu, root)] if found]
    if not claims:
        files = ".info/version, rocm_version.h or librocm-core" if gpu == "rocm" else "cuda.h"
        raise JaxSetupError(
            f"{', '.join(roots)} does not say which {title} it is: found no version in {files}",
            f"name the top of a {title} installation, or give the version with --{gpu}-version",
        )
    first, version = claims[0]
    name_number(gpu, version)
    for place, other in claims[1:]:
        if series(other) != series(version) and numbers(version) != numbers(other)[:1]:
            raise JaxSetupError(
                f"{first} is {title} {version}, but {place} is {title} {other}",
                f"use the folders of one {title} release, under its own version",
            )
    return Toolkit(gpu, version, tuple(unique(roots)))


def default_rocm_folder() -> Optional[str]:
    """Where ROCm is when nobody names it."""
    return os.environ.get("ROCM_PATH") or (DEFAULT_ROCM if os.path.isdir(DEFAULT_ROCM) else None)


class Llvm(NamedTuple):
    """ROCm's compiler: the folder above its `bin`, and its device bitcode."""

    root: str
    bitcode: Optional[str]


def find_llvm(prefix: str) -> Optional[Llvm]:
    """The same answer for a prefix of ROOT, ROOT/llvm or ROOT/lib/llvm."""
    for folder in ("lib/llvm", "llvm", ""):
        root = os.path.realpath(os.path.join(prefix, folder))
        if os.path.exists(os.path.join(root, "bin", "ld.lld")):
            top = re.sub(r"(/lib)?/llvm$", "", root)
            places = _glob(top, "amdgcn/bitcode") + _glob(root, "amdgcn/bitcode")
            places += _glob(root, "lib/clang/*/lib/amdgcn/bitcode")
            return Llvm(root, os.path.realpath(places[0]) if places else None)
    return None
