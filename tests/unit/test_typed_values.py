"""A value as people type or paste it means the same in every command."""

import json
import re

import pytest

from spack_jax.host.interpreter import Interpreter
from spack_jax.resolve import plan
from spack_jax.resolve.spec import parse_spec
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.gpus import parse_gpus
from spack_repo.jax_rocm.common.ranges import within
from support import environment
from support.in_process import spack_jax

PYTHON_312 = Interpreter("python", "3.12.1", False, "/usr", "/usr", "linux-x86_64")

GPUS = {
    "MI300X": ["gfx942"],
    "GFX942": ["gfx942"],
    '"gfx90a, gfx942"': ["gfx90a", "gfx942"],
    "mi250x;gfx942,": ["gfx90a", "gfx942"],
    "gfx90a:sramecc+:xnack-": ["gfx90a:xnack-"],
    "\ufeffgfx942\u00a0\r\n": ["gfx942"],
}


def fits(*options):
    report = json.loads(spack_jax("versions", "--json", *options).stdout)
    return [each["version"] for each in report["releases"] if each["fits"]]


@pytest.mark.parametrize("typed", GPUS)
def test_a_gpu(typed):
    assert parse_gpus(typed) == GPUS[typed]
    assert parse_spec(f"py-jax amdgpu_target={typed} ^hip@7").gpus == GPUS[typed]
    assert "0.10.2" in fits("--rocm=7.2.0", "--python=3.12", "--amdgpu-target", typed)


@pytest.mark.parametrize("typed", ["gfx999", "H100", "gfx90a,942"])
def test_an_unknown_gpu_is_an_error(tmp_path, rocm7, typed):
    for arguments in (
        ["versions", "--amdgpu-target", typed],
        ["install", f"amdgpu_target={typed}"],
        ["bundle", f"amdgpu_target={typed}", "--to=x"],
    ):
        said = spack_jax(*arguments, "--rocm", rocm7, ok=False, cwd=tmp_path).stderr
        assert "is no AMD GPU" in said


def test_versions_and_paths_pasted_from_a_file(rocm7):
    assert fits("--rocm", " 7.2.0\r", "--python", "3.13T\r") == fits(
        "--rocm=7.2.0", "--python=3.13t"
    )
    assert fits("--rocm", f"{rocm7}\r\n") == fits("--rocm", rocm7)
    env = environment(ROCM_PATH=f"{rocm7}\r")
    assert spack_jax("externals", env=env).stdout == spack_jax("externals", rocm7).stdout
    typed = spack_jax("matrix", "--jax", "'0.10.0'\r", "--python=3.12.4", "--artifact=JAX").stdout
    assert typed == spack_jax("matrix", "--jax=0.10.0", "--python=3.12", "--artifact=jax").stdout


def decide(spec, rocm):
    return plan.decide(parse_spec(spec), rocm and str(rocm), PYTHON_312)


def test_a_variant_is_not_taken_for_a_local_version(rocm7):
    with pytest.raises(JaxSetupError, match=r"does not take '\+cuda12'"):
        decide("py-jax@0.9.1 +cuda12", rocm7)


def test_asking_for_no_gpu_contradicts_nothing():
    assert decide("py-jax ~rocm amdgpu_target=none ~older_rocm", None).rocm is None


@pytest.mark.parametrize("bound, fits", [("post7:", False), ("post6:", True), ("post5", False)])
def test_a_post_release_counts_in_a_range(rocm7, bound, fits):
    wanted = parse_spec(f"py-jax@0.9.1 ^py-jax-rocm-plugin@0.9.1.{bound}")
    assert within("0.9.1.post6", wanted.versions["py-jax-rocm-plugin"]) == fits
    if not fits:
        with pytest.raises(JaxSetupError, match="goes only with jax_rocm7_plugin 0.9.1.post6"):
            plan.decide(wanted, str(rocm7), PYTHON_312)


@pytest.mark.parametrize(
    "arguments",
    [
        ["install", "--rocm", "."],
        ["versions", "--rocm", "."],
        ["externals", "."],
        ["externals", "--python", "/bin/false"],
        ["install", "--python", "/bin/false"],
        ["doctor"],
        ["bundle", "--to=x", "--rocm=7.2.0", "--python=3.9", "py-jax@0.10.2"],
    ],
    ids=" ".join,
)
def test_a_cure_names_only_flags_that_the_command_has(tmp_path, arguments):
    (tmp_path / "python").symlink_to("/bin/false")
    said = spack_jax(*arguments, ok=False, cwd=tmp_path, env=environment(PATH=tmp_path)).stderr
    offered = re.findall(r"--[\w-]+", spack_jax(arguments[0], "--help").stdout)
    assert said.startswith("error")
    assert set(re.findall(r"--[\w-]+", said)) <= set(offered)
