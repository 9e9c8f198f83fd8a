"""`spack-jax versions`, and what `spack-jax install` decides before it starts Spack."""

import shutil
import sys

import pytest

from spack_jax.host.interpreter import Interpreter
from spack_jax.resolve.plan import decide
from spack_jax.resolve.spec import parse_spec
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit import discovery
from support import environment, layouts, mock_rocm, real, snapshot
from support.in_process import spack_jax, verdicts

PYTHON_312 = Interpreter("python", "3.12.1", False, "/usr", "/usr", "linux-x86_64")


@pytest.mark.parametrize(
    "rocm, python, options, plugin, version",
    [
        ("6.3.4", "3.12", [], "jax_rocm60_plugin", "0.5.0"),
        ("6.4.3", "3.12", [], "jax_rocm60_plugin", "0.4.35"),
        ("7.0.2", "3.12", [], "jax_rocm7_plugin", "0.6.0"),
        ("7.2.0", "3.13", [], "jax_rocm7_plugin", "0.10.2"),
        ("7.2.0", "3.13", ["--older-rocm"], "jax_rocm7_plugin", "0.11.2"),
        ("7.14.0", "3.11", [], "jax_rocm7_plugin", "0.10.2"),
        ("10.0.0", "3.12", [], "jax_rocm10_plugin", "0.11.2"),
    ],
)
def test_the_newest_that_fits(rocm, python, options, plugin, version):
    found = verdicts(rocm, f"--python={python}", *options).values()
    assert next(v for v in found if v["fits"])["wheels"][plugin] == version
    assert all(bool(v["reason"]) != v["fits"] for v in found)


def test_reasons():
    assert "needs ROCm 7.14 or newer" in verdicts("7.2.0")["0.12.0"]["reason"]
    assert "needs ROCm 7.1 or newer" in verdicts("7.0.2")["0.7.1"]["reason"]
    assert "is for Python 3.12-3.15" in verdicts("10.1.0", "--python=3.11")["0.12.0"]["reason"]
    assert "builds from source" in verdicts("7.2.0")["0.8.2"]["reason"]
    assert "builds from source" not in verdicts("10.1.0")["0.8.2"]["reason"]
    assert "gfx9-4-generic" in verdicts("7.2.0", "--amdgpu-target", "gfx906")["0.9.2"]["reason"]
    assert verdicts("7.2.0", "--amdgpu-target", "gfx942")["0.9.2"]["fits"]


def test_a_folder_is_judged_by_its_libraries(tmp_path):
    folder, _ = layouts.make(tmp_path, "vendor")
    (folder / "lib/librocm_smi64.so.1").unlink()
    found = verdicts(folder)
    assert "librocm_smi64.so.1 (Spack package rocm-smi-lib)" in found["0.10.2"]["reason"]
    assert found["0.10.0"]["fits"]


def test_only_a_release_that_runs_the_linker_needs_it(tmp_path, rocm7):
    folder = shutil.copytree(rocm7, tmp_path / "rocm", symlinks=True)
    layouts.write(
        folder / "lib", dict.fromkeys(load_table().get("jax_rocm7_pjrt", "0.7.1").links, "")
    )
    assert verdicts(folder)["0.7.1"]["fits"]
    (folder / "lib/llvm/bin/ld.lld").unlink()
    found = verdicts(folder)
    assert "runs ROCm's ld.lld" in found["0.7.1"]["reason"]
    assert found["0.10.2"]["fits"]


def test_the_table_for_people():
    fitting, _, others = spack_jax("versions", "--rocm=7.2.0", "--python=3.12").stdout.partition(
        "DOES NOT"
    )
    assert fitting.index("0.10.2") < fitting.index("0.9.2")
    assert "\n0.12.0" not in fitting
    assert "0.12.0 needs ROCm 7.14" in others


