"""Binds every ROCm wheel in the table to a mock, and loads it. It downloads about 3 GB.

    scripts/dev tests/manual/every_wheel.py [PYTHON ...]

A plugin is tried under each of the given interpreters that it is for, by default this one.
"""

import sys
import tempfile
from pathlib import Path

from spack_jax.host.interpreter import Interpreter
from spack_repo.jax_rocm.rules.toolkits import built_on
from spack_repo.jax_rocm.table.loading import load_table
from support import install_wheels, real


def main():
    known, tried, failed = load_table(), set(), 0
    for python in map(Interpreter.at, sys.argv[1:] or [sys.executable]):
        for plugin in known.select("plugin", "rocm"):
            if not plugin.wheel(python.tag, python.platform):
                continue
            pair = [plugin, known.pjrt_of(plugin)]
            new = [r for r in pair if r.wheel(python.tag, python.platform) not in tried]
            with tempfile.TemporaryDirectory() as scratch:
                rocm, wheels = Path(scratch, "rocm"), Path(scratch, "wheels")
                real.mock(rocm, f"{built_on(known, pair[1])}.0", pair, python.tag)
                real.wheelhouse(wheels, new, python.tag)
                options = ["--rocm", rocm, "--only", ",".join(r.project.kind for r in new)]
                done = install_wheels(
                    wheels, "--prefix", scratch, *options, python=python.executable, ok=None
                )
            print(
                f"Python {python.tag}:", " ".join((done.stdout or done.stderr).split()), flush=True
            )
            tried.update(release.wheel(python.tag, python.platform) for release in new)
            failed += bool(done.returncode)
    files = [file for r in known.releases if r.project.gpu == "rocm" for file in r.files]
    print(f"tried {len(tried)} of the table's {len(files)} ROCm wheels; {failed} installs failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
