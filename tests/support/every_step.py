"""Stops `spack-jax install` at each of its steps. The old state or the new one must be whole."""

import itertools
import json
import os
import shutil
import subprocess
import sys

from support import HERE, SCRIPTS, released, run
from support.small_site import NEW, OLD, Site, expected

STEPPER = [sys.executable, HERE / "stepper.py"]

#: How the folder is before. With `rollback` it goes back, and else it gets another JAX.
STARTS = ["none", "installed", "rollback", "format-1", "format-2"]


class Change:
    """`start` is one of `STARTS`, or `returning`: the home has unpacked all that is needed."""

    def __init__(self, top, start):
        self.site = site = Site(top / "site")
        self.old = None if start == "none" else expected(OLD)
        # Another JAX, NumPy and ROCm major, so that any mixture shows.
        self.new = expected(NEW, "10.1.0", mine=bool(self.old))
        self.command = [SCRIPTS / "spack-jax", *site.arguments(NEW, "10.1.0")]
        if start in ("returning", "rollback"):
            site.install(NEW, "10.1.0")
        if start == "returning":
            shutil.rmtree(site.dir)
        if start == "rollback":
            self.command = [SCRIPTS / "spack-jax", "rollback", "--dir", site.dir]
        if start == "format-1":
            site.make_format_1(OLD)
        elif start == "format-2":
            released.restore(site, released.LATER[0], "folder-venv")
            self.old, self.new = expected(NEW), expected(OLD, "10.1.0")
            self.command = [SCRIPTS / "spack-jax", *site.arguments(OLD, "10.1.0")]
        elif self.old:
            site.install(OLD)
        if self.old:
            site.add_mine()
        self.between = [self.old, self.new]
        site.save()

    def state(self):
        """What a user gets, once every file of the folder is seen to say the same."""
        folder = self.site.dir
        if not (folder / "activate").exists():
            assert not (folder / "spack-jax.json").exists()
            return None
        found = self.site.look()
        record = json.loads((folder / "spack-jax.json").read_text())
        assert record["wheels"][0] == f"jax {found['jax']}"
        assert record["asked"]["rocm"][0] == found["rocm"]
        assert all(map(os.path.exists, record["receipts"]))
        if record["format"] > 1:
            assert f"\njax=={found['jax']}" in (folder / "constraints.txt").read_text()
            assert (folder / "activate.csh").exists()
            assert (folder / "activate.fish").exists()
        return found

    def watch(self):
        """What a kill would leave at each step of one run. Returns the number of steps."""
        command = list(map(str, [*STEPPER, "pause", 0, *self.command]))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        seen = []
        with subprocess.Popen(command, env=self.site.environment(), **pipes) as child:
            try:
                for line in filter(lambda line: line.startswith("step"), child.stdout):
                    seen.append(self.state())
                    assert seen[-1] in self.between, line
                    print(file=child.stdin, flush=True)
            except BaseException:
                child.kill()
                raise
        assert child.returncode == 0
        assert seen[0] == self.old
        assert self.state() == self.new
        return len(seen)

    def stop_at_each_step(self, fault, then_finish):
        """Returns the number of steps."""
        for number in itertools.count(1):
            self.site.restore()
            command = [*STEPPER, fault, number, *self.command]
            done = run(*command, ok=None, env=self.site.environment(), start_new_session=True)
            if f"{fault} at" not in done.stderr:
                assert done.returncode == 0, done.text
                return number - 1
            assert "Traceback" not in done.text, done.text
            assert self.state() in ([self.new] if done.returncode == 0 else self.between), (
                done.text
            )
            if then_finish:
                if "rollback" not in self.command or self.state() == self.old:
                    run(sys.executable, *self.command, env=self.site.environment())
                assert self.state() == self.new, done.text
                assert not (self.site.dir / ".spack-jax/next").is_symlink(), done.text
