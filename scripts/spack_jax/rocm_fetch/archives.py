"""The names, places and checksums of AMD's archives."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from spack_repo.jax_rocm.common import JaxSetupError, user_input
from spack_repo.jax_rocm.common.gpus import bare_target
from spack_repo.jax_rocm.common.ranges import after, within

#: By range of releases. There are no archives of older ones.
_FOLDERS = {
    "7.10:7.13": "https://repo.amd.com/rocm/tarball",
    "7.14:7": "https://repo.amd.com/rocm/tarball-multi-arch",
    "10:": "https://stable.repo.amd.com/rocm/core/tarball",
}

#: The archive with the kernels of every GPU, and the first release that is known to have one.
_MULTIARCH, _FIRST_MULTIARCH = "multiarch", "7.13"

#: The other archives: some GPUs, some releases, and their family. The first match counts.
_FAMILIES = (
    ("gfx90[8a]", ":7.11", "gfx90X-dcgpu"),
    ("gfx908", ":", "gfx908"),
    ("gfx90a", ":", "gfx90a"),
    ("gfx94.", ":", "gfx94X-dcgpu"),
    ("gfx950", ":", "gfx950-dcgpu"),
    ("gfx103.", "7.14:", "gfx103X-all"),
    ("gfx110.", ":7.10", "gfx110X-dgpu"),
    ("gfx110.", ":", "gfx110X-all"),
    ("gfx1151", "7.14:", "gfx1151"),
    ("gfx120.", ":", "gfx120X-all"),
)

_NAME = re.compile(r"therock-dist-linux-(.+)-([0-9][^-]*)\.tar\.gz")


class Checksum(NamedTuple):
    sha256: str
    #: Where it comes from, as it would follow "according to".
    source: str
    #: For a file that has another.
    cure: str = (
        "fetch it again; no download has verified that checksum, so if AMD keeps sending this "
        "file, give its own with --sha256"
    )


#: AMD publishes none. These are third parties', and no download has verified one.
_QUOTED = {
    "7.14.0 gfx90a": "b1caebb79f542951114ef6478ea587a691d005cc13c2efadfec577bd82b6fc78",
    "7.14.0 gfx94X-dcgpu": "32e16dca7f8440a08a8d636a6a7db0034c61518f32ea915347b98d9f55199b0c",
    "7.14.0 gfx950-dcgpu": "12afeccd06e6caf0699d86d688f16083aafa35474d0ec1d8063477fb5c119d49",
    "10.0.0 gfx90a": "19cc76973a79622fd9d9be67101abf2c2a0a997658083e359c5b9accf10fef79",
    "10.0.0 gfx94X-dcgpu": "a7e105c74c26ef88d12f66712a0af1a107ded0405890a8e2389254ed046e7b06",
    "10.0.0 gfx950-dcgpu": "3bf27df141e78dbb14e4e1af3b5f8a4238ff8bf97565ccedd965ae4dddc5e9c8",
}
_QUOTED_TWICE = ["7.14.0 gfx94X-dcgpu"]


class Archive(NamedTuple):
    version: str
    family: str

    @property
    def name(self) -> str:
        return f"therock-dist-linux-{self.family}-{self.version}.tar.gz"

    @property
    def checksum(self) -> Checksum | None:
        key = " ".join(self)
        source = "two public lock files" if key in _QUOTED_TWICE else "one public lock file"
        return Checksum(_QUOTED[key], source) if key in _QUOTED else None

    def url(self, folder: str | None = None) -> str:
        """`folder` is a mirror of AMD's."""
        # The first multiarch lies with the releases after it.
        is_early = self.family == _MULTIARCH and within(self.version, _FIRST_MULTIARCH)
        release = after(_FIRST_MULTIARCH) if is_early else self.version
        amds = (url for releases, url in _FOLDERS.items() if within(release, releases))
        folder = (folder or next(amds, "")).removesuffix(self.name).rstrip("/")
        if not folder:
            raise JaxSetupError(
                f"AMD has no archive of ROCm {self.version}",
                "ask for 7.10 or newer; older releases come from AMD's packages or from Spack",
            )
        return f"{folder}/{self.name}"


def is_published(version: str) -> bool:
    return any(within(version, releases) for releases in _FOLDERS)


def version_of(text: str) -> str:
    """`10.0.0` for `10`, `10.0` and `rocm-10.0.0`."""
    number = r"[0-9]{1,4}(?:\.[0-9]{1,4}){0,2}"
    pattern = rf"(?:rocm[- ]?|v)?({number})((?:a|rc)[0-9]{{1,9}})?"
    match = re.fullmatch(pattern, user_input.clean(text).lower())
    if not match:
        raise JaxSetupError(f"{text!r} is not a version of ROCm", "give one such as 7.14.0")
    return ".".join([*match[1].split("."), "0", "0"][:3]) + (match[2] or "")


def _family(version: str, gpu: str) -> str:
    for gpus, releases, family in _FAMILIES:
        if re.fullmatch(gpus, bare_target(gpu)) and within(version, releases):
            return family
    return _MULTIARCH


def for_gpus(version: str, gpus: Sequence[str]) -> Archive:
    if not gpus:
        raise JaxSetupError(
            "AMD has an archive for each family of GPUs, and none is named",
            "name your GPUs, as in --amdgpu-target gfx942, or amdgpu_target= in a spec",
        )
    families = {_family(version, gpu) for gpu in gpus}
    family = families.pop() if len(families) == 1 else _MULTIARCH
    is_too_early = is_published(version) and not within(version, f"{_FIRST_MULTIARCH}:")
    if family == _MULTIARCH and is_too_early:
        raise JaxSetupError(
            f"no archive of ROCm {version} is known to have {' and '.join(gpus)}",
            f"ask for {_FIRST_MULTIARCH} or newer, or for one family of GPUs at a time",
        )
    return Archive(version, family)


def named(filename: str) -> Archive | None:
    match = _NAME.fullmatch(filename)
    return Archive(match[2], match[1]) if match else None


def with_checksum(sha256: str) -> Archive | None:
    return next((Archive(*key.split()) for key, each in _QUOTED.items() if each == sha256), None)
