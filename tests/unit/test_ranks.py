"""Which rank a process is, where the ranks meet, and whom the report blames."""

import time

import pytest

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.doctor.finding import Finding
from spack_repo.jax_rocm.doctor.together import meeting, report
from spack_repo.jax_rocm.doctor.together.probe import STEPS
from spack_repo.jax_rocm.guard.ranks import Rank, own_rank
from support import layouts
from support.in_process import spack_jax

BATCH = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_LOCALID=0 SLURM_JOB_NODELIST=a[08-09]"
SRUN = f"{BATCH} SLURM_STEP_NODELIST=a09,b1 SLURM_STEP_NUM_NODES=2"
MPIRUN = "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=1"
SPREAD = f"{MPIRUN} OMPI_COMM_WORLD_LOCAL_SIZE=2"
FLUX = "FLUX_JOB_ID=f2 FLUX_TASK_RANK=2 FLUX_JOB_SIZE=4 FLUX_TASK_LOCAL_ID=0 FLUX_JOB_NNODES=2"


def settings(text):
    return dict(word.split("=") for word in text.split())


@pytest.mark.parametrize(
    "variables, rank, host",
    [
        (SRUN, ("Slurm", 0, 4, 0, True), "a09"),
        (f"{SRUN} JAX_COORDINATOR_ADDRESS=[::1]:9", ("Slurm", 0, 4, 0, True), "::1"),
        (f"{SRUN} {SPREAD}", ("Open MPI", 3, 4, 1, True), "a08"),
        (MPIRUN, ("Open MPI", 3, 4, 1, False), "127.0.0.1"),
        (f"{SPREAD} OMPI_MCA_orte_hnp_uri=1.0;tcp://10.0.0.1,10.1.0.1:5", None, "10.0.0.1"),
        ("PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=1", ("MPICH", 1, 2, 1, False), "127.0.0.1"),
        (f"{SRUN} {FLUX}", ("Flux", 2, 4, 0, True), "f10"),
    ],
)
def test_each_launcher(variables, rank, host, tmp_path, monkeypatch):
    layouts.write(tmp_path, {"flux": "#!/bin/sh\necho 'f[10-11]'\n"})
    (tmp_path / "flux").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    found = own_rank(settings(variables))
    assert found == Rank(*rank) if rank else found
    assert meeting.find(found, settings(variables)).host == host


def test_a_batch_script_is_no_rank():
    assert own_rank(settings(BATCH)) is None


@pytest.mark.parametrize("variables", [SPREAD, f"{SRUN} JAX_COORDINATOR_ADDRESS=a09"])
def test_an_unknown_meeting_place(variables):
    with pytest.raises(JaxSetupError, match="set JAX_COORDINATOR_ADDRESS"):
        meeting.find(own_rank(settings(variables)), settings(variables))


def test_a_list_of_nodes():
    expected = ["n08", "n09", "n10", "n17", "login", "x1c0", "x1c1", "x2c0", "x2c1"]
    assert meeting.expanded("n[08-10,17],login,x[1-2]c[0-1]\n") == expected


@pytest.mark.parametrize("option", ["--size=0", "--size=5G", "--size=big", "--timeout=0"])
def test_limits_out_of_range(option):
    done = spack_jax("doctor", option, ok=None)
    assert done.returncode == 2
    assert "give 1 to" in done.stderr


def members(*steps):
    """Each has passed that many steps of the probe."""
    found = [report.Member(n, f"node{n}", has_gone_on=True) for n in range(len(steps))]
    for one, count in zip(found, steps):
        one.hear({"alone": [vars(Finding("versions", "passed", "jax 1"))]})
        for step in STEPS[:count]:
            one.hear({"together": vars(Finding(step, "passed", "1"))})
    return found


def fail(one, message):
    one.hear({"together": vars(Finding(STEPS[len(one.together)], "failed", message))})


def blamed(some, ending=""):
    entries = report.entries(some, len(some), [], ending)
    return [(e.ranks, e.finding.message) for e in entries if e.finding.status == "failed"]


def test_the_first_failure_is_blamed_and_not_those_that_it_causes():
    some = members(1, 1, 1)
    fail(some[2], "killed")
    fail(some[0], "the values are wrong")
    assert blamed(some) == [([2], "killed")]


def test_a_silent_rank_is_blamed_for_the_others_failures():
    some = members(1, 1)
    some[1].heard = time.monotonic() - 100
    fail(some[0], "a task is unhealthy")
    assert blamed(some) == [([1], "hangs, and gives no sign of life")]


def test_at_the_time_limit_those_furthest_behind_are_blamed():
    assert blamed(members(2, 1, 2), "late") == [([1], "had not finished all-reduce late")]
    assert blamed(members(5, 5)) == []


def test_a_rank_without_a_gpu_among_those_with_one():
    some = members(0, 0)
    some[1].alone.append(Finding("gpu", "skipped", "none"))
    assert not report.can_go_on(some)
    assert blamed(some) == [([1], "has no GPU, though other ranks have")]
