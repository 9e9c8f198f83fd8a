"""Damage in a library, which is where a wheel with a known checksum is spared its checks."""

import zipfile

import pytest

from spack_jax.host import tools
from spack_repo.jax_rocm.common import files
from support import SCRIPTS, environment, in_process, real, run, tiny
from support.small_site import NEW, Site, as_if_from_an_index, expected


def spoil_the_crc(wheel):
    with zipfile.ZipFile(wheel) as archive:
        crc = archive.getinfo("jaxlib/libjax.so").CRC.to_bytes(4, "little")
    wheel.write_bytes(wheel.read_bytes().replace(crc, bytes(4)))


def spoil_the_stream(wheel):
    head, name, rest = wheel.read_bytes().partition(b"jaxlib/libjax.so")
    wheel.write_bytes(head + name + b"\xff" * 8 + rest[8:])


DAMAGES = [tiny.damage, spoil_the_crc, spoil_the_stream]


def record_as_upstreams(folder):
    in_process.spack_jax("release", "add", "--wheelhouse", folder)
    as_if_from_an_index(folder / "releases.json")
    return environment(SPACK_JAX_RELEASES=folder / "releases.json")


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("is_on_record", [True, False], ids=["on record", "unknown"])
@pytest.mark.parametrize("inflater", [["isal"], []], ids=["isal", "zlib"])
def test_the_helper_refuses_it(tmp_path, damage, is_on_record, inflater):
    wheels = tiny.release(tmp_path / "wheels", NEW)
    env = record_as_upstreams(wheels) if is_on_record else environment()
    damage(next(wheels.glob("jaxlib-*")))
    python = real.venv(*tools.WHEEL_TOOLS.values(), *inflater) / "bin/python"
    options = [wheels, "--only=jaxlib", "--prefix", tmp_path / "prefix"]
    said = run(python, SCRIPTS / "install_wheels.py", *options, env=env, ok=False).stderr
    assert "whl is damaged: " in said
    assert not list(tmp_path.glob("prefix/lib*"))


def test_the_libraries_of_the_very_file_on_record_are_not_checked_again(tmp_path):
    wheel = next(tiny.release(tmp_path, NEW).glob("jaxlib-*"))
    env, before = record_as_upstreams(tmp_path), files.sha256(wheel)
    spoil_the_crc(wheel)
    table = tmp_path / "releases.json"
    table.write_text(table.read_text().replace(before, files.sha256(wheel)))
    in_process.install_wheels(tmp_path, "--only=jaxlib", "--prefix", tmp_path / "p", env=env)
    assert (real.site_of(tmp_path / "p") / "jaxlib/libjax.so").read_bytes() == tiny.library()


@pytest.mark.parametrize("cause", ["has a wrong checksum", "is damaged"])
def test_install_refuses_it(tmp_path, cause):
    site = Site(tmp_path / "site")
    site.damage_jaxlib(is_recorded_so=cause == "is damaged")
    assert f"whl {cause}" in site.install(ok=False).stderr
    assert not site.dir.exists()


@pytest.mark.parametrize("is_offered", [True, False])
def test_the_tools_get_isal_where_the_index_has_it(tmp_path, is_offered):
    site = Site(tmp_path / "site", fresh=True)
    if is_offered:
        run(real.numpy_venv() / "bin/pip", "download", "--dest", site.top / "more", "isal")
        site.variables["PIP_FIND_LINKS"] = f"{site.index} {site.top / 'more'}"
    site.install()
    assert site.look() == expected(mine=False)
    assert bool(list(site.home.glob("tools/wheel-*/venv/lib/*/*/isal"))) == is_offered
