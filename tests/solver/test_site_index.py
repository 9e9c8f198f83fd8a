"""Under `activate` or the module, any environment that a user makes gets the site's JAX.

The site has the older of two tiny JAX releases, and the users' index has both.
"""

import copy
import json
import re
import shutil
import sys
from functools import partial

import pytest

from support import layouts, modules, run, slow, snapshot, spacks, tiny
from support.small_site import LOOK, NEW, OLD, Site, expected

SITES = expected(OLD, mine=False)

#: As mpi4jax does, it notes the JAX that it was built against.
_BACKEND = """
import jax, tiny
def build_wheel(folder, *arguments, **options):
    contents = {"compiled.py": f"built_for = {jax.__version__!r}"}
    return tiny.wheel(folder, "compiled", "1.0", contents=contents).name
"""
_BUILT = """
[build-system]
requires = ["jax"]
build-backend = "backend"
backend-path = ["."]
"""


@pytest.fixture(scope="module")
def installed(folder):
    """A folder and a module of one Spack."""
    site, spack = Site(folder / "site"), spacks.Spack(folder / "spack")
    site.variables.update(spack.variables, SPACK_ROOT=spack.as_root())
    site.run(*site.arguments(OLD), "--engine=spack")
    site.load = modules.of_folder(site.dir, folder / "module", partial(site.run, "spack"))
    (site.prefix,) = folder.glob("spack/store/*/jax-venv-*")
    tiny.plugin(site.wheels, OLD, "cuda12")
    tiny.pjrt(site.wheels, OLD, "cuda12")
    tiny.wheel(site.wheels, "optimiser", "1.0", headers=["Requires-Dist: jax"])
    layouts.write(site.top, {"look.py": LOOK})
    return site.save()


@pytest.fixture
def site(installed):
    return installed.restore()


@pytest.fixture
def on_module(site):
    return partial(site.shell, setup=site.load)


@pytest.fixture(params=["folder", "module"])
def shell(request, site):
    return site.shell if request.param == "folder" else request.getfixturevalue("on_module")


def seen(done):
    return json.loads(done.stdout.splitlines()[-1])


def write_project(site, *needs):
    text = f'[project]\nname = "work"\nversion = "1"\ndependencies = {list(needs)}\n'
    layouts.write(site.top, {"pyproject.toml": text + 'requires-python = ">=3.9"\n'})


@pytest.mark.parametrize("need", [slow("jax"), "jax[cuda12]", slow(f"jax=={OLD}"), "optimiser"])
def test_uv_run(site, shell, need):
    write_project(site, need)
    assert seen(shell("uv run look.py")) == SITES
    assert list(site.top.glob(".venv/lib/*/*/*cuda*")) == []


def test_uv_run_refuses_a_project_that_needs_another_jax(site, shell):
    write_project(site, f"jax>={NEW}")
    assert "No solution" in shell("uv run look.py", ok=False).stderr


_LOCK_AGAIN = "uv lock --upgrade-package jax --upgrade-package jaxlib; uv run look.py"


@pytest.mark.slow
def test_a_lock_from_another_machine_is_cured_as_the_guide_says(site, shell):
    write_project(site, "jax[cuda12]")
    site.shell(f"uv lock --python {sys.executable}", setup="")
    assert "+rocm" not in (site.top / "uv.lock").read_text()
    assert seen(shell(_LOCK_AGAIN)) == SITES


@pytest.mark.slow
def test_a_project_follows_its_folder_to_a_new_jax(site):
    write_project(site)
    assert seen(site.shell("uv add jax; uv run look.py")) == SITES
    site.install(NEW)
    assert seen(site.shell(_LOCK_AGAIN)) == expected(NEW, mine=False)


@pytest.mark.slow
def test_constraints_on_uvs_command_line_leave_the_sites_jax(shell):
    script = "uv venv; echo 'mine<2' > own.txt; uv pip install -p .venv -c own.txt jax"
    assert seen(shell(f"{script}; .venv/bin/python look.py")) == SITES


