"""Rules that the whole tree keeps."""

import ast
import hashlib
import json
import re
import sys

import pytest

from spack_jax import REPOSITORY, ROOT, cli, externals
from spack_repo.jax_rocm.wheels import _guarding
from support import HERE, find_python, helper, run, spack_jax

RECIPES = sorted(ROOT.glob("packages/*/package.py"))


def test_only_the_naming_module_and_the_table_spell_a_wheels_name():
    folders = ("packages", "spack_repo", "scripts", ".github", "environments", "benchmarks")
    paths = [
        p for f in folders for p in (ROOT / f).rglob("*") if p.is_file() and p.suffix != ".pyc"
    ]
    spelling = {p.name for p in paths if re.search(rb"jax[_-](rocm|cuda)\d", p.read_bytes())}
    assert len(paths) > 50 and spelling - {"naming.py"} == {"releases.json"}


def install_code_digest():
    """Of the shared code that decides what lands in a prefix, less comments and layout."""
    folders = ("_guard", "bazel", "build_system", "layout", "wheels")
    paths = [path for name in folders for path in sorted(REPOSITORY.glob(f"{name}/*.py"))]
    paths += [REPOSITORY / name for name in _guarding.CARRIED if "*" not in name]
    others = ("_recipe_data/options.py", "_installers.py", "_store_imports.py")
    paths += [REPOSITORY / name for name in others]
    code = "".join(
        re.sub(r'(?s)""".*?"""|  # [^\n]*|\n *#[^\n]*|[\s,]', "", p.read_text()) for p in paths
    )
    return hashlib.sha256(code.encode()).hexdigest()[:16]


def test_a_change_to_shared_install_code_raises_the_question():
    revisions = {
        path.parent.name: int(re.search(r"install_revision = (\d+)", path.read_text())[1])
        for path in RECIPES
        if path.parent.name != "py_mpi4jax"  # Spack hashes all that installs it
    }
    now = {"digest": install_code_digest(), "revisions": revisions}
    assert json.loads((HERE.parent / "data/install_revision.json").read_text()) == now, (
        "Spack does not hash the shared code. If this change alters what lands in a prefix, raise "
        f"install_revision in the recipes. Either way, record {json.dumps(now)}"
    )


def test_the_stores_revision_follows_the_recipes():
    from spack_jax.setup import _store

    recorded = json.loads((HERE.parent / "data/install_revision.json").read_text())
    assert sum(recorded["revisions"].values()) == _store.REVISION


def test_what_spack_imports_is_python_3_6_and_the_standard_library():
    # Spack imports none of these, but for the list of the trials.
    later = ("wheels", "doctor", "_guard", "_trials", "wheels.py", "_site.py", "_driver.py")
    paths = [REPOSITORY / "_trials/__init__.py"] + [
        path
        for path in REPOSITORY.rglob("*.py")
        if set(path.relative_to(REPOSITORY).parts).isdisjoint(later)
    ]
    assert len(paths) > 40
    for path in [*RECIPES, *paths]:
        tree = ast.parse(path.read_text(), feature_version=(3, 6))
        modules = {
            n.module for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and not n.level
        }
        modules |= {a.name for n in ast.walk(tree) if isinstance(n, ast.Import) for a in n.names}
        standard = set(getattr(sys, "stdlib_module_names", modules)) - {
            "__future__",
            "dataclasses",
        }
        for module in modules:
            is_ours = module in ("spack.package", "spack.deptypes") or module.startswith(
                "spack_repo."
            )
            assert is_ours or module in standard or module.split(".")[0] in standard, (
                path,
                module,
            )


def test_the_admins_guide_installs_every_tool():
    (line,) = re.findall(r"pip install (numpy .*)", (ROOT / "docs/admin.md").read_text())
    assert set(externals.BUILD_PACKAGES) < set(line.split())


@pytest.mark.parametrize(
    "module",
    [m for m in cli._COMMANDS if not m.__name__.endswith(".spack")],
    ids=lambda m: m.EXAMPLE.split()[1],
)
def test_each_help_has_an_example_that_parses(module):
    words = module.EXAMPLE.partition(" > ")[0].split()[1:]
    assert "example: spack-jax" in spack_jax(words[0], "--help").stdout
    assert cli.parser().parse_args(words).run is module.run


def test_an_old_python_gets_a_message():
    python = find_python(6) or pytest.skip("there is no Python 3.6")
    assert "needs Python 3.9" in helper("--help", python=python, ok=False).stderr
    done = run(python, ROOT / "scripts/spack-jax", "--help", env={"PATH": "/none"}, ok=False)
    assert "needs Python 3.9" in done.stderr
