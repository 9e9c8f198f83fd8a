"""Bundles of tiny wheels. tests/e2e/test_offline.py has Spack, and a second user."""

import json
import os
import shutil
import sys

import pytest

from support import PYTHON, apptainer, find_python, layouts, run, snapshot, tiny
from support.small_site import NEW, OLD, Site, expected

#: The machine that installs has no index, and not the table that the bundle was made with.
ELSEWHERE = {"PIP_FIND_LINKS": "/none", "SPACK_JAX_RELEASES": ""}


def bundle(site, *arguments, **options):
    return site.run("bundle", "--engine=venv", "--to=bundle", *arguments, **options)


@pytest.fixture(scope="module")
def made(folder):
    site = Site(folder / "site")
    bundle(site, f"py-jax@{NEW}", "--rocm=7.14.0")
    shutil.rmtree(site.home / "downloads")
    shutil.rmtree(site.wheels)
    return site.save()


@pytest.fixture
def site(made):
    return made.restore()


def install(site, *arguments, rocm="7.14.0", **options):
    places = ["--from=bundle", "--dir", site.dir, *(["--rocm", site.rocm(rocm)] if rocm else [])]
    return site.run("install", *places, *arguments, variables=ELSEWHERE, **options)


def test_litter_is_ignored_and_a_later_rocm_that_fits_is_taken(site):
    top = site.top / "bundle"
    tiny.wheel(top / "dependencies", "numpy", "2.9.0")
    tiny.wheel(top / "tools", "installer", "99.0")
    layouts.write(top, {".DS_Store": "", "jax/._jax-0.91.0-py3-none-any.whl": ""})
    manifest = top / "bundle.json"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    before = snapshot(top)
    install(site, rocm="7.15.0")
    assert site.look() == expected(NEW, "7.15.0", mine=False)
    assert snapshot(top) == before
    installed = site.state()
    install(site, rocm=None)
    assert site.state() == installed


@pytest.mark.parametrize("name", ["jax/jaxlib*", "dependencies/*", "tools/*", "spack_jax/cli.py"])
def test_each_file_is_checked(site, name):
    path = next(site.top.glob(f"bundle/{name}"))
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    assert f"{path} has a wrong checksum" in install(site, ok=False).stderr
    path.unlink()
    assert f"the bundle lacks {path}" in install(site, ok=False).stderr
    assert not site.dir.exists()


@pytest.mark.parametrize(
    "change, said",
    [
        ({"format": 2}, "a newer spack-jax"),
        ({"format": None}, "is damaged"),
        ({"wheels": ["jax"]}, "is damaged"),
        ({"checksums": {"../outside": "0"}}, "is damaged"),
        ({"checksums": []}, "is damaged"),
        ({"checksums": {}}, "is damaged"),
        ({"python": "3.99"}, "the bundle is for Python 3.99"),
    ],
    ids=str,
)
def test_a_manifest_that_will_not_do(site, change, said):
    manifest = site.top / "bundle/bundle.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), **change}))
    assert said in install(site, ok=False).stderr


def test_what_the_bundle_does_not_have(site):
    assert "ROCm 7" in install(site, rocm="10.1.0", ok=False).stderr
    assert "for ROCm 7.14.0 only" in install(site, "~rocm", rocm=None, ok=False).stderr
    assert "the bundle" in install(site, f"py-jax@{OLD}", ok=False).stderr
    assert "use --engine venv" in install(site, "--engine=spack", ok=False).stderr
    assert "is no bundle" in install(site, "--from=home", ok=False).stderr


def test_a_bundle_that_fails_leaves_nothing_and_none_is_overwritten(empty_site):
    site = empty_site
    assert "ROCm is unknown" in bundle(site, ok=False).stderr
    next(site.wheels.glob(f"jaxlib-{OLD}*")).unlink()
    assert "cannot fetch jaxlib" in bundle(site, f"@{OLD}~rocm", ok=False).stderr
    assert not (site.top / "bundle").exists()
    layouts.write(site.top / "bundle", {"jax/notes.txt": "mine"})
    assert "holds files" in bundle(site, f"@{NEW}~rocm", ok=False).stderr
    assert (site.top / "bundle/jax/notes.txt").exists()


def test_the_shell_steps_of_the_apptainer_definition(site):
    opt, path = site.top / "opt", f"{os.path.dirname(sys.executable)}:/usr/bin:/bin"
    steps = apptainer.steps(opt, BUNDLE=site.top / "bundle", ROCM=site.rocm())
    run("sh", "-c", steps["post"], env={"PATH": path, "HOME": str(site.top / "none")})
    assert not list(opt.glob("spack-jax/**/*.whl"))
    script = steps["environment"] + steps["runscript"]
    arguments = ["-c", "import jax; print(jax.__version__)"]
    assert run("sh", "-c", script, "-", *arguments, env={"PATH": "/bin"}).stdout == f"{NEW}\n"


def test_the_bundles_own_command_under_a_python_that_is_not_its(site):
    """`python3` is often an older one than the site installs for."""
    other = find_python(*(minor for minor in (9, 10, 11) if f"3.{minor}" != PYTHON))
    path = os.pathsep.join([os.path.dirname(sys.executable), "/usr/bin", "/bin"])
    places = ["--from=bundle", "--dir", site.dir, "--rocm", site.rocm()]
    command = [other or pytest.skip("there is no other Python"), "bundle/spack-jax", "install"]
    run(*command, *places, env=site.environment(**ELSEWHERE, PATH=path), cwd=site.top)
    assert site.look() == expected(mine=False)
