"""Names that a release offered, and that the project itself no longer uses.

They stay importable from where they were. Nothing else here needs reading: new code has no use
for any of it. tests/promises holds this table to what each release offered.
"""

import importlib
import sys
import types
from typing import Any, Optional

_PACKAGE = "spack_repo.jax_rocm"

#: By module: each old name, and the module beside this one that has it now. A class's member is
#: there under its own name, and takes the instance first.
_MOVED = {
    "directives": {"Releases": "directives", "pass_down": "directives"},
    "fit": {
        "RocmLimit": "rules",
        "further_limits": "rules",
        "missing_target": "rules",
        "rocm_limits": "rules",
    },
    "packages.py_jax_cuda_pjrt.package": {
        "cuda_args": "recipes",
        "cuda_build_py_args": "recipes",
        "cuda_source_needs": "recipes",
    },
    "packages.py_jax_rocm_pjrt.package": {
        "rocm_build_py_args": "recipes",
        "rocm_source_needs": "recipes",
    },
    "variants": {
        "build_systems": "directives",
        "cuda_variants": "directives",
        "follow_pjrt_xla": "directives",
        "rocm_variants": "directives",
        "source_variants": "directives",
    },
    "wheels.loader": {
        "Load.explain": "wheels",
        "Load.rocm_libraries": "wheels",
        "rocm_of": "wheels",
    },
    "wheels.prefix": {"Transaction.refuse_other_plugins": "wheels", "installed": "wheels"},
}
_BY_FULL_NAME = {f"{_PACKAGE}.{module}": names for module, names in _MOVED.items()}


def _load(home: str, name: str) -> Any:
    return getattr(importlib.import_module(f"{__name__}.{home}"), name)


class _Module(types.ModuleType):
    """Python 3.6 has no `__getattr__` for modules."""

    def __getattr__(self, name: str) -> Any:
        moved = _BY_FULL_NAME[self.__name__]
        if name not in moved:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return _load(moved[name], name)


class _Member:
    """A method or a property that is imported when it is first used."""

    def __init__(self, home: str, name: str) -> None:
        self._home, self._name = home, name

    def __get__(self, instance: object, owner: Optional[type] = None) -> Any:
        return _load(self._home, self._name).__get__(instance, owner)


def keep(module_name: str) -> None:
    """Give a module its old names back. It calls this in its last line."""
    module = sys.modules[module_name]
    module.__class__ = _Module
    for name, home in _BY_FULL_NAME[module_name].items():
        owner, _, member = name.partition(".")
        if member:
            setattr(getattr(module, owner), member, _Member(home, member))


def keep_recipe(recipe: Any) -> None:
    """The same for a recipe, whose `catalog` used to be called `releases`."""
    if "catalog" in vars(recipe):
        recipe.releases = _Member("directives", "releases")
    elif "releases" in vars(recipe):
        recipe.catalog = recipe.releases
    if recipe.__module__ in _BY_FULL_NAME:
        keep(recipe.__module__)
