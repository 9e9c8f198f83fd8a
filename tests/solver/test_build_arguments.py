"""Each recipe's arguments, put to a build.py with the recorded options and traps."""

import pytest

from spack_jax.resolve.verdicts import builds_on
from spack_jax.spack_driver import pinned
from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.projects import GPU_KINDS, Project
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.common.wheel_names import wheel_name
from spack_repo.jax_rocm.table.loading import load_table
from support import slow, spacks, trees, upstream

TABLE = load_table()
TREES = TABLE.trees(Project("plugin", "rocm"))
CASES = [
    (tree.version, rocm)
    for tree in TREES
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
    assert plan["artifacts"] == [name.removeprefix("py-")]
    assert "--disk_cache=/scratch/a cache; of $mine" in plan["options"]
    assert {"--nohome_rc", "--nosystem_rc"} <= set(plan["startup"])
    return plan


def test_the_cases_cover_each_era_and_major():
    assert {
        ("0.4.31", "6.4.3"),
        ("0.5.3", "6.4.3"),
        ("0.8.0", "7.2.0"),
        ("0.9.1", "10.0.0"),
        ("0.11.0", "7.2.0"),
        ("0.12.1", "10.0.0"),
    } <= set(CASES)


def behaviour(tree):
    """What was recorded of a tree's build.py. A tree with no record is like no other."""
    facts = trees.RECORDED[tree.repo].get(tree.version, {"version": tree.version})
    unique = ("commit", "tarball_sha256", "python_locks")
    return repr({name: value for name, value in facts.items() if name not in unique})


#: Of the trees that behave alike, the newest, on its newest ROCm.
NEWEST = {behaviour(tree): tree.version for tree in TREES if tree.version in dict(CASES)}
USUAL = [case for case in dict(CASES).items() if case[0] in NEWEST.values()]


@pytest.mark.parametrize(
    "version, rocm", [case if case in USUAL else slow(*case) for case in CASES]
)
def test_rocm(spack, version, rocm):
    targets = "gfx90a,gfx942,gfx950" if within(rocm, "7:") else "gfx90a,gfx942"
    graph = spack.solve(
        f"py-jaxlib@={version}+rocm build_system=bazel amdgpu_target={targets} ^hip@{rocm}"
    )
    assert built(graph, "py-jaxlib")["version"] == version
    for kind in GPU_KINDS:
        plan = built(graph, f"py-jax-rocm-{kind}", rocm.split(".")[0])
        assert f"jax_{plan['gpu']}_{kind}" == wheel_name(kind, "rocm", rocm)
        assert (plan["version"], plan["targets"]) == (version, targets)
        if within(version, "0.10:"):
            *_, path_type = (option for option in plan["options"] if "rocm_path_type" in option)
            assert path_type.endswith("=link_only")
        is_fork = within(version, "0.4.38:0.5.2")
        assert graph[f"py-jax-rocm-{kind}"]["resources"] == (["xla-rocm"] if is_fork else [])
        assert (plan["xla"] or "").endswith("/spack-src/xla-rocm") == is_fork
    for name in ("py-jaxlib", "py-jax-rocm-pjrt"):
        bazel = upstream.facts_of(trees.RECORDED, graph[name]["tree"], version)["bazel"]
        assert within(graph[name]["bazel"], f"{bazel}:{bazel[0]}")


@pytest.mark.parametrize(
    "version, cuda",
    [
        ("0.4.31", "12.6"),
        ("0.4.35", "12"),
        ("0.4.36", "12"),
        ("0.7.0", "12"),
        ("0.7.2", "13"),
        ("0.11.0", "13"),
        ("0.11.1", "13"),
        ("0.12.1", "13"),
    ],
)
@pytest.mark.slow
def test_cuda(spack, version, cuda):
    graph = spack.solve(
        f"py-jaxlib@={version}+cuda build_system=bazel cuda_arch=80,90 ^cuda@{cuda}"
    )
    assert "llvm-18" in built(graph, "py-jaxlib")["clang"]
    for kind in GPU_KINDS:
        plan = built(graph, f"py-jax-cuda-{kind}")
        assert (plan["gpu"], plan["version"], plan["targets"]) == (
            f"cuda{cuda[:2]}",
            version,
            "8.0,9.0",
        )
        text = " ".join(graph[f"py-jax-cuda-{kind}"]["args"])
        if version == "0.4.31":
            assert all(f"/{name}-{graph[name]['version']}-" in text for name in ("cuda", "cudnn"))
        else:
            assert all(f"LOCAL_{name}_PATH=" in text for name in ("CUDA", "CUDNN", "NCCL"))


@pytest.mark.parametrize(
    "version, option", [("0.4.35", "--noenable_nccl"), ("0.10.0", "--disable_nccl")]
)
def test_cuda_without_nccl(spack, version, option):
    graph = spack.solve(f"py-jax-cuda-pjrt@{version}~nccl build_system=bazel cuda_arch=90")
    assert built(graph, "py-jax-cuda-pjrt")
    assert option in graph["py-jax-cuda-pjrt"]["args"]


@pytest.mark.parametrize(
    "spec, is_patched",
    [
        ("py-jaxlib@0.4.31", True),
        ("py-jaxlib@0.4.33", False),
        ("py-jax-cuda-plugin@0.4.32 cuda_arch=90", True),
        ("py-jax-cuda-pjrt@0.4.31 cuda_arch=90", True),
    ],
)
def test_abseil_is_patched_on_aarch64_as_builtin_patches_it(spack, spec, is_patched):
    theirs = files.sha256(pinned.builtin_repository() / "packages/py_jaxlib/jaxxlatsl.patch")
    for machine in ("aarch64", "x86_64"):
        node = spack.ask("solve_on", machine, f"{spec} build_system=bazel")[spec.split("@")[0]]
        patches = node["variants"].get("patches", [])
        assert (theirs in patches) == (is_patched and machine == "aarch64")


@pytest.mark.parametrize("version", ["0.4.38", "0.11.1", "0.11.2"])
def test_a_local_xla_is_the_one_that_is_built(spack, version):
    graph = spack.solve(
        f"py-jax-rocm-plugin@={version} build_system=bazel amdgpu_target=gfx942 "
        "^py-jax-rocm-pjrt xla=/src/xla"
    )
    for name in ("py-jax-rocm-plugin", "py-jax-rocm-pjrt"):
        assert built(graph, name, "7")["xla"] == "/src/xla"
        assert not graph[name]["resources"]


def test_jaxlib_stays_a_wheel_unless_asked(spack):
    graph = spack.solve("py-jax+rocm amdgpu_target=gfx942 ^py-jax-rocm-plugin build_system=bazel")
    assert {name for name, node in graph.items() if "args" in node} == {
        "py-jax-rocm-plugin",
        "py-jax-rocm-pjrt",
    }


@pytest.mark.parametrize(
    "version, rocm, pjrt",
    [
        ("0.10.2", "7.2.0", "0.10.2"),
        ("0.11.0", "7.14.0", "0.11.0.post1"),
        ("0.5.0", "6.3", "0.5.0"),
    ],
)
def test_the_plugin_alone_is_built_as_it_is_beside_its_pjrt(spack, version, rocm, pjrt):
    spec = f"py-jax-rocm-plugin@={version} build_system=bazel amdgpu_target=gfx90a ^hip@{rocm}"
    both, alone = spack.solve(spec), spack.solve(f"{spec} ^py-jax-rocm-pjrt build_system=wheel")
    assert "args" in both["py-jax-rocm-pjrt"]
    assert "args" not in alone["py-jax-rocm-pjrt"]
    assert alone["py-jax-rocm-pjrt"]["version"] == pjrt
    one, other = (graph["py-jax-rocm-plugin"] for graph in (alone, both))
    assert repr(one["args"]).replace(one["hash"], other["hash"]) == repr(other["args"])
    assert one["resources"] == other["resources"]


@pytest.mark.parametrize(
    "spec, cause",
    [
        ("@=0.11.1 amdgpu_target=gfx90a", "PR 48815"),
        ("@=0.11.1 amdgpu_target=gfx90a ^py-jax-rocm-pjrt build_system=wheel", "PR 48815"),
        ("@=0.10.2 amdgpu_target=gfx90a ^hip@7.2.0 ^hipcub@6.4.3", "same ROCm release"),
        (
            "@=0.9.2 amdgpu_target=gfx906 ^py-jax-rocm-pjrt build_system=wheel",
            "no code for gfx906",
        ),
        ("@=0.4.31 amdgpu_target=gfx90a ^python@3.13", "builds for Python"),
    ],
)
def test_the_pjrts_wheel_is_no_way_around_a_refusal(spack, spec, cause):
    assert cause in spack.ask("solve", f"py-jax-rocm-plugin build_system=bazel {spec}")["error"]


def test_with_only_gcc_it_gets_a_clang_and_the_newest_tree(spack):
    graph = spack.solve(
        "py-jax build_system=bazel ^py-jaxlib build_system=bazel ^python@3.14+freethreading"
    )
    assert built(graph, "py-jax")["version"] == TABLE.sources[-1].version
    assert "llvm" in graph
    assert "--python_version=3.14-ft" in graph["py-jaxlib"]["args"]


@pytest.mark.slow
def test_variants_change_hashes_and_site_settings_do_not(spack, tmp_path):
    spec = "py-jax-rocm-plugin@=0.10.0 build_system=bazel amdgpu_target=gfx942 ^py-jax-rocm-pjrt"
    extras = ("", "xla=main", "xla=/src/xla", "local_version=rocm7.15.0")
    graphs = [spack.solve(f"{spec} {extra}") for extra in extras]
    assert len({graph["py-jax-rocm-plugin"]["hash"] for graph in graphs}) == len(extras)
    plans = [built(graph, "py-jax-rocm-plugin", "10") for graph in graphs]
    assert plans[0]["xla"] is None
    assert plans[1]["xla"].endswith("/spack-src/xla-main")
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
