"""Solves each builtin recipe that depends on JAX, with this repository in front and without it.

    scripts/dev tests/manual/dependents.py [SPEC ...]

It takes most of an hour, and fails if a spec solves only without this repository.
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
}


def dependents():
    for recipe in sorted(pinned.builtin_repository().glob("packages/*/package.py")):
        name, text = recipe.parent.name.replace("_", "-"), recipe.read_text()
        if name != "py-jax" and re.search(r'depends_on\(\s*f?"py-jax(lib)?[@"+ ]', text):
            yield name + SWITCHES.get(name, "")
            if re.search(r'"py-jaxlib[^"]*\+cuda', text):
                yield f"{name}+cuda cuda_arch=80"


def outcome(graph):
    if "error" in graph:
        return f"no solution ({' '.join(graph['error'].split('reasons:')[-1].split())[:120]})"
    jaxlib = graph.get("py-jaxlib")
    return (
        f"jaxlib {jaxlib['version']} {jaxlib['variants']['build_system']}" if jaxlib else "no JAX"
    )


def main():
    specs, solved, lost = sys.argv[1:] or list(dependents()), [0, 0], []
    # Builtin's JAX needs Clang, and SciPy needs Fortran.
    site = {**spacks.gcc(fortran=True), **spacks.clang()}
    with tempfile.TemporaryDirectory() as scratch:
        alone = spacks.Spack(Path(scratch, "alone"), site, stub=False, project=None)
        with alone, spacks.Spack(Path(scratch, "ours"), site, stub=False) as ours:
            for spec in specs:
                before, after = graphs = [spack.ask("solve", spec) for spack in (alone, ours)]
                print(f"{spec}: builtin {outcome(before)}; ours {outcome(after)}", flush=True)
                solved = [n + ("error" not in graph) for n, graph in zip(solved, graphs)]
                lost += [spec] * ("error" in after and "error" not in before)
    print(f"of {len(specs)} specs, builtin solves {solved[0]} and we {solved[1]}; lost: {lost}")
    return bool(lost)


if __name__ == "__main__":
    sys.exit(main())
