"""Wheels that are no part of JAX, in a prefix and in the table."""

import json
import platform
import sys

import pytest

from support import environment, index, mock_rocm, real, run, snapshot, tiny
from support.in_process import install_wheels, spack_jax


def install(folder, *requirements, **options):
    arguments = [f"--with={requirement}" for requirement in requirements]
    extra = options.pop("extra", ())
    return install_wheels(
        folder / "wheels", "--prefix", folder / "p", *arguments, *extra, **options
    )


def files_in(folder):
    site = real.site_of(folder / "p")
    paths = (path.relative_to(site) for path in site.rglob("*"))
    return {str(p) for p in paths if not {"__pycache__"} & set(p.parts) and "-" not in p.parts[0]}


def test_only_what_is_named_joins_jaxs_wheels(tmp_path):
    tiny.jax(tmp_path / "wheels", "0.10.2")
    for name in ("Flax_Like", "other"):
        tiny.wheel(tmp_path / "wheels", name, "1.0")
    assert install(tmp_path).stdout == "installed jax 0.10.2\n"
    done = install(tmp_path, " flax.like ", "FLAX-like>=1")
    assert done.stdout == "installed jax 0.10.2\ninstalled flax_like 1.0\n"


@pytest.mark.parametrize(
    "requirements, complaint",
    [
        ([], "this one's wheels with --with"),
        (["absent"], "there is no wheel of absent"),
        (["many"], "choose one with --with many==VERSION"),
        (["many>3"], "found: many-2.0-"),
        (["many==1.0", "many==2.0"], "there is no wheel of many"),
        (["many=1"], "is not a requirement"),
        (["many[fast]==1.0"], "many 1.0 has no extra fast"),
        (["jaxlib"], "one of JAX's own wheels"),
        (["future"], "no future wheel fits this Python"),
    ],
)
def test_a_request_that_cannot_be_met(tmp_path, requirements, complaint):
    for version in ("1.0", "2.0"):
        tiny.wheel(tmp_path / "wheels", "many", version)
    tiny.wheel(
        tmp_path / "wheels", "future", "1.0", f"py3-none-manylinux_2_99_{platform.machine()}"
    )
    assert complaint in install(tmp_path, *requirements, ok=False).stderr
    assert not (tmp_path / "p").exists()


def test_bounds_on_jax_and_those_of_extras_hold(tmp_path):
    wheels = tmp_path / "wheels"
    tiny.jax(wheels, "0.10.2")
    tiny.wheel(wheels, "newer", "1.0", headers=["Requires-Dist: jax>=0.11.1"])
    assert "newer 1.0 needs jax>=0.11.1, not jax" in install(tmp_path, "newer", ok=False).stderr

    extra = ["Provides-Extra: gpu", 'Requires-Dist: jax<0.10; extra == "gpu"']
    tiny.wheel(wheels, "base", "1.0", headers=extra)
    tiny.wheel(wheels, "top", "1.0", headers=["Requires-Dist: base[gpu]"])
    install(tmp_path, "base")
    for requirements in (["base[gpu]"], ["base", "top"]):
        assert "base 1.0 needs jax<0.10" in install(tmp_path, *requirements, ok=False).stderr


def test_a_namespace_is_shared_and_a_new_version_leaves_nothing_behind(tmp_path):
    wheels = tmp_path / "wheels"
    first = ["space/saver/__init__.py", "space/old.py", "lone.py", "notes/deep/a.txt"]
    tiny.wheel(wheels, "space_saver", "1.0", contents=dict.fromkeys(first, ""))
    tiny.wheel(wheels, "space_saver", "2.0", contents={"space/saver/__init__.py": "new = 1"})
    tiny.wheel(wheels, "space_store", "1.0", contents={"space/store/__init__.py": ""})
    tiny.wheel(wheels, "addon", "1.0", contents={"space/saver/addon.py": ""})
    install(tmp_path, "space-saver==1.0")
    site = real.site_of(tmp_path / "p")
    assert list(site.glob("__pycache__/lone.*.pyc"))
    install(tmp_path, "space-store")
    install(tmp_path, "addon")
    install(tmp_path, "space-saver==2.0")
    assert files_in(tmp_path) == {
        "space",
        *("space/saver", "space/saver/__init__.py", "space/saver/addon.py"),
        *("space/store", "space/store/__init__.py"),
    }
    assert not list(site.rglob("old.*"))
    assert not list(site.rglob("lone.*"))
    code = "import space.saver.addon, space.store; print(space.saver.new)"
    assert run(sys.executable, "-c", code, env=environment(PYTHONPATH=site)).stdout == "1\n"


