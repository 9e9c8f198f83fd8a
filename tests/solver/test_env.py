"""`spack-jax env` under a site's own settings, with tiny wheels and the stand-in builtin."""

import json
import platform
import shutil
import sys

import pytest
import yaml

from spack_jax import REPOSITORY, ROOT
from spack_jax.spack_driver.settings import yaml_text
from spack_repo.jax_rocm.toolkit import components
from support import PYTHON, layouts, modules, real, run, slow, spacks
from support.small_site import NEW, NUMPY, OLD, Site

OWN_PYTHON = f"python@{platform.python_version()}"


class Own(Site):
    """A site whose Spack knows nothing of this repository."""

    def __init__(self, top, spack):
        super().__init__(top)
        self.spack = spack
        self.variables.update(spack.variables, SPACK_ROOT=spack.folder / "root")
        self.variables.update(SPACK_USER_CONFIG_PATH=top / "user", ROCM_PATH=self.rocm())
        # The recipes are the same for every test, and so is the fence around them.
        (spack.folder / "fences").mkdir(exist_ok=True)
        (self.home / "fences").symlink_to(spack.folder / "fences")

    def has(self, packages):
        layouts.write(self.top, {"user/packages.yaml": yaml_text({"packages": packages})})

    def env(self, *arguments, **options):
        return self.run("env", *arguments, "--dir", self.dir, **options)

    def solved(self):
        nodes = json.loads((self.dir / "spack.lock").read_text())["concrete_specs"].values()
        return {node["name"]: node for node in nodes}

    def install(self):
        run(*self.spack.command, "-e", self.dir, "install", env=self.environment())

    def loaded(self, kind, command):
        script = f"{modules.using(kind, self.dir)}\nmodule load jax\n"
        return run("bash", "-c", script + command, env={"PATH": "/usr/bin:/bin"})


@pytest.fixture(scope="module")
def spack(folder):
    spack = spacks.Spack(folder, project=None)
    spack.as_root()
    return spack


@pytest.fixture
def site(tmp_path, spack):
    return Own(tmp_path, spack)


def target(node):
    found = node["arch"]["target"]
    return found if isinstance(found, str) else found["name"]


def test_from_two_commands_to_a_module_and_on_to_a_new_rocm(site):
    site.has({"all": {"require": "target=x86_64_v2"}})
    site.env("amdgpu_target=MI300X")
    assert {target(node) for node in site.solved().values()} == {"x86_64_v2"}
    ours = yaml.safe_load((site.dir / "generated.yaml").read_text())["packages"]
    offered = {name for name in components.ROCM if "externals" in ours[name]}
    assert offered == set(components.ROCM) & set(site.solved()), "an unused one slows the solve"
    mine = (site.dir / "spack.yaml").read_text() + "# mine\n"
    assert yaml.safe_load(mine)["spack"]["specs"] == ["py-jax amdgpu_target=gfx942", "$module"]
    (site.dir / "spack.yaml").write_text(mine)
    site.install()
    for kind in modules.KINDS:
        done = site.loaded(kind, "python -c 'import jax; print(jax.__version__)'; module help jax")
        assert done.stdout.startswith(f"{NEW}\n")
        assert f"JAX {NEW}, ROCm 7.14.0, Python {platform.python_version()}" in done.text

    site.env("--rocm", site.rocm("10.1.0"))
    assert (site.dir / "spack.yaml").read_text() == mine
    assert site.solved()["hip"]["version"] == "10.1.0"
    assert "ROCm 7.14.0" in site.loaded("tcl", "module help jax").text


@pytest.mark.slow
def test_the_last_install_is_the_default_and_one_that_is_there_gets_its_module(site):
    for rocm in ("10.1.0", "7.14.0"):
        site.env("--rocm", site.rocm(rocm))
        site.install()
    for kind in modules.KINDS:
        assert "ROCm 7.14.0" in site.loaded(kind, "module help jax").text
    shutil.rmtree(site.dir)
    site.env()
    assert "ROCm 7.14.0" in site.loaded("tcl", "module help jax").text


