"""The kernel driver's version, and the ROCm and JAX that it allows."""

import json
import re

import pytest

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.doctor import kernel_driver
from spack_repo.jax_rocm.rules.driver import driver_of_module, parse_driver
from support import layouts
from support.in_process import spack_jax


@pytest.mark.parametrize(
    "text, name",
    [
        ("6.14.14", "30.10"),
        (' "6.8.5"\r\n', "6.2"),
        ("version:        6.12.12", "6.4"),
        ("1:6.12.12.60404-2209.24.04", "6.4"),
        ("6.19.14.31400100", "31.40"),
        ("6.20.1.31500000", "31.50"),
        ("30.10.2", "30.10"),
        ("6.4", "6.4"),
        ("6.7.0", ""),
    ],
)
def test_a_version_as_typed(text, name):
    assert parse_driver(text).name == name


@pytest.mark.parametrize("text, cause", [("6.4.4", "write 6.4 for"), ("new", "not a version")])
def test_one_that_could_mean_two_things_or_nothing(text, cause):
    with pytest.raises(JaxSetupError, match=cause):
        parse_driver(text)


@pytest.mark.parametrize(
    "module, rocm, status",
    [
        ("6.8.5", "7.0.2", "passed"),
        ("6.8.5", "7.1.0", "warning"),
        ("6.12.12", "7.12.0", "warning"),
        ("6.14.14", "7.12.0", "passed"),
        ("7.2.3.31700000", "10.2.0", "passed"),
        ("7.1.9.31600000", "6.4.3", "warning"),
        # Between 30.30 and 31.40, of which only the first supports ROCm 6.4.
        ("6.17.2", "6.4.3", "warning"),
        ("6.17.2", "7.14.0", "passed"),
        ("6.19.14.31400100", "6.4.3", "warning"),
        ("6.12.12", "11.0.0", "warning"),
        # The module of ROCm 6.0, and not the driver 6.3.
        ("6.3.6", "7.2.0", "warning"),
        ("6.3.6", "6.2.4", "passed"),
    ],
)
def test_a_pair(module, rocm, status):
    finding = kernel_driver.check(driver_of_module(module), rocm)
    assert finding.status == status
    assert module in finding.message


def test_a_kernels_own_driver_states_no_version(tmp_path):
    assert kernel_driver.find(None, tmp_path) is None
    layouts.write(tmp_path, {"sys/module/amdgpu/refcnt": "1"})
    finding = kernel_driver.check(kernel_driver.find(None, tmp_path), "7.2.0")
    assert finding.status == "skipped"
    assert "amdgpu of Linux" in finding.message


def versions(rocm, *options):
    return spack_jax("versions", "--rocm", rocm, "--python=3.12", *options)


def test_versions_names_each_newer_rocm_and_the_jax_that_it_would_offer():
    done = versions("7.0.2", "--driver=6.14.14")
    assert "amdgpu 6.14.14 (driver 30.10) supports a newer ROCm" in done.stdout
    assert "warning" not in done.stderr
    for rocm in ("7.2", "7.14", "10.0"):
        offered = json.loads(versions(f"{rocm}.0", "--json").stdout)["releases"]
        newest = next(each["version"] for each in offered if each["fits"])
        assert re.search(rf"\n{rocm} +{newest} ", done.stdout)
    assert "spack-jax rocm fetch 10.0.0" in done.stdout
    assert "fetch 7.2" not in done.stdout


@pytest.mark.parametrize("driver", ["31.60", "7.2.3.31700000", "32.10"])
def test_a_driver_that_is_newer_than_amds_table_gets_advice(driver):
    done = versions("7.2.0", f"--driver={driver}")
    assert "spack-jax rocm fetch 10.2.0" in done.stdout
    assert "judged by the drivers nearest to it" in done.stderr


def test_an_unsupported_pair_is_a_warning_and_no_refusal():
    done = versions("7.2.0", "--driver=6.8.5", "--json")
    assert "warning: AMD supports ROCm 6.0 to 7.0 on amdgpu 6.8.5 (driver 6.2)" in done.stderr
    report = json.loads(done.stdout)
    assert any(each["fits"] for each in report["releases"])
    assert report["driver"]["newer"] == {}