def test_a_wheels_own_origin_entries_stay_and_no_other(tmp_path):
    """Its module opens a library at run time, so only the entry leads there."""
    old = "${ORIGIN}/../quick.libs:$ORIGIN/../rocm/lib:/build/lib"
    contents = {
        "quick.libs/libopened.so.1": tiny.library(),
        "quick/_core.abi3.so": tiny.library(rpath=old),
    }
    tiny.wheel(tmp_path / "wheels", "quick", "1.0", f"cp36-abi3-{tiny.LINUX}", contents)
    install(tmp_path, "quick", extra=[f"--library-path={tmp_path}"])
    dynamic = run("readelf", "-dW", real.site_of(tmp_path / "p") / "quick/_core.abi3.so").stdout
    assert f"[$ORIGIN/../quick.libs:{tmp_path}]" in dynamic


def test_copied_libraries_may_load_through_their_module_alone(tmp_path):
    inner = tiny.library(("libleaf.so.1",), rpath="")
    contents = {
        "quick.libs/libinner.so.1": inner,
        "quick.libs/libleaf.so.1": tiny.library(rpath=""),
        "quick/_core.so": tiny.library(("libleaf.so.1",), rpath="$ORIGIN/../quick.libs"),
    }
    tiny.wheel(tmp_path / "wheels", "quick", "1.0", f"cp36-abi3-{tiny.LINUX}", contents)
    assert "its libraries load" in install(tmp_path, "quick").stdout


def test_release_add_takes_a_library_from_the_index(tmp_path):
    headers = [
        "Requires-Python: >=3.11",
        "Requires-Dist: jax>=0.10,!=0.11",
        "Requires-Dist: Etils[epy,epath]==1.*",
        'Requires-Dist: uvloop; python_version < "3.13"',
        'Requires-Dist: colorama; sys_platform == "win32"',
        *(f"Provides-Extra: {extra}" for extra in ("all", "gcs", "dev")),
        'Requires-Dist: saver[gcs]; extra == "all"',
        'Requires-Dist: gcsfs; extra == "gcs"',
        'Requires-Dist: pytest; extra == "dev"',
    ]
    for version in ("0.1", "0.2", "0.3"):
        tiny.wheel(tmp_path / "served", "saver", version, headers=headers)
    path = tmp_path / "site/releases.json"
    with index.Index(tmp_path / "served").serving() as url:
        add = ["release", "add", f"--index-url={url}/simple", f"--table={path}", "--library"]
        assert spack_jax(*add, "saver[all]<0.3").stdout == "added saver 0.2: 1 files\n"
        before = snapshot(path.parent)
        assert spack_jax(*add, "saver==0.2").stdout == "nothing to add\n"
        for wanted, complaint in (
            ("saver[dev]==0.2", "without some of those extras"),
            ("saver[typo]", "has no extra typo"),
            ("saver>1", "no usable wheel of saver>1"),
        ):
            assert complaint in spack_jax(*add, wanted, ok=False).stderr
        assert spack_jax(*add, "saver", "0.10.2", ok=None).returncode == 2
    assert snapshot(path.parent) == before
    (entry,) = json.loads(path.read_text())["releases"]
    assert entry["extras"] == {"all": [["gcsfs", ""]]}
    assert entry["requires"] == [
        ["etils[epath,epy]", "==1.*"],
        ["jax", "!=0.11.0,>=0.10"],
        ["python", ">=3.11"],
        ["uvloop", "", ":3.12"],
    ]


@pytest.mark.parametrize("is_named", [True, False])
def test_a_jaxlib_that_has_rocm_built_in_is_bound(tmp_path, is_named):
    rocm, prefix = tmp_path / "rocm", tmp_path / "prefix"
    mock_rocm.build(rocm, "6.1.1", ["libamdhip64.so.6"])
    kernels = {"jaxlib/rocm/_solver.so": tiny.library(("libamdhip64.so.6",), ("hipInit",))}
    tiny.jaxlib(tmp_path / "wheels", "0.4.30+rocm611", extra=kernels)
    named, env = (["--rocm", rocm], None) if is_named else ([], environment(ROCM_PATH=rocm))
    install_wheels(tmp_path / "wheels", "--prefix", prefix, *named, env=env)
    (library,) = prefix.rglob("_solver.so")
    assert f"{rocm}/lib/libamdhip64.so.6" in run("ldd", library).stdout


def test_a_wheel_that_holds_a_script(tmp_path):
    contents = {"tool/__init__.py": "", "tool-1.0.data/scripts/tool": "#!python\nprint('run')\n"}
    tiny.wheel(tmp_path / "wheels", "tool", "1.0", contents=contents)
    install(tmp_path, "tool")
    assert (tmp_path / "p/bin/tool").read_text().startswith(f"#!{sys.executable}\n")
