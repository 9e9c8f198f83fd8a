"""The builds that `spack-jax matrix` lists for a pipeline."""

import json

from support.in_process import spack_jax


def rows(*filters):
    return json.loads(spack_jax("matrix", *filters).stdout)["include"]


def test_names_follow_each_rocm():
    found = rows("--jax=0.10.0", "--rocm=7.2.0,10.0.0", "--python=3.12,3.14t")
    assert [(r["wheel"], r["rocm"], r["python"]) for r in found] == [
        ("jax_rocm7_plugin", "7.2.0", "3.12"),
        ("jax_rocm7_plugin", "7.2.0", "3.14t"),
        ("jax_rocm10_plugin", "10.0.0", "3.12"),
        ("jax_rocm10_plugin", "10.0.0", "3.14t"),
        ("jax_rocm7_pjrt", "7.2.0", "3.12"),
        ("jax_rocm10_pjrt", "10.0.0", "3.12"),
    ]
    assert {(r["tree"], r["jaxlib"], r["platform"]) for r in found} == {
        ("jax-ml/jax", "upstream", "linux-x86_64")
    }


def test_each_row_says_its_tree_and_its_jaxlib():
    found = rows("--jax=0.5.2,0.8.2,0.11.1,0.12.0", "--artifact=jax-rocm-plugin", "--python=3.12")
    assert [(r["jax"], r["rocm"], r["tree"], r["build_system"], r["jaxlib"]) for r in found] == [
        ("0.12.0", "7.14", "jax-ml/jax", "bazel", "upstream"),
        ("0.12.0", "10.1", "jax-ml/jax", "bazel", "upstream"),
        ("0.11.1", "7.14", "", "wheel", "upstream"),
        ("0.11.1", "10.0", "", "wheel", "upstream"),
        ("0.8.2", "6.3", "ROCm/rocm-jax", "bazel", "upstream"),
        ("0.5.2", "6.3", "jax-ml/jax", "bazel", "built"),
    ]


def test_every_artifact_and_platform_is_there():
    done = spack_jax("matrix")
    found = json.loads(done.stdout)["include"]
    assert len({r["artifact"] for r in found}) == 7
    assert len({r["platform"] for r in found}) == 5
    assert len({json.dumps(r) for r in found}) == len(found)
    assert "GitHub takes 256" in done.stderr


def test_filters_that_leave_nothing():
    assert (
        "nothing fits"
        in spack_jax("matrix", "--rocm=7.2", "--platform=linux-aarch64", ok=False).stderr
    )
    assert "not a ROCm version" in spack_jax("matrix", "--rocm=new", ok=False).stderr


def test_transformer_engine_has_a_row_for_each_pairing():
    def builds(*options):
        found = rows(*options)
        keys = ("jax", "rocm", "python", "wheel", "build_system")
        return [tuple(map(r.get, keys)) for r in found if r["artifact"].startswith("transformer")]

    assert builds("--rocm=7.14.1,10.2.0,7.2.0", "--python=3.12") == [
        ("0.11.1", "10.2.0", "3.12", "transformer_engine", "cmake"),
        ("0.11.0", "7.14.1", "3.12", "transformer_engine_rocm7", "wheel"),
    ]
    assert [row[2] for row in builds("--build-system=cmake")] == ["3.12", "3.13", "3.14"]
