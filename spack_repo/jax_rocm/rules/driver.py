"""Which releases of ROCm each of AMD's kernel drivers supports.

Three kinds of number overlap here: the module 6.12.12 is the driver 6.4, which came with ROCm 6.4.
"""

import re
from typing import List, NamedTuple, Optional

from ..common.errors import Fault, JaxSetupError
from ..common.user_input import clean
from ..common.versions import numbers, series


class _Pair(NamedTuple):
    driver: str
    #: What its kernel module reports, as read from the names of AMD's packages.
    module: str
    #: The series of ROCm that it supports, oldest first.
    rocm: str


#: From AMD's table of user and kernel space support. That 10.1 goes with every driver from 30.10
#: is known at second hand.
_PAIRS = (
    _Pair("6.2", "6.8.5", "6.0 6.1 6.2 6.3 6.4 7.0"),
    _Pair("6.3", "6.10.5", "6.1 6.2 6.3 6.4 7.0"),
    _Pair("6.4", "6.12.12", "6.1 6.2 6.3 6.4 7.0 7.1 7.2"),
    _Pair("30.10", "6.14.14", "6.2 6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1"),
    _Pair("30.20", "6.16.6", "6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1"),
    _Pair("30.30", "6.16.13", "6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1"),
    _Pair("31.40", "6.19.14", "7.0 7.1 7.2 7.14 10.0 10.1"),
    _Pair("31.50", "", "7.0 7.1 7.2 7.14 10.0 10.1"),
)
_SUPPORTED = {pair.driver: pair.rocm.split() for pair in _PAIRS}
_LISTED = sorted({rocm for some in _SUPPORTED.values() for rocm in some}, key=numbers)


class Driver(NamedTuple):
    #: The version as it was read or typed.
    text: str
    #: AMD's name for it, such as 30.10. Empty if that is unknown.
    name: str = ""

    def __str__(self) -> str:
        is_named = not self.name or series(self.text) == self.name
        return f"amdgpu {self.text}" if is_named else f"amdgpu {self.text} (driver {self.name})"

    @property
    def supported(self) -> List[str]:
        """Series of ROCm, oldest first. Empty if AMD's table does not have this driver."""
        return _SUPPORTED.get(self.name, [])

    def fault(self, rocm: str) -> Optional[Fault]:
        """Why it is unsupported, and the cure. A series not listed is judged as the next one."""
        wanted = numbers(series(rocm))
        like = next((each for each in _LISTED if numbers(each) >= wanted), _LISTED[-1])
        if not self.supported or like in self.supported:
            return None
        oldest, newest = self.supported[0], self.supported[-1]
        cure = f"it may still work; if not, use ROCm {oldest} or newer"
        if wanted > numbers(newest):
            cure = f"it may still work; if not, use ROCm {newest} or have the driver upgraded"
        return f"AMD supports ROCm {oldest} to {newest} on {self}, and this is ROCm {rocm}", cure


def driver_of_module(text: str) -> Driver:
    """Name a driver by its module's version. A fourth field names it: 60404, 31400100."""
    match = re.fullmatch(r"([0-9]+\.[0-9]+\.[0-9]+)(?:\.([0-9]+))?(?:-.*)?", text)
    module, field = match.groups("") if match else ("?", "")
    named = re.fullmatch(r"([0-9])([0-9]{2})[0-9]{2}|([0-9]{2})([0-9]{2})[0-9]{4}", field)
    if named:
        return Driver(text, ".".join(str(int(part)) for part in named.groups() if part))
    return Driver(text, next((pair.driver for pair in _PAIRS if pair.module == module), ""))


def parse_driver(given: str) -> Driver:
    """Read a module's version, or AMD's name for the driver where it cannot be one."""
    text = re.sub(r"^(amdgpu|version:?|v| |[0-9]:)*", "", clean(given).lower())
    cure = "give what `cat /sys/module/amdgpu/version` prints on a GPU node, such as 6.14.14"
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,9}){1,3}(-[\w.~+-]+)?", text):
        raise JaxSetupError(f"{given!r} is not a version of the amdgpu driver", cure)
    driver = driver_of_module(text)
    if driver.name:
        return driver
    if text in _SUPPORTED or numbers(text)[0] >= 30:
        return Driver(text, series(text))
    if series(text) in _SUPPORTED:
        raise JaxSetupError(
            f"{text} may be the number of a kernel module or of AMD's driver, which differ",
            f"write {series(text)} for that driver, or {cure}",
        )
    return driver
