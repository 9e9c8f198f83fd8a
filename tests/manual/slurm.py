"""Runs jobs under a real Slurm, on two emulated nodes with two GPUs each.

It needs root, the emulator, and Debian's slurmctld, slurmd, slurm-client and munge. All of it runs
in namespaces of its own, whose only network is loopback.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from emulator import machine
from spack_jax import ROOT
from support import SCRIPTS, environment, layouts, run

SETTINGS = """\
ClusterName=emulated
SlurmctldHost={host}(10.0.0.1)
SlurmUser=root
AuthInfo=socket={top}/munge.socket
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/%n
SlurmctldPidFile={top}/slurmctld.pid
SlurmdPidFile={top}/%n.pid
SlurmctldLogFile={top}/slurmctld.log
SlurmdLogFile={top}/%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog={top}/prolog
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu
NodeName=node1 NodeHostname={host} NodeAddr=10.0.0.1 Port=17001 CPUs=4 Gres=gpu:2
NodeName=node2 NodeHostname={host} NodeAddr=10.0.0.1 Port=17002 CPUs=4 Gres=gpu:2
NodeName=cpu1 NodeHostname={host} NodeAddr=10.0.0.1 Port=17003 CPUs=4
PartitionName=gpu Nodes=node[1-2] Default=YES State=UP
PartitionName=cpu Nodes=cpu1 State=UP
"""

#: The emulator cannot share a GPU's memory, so RCCL must take each rank for a node.
PROLOG = """\
#!/bin/sh
echo export NCCL_HOSTID=$SLURMD_NODENAME-$SLURM_PROCID
case $SLURMD_NODENAME in node*) echo export EMULATOR_GPUS=2;; *) echo export EMULATOR_GPUS=0;; esac
"""

TRAIN = """\
import os, jax, jax.numpy as jnp
if os.environ["SLURM_NTASKS"] != "1":
    jax.distributed.initialize()
total = jax.pmap(lambda x: jax.lax.psum(x, "i"), axis_name="i")(jnp.ones(jax.local_device_count()))
print("summed", total.addressable_data(0).sum(), "on", jax.default_backend(), flush=True)
"""

WRAPPER = '#!/bin/sh\nexport ROCR_VISIBLE_DEVICES=$SLURM_LOCALID\nexec "$@"\n'
ON_THE_CPU = '#!/bin/bash\nsource jax/activate\npython -c "import jax; print(jax.devices())"\n'
DOCTOR = "spack-jax doctor --require-gpu --json --size 1M"


def start_slurm(top):
    host = os.uname().nodename
    files = {
        "slurm.conf": SETTINGS.format(top=top, host=host),
        "gres.conf": "NodeName=node[1-2] Name=gpu File=/dev/tty[0-1]\n",
        "hosts": f"127.0.0.1 localhost\n10.0.0.1 {host} node1 node2 cpu1\n",
        "prolog": PROLOG,
        "wrapper": WRAPPER,
        "train.py": TRAIN,
        "cpu.sh": ON_THE_CPU,
    }
    layouts.write(top, files)
    for name in ("prolog", "wrapper"):
        (top / name).chmod(0o755)
    (top / "munge.key").write_bytes(os.urandom(128))
    run("sh", "-ec", "ip link set lo up; ip address add 10.0.0.1/32 dev lo")
    run("mount", "--bind", top / "hosts", "/etc/hosts")
    os.environ["SLURM_CONF"] = str(top / "slurm.conf")
    places = [f"--{name}-file={top}/munge.{name}" for name in ("key", "log", "pid", "seed")]
    subprocess.check_call(["munged", "--force", f"--socket={top}/munge.socket", *places])
    subprocess.check_call(["slurmctld"])
    for node in ("node1", "node2", "cpu1"):
        subprocess.check_call(["slurmd", "-N", node])
    for _ in range(60):
        if set(run("sinfo", "--noheader", "--format=%T", ok=None).stdout.split()) == {"idle"}:
            return
        time.sleep(1)
    sys.exit("".join(path.read_text() for path in top.glob("*.log")))


def submit(top, script, *options):
    """Return the job's status and what it printed."""
    env = environment(**machine.variables(), NCCL_MAX_NCHANNELS=1)
    options = ["--wait", "--output=out", "--error=err", *options]
    done = run("sbatch", *options, input=script, env=env, cwd=top, ok=None)
    return done.returncode, (top / "out").read_text(), (top / "err").read_text() + done.stderr


def in_a_job(top, line, *options):
    return submit(top, f"#!/bin/bash\nsource jax/activate\n{line}\n", *options)


def check(title, is_right, result):
    print(f"{'passed' if is_right else 'FAILED'}: {title}", flush=True)
    if not is_right:
        print(*result, sep="\n")
    return is_right


def checks(top):
    guide = (ROOT / "docs/guides/admin.md").read_text()
    for script in re.findall(r"(?ms)^```sh\n(#!/bin/bash\n.*?)^```", guide):
        if "FI_CXI" not in script:  # that one needs Slingshot
            script = script.replace("=8", "=2").replace("module load jax", "source jax/activate")
            status, out, _ = result = submit(top, script)
            ranks, gpus = (4, 4) if "--nodes=2" in script else (1, 2)
            is_right = not status and out.count(f"summed {gpus}.0 on gpu") == ranks
            yield check(f"the guide's script for {ranks} ranks", is_right, result)

    for line, gpus in (("srun", "--gpus-per-task=1"), ("srun ./wrapper", "--gpus-per-node=2")):
        status, out, _ = result = in_a_job(top, f"{line} python train.py", "-N1", "-n2", gpus)
        yield check(f"{line} {gpus}", not status and out.count("summed 2.0 on gpu") == 2, result)

    options = ["-N2", "--ntasks-per-node=2", "--gpus-per-task=1"]
    status, out, _ = result = in_a_job(top, f"srun {DOCTOR}", *options)
    yield check("the doctor", not status and json.loads(out)["network"] == "Socket", result)

    dying = f"""srun bash -c '[ $SLURM_PROCID = 1 ] && (sleep 8; kill -9 $$) & exec {DOCTOR}'"""
    status, out, _ = result = in_a_job(top, dying, "-N2", "--gpus-per-node=1")
    is_right = status and json.loads(out)["nodes_at_fault"] == ["node2"]
    yield check("the doctor, with a rank killed", is_right, result)

    line = "srun sbatch --wait --partition=cpu --output=cpu.out cpu.sh; cat cpu.out"
    _, out, _ = result = in_a_job(top, line, "--gres=gpu:1")
    is_right = "JAX runs on the CPU" in out and "[CpuDevice(id=0)]" in out
    yield check("a CPU job that a GPU step submits", is_right, result)


def main():
    if sys.argv[1:]:
        top = Path(sys.argv[1])
        start_slurm(top)
        return not all(list(checks(top)))
    if os.geteuid() or not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged"))):
        sys.exit(__doc__)
    machine.set_up()
    with tempfile.TemporaryDirectory() as top:
        run(
            SCRIPTS / "spack-jax",
            "install",
            "--dir",
            f"{top}/jax",
            env=environment(**machine.variables()),
        )
        # When the first process of a PID namespace ends, so do all its daemons.
        apart = ["unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc"]
        return subprocess.call([*apart, sys.executable, __file__, top])


if __name__ == "__main__":
    sys.exit(main())
