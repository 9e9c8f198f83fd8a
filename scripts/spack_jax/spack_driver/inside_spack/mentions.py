"""Run by `spack python`: prints the packages that some recipes mention, as JSON.

With `--providers` a virtual one gives way to those. For that, Spack indexes all of builtin.
"""

import json
import os
import sys
from typing import Any, Iterator

import spack.repo
import spack.spec

_PROVIDERS = "--providers"


def _specs(value: Any) -> Iterator[Any]:
    """Yield the specs in a recipe's record of its directives, however deep they lie."""
    if isinstance(value, spack.spec.Spec):
        yield from value.traverse()
    elif isinstance(value, dict):
        yield from _specs(list(value.items()))
    elif isinstance(value, (list, tuple, set)):
        for each in value:
            yield from _specs(each)
    elif hasattr(value, "spec"):  # a dependency
        yield from _specs(value.spec)


def main() -> None:
    dependencies: "set[str]" = set()
    with_variants: "set[str]" = set()
    for name in filter(spack.repo.PATH.exists, set(sys.argv[1:]) - {_PROVIDERS}):
        recipe = spack.repo.PATH.get_pkg_class(name)
        dependencies.update(recipe.dependency_names())
        rules = [recipe.dependencies, recipe.conflicts, recipe.requirements, recipe.provided]
        specs = _specs([*rules, recipe.variants])
        with_variants.update(spec.name for spec in specs if spec.name and spec.variants)
    if _PROVIDERS in sys.argv:
        for name in set(filter(spack.repo.PATH.is_virtual, dependencies)):
            dependencies.remove(name)
            dependencies.update(spec.name for spec in spack.repo.PATH.providers_for(name))
    print(json.dumps([sorted(dependencies), sorted(with_variants)]), flush=True)
    os._exit(0)  # Python would take long to free the recipes


main()
