"""A folder is an ordinary venv that owns its files. Nothing that befalls the home can hurt it."""

import re
import shutil
import subprocess
import sys

import pytest

from spack_jax import ROOT
from support import SCRIPTS, copy_of_project, layouts, no_locks, run, spack_jax, tiny
from support.small_site import NEW, OLD, Site, expected


def test_nothing_lies_in_the_cache_and_a_folder_needs_no_home(tmp_path):
    site = Site(tmp_path, fresh=True)
    env = site.environment(HOME=tmp_path / "ada")
    for name in ("SPACK_JAX_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        env.pop(name, None)
    spack_jax(*site.arguments(), env=env)
    assert (tmp_path / "ada/.local/share/spack-jax").is_dir()
    assert not (tmp_path / "ada/.cache/spack-jax").exists()
    shutil.rmtree(tmp_path / "ada")
    assert site.look() == expected(mine=False)


def test_gc_cannot_hurt_a_folder_that_it_does_not_know(site):
    shutil.rmtree(site.home / "folders")
    assert "unused:" in site.run("gc").stdout
    assert site.look() == expected()


def test_a_new_folder_has_no_old_file_though_the_home_is_old(site):
    run("find", site.top, "-type", "f", "-exec", "touch", "-d", "60 days ago", "{}", "+")
    site.install(folder=site.top / "second")
    run("find", site.top, "-type", "f", "-mtime", "+30", "-delete")
    assert site.look(site.top / "second") == expected(mine=False)
    assert len(list(site.top.glob("second/venv/share/spack-jax/index/*.whl"))) == 4


def test_a_damaged_numpy_is_fetched_again_once_the_index_is_mended(empty_site):
    site, variables = empty_site, {"PIP_FIND_LINKS": empty_site.top / "index"}
    tiny.wheel(site.top / "index", "numpy", "2.3.0", swapped={"numpy/__init__.py": "damaged"})
    assert "is damaged" in site.install(variables=variables, ok=False).stderr
    tiny.wheel(site.top / "index", "numpy", "2.3.0")
    site.install(variables=variables)
    assert site.look() == expected(mine=False)


@pytest.mark.slow
def test_eight_installs_at_once_where_flock_does_not_work(tmp_path):
    site = Site(tmp_path, fresh=True)
    env = site.environment(LD_PRELOAD=no_locks.library())
    folders = [tmp_path / f"env-{number % 4}" for number in range(8)]
    commands = ([SCRIPTS / "spack-jax", *site.arguments(folder=each)] for each in folders)
    options = {"env": env, "stderr": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen([sys.executable, *command], **options) for command in commands]
    said = [each.communicate()[1] for each in runs]
    assert [each.returncode for each in runs] == [0] * 8, said
    assert [site.look(folder) for folder in folders[:4]] == [expected(mine=False)] * 4


def test_where_no_file_can_be_locked_the_wheels_go_in_without_spack(tmp_path):
    site = Site(tmp_path, fresh=True)
    env = site.environment(LD_PRELOAD=no_locks.library())
    install = [word for word in site.arguments() if word != "--engine=venv"]
    for command in ([*install, "--engine=spack"], ["spack", "find"]):
        assert "set SPACK_JAX_HOME" in spack_jax(*command, env=env, ok=False).stderr
    assert "Spack needs file locks" in spack_jax(*install, env=env).stderr
    assert site.look() == expected(mine=False)


def test_an_edit_to_jax_shows_in_its_folder_alone(site):
    site.install(folder=site.top / "second")
    site.shell("""echo 'print("here")' >> "$(python -Bc 'import jax; print(jax.__file__)')" """)
    assert site.shell("python -Bc 'import jax'").stdout == "here\n"
    assert run(site.top / "second/venv/bin/python", "-Bc", "import jax").stdout == ""


def test_a_folder_gets_a_new_guard(site, tmp_path):
    project = copy_of_project(tmp_path)
    with next(project.glob("spack_repo/jax_rocm/*guard/hooks.py")).open("a") as guard:
        guard.write("# a better guard\n")
    for path in project.glob("scripts/**/*store.py"):
        path.write_text(re.sub(r"(?m)^(_?REVISION = \d+)", r"\1 + 1", path.read_text()))
    site.run("install", "--dir", site.dir, root=project)
    code = "import jax_plugins; print(jax_plugins.__path__[-1])"
    said = site.shell(f"grep -rl 'a better guard' $(python -Bc '{code}')").stdout
    assert len(said.splitlines()) == 2


def test_install_puts_jax_back_after_uv_has_made_the_venv_its_own(site):
    tiny.wheel(site.wheels, "checker", "1.0", headers=["Requires-Dist: jax"])
    site.shell("echo mine > wanted.txt; uv pip sync wanted.txt")
    assert site.shell("python -Bc 'import jax'", ok=None).returncode
    site.shell("env -u UV_CONSTRAINT -u UV_INDEX uv pip install checker 'jax<0.91'")
    assert site.look() == {**expected(OLD), "rocm": None, "plugins": []}
    site.install()
    assert site.look() == expected()
    site.shell("pip check; python -Bc 'import checker'")


def test_pythons_tools_list_the_files_of_jax(site):
    code = "import importlib.metadata as m; print(*m.files('jax'))"
    assert "jax/numpy.py" in site.shell(f'python -Bc "{code}"').stdout.split()


def test_pip_can_install_the_dependencies_of_a_project_alone(site):
    project = '[project]\nname = "work"\nversion = "1"\ndependencies = ["jax", "keeper"]\n'
    layouts.write(site.top / "work", {"pyproject.toml": project})
    tiny.wheel(site.wheels, "keeper", "1.0")
    # Python's own pip is too old for this option.
    site.shell(f"{sys.executable} -m pip --python {site.dir}/venv install --only-deps ./work")
    assert (site.packages / "keeper").is_dir()


@pytest.mark.parametrize(
    "name, cause",
    [("env/venv", "the site's own venv"), ("other", "is no venv"), ("a$b", "must not")],
)
def test_where_no_venv_of_ones_own_can_be(site, name, cause):
    layouts.write(site.top, {"other/bin/tool": ""})
    assert cause in site.shell(f"spack-jax venv '{name}'", ok=False).stderr


def test_a_venv_of_ones_own_needs_an_active_jax(site):
    script = f"{sys.executable} {ROOT}/scripts/spack-jax venv mine"
    assert "no JAX of the site's is active" in site.shell(script, setup="", ok=False).stderr


def test_a_venv_of_ones_own_keeps_its_jax_until_it_is_renewed(site):
    site.shell("spack-jax venv own; touch own/lib/mine.txt")
    shutil.rmtree(site.dir)
    version = "python -Bc 'import jax; print(jax.__version__)'"
    assert site.shell(version, setup="source own/bin/activate").stdout == f"{NEW}\n"
    site.install(OLD)
    assert site.shell(f"spack-jax venv own; own/bin/{version}").stdout.endswith(f"\n{OLD}\n")
    site.shell("uv pip check", setup="source own/bin/activate")
    assert (site.top / "own/lib/mine.txt").exists()
