"""Libraries on top of JAX: their trials, the choice among them, and a user's own pip and uv.

The libraries, like the JAX, are tiny wheels. tests/e2e/test_libraries.py has the real ones.
"""

import json
import shutil
import sys

import pytest

from spack_repo.jax_rocm.table.entries import Trial
from spack_repo.jax_rocm.table.loading import load_table, read_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.writing import table_text
from support import copy_of_project, index, layouts, run, slow, snapshot, tiny
from support.small_site import NEW, OLD, Site, expected

#: Each release of the library, with the JAX that it asks for and the one that it works with.
LEARNER = {"1.0": (OLD, OLD), "2.0": (OLD, NEW), "3.0": (NEW, NEW)}

_CODE = """
import jax, keeper, mine
__version__ = "{version}"
if jax.__version__ != "{works_with}":
    raise ImportError(f"cannot import name 'gone' from 'jax' ({{jax.__file__}})")
"""
_TRIAL = """
import learner
first_step = lambda: f"took a step with {learner.__version__}"
the_rest = lambda: None
"""


class Learning(Site):
    """`learner` has a trial. It needs `keeper`, which the table has, and `mine`, which pip has."""

    def __init__(self, top):
        super().__init__(top)
        self.project = copy_of_project(top / "project")
        layouts.write(self.project, {"spack_repo/jax_rocm/trials/libraries/learner.py": _TRIAL})
        # The repository's libraries would be tried on this site's JAX as well.
        path = self.project / "spack_repo/jax_rocm/releases.json"
        path.write_text(table_text(Table(load_table().select("plugin", "rocm"))))
        for version, (floor, works_with) in LEARNER.items():
            code = {"learner/__init__.py": _CODE.format(version=version, works_with=works_with)}
            needs = [f"Requires-Dist: {need}" for need in (f"jax>={floor}", "keeper", "mine")]
            tiny.wheel(self.wheels, "learner", version, contents=code, headers=needs)
        tiny.wheel(self.wheels, "keeper", "1.0")
        libraries = ["--library=learner", "--library=keeper"]
        self.tried = self.run("release", "add", "--wheelhouse", self.wheels, *libraries).stdout

    def run(self, *arguments, **options):
        return super().run(*arguments, root=self.project, **options)

    def ask_for(self, *spec, **options):
        places = ["--rocm", self.rocm(), "--dir", self.dir, "--engine=venv"]
        return self.run("install", *spec, *places, **options)

    def learner(self):
        code = "import learner; print(learner.__version__)"
        return self.shell(f"python -B -c '{code}'").stdout.strip()


@pytest.fixture(scope="module")
def tried(folder):
    site = Learning(folder / "site")
    site.ask_for(f"py-jax@{OLD}")
    return site.save()


@pytest.fixture
def site(tried):
    """Its folder has the older JAX, and no library."""
    return tried.restore()


def test_adding_a_library_tries_it_on_each_jax_that_it_allows(site):
    error = "ImportError: cannot import name 'gone' from 'jax'"
    assert read_table(str(site.wheels / "releases.json")).trials == [
        Trial("learner", "1.0", [OLD], {NEW: error}),
        Trial("learner", "2.0", [NEW], {OLD: error}),
        Trial("learner", "3.0", [NEW], {}),
    ]
    assert f"learner 2.0 on jax {OLD}: {error}\n" in site.tried
    assert site.run("release", "try").stdout == "nothing to try\n"


def test_a_new_jax_has_no_library_until_it_is_tried(site):
    for make in (tiny.jax, tiny.jaxlib):
        make(site.wheels, "0.92.0")
    added = site.run("release", "add", "--wheelhouse", site.wheels)
    assert "until `spack-jax release try --table " in added.stderr
    refused = site.run("install", "py-jax@0.92.0~rocm", "py-learner", ok=False)
    assert "learner 3.0 has not been tried on this JAX" in refused.stderr
    assert site.run("release", "try").stdout.count("on jax 0.92.0: ImportError") == 3


