"""Three small libraries on top of JAX, each an entry of a table and a recipe with no logic."""

from support import layouts, tiny
from support.in_process import spack_jax

RECIPE = '''
from spack_repo.jax_rocm.directives import needs, refusals
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.build_systems.wheel import WheelPackage

from spack.package import *


class {name}(WheelPackage):
    """A stand-in."""

    catalog = Catalog("{distribution}")

    for number, source in catalog.versions().items():
        version(number, **source)
    for extra in catalog.extras():
        variant(extra.name, default=False, when=extra.when, description="An extra")
    for need in needs.python_packages(catalog):
        depends_on(need.spec, when=need.when, type=("build", "run"))
    for refusal in refusals.of_wheels(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
'''


def add(project, wheels):
    """space-saver needs JAX 0.99.0, and an extra of space-store, which needs the compiled quick.

    The recipes go into a copy of the project, and the table into the folder of wheels.
    """
    for name in ("space-saver", "space-store", "quick"):
        text = RECIPE.format(name="Py" + name.title().replace("-", ""), distribution=name)
        layouts.write(project, {f"packages/py_{name.replace('-', '_')}/package.py": text})
    needs = ["Requires-Dist: jax>=0.99,!=0.99.1,<0.100", "Requires-Dist: Space.Store[fast]"]
    tiny.wheel(
        wheels, "space_saver", "1.0", contents={"space/saver/__init__.py": ""}, headers=needs
    )
    extras = ["Provides-Extra: fast", 'Requires-Dist: quick>=2; extra == "fast"']
    extras += ["Provides-Extra: docs", 'Requires-Dist: unheard-of; extra == "docs"']
    tiny.wheel(
        wheels, "space_store", "3.1", contents={"space/store/__init__.py": ""}, headers=extras
    )
    compiled = {"quick/__init__.py": "", "quick/_core.abi3.so": tiny.library()}
    tiny.wheel(wheels, "quick", "2.0", f"cp310-abi3-{tiny.LINUX}", compiled)
    for version in ("0.99.0", "0.99.1", "0.100.0"):
        tiny.jax(wheels, version)
        tiny.jaxlib(wheels, version)
    spack_jax("release", "add", "--wheelhouse", wheels)
    others = ["--library=space-saver", "--library=space-store[fast]", "--library=quick"]
    spack_jax("release", "add", "--wheelhouse", wheels, *others)
