"""What some tests need of the machine.

Without it they skip. With SPACK_JAX_REQUIRE_ALL=1 they fail, so that a workflow cannot pass idly.
"""

import os
import shutil

import pytest

from support import find_python, run


def lacks(what):
    """End the test, for want of something."""
    if os.environ.get("SPACK_JAX_REQUIRE_ALL") == "1":
        pytest.fail(f"SPACK_JAX_REQUIRE_ALL is set, and this machine lacks {what}", pytrace=False)
    pytest.skip(f"this machine lacks {what}")


def program(name):
    return shutil.which(name) or lacks(name)


def python_3_6():
    """For a test that is marked `python36`."""
    return find_python(6) or lacks("Python 3.6")


def namespace(kind):
    """What starts a program in a new `mount` or `net` namespace, for a test marked `root`."""
    start = [program("unshare"), "--map-root-user", f"--{kind}"]
    if run(*start, "true", ok=None).returncode:
        lacks(f"the right to make a {kind} namespace")
    return start
