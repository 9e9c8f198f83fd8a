"""Each recipe's arguments, put to a build.py with the recorded options and traps."""

import pytest

from spack_jax.offers import builds_on
from spack_repo.jax_rocm import naming, table, versions
from spack_repo.jax_rocm.naming import Project
from support import spacks, trees, upstream

TABLE = table.load()
CASES = [
    (tree.version, rocm)
    for tree in TABLE.trees(Project("plugin", "rocm"))
    for rocm in ("6.4.3", "7.2.0", "10.0.0")
    if builds_on(TABLE, tree.version, rocm, "3.12")
]


@pytest.fixture(scope="module")
def spack(folder):
    settings = {"SPACK_JAX_BAZEL_DISK_CACHE": "/scratch/a cache; of $mine"}
    with spacks.Spack(folder, **settings) as spack:
        yield spack


def built(graph, name, major=None):
    node = graph[name]
    plan = upstream.plan(
        trees.RECORDED, node["tree"], node["version"], node["args"], node["env"], major
    )
    assert name.removeprefix("py-") in plan["artifacts"]
    assert "--disk_cache=/scratch/a cache; of $mine" in plan["options"]
    assert {"--nohome_rc", "--nosystem_rc"} <= set(plan["startup"])
    return plan


def test_the_cases_cover_each_era_and_major():
    assert {
        ("0.4.31", "6.4.3"),
        ("0.5.3", "6.4.3"),
        ("0.8.0", "10.0.0"),
        ("0.11.0", "7.2.0"),
    } <= set(CASES)


@pytest.mark.parametrize("version, rocm", CASES)
def test_rocm(spack, version, rocm):
    targets = "gfx90a,gfx942" + ",gfx950" * versions.within(rocm, "7:")
    graph = spack.solve(
        f"py-jaxlib@={version}+rocm build_system=bazel amdgpu_target={targets} ^hip@{rocm}"
    )
    assert built(graph, "py-jaxlib")["version"] == version
    for kind in naming.GPU_KINDS:
        plan = built(graph, f"py-jax-rocm-{kind}", rocm.split(".")[0])
        assert f"jax_{plan['gpu']}_{kind}" == naming.wheel_name(kind, "rocm", rocm)
        assert (plan["version"], plan["targets"]) == (version, targets)
    for name in ("py-jaxlib", "py-jax-rocm-pjrt"):
        bazel = upstream.facts_of(trees.RECORDED, graph[name]["tree"], version)["bazel"]
        assert versions.within(graph[name]["bazel"], f"{bazel}:{bazel[0]}")


@pytest.mark.parametrize(
    "version, cuda",
    [
        ("0.4.31", "12.6"),
        ("0.4.35", "12"),
        ("0.4.36", "12"),
        ("0.7.0", "12"),
        ("0.7.2", "13"),
        ("0.11.0", "13"),
    ],
)
def test_cuda(spack, version, cuda):
    graph = spack.solve(
        f"py-jaxlib@={version}+cuda build_system=bazel cuda_arch=80,90 ^cuda@{cuda}"
    )
    assert "llvm-18" in built(graph, "py-jaxlib")["clang"]
    for kind in naming.GPU_KINDS:
        plan = built(graph, f"py-jax-cuda-{kind}")
        assert (plan["gpu"], plan["version"], plan["targets"]) == (
            f"cuda{cuda[:2]}",
            version,
            "8.0,9.0",
        )
        text = " ".join(graph[f"py-jax-cuda-{kind}"]["args"])
        for name in ["cuda", "cudnn"] + ["nccl"] * (version != "0.4.31"):
            assert f"/{name}-{graph[name]['version']}-" in text


@pytest.mark.parametrize(
    "version, option", [("0.4.35", "--noenable_nccl"), ("0.10.0", "--disable_nccl")]
)
def test_cuda_without_nccl(spack, version, option):
    graph = spack.solve(f"py-jax-cuda-pjrt@{version}~nccl build_system=bazel cuda_arch=90")
    assert built(graph, "py-jax-cuda-pjrt") and option in graph["py-jax-cuda-pjrt"]["args"]


def test_jaxlib_stays_a_wheel_unless_asked(spack):
    graph = spack.solve("py-jax+rocm amdgpu_target=gfx942 ^py-jax-rocm-plugin build_system=bazel")
    assert {name for name, node in graph.items() if "args" in node} == {
        "py-jax-rocm-plugin",
        "py-jax-rocm-pjrt",
    }


def test_with_only_gcc_it_gets_a_clang_and_the_newest_tree(spack):
    graph = spack.solve(
        "py-jax build_system=bazel ^py-jaxlib build_system=bazel ^python@3.14+freethreading"
    )
    assert built(graph, "py-jax")["version"] == TABLE.sources[-1].version
    assert "llvm" in graph and "--python_version=3.14-ft" in graph["py-jaxlib"]["args"]


def test_variants_change_hashes_and_site_settings_do_not(spack, tmp_path):
    spec = "py-jax-rocm-plugin@=0.10.0 build_system=bazel amdgpu_target=gfx942 ^py-jax-rocm-pjrt"
    extras = ("", "xla=main", "xla=/src/xla", "local_version=rocm7.15.0")
    graphs = [spack.solve(f"{spec} {extra}") for extra in extras]
    assert len({graph["py-jax-rocm-plugin"]["hash"] for graph in graphs}) == len(extras)
    plans = [built(graph, "py-jax-rocm-plugin", "10") for graph in graphs]
    assert plans[0]["xla"] is None and plans[1]["xla"].endswith("/spack-src/xla-main")
    assert (plans[2]["xla"], plans[3]["version"]) == ("/src/xla", "0.10.0+rocm7.15.0")
    assert [graph["py-jax-rocm-plugin"]["resources"] for graph in graphs] == [[], ["xla"], [], []]

    site = {
        "REPOSITORY_CACHE": "/repos",
        "REMOTE_CACHE": "grpc://cache",
        "REMOTE_EXECUTOR": "grpc://farm",
        "RC": "/site.rc",
    }
    with spacks.Spack(tmp_path, **{f"SPACK_JAX_BAZEL_{k}": v for k, v in site.items()}) as other:
        node = other.solve(spec)["py-jax-rocm-plugin"]
    assert node["hash"] == graphs[0]["py-jax-rocm-plugin"]["hash"]
    assert all(any(arg.endswith(f"={value}") for arg in node["args"]) for value in site.values())
