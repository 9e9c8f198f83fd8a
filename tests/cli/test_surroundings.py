"""A user's text stays text, and what lies around a command does not steer it."""

import os
import shutil
import sys

import pytest
import yaml

from spack_jax import ROOT
from spack_repo.jax_rocm.venvs import equipment
from support import (
    SCRIPTS,
    environment,
    in_process,
    index,
    install_wheels,
    layouts,
    machine,
    real,
    run,
    spack_jax,
    tiny,
)
from support.small_site import NEW, Site, expected

TRAP = "open(__file__ + '.ran', 'w').close()\n"


@pytest.mark.parametrize(
    "name", ["a $(touch X)", "a `touch X`", 'a"; touch X; "', "cost$USER", "a\nb"]
)
def test_a_folder_whose_name_a_shell_would_run_is_refused(site, tmp_path, name):
    assert "--dir" in site.install(folder=tmp_path / name, ok=False).stderr
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("shell", ["bash", "tcsh", "fish"])
def test_any_other_name_stays_text_in_each_shell(odd_folder, shell):
    program = machine.program(shell)
    script = {"bash": "activate", "tcsh": "activate.csh", "fish": "activate.fish"}[shell]
    show = "python -B -c 'import jax, sys; print(jax.__version__, sys.prefix)'"
    # As in a batch job: a file, and no prompt. Sourcing it twice must do no harm.
    lines = [f"source {script}", f"source {script}", show, "deactivate", "printenv PATH"]
    (odd_folder / "job").write_text("\n".join([*lines, ""]))
    env = {"PATH": "/usr/bin:/bin", "HOME": str(odd_folder.parent), "LANG": "C.UTF-8"}
    done = run(program, "job", cwd=odd_folder, env=env)
    assert done.stdout == f"{NEW} {odd_folder}/venv\n/usr/bin:/bin\n"
    assert not done.stderr


@pytest.mark.parametrize("shell", ["bash", "tcsh", "fish"])
@pytest.mark.parametrize("theirs", [[], ["/own/a.txt", "/own/b.txt"]])
def test_each_shell_adds_to_uvs_constraints_and_takes_back(odd_folder, shell, theirs):
    program = machine.program(shell)
    script = {"bash": "activate", "tcsh": "activate.csh", "fish": "activate.fish"}[shell]
    show = "sh -c 'echo ${UV_CONSTRAINT-unset}'"
    lines = [f"source ./{script}", f"source ./{script}", show, "deactivate", show]
    (odd_folder / "job").write_text("\n".join([*lines, ""]))
    env = {"PATH": "/usr/bin:/bin", "HOME": str(odd_folder.parent), "LANG": "C.UTF-8"}
    env.update({"UV_CONSTRAINT": " ".join(theirs)} if theirs else {})
    during, after = run(program, "job", cwd=odd_folder, env=env).stdout.splitlines()
    ours = (odd_folder / "venv/share/spack-jax/constraints-for-uv.txt").as_uri()
    assert during.split() == [ours, *theirs]
    assert after.split() == (theirs or ["unset"])


@pytest.mark.parametrize("installer", ["pip", f"{sys.executable} -m uv pip"], ids=["pip", "uv"])
def test_any_other_name_leads_pip_and_uv_to_the_constraints(odd_folder, tmp_path, installer):
    script = f"source ./activate; {installer} install --no-index {tiny.jax(tmp_path, '0.1')}"
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "LANG": "C.UTF-8"}
    done = run("bash", "-c", script, cwd=odd_folder, env=env, ok=None)
    assert done.returncode
    assert f"jax=={NEW}" in done.text


@pytest.fixture(scope="module")
def odd_folder(folder):
    path = folder / "it's (à moi); really! 100% *"
    Site(folder).install(folder=path)
    return path