@pytest.mark.parametrize(
    "rules",
    [
        {"py-jax": {"require": f"@:{OLD}"}},
        slow({"py-jax": {"require": [{"any_of": ["@0.5.0", f"@{OLD}"]}]}}),
        slow({"py-jaxlib": {"require": [{"spec": f"@={OLD}", "message": "Tested"}]}}),
        slow({"py-jax-rocm-plugin": {"conflict": [f"@{NEW}:"]}}),
        slow({"py-jax": {"prefer": [f"@{OLD}"]}}),
    ],
)
def test_a_rule_for_jax_chooses_numpy_too(site, rules):
    site.has(rules)
    site.env()
    solved = site.solved()
    assert (solved["py-jax"]["version"], solved["py-numpy"]["version"]) == (OLD, NUMPY[OLD])


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        {"require": ["target=x86_64_v2"]},
        {"require": [{"spec": "target=x86_64_v2"}]},
        {"require": [{"one_of": ["target=x86_64_v2", "target=x86_64_v3"]}]},
        {"require": [{"spec": "target=x86_64_v2", "when": "platform=linux"}]},
        {"prefer": ["target=x86_64_v2"]},
        {"target": ["x86_64_v2"]},
    ],
)
def test_a_target_in_each_form(site, rules):
    site.has({"all": rules})
    site.env()
    assert target(site.solved()["py-jaxlib"]) == "x86_64_v2"


@pytest.mark.slow
def test_a_rule_for_numpy_reaches_pip(site):
    site.has({"py-numpy": {"require": "@:2.2"}, "py-packaging": {"prefer": ["@:1"]}})
    said = site.env(ok=False).stderr
    assert "packages:py-numpy:require: @:2.2" in said
    assert "py-packaging" not in said
    site.env(f"py-jax@{OLD}")
    assert site.solved()["py-numpy"]["version"] == NUMPY[OLD]


@pytest.mark.slow
def test_the_sites_own_rocm_and_python_are_used_and_not_listed_twice(site):
    """Spack refuses an external that names a dependency of which there are two."""
    on_llvm = {"spec": "llvm-amdgpu@7.15.0", "deptypes": ["link"]}
    rules = {
        "llvm-amdgpu": spacks.external("llvm-amdgpu@7.15.0", "/usr"),
        "hip": spacks.external("hip@7.15.0", site.rocm("7.15.0"), dependencies=[on_llvm]),
        "python": spacks.external(OWN_PYTHON, sys.base_prefix),
        "py-tqdm": spacks.external("py-tqdm@4.0 ^python", "/usr"),
    }
    spacks.add(rules, {"hip": spacks.external("hip@10.1.0", site.top / "not mounted")})
    site.has(rules)
    site.env(variables={"ROCM_PATH": ""})
    assert site.solved()["hip"]["external"]["path"] == str(site.rocm("7.15.0"))
    ours = yaml.safe_load((site.dir / "generated.yaml").read_text())["packages"]
    assert not [name for name in rules if "externals" in ours.get(name, {})]


@pytest.mark.slow
def test_the_packages_of_another_python_stay_out(site):
    rules = {"python": spacks.external("python@3.9.21", "/nothing")}
    site.has({**rules, "py-numpy": spacks.external("py-numpy@2.9 ^python", "/nothing")})
    site.env("--python", sys.executable)
    assert site.solved()["py-numpy"]["version"] == NUMPY[NEW]


@pytest.mark.slow
def test_python_and_numpy_can_be_left_to_spack(site):
    site.env("--python", "Spack")
    site.env()
    assert not {"external"} & {*site.solved()["python"], *site.solved()["py-numpy"]}
    assert not (site.dir / "python").exists()


