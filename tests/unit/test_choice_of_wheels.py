"""Which wheels install_wheels.py takes from a folder."""

import json
from pathlib import Path

import pytest

from support import environment, tiny
from support.in_process import install_wheels


def chosen(wheelhouse, *options):
    done = install_wheels(wheelhouse, "--prefix", wheelhouse / "prefix", "--dry-run", *options)
    assert not (wheelhouse / "prefix").exists()
    return ["-".join(Path(line).name.split("-")[:2]) for line in done.stdout.splitlines()]


def refusal(wheelhouse, *options):
    done = install_wheels(wheelhouse, "--prefix", wheelhouse / "prefix", *options, ok=False)
    assert not (wheelhouse / "prefix").exists()
    assert done.stderr.count("error: ") == 1
    return done.stderr


def test_a_nightly_on_a_rocm_prerelease(tmp_path):
    tiny.release(tmp_path, "0.10.0", "rocm10", "+devrocm10.0.0")
    assert chosen(tmp_path, "--rocm-version", "10.0.0a20260729") == [
        "jax-0.10.0",
        "jaxlib-0.10.0",
        "jax_rocm10_plugin-0.10.0+devrocm10.0.0",
        "jax_rocm10_pjrt-0.10.0+devrocm10.0.0",
    ]


@pytest.mark.parametrize("order", [("rocm7", "rocm10"), ("rocm10", "rocm7")])
@pytest.mark.parametrize("major", [7, 10])
def test_the_sites_major_wins_in_either_order(tmp_path, order, major):
    for gpu in order:
        tiny.release(tmp_path, "0.11.2", gpu)
    names = chosen(tmp_path, "--rocm-version", f"{major}.0.0", "--only", "plugin,pjrt")
    assert names == [f"jax_rocm{major}_plugin-0.11.2", f"jax_rocm{major}_pjrt-0.11.2"]


def test_a_cut_off_major_is_explained(tmp_path, rocm10):
    message = refusal(tiny.release(tmp_path, "0.10.0", "rocm1"), "--rocm", rocm10)
    for part in ("found: jax_rocm1_plugin-0.10.0", "no jax_rocm10_plugin", "--rocm_version"):
        assert part in message


def test_two_versions_need_a_choice(tmp_path, rocm7):
    tiny.release(tiny.release(tmp_path, "0.10.1"), "0.10.2")
    message = refusal(tmp_path, "--rocm", rocm7)
    assert "jax-0.10.1-" in message
    assert "jax-0.10.2-" in message
    assert "--jax-version" in message
    assert {
        n.split("-")[1] for n in chosen(tmp_path, "--rocm", rocm7, "--jax-version", "0.10.1")
    } == {"0.10.1"}


def test_a_post_release_takes_the_pjrt_that_it_asks_for(tmp_path, rocm7):
    tiny.plugin(tmp_path, "0.9.2.post1", pjrt="0.9.2")
    tiny.pjrt(tmp_path, "0.9.2")
    tiny.pjrt(tmp_path, "0.9.2.post1")
    assert chosen(tmp_path, "--rocm", rocm7) == [
        "jax_rocm7_plugin-0.9.2.post1",
        "jax_rocm7_pjrt-0.9.2",
    ]


def test_a_plugin_needs_its_pjrt(tmp_path, rocm7):
    tiny.plugin(tmp_path, "0.10.2")
    assert "no jax_rocm7_pjrt wheel" in refusal(tmp_path, "--rocm", rocm7)
    tiny.pjrt(tmp_path, "0.10.1")
    assert "needs jax-rocm7-pjrt==0.10.2" in refusal(tmp_path, "--rocm", rocm7)


def test_a_plugin_needs_its_own_jaxlib(tmp_path, rocm7):
    tiny.jaxlib(tmp_path, "0.10.2")
    tiny.plugin(tmp_path, "0.9.2")
    tiny.pjrt(tmp_path, "0.9.2")
    assert "does not go with jaxlib 0.10.2" in refusal(tmp_path, "--rocm", rocm7)


@pytest.mark.parametrize("jaxlib", ["0.10.1", "0.11.0"])
def test_jax_takes_no_jaxlib_that_is_too_old_or_newer_than_itself(tmp_path, jaxlib):
    tiny.wheel(tmp_path, "jax", "0.10.2", headers=["Requires-Dist: jaxlib>=0.10.2"])
    tiny.jaxlib(tmp_path, jaxlib)
    assert f"jax 0.10.2 does not go with jaxlib {jaxlib}" in refusal(tmp_path)


def test_the_python_tag_decides(tmp_path):
    tiny.jaxlib(tmp_path, "0.10.2", python="cp38")
    assert "fits this Python" in refusal(tmp_path)
    right = tiny.jaxlib(tmp_path, "0.10.2")
    done = install_wheels(tmp_path, "--prefix", "unused", "--dry-run", "--json")
    assert json.loads(done.stdout) == [str(right)]


def test_rocm_path_is_the_default(tmp_path, rocm10):
    tiny.release(tiny.release(tmp_path, "0.11.2"), "0.11.2", "rocm10")
    done = install_wheels(
        tmp_path, "--prefix", "unused", "--dry-run", env=environment(ROCM_PATH=rocm10)
    )
    assert "jax_rocm10_plugin" in done.stdout
    assert "jax_rocm7" not in done.stdout


def test_bad_rocm_folders(tmp_path, rocm7):
    tiny.release(tmp_path, "0.10.2")
    assert "no such folder" in refusal(tmp_path, "--rocm", tmp_path / "absent")
    assert "does not say which ROCm" in refusal(tmp_path, "--rocm", tmp_path)
    assert "is ROCm 7.2.0" in refusal(tmp_path, "--rocm", rocm7, "--rocm-version", "10.0.0")
    assert "not a ROCm version" in refusal(tmp_path, "--rocm", rocm7, "--rocm-version", "")


def test_a_folder_must_be_of_the_minor_asked_for_but_not_of_the_patch(tmp_path, rocm7):
    tiny.release(tmp_path, "0.10.2")
    for version in ("7", "7.2", "7.2.4"):
        assert chosen(tmp_path, "--rocm", rocm7, "--rocm-version", version)
    assert "is ROCm 7.2.0" in refusal(tmp_path, "--rocm", rocm7, "--rocm-version", "7.1.1")


def test_wrong_usage_is_status_2(tmp_path):
    assert (
        install_wheels(tmp_path, "--prefix", tmp_path, "--only", "numpy", ok=None).returncode == 2
    )
