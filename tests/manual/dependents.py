"""Solves each builtin recipe that depends on JAX, with this repository in front and without it.

    scripts/dev tests/manual/dependents.py [SPEC ...]

It fails if a spec solves only without this repository. It puts Spack's own logic program to the
solver but stops at the first solution, and still takes most of an hour.
"""

import re
import sys
import tempfile
from pathlib import Path

from spack_jax import pinned
from support import spacks

#: What brings JAX into the graph, where it is not there by default.
SWITCHES = {
    "py-dm-haiku": "+jax",
    "py-earth2mip": "+graphcast",
    "py-keras": " backend=jax",
    "py-tensorflow": "@2.12~cuda",
    "py-tensorflow-probability": "@0.25+jax",
}


def dependents():
    for recipe in sorted(pinned.builtin_repository().glob("packages/*/package.py")):
        name, text = recipe.parent.name.replace("_", "-"), recipe.read_text()
        if name != "py-jax" and re.search(r'(?m)^ +depends_on\(f?"py-jax(lib)?[@"+ ]', text):
            yield name + SWITCHES.get(name, "")
            if re.search(r'"py-jaxlib[^"]*cuda', text):
                yield f"{name}+cuda cuda_arch=80"


def outcome(found):
    if found is None:
        return "has no solution"
    return "solves" if "py-jaxlib" in found else "solves with no JAX"


def main():
    specs, solved, lost = sys.argv[1:] or list(dependents()), [0, 0], []
    # Builtin's JAX needs Clang, and SciPy needs Fortran.
    site = {**spacks.gcc(fortran=True), **spacks.clang()}
    site["llvm"]["buildable"] = True  # Numba wants an older one
    with tempfile.TemporaryDirectory() as scratch:
        alone = spacks.Spack(Path(scratch, "alone"), site, stub=False, project=None)
        with alone, spacks.Spack(Path(scratch, "ours"), site, stub=False) as ours:
            for spec in specs:
                before, after = found = [
                    s.ask("any_solution", spec, ["py-jaxlib"]) for s in (alone, ours)
                ]
                print(f"{spec}: builtin {outcome(before)}; ours {outcome(after)}", flush=True)
                solved = [n + (each is not None) for n, each in zip(solved, found)]
                if after is None and before is not None:
                    lost.append(spec)
    print(f"of {len(specs)} specs, builtin solves {solved[0]} and we {solved[1]}; lost: {lost}")
    return bool(lost)


if __name__ == "__main__":
    sys.exit(main())