@pytest.mark.parametrize("shell", ["bash", "tcsh", "fish"])
def test_each_shell_gets_the_linkers_variables_as_text(tmp_path, shell):
    program = machine.program(shell)
    value = '/opt/it\'s $(touch X) `touch X` \\ !! "rocm"'
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    settings = equipment.Settings(str(tmp_path), [], {"ROCM_PATH": value})
    equipment.equip(tmp_path / "venv", tmp_path / "venv", [], settings)
    script = {"bash": "activate", "tcsh": "activate.csh", "fish": "activate.fish"}[shell]
    done = run(program, "-c", f"source venv/bin/{script}; printenv ROCM_PATH", cwd=tmp_path)
    assert done.stdout == f"{value}\n"
    assert not (tmp_path / "X").exists()


def test_a_dollar_cannot_go_into_spacks_settings(tmp_path, rocm7):
    rocm = shutil.copytree(rocm7, tmp_path / "cost$USER/rocm", symlinks=True)
    assert "$ starts a variable" in in_process.spack_jax("externals", rocm, ok=False).stderr
    env = environment(SPACK_JAX_HOME=rocm.parent, PIP_NO_INDEX=1, GIT_ALLOW_PROTOCOL="none")
    assert "$ starts a variable" in spack_jax("spack", "find", env=env, ok=False).stderr


def test_a_rocm_path_that_yaml_would_misread(tmp_path, rocm7):
    rocm = shutil.copytree(rocm7, tmp_path / "a\x85b\u2028c\x7f", symlinks=True)
    packages = yaml.safe_load(spack_jax("externals", rocm).stdout)["packages"]
    assert packages["hip"]["externals"][0]["prefix"] == str(rocm)
    rocm = rocm.rename(tmp_path / os.fsdecode(b"caf\xe9"))
    done = spack_jax("externals", rocm, ok=False)
    assert "is not UTF-8" in done.stderr
    assert not done.stdout


def test_modules_in_the_current_folder_are_not_run(tmp_path):
    site = Site(tmp_path)
    site.starts_processes = True
    names = "random", "platform", "json", "venv", "pip", "runpy", "jax", "importlib", "spack_repo"
    layouts.write(tmp_path, {f"{name}.py": TRAP for name in names})
    site.install()
    script = f"source env/activate; {sys.executable} {SCRIPTS}/spack-jax doctor"
    run("bash", "-c", script, cwd=tmp_path, ok=None)
    assert not list(tmp_path.glob("*.ran"))


def test_pips_settings_for_where_to_install_and_tools_that_were_purged(tmp_path):
    site = Site(tmp_path, fresh=True)
    layouts.write(tmp_path, {"venv.py": TRAP, "pip.py": TRAP})
    settings = "[global]\nquiet = 1\npython = /none\n"
    settings += f"[install]\ntarget = {tmp_path}/astray\nuser = true\n"
    # The index too stands in a section that `pip download` does not read.
    settings += f"find-links = {site.index}\nno-index = true\nrequire-hashes = true\n"
    (tmp_path / "pip.conf").write_text(settings)
    env = site.environment(PIP_CONFIG_FILE=tmp_path / "pip.conf")
    del env["PIP_FIND_LINKS"], env["PIP_NO_INDEX"]
    spack_jax(*site.arguments(), env=env, cwd=tmp_path)
    assert not (tmp_path / "astray").exists()
    assert not list(tmp_path.glob("*.ran"))

    shutil.rmtree(next(site.home.glob("tools/*/venv/lib/*/*/installer")))
    spack_jax(*site.arguments(NEW, "7.15.0"), env=env)
    assert site.look() == expected(NEW, "7.15.0", mine=False)


@pytest.mark.parametrize("script", ["spack-jax", "install_wheels.py"])
def test_safe_path(script):
    assert (
        "usage"
        in run(sys.executable, SCRIPTS / script, "-h", env=environment(PYTHONSAFEPATH=1)).stdout
    )