@pytest.mark.parametrize(
    "spec, expected",
    [
        ("", ["0.10.2"] * 4),
        ("py-jax ^py-jaxlib+rocm~cuda amdgpu_target=gfx90a:xnack-,gfx942", ["0.10.2"] * 4),
        ("py-jax@0.10.1 ^hip@7.2 ^python@3.12", ["0.10.1"] * 2 + ["0.10.1.post1"] * 2),
        ("py-jax@:0.10.1 ^py-jax-rocm-plugin@=0.10.1", ["0.10.1"] * 4),
        ("+rocm +older_rocm", ["0.11.2"] * 4),
    ],
)
def test_specs(rocm7, spec, expected):
    decided = decide(parse_spec(spec), str(rocm7), PYTHON_312)
    assert [release.version for release in decided.releases] == expected


@pytest.mark.parametrize(
    "rocm, jax, orbax", [("6.3.4", "0.5.0", "0.11.23"), ("6.4.3", "0.4.35", "0.11.5")]
)
def test_rocm_6_gets_flax_optax_and_orbax(tmp_path, rocm, jax, orbax):
    mock_rocm.build(
        tmp_path, rocm, [name for each in real.releases(jax, rocm) for name in each.links]
    )
    request = parse_spec("py-jax+rocm py-flax py-optax py-orbax-checkpoint")
    chosen = set(map(str, decide(request, str(tmp_path), PYTHON_312).releases))
    assert chosen >= {f"jax {jax}", "flax 0.10.3", "optax 0.2.5", f"orbax_checkpoint {orbax}"}


def test_with_no_rocm_it_is_the_cpu_unless_rocm_was_asked_for(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(discovery, "DEFAULT_ROCM", str(tmp_path / "absent"))
    decided = decide(parse_spec("py-jax@0.4.25"), None, PYTHON_312)
    assert list(map(str, decided.releases)) == ["jax 0.4.25", "jaxlib 0.4.25"]
    assert "numpy<2" in decided.requirements
    assert "for the CPU" in capsys.readouterr().err
    for spec in ("py-jax+rocm", "py-jax ^py-jaxlib+rocm", "amdgpu_target=gfx942", "^hip@7"):
        with pytest.raises(JaxSetupError, match="needs a ROCm"):
            decide(parse_spec(spec), None, PYTHON_312)


@pytest.mark.parametrize(
    "spec, complaint",
    [
        ("py-jax@0.12.0+rocm", "needs ROCm 7.14 or newer"),
        ("py-jax@0.8.1+rocm", "it has no ROCm wheel"),
        ("py-jax@7.7", "no py-jax@7.7 in the release table"),
        ("py-jax@0.10.2 ^py-jax-rocm-plugin@0.9.2", "goes only with"),
        ("py-jax@0.9.2 amdgpu_target=gfx906", "has no code for gfx906"),
        ("py-jax ^hip@10", "is not ROCm 7.2.0"),
        ("py-jax ^python@3.8", "--python"),
        ("py-jax~rocm", "contradicts"),
        ("py-jax+rocm ^py-jaxlib~rocm", "choose one"),
        ("py-jax+cuda", "spack-jax spack install py-jax+cuda"),
        ("py-jax build_system=bazel", "does not take 'build_system=bazel'"),
        ("py-torch", "does not take 'py-torch'"),
        ("py-jax@", "does not take '@'"),
    ],
)
def test_an_impossible_request_is_refused_before_anything_is_made(
    tmp_path, rocm7, spec, complaint
):
    env = environment(SPACK_JAX_HOME=tmp_path / "home")
    done = spack_jax("install", spec, "--rocm", rocm7, ok=False, env=env, cwd=tmp_path)
    assert complaint in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_broken_rocm_never_means_the_cpu(tmp_path):
    for options, env in ((["--rocm", ""], {}), ([], {"ROCM_PATH": tmp_path / "absent"})):
        done = spack_jax("install", *options, ok=False, env=environment(**env), cwd=tmp_path)
        assert "no such folder" in done.stderr


def test_a_folder_with_other_files_is_left_alone(tmp_path, rocm7):
    shutil.copy(sys.executable, tmp_path / "thesis")
    before = snapshot(tmp_path)
    assert (
        "holds files" in spack_jax("install", "--rocm", rocm7, "--dir", tmp_path, ok=False).stderr
    )
    assert snapshot(tmp_path) == before
