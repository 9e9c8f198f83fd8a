"""Starts ranks with a launcher's variables, each as if on a node of its own, all on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from support import checked


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def of_slurm(number, total):
    return {
        "SLURM_JOB_ID": 7,
        "SLURM_STEP_ID": 0,
        "SLURM_STEP_NODELIST": f"node[0-{total - 1}]",
        "SLURM_STEP_NUM_NODES": total,
        "SLURM_NTASKS": total,
        "SLURM_PROCID": number,
        "SLURM_LOCALID": 0,
        "SLURMD_NODENAME": f"node{number}",
    }


class Launch:
    """`variables` maps a rank to its own. `commands` may have fewer than `total`."""

    def __init__(self, commands, env, variables=(), total=None):
        address, self._logs, self.processes = f"127.0.0.1:{free_port()}", [], []
        for number, command in enumerate(commands):
            own = {
                **env,
                **of_slurm(number, total or len(commands)),
                "JAX_COORDINATOR_ADDRESS": address,
                "JAX_COORDINATOR_BIND_ADDRESS": address,
                "NCCL_HOSTID": f"node{number}",
                "NCCL_SOCKET_IFNAME": "lo",
                **dict(variables).get(number, {}),
            }
            out, err = (tempfile.TemporaryFile("w+", errors="replace") for _ in range(2))  # noqa: SIM115
            self._logs.append((out, err))
            own = {name: str(value) for name, value in own.items()}
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            self.processes.append(subprocess.Popen(list(map(str, command)), env=own, **streams))

    def child(self, number, name):
        """Wait for a rank to start a process with this in its command line, and return its ID."""
        rank = self.processes[number]
        while rank.poll() is None:
            with contextlib.suppress(OSError):
                for path in Path(f"/proc/{rank.pid}/task").glob("*/children"):
                    for child in path.read_text().split():
                        if name.encode() in Path(f"/proc/{child}/cmdline").read_bytes():
                            return int(child)
            time.sleep(0.05)
        raise AssertionError(f"rank {number} ended first: {self.wait()[number].text}")

    def send(self, process_id, name):
        os.kill(process_id, getattr(signal, name))

    def wait(self):
        results = []
        try:
            for process, logs in zip(self.processes, self._logs):
                status, texts = process.wait(900), []
                for log in logs:
                    with log:
                        log.seek(0)
                        texts.append(log.read())
                results.append(checked(subprocess.CompletedProcess([], status, *texts), None))
        finally:
            for process in self.processes:
                process.kill()
        return results
