"""What a wheel's file name says of the Python and the platform that it is for.

Spack has no `packaging`, and `spack-jax versions` must answer before anything is fetched, so this
reads the few tags that Spack has a platform for. A test holds it to `packaging`.
"""

import re
from typing import Optional, Tuple

from ..common.versions import numbers

#: A file's Python or platform, where it has no bearing.
ANY = "any"

#: The platform of a wheel that serves both kinds of Mac.
ANY_MAC = "darwin"

PLATFORMS = ("linux-x86_64", "linux-aarch64", "darwin-x86_64", "darwin-aarch64", "windows-x86_64")

_PLATFORM_TAGS = {
    r"(many)?linux\w*_x86_64": "linux-x86_64",
    r"(many)?linux\w*_aarch64": "linux-aarch64",
    r"macosx\w*_x86_64": "darwin-x86_64",
    r"macosx\w*_arm64": "darwin-aarch64",
    r"macosx\w*_universal2": ANY_MAC,
    "win_amd64": "windows-x86_64",
    "any": ANY,
}

_NAME = re.compile(r".+-(?P<python>[\w.]+)-(?P<abi>[\w.]+)-(?P<platform>[\w.]+)\.whl")

#: The glibc of each name from before PEP 600.
_OLD_MANYLINUX = {"1": "2.5", "2010": "2.12", "2014": "2.17"}


def _python(python: str, abi: str) -> Optional[str]:
    if abi == "none":
        return ANY if "py3" in python.split(".") else None
    if "abi3" in abi.split("."):
        minors = re.findall(r"\bcp3(\d+)", python)
        return f"3.{min(minors, key=int)}:" if minors else None
    match = re.fullmatch(r"cp3(\d+t?)", abi)
    return f"3.{match[1]}" if match else None


def _platform(tags: str) -> Optional[str]:
    first = tags.partition(".")[0]
    return next((name for tag, name in _PLATFORM_TAGS.items() if re.fullmatch(tag, first)), None)


def wheel_slot(filename: str) -> Optional[Tuple[str, str]]:
    """The Python and the platform of a wheel, if the table can hold them.

    The Python is such as `3.12`, `3.14t`, or `3.10:` for the stable ABI from 3.10 on.
    """
    tags = _NAME.fullmatch(filename)
    if not tags:
        return None
    python, platform = _python(tags["python"], tags["abi"]), _platform(tags["platform"])
    return (python, platform) if python and platform else None


def is_one_python(python: str) -> bool:
    """Whether a slot's Python is a single one."""
    return python != ANY and not python.endswith(":")


def oldest_glibc(filename: str) -> Optional[str]:
    """The glibc that a wheel's tags promise to work with, if they name one."""
    floors = [f"2.{minor}" for minor in re.findall(r"[-.]manylinux_2_(\d+)_", filename)]
    floors += [_OLD_MANYLINUX[n] for n in re.findall(r"[-.]manylinux(1|2010|2014)_", filename)]
    return min(floors, key=numbers, default=None)
