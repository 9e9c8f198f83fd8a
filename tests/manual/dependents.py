"""Solves each builtin recipe that depends on one that we hide, and builtin's newest of those.

    scripts/dev tests/manual/dependents.py [SPEC ...]

It fails if a spec solves only without this repository. It puts Spack's own logic program to the
solver but stops at the first solution, and still takes most of an hour.
"""

import re
import sys
import tempfile
from pathlib import Path

from spack_jax import ROOT
from spack_jax.spack_driver import pinned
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
    ours = {path.parent.name.replace("_", "-") for path in ROOT.glob("packages/*/package.py")}
    for recipe in sorted(pinned.builtin_repository().glob("packages/*/package.py")):
        name, text = recipe.parent.name.replace("_", "-"), recipe.read_text()
        if name in ("py-jax", "py-jaxlib"):
            continue
        if name in ours:
            name += "@=" + re.search(r'\bversion\(\s*"(\d.*?)"', text)[1]
        elif not ours & set(re.findall(r'(?m)^ +depends_on\(f?"([\w-]+)', text)):
            continue
        yield name + SWITCHES.get(name, "")
        if re.search(r'"py-jaxlib[^"]*cuda', text):
            yield f"{name}+cuda cuda_arch=80"


def main():
    specs, solved, lost = sys.argv[1:] or list(dependents()), 0, []
    # Builtin's JAX needs Clang, and SciPy needs Fortran.
    site = {**spacks.gcc(fortran=True), **spacks.clang()}
    site["llvm"]["buildable"] = True  # Numba wants an older one
    with tempfile.TemporaryDirectory() as scratch:
        alone = spacks.Spack(Path(scratch, "alone"), site, stub=False, project=None)
        with alone, spacks.Spack(Path(scratch, "ours"), site, stub=False) as ours:
            for spec in specs:
                found = ours.ask("any_solution", spec, ["py-jaxlib"])
                if found is not None:
                    solved += 1
                    outcome = "solves" if "py-jaxlib" in found else "solves with no JAX"
                elif alone.ask("any_solution", spec, []) is None:
                    outcome = "has no solution in builtin either"
                else:
                    lost.append(spec)
                    outcome = "solves only in builtin"
                print(f"{spec}: {outcome}", flush=True)
    print(f"of {len(specs)} specs, {solved} solve; lost: {lost}")
    return bool(lost)


if __name__ == "__main__":
    sys.exit(main())