def test_a_trial_that_is_killed_records_nothing(site):
    layouts.write(
        site.project, {"spack_repo/jax_rocm/trials/libraries/learner.py": "import os\nos.abort()"}
    )
    before = (site.wheels / "releases.json").read_text()
    again = ["release", "add", "--wheelhouse", site.wheels, "--library=learner==3.0"]
    assert "came to no result" in site.run(*again, ok=False).stderr
    assert (site.wheels / "releases.json").read_text() == before


def test_check_reports_a_newer_release_and_an_untried_jax(site, tmp_path):
    known = read_table(str(site.wheels / "releases.json"))
    path = site.project / "spack_repo/jax_rocm/releases.json"
    path.write_text(table_text(Table(known.releases, trials=known.trials[1:])))
    tiny.wheel(site.wheels, "learner", "4.0")
    with index.Index(site.wheels).serving() as url:
        check = ["release", "check", f"--index-url={url}/simple"]
        said = site.run(*check, variables={"SPACK_JAX_RELEASES": ""}, ok=False).stdout
    assert "newer: learner 4.0; run `spack-jax release add --library learner==4.0`" in said
    assert f"untried: some libraries on jax {OLD}" in said
    assert "keeper" not in said


def test_versions_shows_what_goes_with_each_jax(site):
    arguments = ["versions", "--rocm", site.rocm()]
    releases = json.loads(site.run(*arguments, "--json").stdout)["releases"]
    assert {each["version"]: each["libraries"] for each in releases} == {
        NEW: {"learner": ["2.0", "3.0"]},
        OLD: {"learner": ["1.0"]},
    }
    assert f"WITH JAX  learner\n{NEW}    3.0\n{OLD}    1.0\n" in site.run(*arguments).stdout


def test_only_a_new_folder_with_the_same_files_is_spared_the_first_steps(site):
    def is_taken(name, version=NEW, **variables):
        arguments = site.arguments(version, folder=site.top / name)
        done = site.run(*arguments[:2], "py-learner", *arguments[2:], variables=variables)
        is_recalled = done.stdout.endswith(" on cpu (in an earlier folder)\n")
        assert "learner: took a step" in done.stdout
        assert is_recalled != ("taking a first step" in done.stderr)
        return not is_recalled

    assert is_taken("first")
    assert not is_taken("second")
    assert is_taken("second")
    assert is_taken("older", OLD)
    assert is_taken("steered", LD_LIBRARY_PATH=site.top)


def test_a_library_alone_joins_the_folders_jax_and_leaves_on_request(site):
    assert site.ask_for("py-learner").stdout.endswith("learner: took a step with 1.0 on cpu\n")
    assert site.look() == expected(OLD)
    assert site.learner() == "1.0"
    before = site.state()
    site.ask_for()
    assert site.state() == before
    assert "with learner 1.0" in site.run("list").stdout

    site.ask_for("--without", "Learner")
    assert list(site.packages.glob("learner*")) + list(site.packages.glob("keeper*")) == []
    assert site.look() == expected(OLD)
    site.run("rollback", "--dir", site.dir)
    assert site.learner() == "1.0"


@pytest.mark.slow
def test_a_change_of_jax_keeps_the_libraries_and_what_the_users_packages_need(site):
    site.ask_for("py-learner@1")
    needs = ["Requires-Dist: mine", "Requires-Dist: keeper"]
    site.shell(f"uv pip install {tiny.wheel(site.top, 'tester', '1.0', headers=needs)}")
    site.ask_for(f"py-jax@{NEW}")
    site.shell("uv pip check")
    assert site.learner() == "3.0"
    assert "keeper stay" in site.ask_for("--without=py-learner").stderr
    site.shell("uv pip check")


@pytest.mark.slow
def test_a_checkout_takes_the_place_of_a_library_and_stays(site):
    site.ask_for("py-learner")
    layouts.write_project(site.top / "checkout", "learner", "__version__ = 'mine'")
    site.shell("pip install -e ./checkout")
    assert site.learner() == "mine"
    assert "nothing to do" in site.ask_for().stderr
    site.run("install", "--dir", site.dir, "--rocm", site.rocm("7.15.0"))
    assert site.learner() == "mine"
    assert "would break your learner" in site.ask_for(f"py-jax@{NEW}", ok=False).stderr


