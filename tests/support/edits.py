"""Changes that a maintainer makes, to a copy of the project."""

import json

from spack_repo.jax_rocm.table.loading import read_table
from support import tables

SHARED = "spack_repo/jax_rocm"
TABLE = f"{SHARED}/releases.json"
ROCM_PJRT, CUDA_PJRT = (f"packages/py_jax_{gpu}_pjrt/package.py" for gpu in ("rocm", "cuda"))


def edit(project, name, old, new):
    text = (project / name).read_text()
    assert old in text, f"{name} no longer has {old!r}"
    (project / name).write_text(text.replace(old, new))


def grow(project, **more):
    """Add `releases`, `sources` or `trials` to the table."""
    known = json.loads((project / TABLE).read_text())
    known.update({key: known[key] + entries for key, entries in more.items()})
    (project / TABLE).write_text(json.dumps(known))
    read_table(str(project / TABLE))


def add_flax(project):
    """Flax 0.99.0, which has passed on JAX 0.10.2."""
    row = read_table(str(project / TABLE)).get("flax", "0.12.8").row
    trial = {"name": "flax", "version": "0.99.0", "passed": ["0.10.2"], "failed": {}}
    grow(
        project, releases=[json.loads(json.dumps(row).replace("0.12.8", "0.99.0"))], trials=[trial]
    )


def add_jax_with_new_needs(project):
    """JAX 0.99.0, which needs py-build and a component of ROCm that is new, rocshmem."""
    component = '    "rocshmem": Component(("rocshmem",)),\n'
    edit(
        project, f"{SHARED}/toolkit/components.py", '    "rocrand":', f'{component}    "rocrand":'
    )
    edit(project, f"{SHARED}/rules/needs.py", '"scipy", "ml', '"scipy", "build", "ml')
    edit(project, ROCM_PJRT, '"amdsmi", "hips', '"amdsmi", "rocshmem", "hips')
    jax, *others = tables.release("0.99.0", links=["librocshmem.so.1"])
    jax["requires"].append(["build", ""])
    grow(project, releases=[jax, *others])
