"""Runs tests/gpu on the emulator for every ROCm 7 release that loads on its ROCm, on both GPUs.

    scripts/dev tests/manual/every_release_on_gpu.py [VERSION ...]

It prints the tests that fail in each run. docs/reference/what-has-run.md lists the known ones.
"""

import re
import sys

from emulator import debian, machine, topology
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.rules.toolkits import toolkit_limits
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit.model import Toolkit
from support import PYTHON, SCRIPTS, environment, run


def loadable():
    """The plugins that no missing library rules out."""
    known, site = load_table(), Site("", "", Toolkit("rocm", debian.RELEASE), older_rocm=True)
    for plugin in known.select("plugin", "rocm"):
        limits = (x for r in (plugin, known.pjrt_of(plugin)) for x in toolkit_limits(known, r))
        is_ruled_out = any(limit.bound.covers(site) for limit in limits)
        has_wheel = plugin.wheel(PYTHON, "linux-x86_64")
        if plugin.project.major == 7 and has_wheel and not is_ruled_out:
            yield plugin.version


def main():
    machine.set_up()
    for version in sys.argv[1:] or loadable():
        for target in topology.TARGETS:
            spec = f"py-jax+rocm+older_rocm ^py-jax-rocm-plugin@={version}"
            env = environment(SPACK_JAX_TEST_SPEC=spec, EMULATOR_TARGET=target)
            tests = "tests/gpu", "-k", "not debians", "--tb=line"  # those choose their own GPU
            report = run(SCRIPTS / "test", *tests, env=env, ok=None).stdout
            failed = re.findall(r"^(?:FAILED|ERROR) \S+::(\S+)", report, re.MULTILINE)
            summary = report.splitlines()[-1].strip("= ")
            print(f"{version} on {target}: {summary}", *failed, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
