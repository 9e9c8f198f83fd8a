"""We remove, change and expose nothing that is a user's or a site's."""

import json
import re
import shutil
import stat
from urllib.parse import quote

import pytest

from support import (
    copy_of_project,
    environment,
    index,
    layouts,
    machine,
    run,
    slow,
    snapshot,
    spack_jax,
    tiny,
)
from support.small_site import NEW, OLD, Site, expected


@pytest.fixture
def site(site, monkeypatch):
    """All that a command prints and leaves counts here, so each is a process of its own."""
    monkeypatch.setattr(site, "starts_processes", True)
    return site


#: A user's files, in a folder that is also their SPACK_JAX_HOME.
IN_THE_HOME = [
    "scratch/run42/out.dat",
    "downloads/resolved/notes.json",
    "downloads/rocm/7.14/therock-dist-linux-gfx90a-7.14.0.tar.gz",
    "store/spack-jax/notes/plan.txt",
    "unpacked/notes/plan.txt",
    "folders/data.json",
]


@pytest.mark.parametrize("name", IN_THE_HOME)
def test_a_users_file_in_the_home_stays(site, name):
    layouts.write(site.home, {name: "a day's work"})
    site.run("install", "--dir", site.dir)
    site.run("gc")
    assert (site.home / name).read_text() == "a day's work"


def test_a_dry_run_of_gc_removes_nothing(site):
    left_by_a_kill = {".spack-jax-scratch/tmpabc/a.whl": "", "scratch/run42/out.dat": ""}
    layouts.write(site.home, left_by_a_kill)
    shutil.rmtree(site.dir)
    before = snapshot(site.home)
    assert "unused:" in site.run("gc", "--dry-run").stdout
    assert snapshot(site.home) == before


def test_gc_removes_what_a_killed_run_left(site):
    layouts.write(site.home, {".spack-jax-scratch/tmpabc/a.whl": ""})
    site.run("gc")
    assert not (site.home / ".spack-jax-scratch/tmpabc").exists()


@pytest.mark.parametrize("page", ["index.html", "jax/index.html"])
def test_promote_refuses_to_write_over_another_page(tmp_path, page):
    layouts.write(tmp_path / "www", {page: "<h1>Welcome</h1>"})
    before = snapshot(tmp_path / "www")
    wheels = tiny.release(tmp_path / "wheels", "0.10.0")
    said = spack_jax("promote", wheels, "--to", tmp_path / "www", ok=False).stderr
    assert str(tmp_path / "www" / page) in said
    assert snapshot(tmp_path / "www") == before


def test_promote_keeps_another_projects_page_and_links_to_it(tmp_path):
    tiny.wheel(tmp_path / "www/mine", "mine", "1.0")
    layouts.write(tmp_path / "www", {"mine/index.html": "<h1>Mine</h1>"})
    before = snapshot(tmp_path / "www/mine")
    spack_jax("promote", tiny.release(tmp_path / "wheels", "0.10.0"), "--to", tmp_path / "www")
    assert snapshot(tmp_path / "www/mine") == before
    assert 'href="mine/"' in (tmp_path / "www/index.html").read_text()


def test_promote_keeps_a_checksum_file_that_it_did_not_write(tmp_path):
    wheel = tiny.jax(tmp_path / "wheels", "0.10.0")
    theirs = run("sha256sum", wheel.name, cwd=wheel.parent).stdout
    layouts.write(tmp_path / "www/jax", {f"{wheel.name}.sha256": theirs})
    spack_jax("promote", wheel.parent, "--to", tmp_path / "www")
    assert (tmp_path / f"www/jax/{wheel.name}.sha256").read_text() == theirs
    assert f'#sha256={theirs.split()[0]}"' in (tmp_path / "www/jax/index.html").read_text()


def bundle(site, *arguments, **options):
    command = ["bundle", f"py-jax@{NEW}", "--rocm=7.14.0", "--engine=venv", "--to=bundle"]
    return site.run(*command, *arguments, **options)


def test_bundle_refuses_a_folder_that_has_a_file_named_unfinished(site):
    layouts.write(site.top / "bundle", {".unfinished": "", "jax/a.py": "", "tools/b.py": ""})
    before = snapshot(site.top / "bundle")
    assert "holds files" in bundle(site, ok=False).stderr
    assert snapshot(site.top / "bundle") == before


def test_the_folders_rocm_stays_whatever_rocm_path_says(site):
    site.install(NEW, "10.1.0")
    for spec, version in (([], NEW), ([f"py-jax@{OLD}"], OLD)):
        site.run("install", *spec, "--dir", site.dir, variables={"ROCM_PATH": site.rocm("7.14.0")})
        assert site.look() == expected(version, "10.1.0")


def test_rocm_path_does_not_stand_in_for_a_lost_record(site):
    site.lose_the_record()
    other = {"ROCM_PATH": site.rocm("10.1.0")}
    done = site.run("install", "--dir", site.dir, variables=other, ok=False)
    assert "its ROCm is unknown" in done.stderr


SOURCE = ["add-source", "0.99.0", "--bazel=7.7.0", "--pythons=3.12", f"--commit={'a' * 40}"]


