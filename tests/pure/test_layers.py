"""Imports follow the picture in docs/maintaining.md, which this reads."""

import ast
import re

from spack_jax import ROOT
from support import surface

MODULES = surface.modules(ROOT)


def short(module):
    return module.removeprefix("spack_repo.jax_rocm.")


def read_picture():
    """The modules of each layer, and the layers that its arrow points at."""
    picture = (ROOT / "docs/maintaining.md").read_text().split("```text\n")[1].partition("```")[0]
    members, arrows = {}, {}
    for name, inside, targets in re.findall(r"│ (.{15})(.*)│(?: ─▶ (.*))?", picture):
        if name.strip():  # else the line goes on with the layer above
            layer = name.strip()
            arrows[layer] = set(filter(None, targets.split(", ")))
        members.update(dict.fromkeys(inside.split(), layer))
    return members, arrows


MEMBERS, ARROWS = read_picture()


def layer_of(module):
    """By its own name or its package's. The old names have none, and may use any."""
    name = short(module)
    while name and name not in MEMBERS:
        name = name.rpartition(".")[0]
    assert name or short(module).startswith("_released"), f"the picture lacks {module}"
    return MEMBERS.get(name)


def below(layer):
    return {layer}.union(*map(below, ARROWS[layer]))


def imports(module):
    path = MODULES[module]
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            source = ".".join([*start, *filter(None, [node.module])])
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in MODULES else source


def test_the_picture_names_only_what_exists():
    packages = {short(module).partition(".")[0] for module in MODULES}
    assert len(ARROWS) > 5 and set(MEMBERS) <= packages | set(map(short, MODULES))


def test_every_import_follows_the_arrows():
    edges = [(module, used) for module in MODULES for used in imports(module) if used in MODULES]
    wrong = [
        f"{short(module)} imports {short(used)}"
        for module, used in edges
        if layer_of(module) and layer_of(used) and layer_of(used) not in below(layer_of(module))
    ]
    assert len(edges) > 200 and not wrong


def test_only_the_recipes_layer_imports_spack():
    users = {m for m in MODULES for used in imports(m) if re.match(r"spack\b|.*\.builtin\.", used)}
    # Spack itself runs these.
    scripts = {"spack_jax.setup.fence", "spack_jax.setup._mentions"}
    assert {layer_of(module) for module in users - scripts} == {"recipes", None}


def test_no_recipe_imports_another_or_an_old_name():
    recipes = [module for module in MODULES if short(module).startswith("packages.")]
    used = {short(name) for recipe in recipes for name in imports(recipe)}
    unwanted = ("packages", "directives", "variants", "_released")
    assert len(recipes) >= 6 and not [name for name in used if name.startswith(unwanted)]


def test_each_test_that_the_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/maintaining.md").read_text()))
    code = "".join(path.read_text() for path in ROOT.glob("tests/*/test_*.py"))
    assert named and named <= set(re.findall(r"def (test_\w+)", code))


def test_install_flows_one_way():
    """No step imports a later one."""
    steps = ["request", "_site", "_selection", "plan", "downloads", "spack_engine", "_engines"]
    steps = [f"spack_jax.setup.{step}" for step in [*steps, "folder"]]
    for number, step in enumerate(steps):
        assert not set(imports(step)) & set(steps[number:]), step