@pytest.mark.parametrize(
    "rules, named",
    [
        ({"py-jax": {"require": "@0.2"}}, "packages:py-jax:require: @0.2 ("),
        slow({"hip": {"require": "@:7.2"}}, "packages:hip:require: @:7.2 ("),
        slow({"python": {"conflict": [f"@{PYTHON}"]}}, f"packages:python:conflict: @{PYTHON} ("),
        slow({"python": spacks.external("python@3.6.8", "/x")}, "python:buildable: false"),
        slow({"all": {"require": ["target=x86_64_v2", "~rocm"]}}, "packages:all:require: ~rocm ("),
        slow({"all": {"require": "%gcc"}}, "packages:all:require: %gcc ("),
        slow({"py-jaxlib": {"conflict": ["build_system=wheel"]}}, "py-jaxlib:conflict: build_s"),
    ],
)
def test_a_rule_that_cannot_hold_is_named_with_its_file(site, rules, named):
    site.has(rules)
    said = site.env("py-jax+rocm", ok=False).stderr
    assert named in said
    assert f"{site.top}/user/packages.yaml:" in said
    assert "x86_64_v2" not in said


@pytest.mark.parametrize(
    "spec, cause",
    [
        ("py-jax@0.5.0+rocm", "has wheels for ROCm 6 only"),
        slow("py-jax+rocm ^py-jax-rocm-plugin build_system=bazel", "must name its GPUs"),
        slow("py-jax@0.8.3 amdgpu_target=gfx90a build_system=bazel", "for ROCm 6 only"),
        slow("py-transformer-engine-rocm ^py-jax amdgpu_target=gfx90a", "no kernels for gfx90a"),
        slow("py-transformer-engine-rocm@2.18", "goes with ROCm 10.1 or 10.2 only"),
        slow("py-jax@0.5.3~rocm py-mpi4jax", "mpi4jax allows 0.6 to"),
        slow("jax-venv+libfabric ^py-jax~rocm", "+libfabric needs ROCm"),
        slow("py-jax amdgpu_target=MI9000", "is no AMD GPU"),
        slow("py-jax@@", "Spack cannot read the specs"),
    ],
)
def test_what_cannot_fit_is_refused_before_spack_solves_and_leaves_nothing(site, spec, cause):
    said = site.env(spec, ok=False).stderr
    assert cause in said
    assert "solving" not in said
    assert not site.dir.exists()


@pytest.mark.slow
def test_a_failed_rerun_leaves_the_environment_as_it_was(site):
    site.env()
    before = {path.name: path.read_bytes() for path in site.dir.glob("*.*") if path.is_file()}
    assert "asks for py-jax+rocm" in site.env(f"py-jax@{OLD}", ok=False).stderr
    site.has({"all": {"require": "~rocm"}})
    site.env("--rocm", site.rocm("10.1.0"), ok=False)
    assert {name: (site.dir / name).read_bytes() for name in before} == before


@pytest.mark.parametrize("name", ["spack.yaml", "generated.yaml"])
def test_a_file_that_is_not_ours_is_left_alone(site, name):
    layouts.write(site.dir, {name: "spack:\n  specs: [zlib]\n"})
    assert "another --dir" in site.env(ok=False).stderr
    assert [path.read_text() for path in site.dir.iterdir()] == ["spack:\n  specs: [zlib]\n"]


@pytest.mark.parametrize("rule", ["target=x86_64_v2", slow([{"any_of": ["target=x86_64_v2"]}])])
def test_wheels_only_keeps_the_sites_rules_for_all_packages(site, rule):
    site.has({"all": {"require": rule}})
    python = real.numpy_venv() / "bin/python"
    settings = yaml.safe_load(site.run("externals", "--wheels-only", "--python", python).stdout)
    settings["spack"].update(
        specs=["py-jax+rocm"], view=False, repos={"jax_rocm": str(REPOSITORY)}
    )
    layouts.write(site.dir, {"spack.yaml": yaml_text(settings)})
    run(*site.spack.command, "-e", site.dir, "concretize", env=site.environment())
    assert target(site.solved()["py-jax"]) == "x86_64_v2"


def test_a_part_that_rocm_lacks_is_named_and_never_built(site, own_rocm):
    for library in own_rocm.glob("lib/libhipblaslt*"):
        library.unlink()
    shutil.copytree(ROOT / "environments/mi250x", site.dir)
    said = site.env("--rocm", own_rocm, variables={"SPACK_JAX_RELEASES": ""}, ok=False).stderr
    assert "(Spack package hipblaslt), which is missing" in said
