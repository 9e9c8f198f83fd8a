"""The repository as a site with its own Spack meets it."""

import re

import pytest

from spack_jax import ROOT
from spack_jax.host import home
from spack_jax.spack_driver import pinned
from support import (
    commit_all,
    copy_of_project,
    environment,
    layouts,
    machine,
    run,
    small_site,
    spack_jax,
    spacks,
)
from support.small_site import Site, expected

RECIPES = [path.name.replace("_", "-") for path in sorted(ROOT.glob("packages/[!_]*"))]


def without_us(folder):
    spack = spacks.Spack(folder, project=None)
    assert "jax_rocm" not in spack("repo", "list").stdout
    return spack


def test_repo_add_by_git_url(tmp_path):
    """By path, it is the first of the README's lines in tests/e2e/test_own_spack.py."""
    project = commit_all(copy_of_project(tmp_path / "spack-jax-rocm.git"))
    spack = without_us(tmp_path)
    spack("repo", "add", "--name", "jax_rocm", project.as_uri())
    assert "py-jax-rocm-pjrt@" in spack("spec", "py-jax+rocm").stdout


def test_spack_info_is_short_enough_to_read(spack):
    said = spack("info", "py-jax", COLUMNS=80).stdout
    assert "amdgpu_target" in said
    assert len(said.splitlines()) < 320


def test_spack_info_shows_wheels_for_linux(spack):
    urls = re.findall(r"\S+\.whl", spack("info", "--all", "py-jaxlib").stdout)
    assert len(urls) > 30
    assert all(re.search("linux.*x86_64", url) for url in urls)


def test_a_spack_that_is_too_old_is_named_and_auto_does_without(tmp_path):
    layouts.write(tmp_path, {"old/bin/spack": "#!/bin/sh\necho '0.23.1 (2bfcc69fa8)'\n"})
    (tmp_path / "old/bin/spack").chmod(0o755)
    site, old = Site(tmp_path), {"SPACK_ROOT": tmp_path / "old"}
    said = "SPACK_ROOT is Spack 0.23, and these recipes need 1.0 or newer"
    assert said in site.run(*site.arguments(), "--engine=spack", variables=old, ok=False).stderr
    assert said in site.run(*site.arguments(), "--engine=auto", variables=old).stderr
    assert site.look() == expected(mine=False)


@pytest.mark.python36
def test_the_recipes_load_under_python_3_6(spack):
    python = machine.python_3_6()
    code = f"import spack.repo as r; print([r.PATH.get_pkg_class(n).conflicts for n in {RECIPES}])"
    old, new = (
        run(
            *start, spack.command[-1], "python", "-c", code, env=environment(**spack.variables)
        ).stdout
        for start in ([python], spack.command[:-1])
    )
    assert old == new
    assert "libamd_smi" in old


def test_the_pinned_spack_keeps_to_itself(tmp_path):
    spacks.require()

    env = environment(HOME=tmp_path, SPACK_JAX_HOME=home.home_folder())

    def spack(*arguments):
        return run(ROOT / "scripts/spack", *arguments, env=env).stdout

    assert [word for word in spack("repo", "list").split() if word in ("jax_rocm", "builtin")] == [
        "jax_rocm",
        "builtin",
    ]
    assert "enable: false" in spack("config", "get", "bootstrap")
    assert "http" not in spack("mirror", "list")
    assert not (tmp_path / ".spack").exists()


def test_spack_root_selects_a_sites_own(tmp_path):
    spack = without_us(tmp_path)
    env = environment(**spack.variables, SPACK_ROOT=spack.as_root())
    listed = spack_jax("spack", "repo", "list", env=env).stdout
    assert re.search(r"(?s)jax_rocm.*stub-builtin", listed)
    assert (
        "has no bin/spack"
        in spack_jax("spack", "--version", env=environment(SPACK_ROOT=tmp_path), ok=False).stderr
    )


@pytest.mark.slow
def test_the_pinned_spack_is_fetched_again_after_a_purge(tmp_path):
    spacks.require()
    small_site.new_home(tmp_path / "home", [pinned.checkout(pinned.BUILTIN).name, "tools"])
    env = environment(SPACK_JAX_HOME=tmp_path / "home")
    version = spack_jax("spack", "--version", env=env).stdout
    (folder,) = tmp_path.glob(f"home/spack-{pinned.SPACK.commit[:12]}")
    for purged in (["-name", "version_types.py"], []):
        run("find", folder, "-type", "f", *purged, "-delete")
        (folder / "etc/spack/mine.txt").touch()
        assert spack_jax("spack", "--version", env=env).stdout == version
        assert (folder / "etc/spack/mine.txt").exists()