@pytest.mark.parametrize("words", [["add", "0.99.0"], ["add", "--library=mine"], SOURCE], ids=str)
def test_release_writes_to_the_sites_table_if_there_is_one(tmp_path, words):
    project, table = copy_of_project(tmp_path / "project"), tmp_path / "site.json"
    tiny.wheel(tiny.release(tmp_path / "served", "0.99.0"), "mine", "0.99.0")
    before = snapshot(project)
    with index.Index(tmp_path / "served").serving() as url:
        env = environment(
            SPACK_JAX_RELEASES=table, PIP_INDEX_URL=f"{url}/simple", PYTHONDONTWRITEBYTECODE=1
        )
        spack_jax("release", *words, root=project, env=env)
    assert snapshot(project) == before
    assert '"version": "0.99.0"' in table.read_text()


def with_root(site, root):
    """Makes the site's table private, with its wheels at a URL."""
    path = site.wheels / "releases.json"
    known = json.loads(path.read_text())
    for release in known["releases"]:
        release["root"] = root
    path.write_text(json.dumps(known))
    path.chmod(0o600)
    return path


#: tests/unit/test_secrets.py has each of these.
PASSWORDS = ["hunter2 hunter3", "hunter2/x hunter3"]
PASSWORDS += map(slow, ["hunter2", "12 hunter2", "a@b hunter2"])


def test_a_tables_password_gets_into_no_file(site):
    shutil.rmtree(site.home / "downloads")
    with index.files(site.wheels) as url:
        table = with_root(site, url.replace("//", f"//ada:{quote('hunter2 x')}@"))
        said = bundle(site).text + site.install(OLD).text
    written = (path for path in site.top.rglob("*") if path.is_file() and path != table)
    assert [path for path in written if b"hunter2" in path.read_bytes()] == []
    assert "hunter2" not in said


def test_a_private_table_stays_private_as_it_grows(site):
    table = with_root(site, "https://ada:hunter2@127.0.0.1")
    site.run("release", *SOURCE, "--table", table)
    assert stat.S_IMODE(table.stat().st_mode) == 0o600


@pytest.mark.parametrize("password", PASSWORDS)
def test_no_part_of_a_password_is_printed(site, tmp_path, password):
    server = index.Index(tmp_path)
    server.fault = lambda path: 403
    pips = {"PIP_NO_INDEX": 0, "PIP_FIND_LINKS": "", "PIP_RETRIES": 0}
    with server.serving() as address:
        url = address.replace("//", f"//ada:{password}@")
        fetch = ["rocm", "fetch", "7.14.0", "--amdgpu-target=gfx90a", "--to", tmp_path / "rocm"]
        env = environment(SPACK_JAX_HOME=tmp_path / "home")
        outputs = [
            spack_jax("release", "add", "--listing", url, cwd=tmp_path, env=env, ok=False),
            spack_jax("release", "check", "--index-url", url, ok=False),
            spack_jax(*fetch, "--url", url, env=env, ok=False),
            spack_jax("install", "--no-such-option", url, ok=None),
            site.install(
                folder=tmp_path / "env", variables={**pips, "PIP_INDEX_URL": url}, ok=False
            ),
        ]
    assert [done.text for done in outputs if "hunter" in done.text] == []


def test_nor_is_one_in_a_table_that_is_broken(site):
    with_root(site, [f"https://ada:hunter2{'x' * 80}@127.0.0.1"])
    said = site.run("versions", ok=False).text
    assert "is broken at releases[0].root" in said
    assert "hunter2" not in said


SCRIPTS = {"bash": "activate", "sh": "activate", "tcsh": "activate.csh", "fish": "activate.fish"}
VARIABLES = ("ROCM_PATH", "LLVM_PATH", "HIP_DEVICE_LIB_PATH")


@pytest.fixture(scope="module")
def two_folders(tmp_path_factory):
    """`old` has a JAX that runs ROCm's linker, and so sets variables. `new` has not."""
    site = Site(tmp_path_factory.mktemp("two") / "site")
    code = "import types; __version__ = 0; jit = lambda f: float"
    code += "\ndevices = lambda: [types.SimpleNamespace(device_kind='cpu')]"
    contents = {"jax/__init__.py": code, "jax/numpy.py": "arange = float"}
    needs = ["Requires-Dist: jaxlib<=0.8.99,>=0.8.99", "Requires-Dist: numpy"]
    tiny.release(site.wheels, "0.8.99")
    tiny.wheel(site.wheels, "jax", "0.8.99", contents=contents, headers=needs)
    site.run("release", "add", "--wheelhouse", site.wheels)
    site.install("0.8.99", folder=site.top / "old")
    site.install(folder=site.top / "new")
    return site


@pytest.mark.parametrize("shell", SCRIPTS)
@pytest.mark.parametrize("folders", [["old"], ["old", "old"], ["old", "new"]], ids="+".join)
def test_deactivate_gives_the_user_their_variables_back(two_folders, tmp_path, shell, folders):
    program = machine.program(shell)
    source = "source" if shell in ("tcsh", "fish") else "."
    first, *others = (f"{source} {two_folders.top / name / SCRIPTS[shell]}" for name in folders)
    lines = [first, "env > during", *others, "deactivate", "env > after", ""]
    (tmp_path / "job").write_text("\n".join(lines))
    theirs = {"ROCM_PATH": "/my  rocm/$it's *", "LLVM_PATH": ""}
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), **theirs}
    assert run(program, "job", cwd=tmp_path, env=env).text == ""

    def seen(name):
        pattern = f"(?m)^({'|'.join(VARIABLES)})=(.*)"
        return dict(re.findall(pattern, (tmp_path / name).read_text()))

    assert seen("during")["ROCM_PATH"] == str(two_folders.rocm())
    assert seen("after") == theirs
