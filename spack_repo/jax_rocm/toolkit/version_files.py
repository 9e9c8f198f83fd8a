"""Which release an installation says that it is."""

import json
import os
import re
from typing import Iterator, Optional

from ..common.versions import dotted, numbers
from .folders import library_folders, matching


def _read(root: str, name: str) -> str:
    """A file's ASCII characters, which are all that a version is made of."""
    try:
        with open(os.path.join(root, name), "rb") as stream:
            return stream.read(1 << 20).decode("ascii", "ignore").replace("\0", "")
    except OSError:
        return ""


def _rocm_versions(root: str) -> Iterator[str]:
    """What each source says, the most trusted first. HIP numbers itself, so it is never asked."""
    yield _read(root, ".info/version").strip()
    for header in ("include/rocm-core/rocm_version.h", "include/rocm_version.h"):
        parts = dict(re.findall(r"define\s+ROCM_VERSION_(\w+)\s+(\d+)", _read(root, header)))
        yield ".".join(parts.get(part, "") for part in ("MAJOR", "MINOR", "PATCH"))
    for folder in library_folders([root]):
        for path in matching(folder, "librocm-core.so.*"):
            match = re.search(r"\.so\.\d+\.\d+\.(\d+)(\d\d)(\d\d)$", path)
            yield dotted(map(int, match.groups())) if match else ""
    try:
        yield str(json.loads(_read(root, "share/therock/therock_manifest.json"))["rocm_version"])
    except (ValueError, KeyError, TypeError):
        pass
    if os.path.basename(root) == "_rocm_sdk_core":
        for metadata in matching(os.path.dirname(root), "rocm_sdk_core-*.dist-info"):
            yield os.path.basename(metadata).split("-")[1]


def _cuda_versions(root: str) -> Iterator[str]:
    match = re.search(r"define\s+CUDA_VERSION\s+(\d+)(\d\d)0\b", _read(root, "include/cuda.h"))
    yield dotted(map(int, match.groups())) if match else ""


def stated_version(gpu: str, root: str) -> Optional[str]:
    """The release that a folder says it is, without any build suffix."""
    stated = _rocm_versions(root) if gpu == "rocm" else _cuda_versions(root)
    whole = (text for text in stated if re.match(r"[0-9]+\.[0-9]+(\.[0-9]|[-+\sa-z]|$)", text))
    return next((dotted(numbers(text)[:3]) for text in whole), None)
