"""What a job imports from the store, and how many file calls that takes."""

import json
import py_compile
import sys
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from spack_jax.folder import user_venv
from spack_jax.host.interpreter import Interpreter
from spack_jax.host.venvs import create_venv_with_pip
from spack_repo.jax_rocm.common import venv_pointer
from support import environment, layouts, real, run, tiny
from support.in_process import install_wheels

COMPILED = EXTENSION_SUFFIXES[0]
FIRST = [
    *("lone.py", "lone.pyi", "both.py", "both/__init__.py", "beside.py", "beside/data.txt"),
    *("fast.py", f"fast{COMPILED}", "quick/__init__.py", f"quick/__init__{COMPILED}"),
    *("package/__init__.py", "package/inner/__init__.py", "package/inner/leaf.py"),
    *("space/one.py", "program", "Upper.py"),
]
SECOND = ["lone.py", "space/two.py", "last.py"]
NAMES = [
    *("lone", "both", "beside", "fast", "quick", "package", "package.inner.leaf", "space"),
    *("space.one", "space.two", "program", "upper", "last", "bare", "package.none", "none"),
]

DESCRIBE = """
import importlib.util, json, pkgutil, posix, sys
calls, stat = [], posix.stat
posix.stat = lambda path: calls.append(path) or stat(path)
import last, package.inner.leaf
count = sum("première" in path or "second" in path for path in calls)
specs = [importlib.util.find_spec(name) for name in sys.argv[1:]]
found = [
    s and [s.origin, s.cached, type(s.loader).__name__, list(s.submodule_search_locations or [])]
    for s in specs
]
inside = [each.name for each in pkgutil.walk_packages(package.__path__, "package.")]
print(json.dumps([found, inside, count]))
"""


@pytest.fixture
def sites(tmp_path):
    layouts.write(tmp_path / "première", dict.fromkeys(FIRST, ""))
    layouts.write(tmp_path / "second", dict.fromkeys(SECOND, ""))
    py_compile.compile(tmp_path / "second/last.py", tmp_path / "second/bare.pyc")
    return [str(tmp_path / name) for name in ("première", "gone", "second")]


def python_with(folder, pointer):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (real.site_of(folder) / venv_pointer.POINTER).write_text(pointer)
    return folder / "bin/python"


def test_it_finds_what_python_finds_in_fewer_calls(sites, tmp_path):
    pointers = {
        "plain": f"import sys; sys.path += {ascii(sites)}\n",
        "ours": user_venv.pointer(sites),
    }
    (*theirs, their_calls), (*ours, our_calls) = (
        json.loads(run(python_with(tmp_path / name, text), "-B", "-c", DESCRIBE, *NAMES).stdout)
        for name, text in pointers.items()
    )
    assert ours == theirs
    assert sum(map(bool, ours[0])) == 12
    assert our_calls == 4 < their_calls  # one for each module, to date its bytecode


def test_a_new_module_is_seen_at_once_outside_the_store_and_on_request_inside(sites, tmp_path):
    python = python_with(tmp_path / "venv", user_venv.pointer(sites[2:]))
    layouts.write(tmp_path / "second-hand", {"old.py": ""})
    code = """if True:
        import importlib, os, sys
        sys.path.append(os.path.abspath("second-hand"))
        import last, old
        open("second-hand/mine.py", "w"), open("second/late.py", "w")
        os.utime("second-hand", (0, 0))
        import mine
        importlib.invalidate_caches()
        import late
        print(late.__file__)
    """
    assert run(python, "-B", "-c", code, cwd=tmp_path).stdout == f"{sites[2]}/late.py\n"


def installed(folder, **variables):
    names = ["thing/__init__.py", "thing/tests/test_it.py", "thing/testing/__init__.py"]
    tiny.wheel(folder / "wheels", "thing", "1.0", contents=dict.fromkeys(names, "value = 1"))
    options = ["--prefix", folder / "prefix", "--with=thing"]
    install_wheels(folder / "wheels", *options, env=environment(**variables))
    return real.site_of(folder / "prefix")


def opened_by_import(site):
    code = """if True:
        import sys
        sys.addaudithook(lambda event, what: event == "open" and print(what[0].rpartition(".")[2]))
        import thing
        print(thing.value)
    """
    return run(sys.executable, "-B", "-c", code, env=environment(PYTHONPATH=site)).stdout.split()


def test_an_import_reads_the_source_only_if_it_has_been_edited(tmp_path):
    site = installed(tmp_path)
    assert {path.parents[1].name for path in site.rglob("*.pyc")} == {"thing", "testing"}
    assert opened_by_import(site) == ["pyc", "1"]
    (site / "thing/__init__.py").write_text("value = 22")
    assert opened_by_import(site) == ["pyc", "py", "22"]


def test_bytecode_outlasts_an_archive_that_drops_the_dates(tmp_path):
    site = installed(tmp_path, SOURCE_DATE_EPOCH=0)
    run("tar", "--mtime=@0", "-cf", "all.tar", "-C", site, "thing", cwd=tmp_path)
    run("tar", "-xf", "all.tar", cwd=tmp_path)
    assert opened_by_import(tmp_path) == ["pyc", "1"]


def test_a_new_venv_has_what_ensurepip_gives(tmp_path):
    ours, theirs = tmp_path / "l'été dernier", tmp_path / "theirs"
    create_venv_with_pip(Interpreter.at(), ours)
    run(sys.executable, "-m", "venv", theirs)
    listings = [run(venv / "bin/pip", "freeze", "--all").stdout for venv in (ours, theirs)]
    assert listings[0] == listings[1]
    assert "pip==" in listings[0]
    assert {path.name for path in ours.glob("bin/*")} == {p.name for p in theirs.glob("bin/*")}