def test_a_loop_of_links(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for arguments in (["install", "--dir"], ["promote", tmp_path, "--to"], ["externals"]):
        assert "loop of" in in_process.spack_jax(*arguments, tmp_path / "loop", ok=False).stderr
    assert "loop of" in install_wheels(tmp_path, "--prefix", tmp_path / "loop/x", ok=False).stderr


def test_a_tilde_that_no_shell_expanded(tmp_path):
    site = Site(tmp_path)
    (tmp_path / "work").mkdir()
    (tmp_path / "rocm").symlink_to(site.rocm())
    arguments = ["install", f"@{NEW}", "--engine=venv", "--dir=~/env", "--rocm=~/rocm"]
    variables = {"HOME": tmp_path, "SPACK_JAX_HOME": "~/home"}
    site.run(*arguments, variables=variables, cwd=tmp_path / "work")
    assert site.look() == expected(mine=False)
    assert not os.listdir(tmp_path / "work")


def test_an_old_installer_library_is_passed_over(tmp_path):
    shutil.unpack_archive(tiny.wheel(tmp_path, "installer", "0.5.1"), tmp_path / "old", "zip")
    tiny.jax(tmp_path / "wheels", "0.10.2")
    install_wheels(
        tmp_path / "wheels", "--prefix", tmp_path, env=environment(PYTHONPATH=tmp_path / "old")
    )
    assert (real.site_of(tmp_path) / "jax").is_dir()


@pytest.mark.parametrize("url", ["user:secret@127.0.0.1:{}", "http://secret@127.0.0.1:{}/x"])
def test_a_password_with_no_scheme_or_no_user_is_never_printed(site, tmp_path, monkeypatch, url):
    """test_what_is_not_ours.py has the usual form."""
    monkeypatch.setattr(site, "starts_processes", True)
    server = index.Index(tmp_path)
    server.fault = lambda path: 403
    with server.serving() as address:
        url = url.format(address.rpartition(":")[2])
        variables = {"PIP_NO_INDEX": 0, "PIP_FIND_LINKS": "", "PIP_INDEX_URL": url}
        outputs = [
            spack_jax("release", "check", "--index-url", url, ok=False),
            spack_jax("install", "--index-url", url, ok=None),
            site.install(folder=tmp_path / "env", variables=variables, ok=False),
        ]
    for done in outputs:
        assert "error" in done.text
        assert "secret" not in done.text


def test_a_spec_is_not_taken_for_a_password(rocm7):
    spec = "py-jax@0.12:^hip@7"
    assert (
        spec in in_process.spack_jax("install", spec, "--rocm", rocm7, ok=False, cwd=ROOT).stderr
    )


def mounted(options, folder, *command, **more):
    """Runs a command with a small file system of its own on a folder."""
    unshare = machine.namespace("mount")
    folder.mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o {options} none "$0" && exec "$@"'
    return run(*unshare, "sh", "-c", script, folder, sys.executable, *command, ok=False, **more)


@pytest.mark.root
@pytest.mark.parametrize(
    "options, cause", [("noexec", "mounted noexec"), ("size=2m", "free some space")]
)
def test_a_home_that_is_full_or_noexec(tmp_path, options, cause):
    site = Site(tmp_path, fresh=True)
    command = [SCRIPTS / "spack-jax", *site.arguments()]
    said = mounted(options, site.home, *command, env=site.environment()).stderr
    assert cause in said
    assert "index" not in said


@pytest.mark.root
def test_a_prefix_that_is_noexec(tmp_path, rocm7):
    arguments = [tiny.release(tmp_path / "wheels", "0.10.2"), "--rocm", rocm7, "--prefix"]
    said = mounted(
        "noexec", tmp_path / "disk", SCRIPTS / "install_wheels.py", *arguments, tmp_path / "disk/x"
    ).stderr
    assert "mounted noexec" in said
    assert "release" not in said


@pytest.mark.python36
def test_an_old_python_gets_a_message():
    python = machine.python_3_6()
    assert "needs Python 3.9" in install_wheels("--help", python=python, ok=False).stderr
    done = run(python, ROOT / "scripts/spack-jax", "--help", env={"PATH": "/none"}, ok=False)
    assert "needs Python 3.9" in done.stderr
