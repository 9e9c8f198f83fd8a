"""A copy of the project whose table points at stand-in source trees, and a stand-in Bazel."""

import io
import json
import tarfile
from pathlib import Path

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.writing import table_text
from support import HERE, copy_of_project, upstream

TOY = HERE / "toy_workspace"
RECORDED = json.loads((HERE.parent / "data/build_py.json").read_text())


def _archive(folder, source, more):
    inside = "tree/jax_rocm_plugin/build" if source.repo == upstream.AMD else "tree/build"
    contents = {
        **more,
        f"{inside}/build.py": (HERE / "upstream.py").read_bytes(),
        f"{inside}/tiny.py": (HERE / "tiny.py").read_bytes(),
        f"{inside}/toolchain.py": (HERE / "toolchain.py").read_bytes(),
        f"{inside}/build_py.json": json.dumps(RECORDED).encode(),
        f"{inside}/release.json": json.dumps([source.repo, source.version]).encode(),
    }
    path = folder / f"{source.repo.partition('/')[2]}-{source.version}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name, data in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return source._replace(url=path.as_uri(), sha256=files.sha256(path), git="", commit="")


def project(folder, with_toy=False):
    """With the toy workspace in it, a tree's build.py has Bazel compile a kernel."""
    toy = filter(Path.is_file, TOY.rglob("*")) if with_toy else ()
    more = {f"tree/{path.relative_to(TOY)}": path.read_bytes() for path in toy}
    copy, known = copy_of_project(folder), load_table()
    (folder / "trees").mkdir()
    sources = [_archive(folder / "trees", source, more) for source in known.sources]
    text = table_text(Table(known.releases, sources))
    (copy / "spack_repo/jax_rocm/releases.json").write_text(text)
    return copy


def bazel(folder, versions=("6.5.0", "7.7.1")):
    """Spack's settings for Bazels that only say their version and note their arguments."""
    entries = []
    for version in versions:
        program = folder / version / "bin/bazel"
        program.parent.mkdir(parents=True)
        said = f"bazel {version}\nBuild label: {version}"  # to --version, and to version
        program.write_text(f'#!/bin/sh\necho "$@" >> "{folder}/calls"\necho "{said}"\n')
        program.chmod(0o755)
        entries.append({"spec": f"bazel@{version}", "prefix": str(folder / version)})
    return {"bazel": {"buildable": False, "externals": entries}}
