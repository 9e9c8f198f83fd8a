"""The release table: which wheels and source trees exist. docs/maintaining.md has the format."""

from ._reading import SITE_VARIABLE, read
from ._rows import HOST_VARIABLE, File, Release, Requirement, Source, requirement_package
from ._sites import BUILTIN, load, merge, site_paths
from ._table import Table
from ._tags import ANY, PLATFORMS, wheel_slot
from ._writing import dumps

__all__ = [
    "ANY",
    "BUILTIN",
    "HOST_VARIABLE",
    "PLATFORMS",
    "SITE_VARIABLE",
    "File",
    "Release",
    "Requirement",
    "Source",
    "Table",
    "dumps",
    "load",
    "merge",
    "read",
    "requirement_package",
    "site_paths",
    "wheel_slot",
]
