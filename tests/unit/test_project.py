"""Rules that the whole tree keeps."""

import ast
import collections
import hashlib
import json
import re
import sys

import grimp
import pytest

from spack_jax import REPOSITORY, ROOT, cli
from spack_jax.folder import store
from spack_jax.release import table_file
from spack_jax.spack_driver import externals
from spack_repo.jax_rocm.guard import copies
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit import components
from support import HERE

RECIPES = sorted(ROOT.glob("packages/*/package.py"))


def modules():
    """Name each module of the product, with its file."""
    for top in (REPOSITORY, ROOT / "scripts", ROOT / "packages"):
        yield from sorted(top.rglob("*.py"))


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def test_no_modules_name_starts_with_an_underscore():
    paths = [path.relative_to(ROOT) for path in modules()]
    assert len(paths) > 200
    assert [path for path in paths if any(map(is_private, path.parts))] == []


def private_names_from_elsewhere(text):
    """List the `_names` that some code imports, or uses on an object, and does not define."""
    nodes = list(ast.walk(ast.parse(text)))
    own = {
        node.name
        for node in nodes
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
    }
    stores = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    own |= {
        node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
        for node in stores
    }
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)} - own
    used |= {a.name for node in nodes if isinstance(node, ast.ImportFrom) for a in node.names}
    for node in nodes:  # as in monkeypatch.setattr(module, "_x") and patch("module._x")
        if isinstance(node, ast.Call) and re.search(r"attr$|patch", ast.unparse(node.func)):
            texts = (each.value for each in node.args[:2] if isinstance(each, ast.Constant))
            used |= {part for text in texts for part in str(text).split(".")} - own
    return set(filter(is_private, used))


@pytest.mark.parametrize(
    "text",
    [
        "from a import _x",
        "a._x",
        "class B(A): f = lambda s: s._x()",
        "monkeypatch.setattr(a, '_x', 1)",
        "mock.patch('a._x.y')",
    ],
)
def test_what_counts_as_a_private_name_from_elsewhere(text):
    assert private_names_from_elsewhere(text) == {"_x"}


def test_no_private_name_of_ours_leaves_its_file():
    paths = [*modules(), *ROOT.glob("benchmarks/*.py"), *ROOT.glob("tests/*/*.py")]
    texts = {path: path.read_text() for path in paths}
    pattern = r"(?m)(?:^ *(?:def |class |self\.)|^)(_[A-Za-z]\w*)\b(?=[(:,]| =)"
    ours = {name for text in texts.values() for name in re.findall(pattern, text)}
    ours -= {"_replace"}  # also a method of every NamedTuple
    found = {path: private_names_from_elsewhere(text) & ours for path, text in texts.items()}
    assert len(ours) > 300
    assert {path: names for path, names in found.items() if names} == {}


def test_only_the_table_and_one_module_spell_a_wheels_name():
    folders = ("packages", "spack_repo", "scripts", ".github", "environments", "benchmarks")
    paths = [
        p for f in folders for p in (ROOT / f).rglob("*") if p.is_file() and p.suffix != ".pyc"
    ]
    # Comments, such as the recipes' lists of releases, may.
    spelling = {
        p.name for p in paths if re.search(rb"(?m)^[^#]*?jax[_-](rocm|cuda)\d", p.read_bytes())
    }
    assert len(paths) > 50
    assert spelling - {"wheel_names.py"} == {"releases.json"}


def test_what_follows_from_the_table_is_fresh():
    derived = table_file.derived_files(load_table())
    assert len(derived) == 3
    assert [path for path, text in derived.items() if path.read_text() != text] == []


@pytest.mark.parametrize("kind", ["plugin", "pjrt"])
def test_a_rocm_recipe_names_every_component_that_a_wheel_may_need(kind):
    tree = ast.parse((ROOT / f"packages/py_jax_rocm_{kind}/package.py").read_text())
    loops = [node for node in ast.walk(tree) if isinstance(node, ast.For)]
    lists = [loop.iter for loop in loops if "wheels_using" in ast.unparse(loop.body)]
    named = {name for each in lists for name in ast.literal_eval(each)}
    with_libraries = {name for name, each in components.ROCM.items() if each.libraries}
    assert named == with_libraries - {"hip"} | set(components.SYSTEM.values())


