"""Stand-ins for TransformerEngine: AMD's two files and its git repository, from a small tree."""

import json
import shutil
from pathlib import Path

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.rules import transformer_engine
from support import HERE, commit_all, copy_of_project, layouts, run, tiny

_TREE = HERE / "transformer_engine_tree"
_CORE = "transformer_engine/wheel_lib/libtransformer_engine.so"
_LOCAL_SUBMODULES = ["-c", "protocol.file.allow=always"]

SOURCE, PUBLISHED = transformer_engine.RELEASES
TAG = f"{tiny.CP}-{tiny.CP}-{tiny.LINUX}"


def tiny_wheels(folder, major=7, version="2.17.0", calls="entry"):
    """A core that links HIP, and an extension that calls the core and links nothing."""
    core = {_CORE: tiny.library(tiny.HIP, ("hipInit",))}
    tiny.wheel(folder, f"transformer_engine_rocm{major}", version, TAG, core)
    source = f"void {calls}(void); void start(void) {{ {calls}(); }}"
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "made", input=source)
    extension = {
        "transformer_engine/wheel_lib/transformer_engine_jax.so": (folder / "made").read_bytes()
    }
    tiny.wheel(folder, transformer_engine.EXTENSION, version, TAG, extension)
    return folder


def _amds_files(folder, rocm):
    """In the folders and under the names that the recipe expects. Returns their checksums."""
    version = f"{PUBLISHED.version}+{PUBLISHED.published.label}"
    hip = next(rocm.glob("lib/libamdhip64.so*"))
    folder.mkdir()
    run("gcc", "-shared", "-fPIC", _TREE / "core.c", hip, "-o", folder / "core.so")
    contents = {f"{p.parent.name}/{p.name}": p.read_text() for p in _TREE.glob("*/*.py")}
    contents[_CORE] = (folder / "core.so").read_bytes()
    contents["transformer_engine/built.json"] = json.dumps({"rocm": "7.14.0", "variables": {}})
    name, tag = "transformer_engine_rocm7", "cp312-cp312-manylinux_2_28_x86_64"
    core = tiny.wheel(folder / name.replace("_", "-"), name, version, tag, contents)

    top = folder / f"{transformer_engine.EXTENSION}-{version}"
    shutil.copytree(_TREE, top, ignore=shutil.ignore_patterns("core.c", "transformer_engine"))
    layouts.write(top, {"build_tools/VERSION.txt": version})
    place = folder / "transformer-engine-rocm-jax" / top.name
    source = shutil.make_archive(place, "gztar", folder, top.name)
    return files.sha256(core), files.sha256(Path(source))


def _repository(folder):
    layouts.write(folder / "submodule", {"README": "A submodule."})
    commit_all(folder / "submodule")
    tree = shutil.copytree(_TREE, folder / "tree")
    layouts.write(tree, {"build_tools/VERSION.txt": SOURCE.version})
    run("git", "-C", tree, "init")
    add = ["submodule", "add", folder / "submodule", "3rdparty/hipify_torch"]
    run("git", "-C", tree, *_LOCAL_SUBMODULES, *add)
    commit_all(tree)
    return tree, run("git", "-C", tree, "rev-parse", "HEAD").stdout.strip()


def project(folder, rocm, url):
    """A copy that knows the stand-ins in place of AMD's. `url` serves `folder`/amd."""
    copy, published = copy_of_project(folder / "project"), PUBLISHED.published
    core, extension = _amds_files(folder / "amd", rocm)
    tree, commit = _repository(folder)
    for name, changes in {
        "spack_repo/jax_rocm/rules/transformer_engine.py": {
            transformer_engine.FILES: url,
            published.core_sha256: core,
            published.extension_sha256: extension,
            f'"{published.glibc}"': '"2.28"',
            SOURCE.commit: commit,
        },
        "packages/py_transformer_engine_rocm/package.py": {
            "https://github.com/ROCm/TransformerEngine.git": tree.as_uri()
        },
    }.items():
        text = (copy / name).read_text()
        for old, new in changes.items():
            assert old in text
            text = text.replace(old, new)
        (copy / name).write_text(text)
    return copy
