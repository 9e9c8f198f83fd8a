"""Which releases of ROCm each of AMD's kernel drivers supports.

Three kinds of number overlap here: the module 6.12.12 is the driver 6.4, which came with ROCm 6.4.
"""

import re
from typing import List, NamedTuple, Optional

from ..common.errors import Fault, JaxSetupError
from ..common.user_input import clean
from ..common.versions import numbers, series

#: The series of ROCm that each driver supports, oldest first, from AMD's table of user and kernel
#: space support. That 10.1 goes with every driver from 30.10 is known at second hand.
_SUPPORTED = {
    "6.2": "6.0 6.1 6.2 6.3 6.4 7.0",
    "6.3": "6.1 6.2 6.3 6.4 7.0",
    "6.4": "6.1 6.2 6.3 6.4 7.0 7.1 7.2",
    "30.10": "6.2 6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1",
    "30.20": "6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1",
    "30.30": "6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1",
    "31.40": "7.0 7.1 7.2 7.14 10.0 10.1",
    "31.50": "7.0 7.1 7.2 7.14 10.0 10.1",
}
_LISTED = sorted({rocm for some in _SUPPORTED.values() for rocm in some.split()}, key=numbers)

#: These came out after the table's last driver.
_LATER_ROCM = ["10.2"]

#: What each driver's kernel module reports, as read from the names of AMD's packages.
_MODULES = {
    "6.2": "6.8.5",
    "6.3": "6.10.5",
    "6.4": "6.12.12",
    "30.10": "6.14.14",
    "30.20": "6.16.6",
    "30.30": "6.16.13",
    "31.20": "6.18.8",
    "31.40": "6.19.14",
    "31.50": "7.1.3",
    "31.60": "7.1.9",
    "31.70": "7.2.3",
}


class Driver(NamedTuple):
    #: The version as it was read or typed.
    text: str
    #: AMD's name for it, such as 30.10. Empty if that is unknown.
    name: str = ""

    def __str__(self) -> str:
        is_named = not self.name or series(self.text) == self.name
        return f"amdgpu {self.text}" if is_named else f"amdgpu {self.text} (driver {self.name})"

    @property
    def is_listed(self) -> bool:
        return self.name in _SUPPORTED

    @property
    def supported(self) -> List[str]:
        """List series of ROCm, oldest first. Empty for a driver that states no version.

        A driver that AMD's table lacks gets what the drivers before and after it both support.
        """
        own = numbers(self.name or self.text)
        if not own:
            return []
        places = {name: numbers(name if self.name else _MODULES[name]) for name in _SUPPORTED}
        older = [_SUPPORTED[name].split() for name in places if places[name] <= own]
        newer = [_SUPPORTED[name].split() for name in places if places[name] >= own]
        if not newer:
            return older[-1] + _LATER_ROCM
        if not older:  # those drivers are for ROCm 6 alone
            return [rocm for rocm in newer[0] if numbers(rocm) < (7,)]
        return [rocm for rocm in older[-1] if rocm in newer[0]]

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
        verb = "supports" if self.is_listed else "probably supports"
        return f"AMD {verb} ROCm {oldest} to {newest} on {self}, and this is ROCm {rocm}", cure


def driver_of_module(text: str) -> Driver:
    """Name a driver by its module's version. A fourth field names it: 60404, 31400100."""
    match = re.fullmatch(r"([0-9]+\.[0-9]+\.[0-9]+)(?:\.([0-9]+))?(?:-.*)?", text)
    module, field = match.groups("") if match else ("?", "")
    named = re.fullmatch(r"([0-9])([0-9]{2})[0-9]{2}|([0-9]{2})([0-9]{2})[0-9]{4}", field)
    if named:
        return Driver(text, ".".join(str(int(part)) for part in named.groups() if part))
    return Driver(text, next((name for name in _MODULES if _MODULES[name] == module), ""))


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