def test_uv_run_in_the_folders_own_venv(site):
    write_project(site, "jax")
    assert seen(site.shell("uv run --active look.py")) == SITES


def test_a_plain_venv_with_pip(shell):
    script = """
        python -m venv plain; source plain/bin/activate
        pip install optimiser 'jax[cuda12]'
        pip list | grep cuda && exit 1
        spack-jax doctor --help
        python look.py
    """
    assert seen(shell(script)) == SITES


@pytest.mark.parametrize("options", ["", slow("--python $(which python)")])
def test_a_plain_venv_with_uv(shell, options):
    script = f"uv venv {options}; source .venv/bin/activate; uv pip install jax; python look.py"
    assert seen(shell(script)) == SITES


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_the_extra_for_cuda_changes_nothing(site, installer):
    before = site.shell("pip freeze").stdout
    assert site.shell(f"{installer} install -q 'jax[cuda12]'; pip freeze").stdout == before


@pytest.mark.parametrize(
    "installer",
    ["pip", f"{sys.executable} -m pip --python $VIRTUAL_ENV", "uv pip"],
    ids=["pip", "new pip", "uv"],
)
def test_an_isolated_build_gets_the_sites_jax(site, installer):
    layouts.write(site.top / "compiled", {"pyproject.toml": _BUILT, "backend.py": _BACKEND})
    shutil.copy(tiny.__file__, site.top / "compiled")
    site.shell(f"{installer} install ./compiled")
    assert (site.packages / "compiled.py").read_text() == f"built_for = '{OLD}'"


def test_a_frozen_jax_cannot_be_had_by_accident(site):
    site.shell("pip freeze > frozen.txt; uv venv elsewhere")
    done = site.shell("uv pip install -p elsewhere -r frozen.txt", setup="", ok=False)
    assert re.search(r"jax==0\.90\.0\+rocm7\.14\.0\.h\w+", done.stderr)
    assert (
        seen(site.shell("uv pip install -p elsewhere -r frozen.txt; elsewhere/bin/python look.py"))
        == SITES
    )


def test_the_folders_constraints_serve_a_venv_with_nothing_active(site):
    pip = f"{sys.executable} -m pip --python plain"
    script = f"uv venv -p {sys.executable} plain; {pip} install -c env/constraints.txt jax"
    assert seen(site.shell(f"{script}; plain/bin/python look.py", setup="")) == SITES


def test_the_users_own_index_and_constraints_still_apply(site, shell):
    tiny.wheel(site.top / "own/private", "private", "1.0")
    tiny.wheel(site.top / "own/private", "private", "2.0")
    tiny.jax(site.top / "own/jax", NEW)
    for page in site.top.glob("own/*"):
        links = (f'<a href="{path.name}">{path.name}</a>' for path in page.iterdir())
        (page / "index.html").write_text("".join(links))
    layouts.write(site.top, {"own.txt": "private<2\n"})
    theirs = {"UV_INDEX": site.top / "own", "UV_CONSTRAINT": site.top / "own.txt"}
    script = "uv venv; uv pip install -p .venv private jax; uv pip freeze -p .venv"
    frozen = shell(script, **theirs).stdout
    assert "private==1.0" in frozen
    assert f"jax=={OLD}+rocm" in frozen


def test_the_command_that_the_guard_names_can_be_run(shell):
    report = json.loads(shell("spack-jax doctor --json", ok=None).stdout)
    assert {each["check"]: each["status"] for each in report["findings"]}["libraries"] == "passed"


