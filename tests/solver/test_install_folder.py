"""An install folder that a site's own Spack has filled with tiny wheels."""

import pytest

from support import spacks
from support.small_site import NEW, OLD, Site, expected


@pytest.fixture(scope="module")
def installed(folder):
    site, spack = Site(folder / "site"), spacks.Spack(folder / "spack")
    site.variables.update(spack.variables, SPACK_ROOT=spack.as_root())
    site.run(*site.arguments(), "--engine=spack")
    site.starts_processes = True
    return site.save()


@pytest.fixture
def site(installed):
    return installed.restore()


def copies(site):
    return [path.read_text() for path in site.dir.glob("*.edited-*")]


@pytest.mark.parametrize("change", [[NEW, "spack"], [OLD, "venv"]], ids=["repair", "no Spack"])
def test_an_edited_environment_is_kept_aside(site, change):
    edited = (site.dir / "spack.yaml").read_text() + "# the site's own line\n"
    (site.dir / "spack.yaml").write_text(edited)
    (site.dir / "activate").unlink()
    site.run(*site.arguments(change[0]), f"--engine={change[1]}")
    assert copies(site) == [edited]
    assert site.look() == expected(change[0], mine=False)


def test_a_file_that_was_deleted_from_spacks_prefix_comes_back(site, folder):
    (path,) = folder.glob("spack/store/*/py-jax-0*/lib/*/site-packages/jax/numpy.py")
    path.unlink()
    (site.packages / "jax/numpy.py").unlink()
    site.run("install", "--dir", site.dir)
    assert path.exists()
    assert site.record()["engine"] == "spack"


@pytest.mark.slow
@pytest.mark.parametrize("is_pinned", [True, False], ids=["pinned", "a site's"])
@pytest.mark.parametrize("cause", ["has a wrong checksum", "is damaged"])
def test_a_damaged_wheel_is_refused(tmp_path, is_pinned, cause):
    site, spack = Site(tmp_path / "site"), spacks.Spack(tmp_path / "spack")
    if is_pinned:
        site.variables["SPACK_JAX_HOME"] = spacks.new_home(tmp_path / "home", own_downloads=True)
    else:
        site.variables.update(spack.variables, SPACK_ROOT=spack.as_root())
    site.damage_jaxlib(is_recorded_so=cause == "is damaged")
    assert f"whl {cause}" in site.run(*site.arguments(), "--engine=spack", ok=False).stderr
    assert not list(tmp_path.glob("*/store/*/py-jaxlib-*"))
