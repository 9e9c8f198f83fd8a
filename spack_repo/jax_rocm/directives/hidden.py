"""What a recipe of builtin says, so that ours of the same name can keep its versions working.

Ours cannot inherit from it: its unconditional needs, such as Bazel, would hold for our wheels too.
"""

import importlib
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

import spack.deptypes

from .catalog import Catalog


class Dependency(NamedTuple):
    spec: str
    when: Optional[str]
    types: Tuple[str, ...]


class Variant(NamedTuple):
    """One of builtin's that our recipe lacks. Spack stops at any spec that names such a one."""

    name: str
    #: For `variant()`.
    arguments: Dict[str, Any]
    #: The spec of its default. A flag is off, so that it adds nothing to a wheel unasked.
    unused: str


#: The variants of our own recipes, but for `build_system` and those that the table gives them.
OWN_VARIANTS = {
    "py-equinox": "cuda cuda_arch",
    "py-jax": "amdgpu_target cuda cuda_arch local_version older_rocm rocm xla",
    "py-jax-cuda-pjrt": "cuda_arch local_version nccl xla",
    "py-jax-cuda-plugin": "cuda_arch nccl",
    "py-jax-rocm-pjrt": "amdgpu_target local_version older_rocm xla",
    "py-jax-rocm-plugin": "amdgpu_target older_rocm",
    "py-jaxlib": "amdgpu_target cuda cuda_arch local_version nccl older_rocm rocm xla",
    "py-mpi4jax": "cuda cuda_arch rocm",
}


def _variant(name: str, definitions: List[Any]) -> Variant:
    """Merge its definitions into one, since their conditions may not suit our recipe."""
    last = definitions[-1]
    arguments = {"default": False, "description": last.description}
    if isinstance(last.default, bool):
        return Variant(name, arguments, f"~{name}")

    def is_value(value: str) -> bool:
        return any(each.single_value_validator(value) for each in definitions)

    arguments.update(default=last.default, multi=last.multi, values=is_value)
    return Variant(name, arguments, f"{name}={last.default}")


class Hidden:
    """Make it above the class: Spack gives each directive to the next class that is finished.

    It is empty where this builtin has no such recipe.
    """

    def __init__(self, package: str) -> None:
        self.recipe: Any = None
        self.versions: Dict[str, Dict[str, Any]] = {}
        self.variants: List[Variant] = []
        self.dependencies: List[Dependency] = []
        #: The spec, the condition and the message of each.
        self.conflicts: List[Tuple[str, Optional[str], Optional[str]]] = []
        name = f"spack_repo.builtin.packages.{package.replace('-', '_')}.package"
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not name.startswith(str(error.name)):
                raise
            return
        self.recipe = getattr(module, "".join(map(str.capitalize, package.split("-"))))
        self.versions = {str(number): how for number, how in self.recipe.versions.items()}
        own = ["build_system", *OWN_VARIANTS.get(package, "").split()]
        self.variants = [
            _variant(name, [each for _, each in self.recipe.variant_definitions(name)])
            for name in self.recipe.variant_names()
            if name not in own
        ]
        self.dependencies = [
            Dependency(str(on.spec), str(when) or None, spack.deptypes.flag_to_tuple(on.depflag))
            for when, by_name in self.recipe.dependencies.items()
            for on in by_name.values()
        ]
        self.conflicts = [
            (str(spec), str(when) or None, message)
            for when, pairs in self.recipe.conflicts.items()
            for spec, message in pairs
        ]


class LibraryCatalog(Catalog):
    """A library's share of the table, with builtin's recipe. Make it above the class too."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.hidden = Hidden(self.project.package)
