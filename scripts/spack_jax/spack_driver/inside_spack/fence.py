"""Run by `spack python`: prints the packages just outside a set, as JSON."""

import json
import sys

import spack.repo


def main() -> None:
    inside, repository = set(sys.argv[1:]), spack.repo.PATH
    outside: "set[str]" = set()
    for name in filter(repository.exists, inside):
        for dependency in repository.get_pkg_class(name).dependency_names():
            if repository.is_virtual(dependency):
                outside.update(spec.name for spec in repository.providers_for(dependency))
            else:
                outside.add(dependency)
    print(json.dumps(sorted(outside - inside)))


main()
