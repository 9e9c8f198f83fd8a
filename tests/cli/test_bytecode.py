"""What an install compiles, and that Python goes on using it."""

import sys

from spack_jax.host.interpreter import Interpreter
from spack_jax.host.venvs import create_venv_with_pip
from spack_repo.jax_rocm.common import bytecode_dates
from spack_repo.jax_rocm.common.installed import in_prefix
from spack_repo.jax_rocm.install_wheels.placing import Placer
from support import environment, real, run, tiny
from support.in_process import install_wheels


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


def test_bytecode_outlasts_a_build_cache_and_its_files_are_dated_today(tmp_path):
    site = installed(tmp_path)
    run("find", site, "-exec", "touch", "-d@0", "{}", "+")
    bytecode_dates.date_today(tmp_path / "prefix")
    assert run("find", site, "-type", "f", "-mtime", "+0").stdout == ""
    assert opened_by_import(site) == ["pyc", "1"]


def test_a_copy_has_todays_date_and_valid_bytecode_unless_it_was_stale(tmp_path):
    site = installed(tmp_path, SOURCE_DATE_EPOCH=0)
    for name, opened in (("copy", ["pyc", "1"]), ("of-an-edit", ["pyc", "py", "2"])):
        Placer(tmp_path / name, tmp_path / name).add_distributions(in_prefix(tmp_path / "prefix"))
        assert run("find", tmp_path / name, "-mtime", "+0").stdout == ""
        assert opened_by_import(real.site_of(tmp_path / name)) == opened
        (site / "thing/__init__.py").write_text("value = 2")


def test_a_new_venv_has_what_ensurepip_gives(tmp_path):
    ours, theirs = tmp_path / "l'été dernier", tmp_path / "theirs"
    create_venv_with_pip(Interpreter.at(), ours)
    run(sys.executable, "-m", "venv", theirs)
    listings = [run(venv / "bin/pip", "freeze", "--all").stdout for venv in (ours, theirs)]
    assert listings[0] == listings[1]
    assert "pip==" in listings[0]
    assert {path.name for path in ours.glob("bin/*")} == {p.name for p in theirs.glob("bin/*")}