def test_a_venv_of_ones_own_takes_packages_and_leaves_the_sites_alone(site, shell, folder):
    layouts.write(site.top, {".config/pip/pip.conf": f"[global]\nconstraint = {site.top}/own.txt"})
    layouts.write(site.top, {"own.txt": "mine<1\n"})
    layouts.write_project(site.top / "checkout", "numpy", "__version__ = '1.0'")
    before = {**snapshot(site.dir), **snapshot(folder / "spack/store"), **snapshot(site.home)}
    script = f"""
        spack-jax venv own; source own/bin/activate
        uv pip install optimiser
        pip install mine && exit 1
        pip install jax=={NEW} && exit 1
        pip install --ignore-installed --no-deps numpy==1.26.4
        pip install -e ./checkout
        python -c "import importlib.metadata as m; assert len(m.files('jax')) > 5"
        python look.py
    """
    assert seen(shell(script, PYTHONDONTWRITEBYTECODE=1)) == {**SITES, "numpy": "1.0"}
    assert {
        **snapshot(site.dir),
        **snapshot(folder / "spack/store"),
        **snapshot(site.home),
    } == before


@pytest.mark.slow
def test_a_venv_on_the_module_has_links_in_place_of_its_files(site, on_module):
    on_module("jax-venv own; jax-venv own")
    paths = [
        path for path in site.top.glob("own/lib/*/*/[jn]*/**/*.*") if "-info" not in str(path)
    ]
    assert len(paths) > 15
    assert [path for path in paths if not path.is_symlink()] == []
    assert list(site.top.rglob("own/**/*.whl")) == []


@pytest.mark.parametrize(
    "installer", ["uv pip", f"{sys.executable} -m pip --python $(which python)"], ids=["uv", "pip"]
)
def test_nothing_can_be_installed_into_the_module(site, on_module, installer):
    done = on_module(f"{installer} install mine", ok=None)
    assert done.returncode
    assert "run jax-venv DIR" in " ".join(done.stderr.split())
    assert list(site.prefix.rglob("mine*")) == []


def test_uv_runs_a_script_with_no_project(on_module):
    assert seen(on_module("uv run --with jax,mine look.py")) == expected(OLD)


def test_a_new_install_has_no_file_that_looks_old_to_a_purge(site, folder):
    assert run("find", folder / "spack/store", site.dir, "-mtime", "+30").stdout == ""


def test_gc_keeps_what_an_environment_from_the_folders_lock_needs(site, folder):
    shutil.copytree(site.dir, site.top / "own", ignore=shutil.ignore_patterns("[!s]*", "*.json"))
    shutil.rmtree(site.dir)
    site.run("gc")
    setup = site.run("spack", "-e", "own", "load", "--sh", "py-jax").stdout
    assert seen(site.shell("python look.py", setup)) == SITES


@pytest.mark.slow
def test_a_module_from_a_build_cache_offers_the_jax_of_its_own_store(site, folder, tmp_path):
    spack, other = partial(site.run, "spack", "-e", folder / "module"), spacks.Spack(tmp_path)
    spack("buildcache", "push", "--unsigned", "--update-index", tmp_path / "cache")
    site = copy.copy(site)
    site.variables = {**site.variables, **other.variables, "SPACK_ROOT": other.as_root()}
    (folder / "spack/store").rename(folder / "away")
    try:
        env = shutil.copytree(folder / "module", tmp_path / "module")
        shutil.rmtree(env / "modules")
        spack = partial(site.run, "spack", "-e", env)
        spack("mirror", "add", "--unsigned", "fleet", tmp_path / "cache")
        spack("install", "--use-buildcache", "only")
        spack("module", "tcl", "refresh", "-y")
        write_project(site, "jax")
        load = f"{modules.using('tcl', env)}\nmodule load jax"
        for script in ("python look.py", "uv run look.py", "jax-venv own; own/bin/python look.py"):
            assert seen(site.shell(script, load)) == SITES
        assert run("grep", "-rlF", folder / "spack", site.top / ".venv", ok=None).stdout == ""
    finally:
        (folder / "away").rename(folder / "spack/store")


def test_a_folder_from_spack_needs_neither_its_store_nor_the_home(site, folder):
    shutil.rmtree(site.home)
    (folder / "spack/store").rename(folder / "away")
    try:
        write_project(site, "jax")
        assert seen(site.shell("uv run look.py")) == SITES
        assert site.look() == SITES
    finally:
        (folder / "away").rename(folder / "spack/store")
