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


class Hidden:
    """Make it above the class: Spack gives each directive to the next class that is finished.

    It is empty where this builtin has no such recipe.
    """

    def __init__(self, package: str) -> None:
        self.recipe: Any = None
        self.versions: Dict[str, Dict[str, Any]] = {}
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