def test_the_jax_is_the_newest_that_the_libraries_go_with(site):
    said = site.ask_for("py-jax+rocm", "py-learner@1").stderr
    assert f"not {NEW}: learner 1.0 fails on this JAX (ImportError: cannot" in said
    assert site.look() == expected(OLD)


@pytest.mark.parametrize(
    "spec, cause",
    [
        (f"py-jax@{OLD} py-learner@3", "learner 3.0 needs JAX 0.91 or newer"),
        (f"py-learner@2 ^py-jax@{OLD}", "learner 2.0 fails on this JAX"),
        ("py-learner@7", "no learner is on offer"),
        ("py-learner ^py-keeper@2", "no keeper is on offer"),
        ("py-learner+rocm", "does not take '+rocm'"),
        ("py-learner py-learner@1", "does not take 'py-learner'"),
        ("--without=pytest", "--without does not take 'pytest'"),
        ("py-jax py-mpi4jax", "py-keeper, py-learner\n  for anything else use Spack itself"),
    ],
)
def test_what_cannot_be_had_is_refused_and_changes_nothing(tried, spec, cause):
    before = snapshot(tried.dir / "venv")
    assert cause in tried.ask_for(spec, ok=False).stderr
    assert snapshot(tried.dir / "venv") == before


def test_a_bundle_brings_its_libraries_and_their_trials(site, tmp_path):
    places = ["--rocm", site.rocm(), "--engine=venv"]
    site.run("bundle", f"py-jax@{NEW}", "py-learner", *places, "--to", tmp_path / "bundle")
    shutil.rmtree(site.wheels)
    elsewhere = {"SPACK_JAX_RELEASES": "", "PIP_FIND_LINKS": "", "SPACK_JAX_HOME": tmp_path / "h"}
    shutil.copytree(site.home, tmp_path / "h", symlinks=True, ignore=shutil.ignore_patterns("d*"))
    command = [tmp_path / "bundle/spack-jax", "install", "--from", tmp_path / "bundle", *places]
    done = run(sys.executable, *command, "--dir", site.dir, env=site.environment(**elsewhere))
    assert done.stdout.endswith("learner: took a step with 3.0 on cpu\n")


@pytest.mark.parametrize("installer", [slow("pip"), "uv pip"])
def test_a_users_installer_keeps_to_the_jax_and_to_what_passed(site, installer):
    refused = site.shell(f"{installer} install learner==3.0", ok=None)
    assert refused.returncode
    assert "learner" in refused.stderr
    assert site.shell(f"{installer} install jax=={NEW}", ok=None).returncode
    site.shell(f"{installer} install learner")
    assert site.look() == expected(OLD)
    assert site.learner() == "1.0"

    said = site.ask_for(f"py-jax@{NEW}", ok=False).stderr
    assert f"jax {NEW} works with learner>=2.0,<=3.0" in said.replace("<=3.0,>=2.0", ">=2.0,<=3.0")
    site.ask_for(f"py-jax@{NEW} py-learner")
    assert site.learner() == "3.0"


@pytest.mark.parametrize("way", ["PIP_CONSTRAINT", "pip.conf", "UV_CONSTRAINT"])
def test_the_users_own_constraints_still_apply(site, way):
    settings = f"[global]\nconstraint = {site.top}/own.txt\n"
    layouts.write(site.top, {"own.txt": "keeper<1\n"})
    if way == "pip.conf":
        layouts.write(site.top, {".config/pip/pip.conf": settings})
    installer = "uv pip" if way == "UV_CONSTRAINT" else "pip"
    script = f"{installer} install keeper || echo no keeper; {installer} install jax=={NEW}"
    done = site.shell(script, ok=None, **{way: site.top / "own.txt"})
    assert done.returncode
    assert "no keeper" in done.stdout
    assert "keeper<1" in done.text