def code_of(text):
    """Reduce a module to what it does. Docstrings, comments and layout go; all else stays."""

    def words(node):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        if isinstance(node, ast.AST):
            # Pythons differ in their empty fields, and in the empty parts of an f-string.
            values = [value for _, value in ast.iter_fields(node) if value not in (None, [], "")]
            if values or not isinstance(node, ast.Constant) or node.value is None:
                yield from (type(node).__name__, *words(values), ")")
        elif isinstance(node, list):
            for each in node:
                yield from words(each)
        else:
            yield repr(node)

    return " ".join(words(ast.parse(text)))


def test_a_string_is_code_and_a_docstring_is_not():
    text = 'def f():\n    """Doc."""\n    return """if hook: run()"""  # why\n'
    assert code_of(text) == code_of(text.replace("Doc", "More").replace("why", "because"))
    assert code_of(text) != code_of(text.replace("if hook", "if False"))


def install_code_digest():
    """Digest the shared code that decides what lands in a prefix."""
    folders = ("build_systems", "install_wheels", "toolkit", "venvs")
    paths = {path for name in folders for path in (REPOSITORY / name).rglob("*.py")}
    others = ["directives/options.py", "common/wheel_names.py"]
    others += ["common/bytecode_dates.py", "common/site_index.py"]
    paths.update(REPOSITORY / name for name in [*copies.CARRIED, "guard/copies.py", *others])
    code = "".join(code_of(path.read_text()) for path in sorted(paths))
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
    recorded = json.loads((HERE.parent / "data/install_revision.json").read_text())
    assert sum(recorded["revisions"].values()) == store.REVISION


def test_a_wheel_carries_what_the_guard_imports_and_no_more():
    graph = grimp.build_graph("spack_repo.jax_rocm", cache_dir=None)
    guard = "spack_repo.jax_rocm.guard.hooks"
    paths = (
        name.split(".", 2)[2].replace(".", "/")
        for name in {guard, *graph.find_upstream_modules(guard)}
    )
    assert {f"{path}.py" for path in paths} == set(copies.CARRIED)


def test_no_name_has_two_meanings_in_the_guards_one_file():
    meanings = collections.defaultdict(set)
    for node in ast.parse(copies.one_file()).body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:  # typing's Sequence serves as well as collections.abc's
                meanings[alias.name].add(type(node))
        elif hasattr(node, "name"):
            meanings[node.name].add(node.lineno)
        else:
            for each in ast.walk(node):
                if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
                    in_a_loop = any(
                        each in ast.walk(c)
                        for c in ast.walk(node)
                        if isinstance(c, ast.comprehension)
                    )
                    meanings[each.id].update([] if in_a_loop else [node.lineno])
    assert len(meanings) > 150
    assert [name for name, some in meanings.items() if len(some) > 1] == []


def test_what_spack_imports_is_python_3_6_and_the_standard_library():
    layers = ("common", "toolkit", "table", "rules", "directives", "build_systems")
    paths = [path for name in layers for path in (REPOSITORY / name).rglob("*.py")]
    paths += REPOSITORY.glob("trials/**/__init__.py")
    assert len(paths) > 40
    imported = set()
    for path in [*RECIPES, *paths]:
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 6))):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    standard = sys.stdlib_module_names - {"__future__", "dataclasses"}
    others = {name for name in imported if name.split(".")[0] not in {*standard, "spack_repo"}}
    assert others == {"spack.package", "spack.deptypes"}


def test_the_docs_install_every_tool():
    page = (ROOT / "docs/reference/environments.md").read_text()
    (line,) = re.findall(r"pip install (numpy .*)", page)
    assert set(externals.BUILD_PACKAGES) < set(line.split())


@pytest.mark.parametrize("name", sorted(set(cli.COMMANDS) - {"spack"}))
def test_each_help_has_an_example_that_parses(name, capsys):
    module = cli.COMMANDS[name]
    with pytest.raises(SystemExit):
        cli.main([name, "--help"])
    assert "example: spack-jax" in capsys.readouterr().out
    assert (
        cli.parser().parse_args(module.EXAMPLE.partition(" > ")[0].split()[1:]).run is module.run
    )


def test_the_version_is_the_changelogs_newest(capsys):
    with pytest.raises(SystemExit):
        cli.main(["--version"])
    newest = re.search(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text())[1]
    assert capsys.readouterr().out == f"spack-jax {newest}\n"
