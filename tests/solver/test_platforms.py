"""Every Python and platform at once."""

import pytest
from packaging import tags
from packaging.utils import parse_wheel_filename

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.table.loading import load_table
from support import spacks, stub_builtin

TABLE = load_table()
PYTHONS = [f"3.{minor}" for minor in range(9, 16)] + ["3.13t", "3.14t", "3.15t"]


def manylinux(machine):
    return [f"manylinux_2_{n}_{machine}" for n in range(36, 16, -1)] + [f"manylinux2014_{machine}"]


#: Spack's words for each platform, and the tags that pip would accept there.
PLATFORMS = {
    "platform=linux target=zen3": manylinux("x86_64"),
    "platform=linux target=neoverse_v2": manylinux("aarch64"),
    "platform=linux target=power9le": manylinux("ppc64le"),
    "platform=darwin target=skylake": list(tags.mac_platforms((15, 0), "x86_64")),
    "platform=darwin target=m2": list(tags.mac_platforms((15, 0), "arm64")),
    "platform=windows target=x86_64_v3": ["win_amd64"],
}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_wheel_follows_the_spec(spack, platform):
    specs, expected = [], []
    for python in PYTHONS:
        number, abi = versions.numbers(python), "cp" + python.replace(".", "")
        accepted = {*tags.cpython_tags(number, [abi], PLATFORMS[platform])}
        accepted |= {*tags.compatible_tags(number, platforms=PLATFORMS[platform])}
        for release in (release for release in TABLE.releases if release.wheels):
            _, gpu, major = release.project
            toolkit = {"rocm": f"^hip@={major}.0", "cuda": f"^cuda@={major}.0", "": ""}[gpu]
            flavour = "+freethreading" if python.endswith("t") else ""
            specs.append(
                f"{release.project.package}@={release.version} build_system=wheel {platform} "
                f"^python@={versions.base(python)}.0{flavour} {toolkit}"
            )
            names = (file.name for file in release.wheels.values())
            expected.append([name for name in names if accepted & parse_wheel_filename(name)[3]])
    chosen = [[url.rpartition("/")[2]] if url else [] for url in spack.ask("files", specs)]
    assert dict(zip(specs, chosen)) == dict(zip(specs, expected))
    assert any(chosen)
    assert not all(chosen)


@pytest.mark.slow
def test_the_solver_on_other_processors(spack):
    graph = spack.ask("solve_on", "aarch64", "py-jax+cuda ^python@3.14+freethreading")
    for name in ("py-jaxlib", "py-jax-cuda-plugin"):
        assert spacks.file_name(graph[name]).endswith("-cp314t-manylinux_2_27_aarch64.whl")
    assert "Linux on x86_64 only" in spack.ask("solve_on", "aarch64", "py-jax+rocm")["error"]
    assert "no wheel for ppc64le" in spack.ask("solve_on", "ppc64le", "py-jax")["error"]


def test_no_solution_mixes_two_rocm_releases(spack):
    solutions = spack.ask("every_solution", "py-jax+rocm", ["hip", "rccl", "hipsparse"])
    assert {s["hip"] for s in solutions} == set(stub_builtin.ROCM_VERSIONS)
    assert all(s["hip"] == s["rccl"] == s["hipsparse"] for s in solutions)
