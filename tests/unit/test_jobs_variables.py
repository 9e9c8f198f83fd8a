"""What the guard reads in a job's environment."""

import pytest

from spack_repo.jax_rocm.guard import job


def settings(text):
    return dict(word.split("=") for word in text.split())


@pytest.mark.parametrize(
    "variables, scheduler",
    [
        ("SLURM_JOB_GPUS=0,1", "Slurm"),
        ("SLURM_JOB_ID=7 SLURM_JOB_GPUS=0", "Slurm"),
        ("SLURM_JOB_ID=7 SLURM_JOB_GPUS=2,3 SLURM_STEP_ID=0 SLURM_STEP_GPUS=3", "Slurm"),
        ("SLURM_JOB_ID=7 SLURM_STEP_ID=4294967290 SLURM_JOB_GPUS=0", "Slurm"),
        ("SLURM_JOB_ID=7 SLURM_GPUS_ON_NODE=8", "Slurm"),
        ("PBS_JOBID=7.server CUDA_VISIBLE_DEVICES=GPU-8932f937", "PBS"),
        ("FLUX_JOB_ID=f2 ROCR_VISIBLE_DEVICES=0,1", "Flux"),
        ("FLUX_JOB_ID=f2 CUDA_VISIBLE_DEVICES=0", "Flux"),
        ("FLUX_URI=local:///run CUDA_VISIBLE_DEVICES=0", "Flux"),
        ("LSB_JOBID=7 CUDA_VISIBLE_DEVICES=0", "LSF"),
        ("LSB_JOBID=7 HIP_VISIBLE_DEVICES=0", "LSF"),
    ],
)
def test_a_job_that_was_given_a_gpu(variables, scheduler):
    last = variables.split()[-1]
    assert job.grant("rocm", settings(variables)) == f"{scheduler} gave this job a GPU ({last})"


@pytest.mark.parametrize(
    "variables",
    [
        "",
        "CUDA_VISIBLE_DEVICES=0",
        "SLURM_JOB_ID=7 SLURM_JOB_GPUS= SLURM_GPUS_ON_NODE=0",
        # A line at the top of many scripts, which says nothing of what Slurm gave.
        "SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=0",
        # salloc's shell on the login node.
        "SLURM_JOB_ID=7 SLURM_GPUS=8 SLURM_GPUS_PER_NODE=8",
        # sbatch, typed in a step that has a GPU.
        "SLURM_JOB_ID=8 SLURM_STEP_ID=0 SLURM_STEP_GPUS=0",
        # srun --gres=none, in a batch job that has GPUs.
        "SLURM_JOB_ID=7 SLURM_STEP_ID=1 SLURM_JOB_GPUS=0,1",
        "SLURM_JOB_ID=7 SLURM_JOB_GPUS=0,1 FLUX_JOB_ID=f2 ROCR_VISIBLE_DEVICES=-1",
        "PBS_JOBID=7.server CUDA_VISIBLE_DEVICES=",
        "PBS_JOBID=7.server PBS_GPUFILE=/no/such/file",
        "LSB_JOBID=7",
    ],
)
def test_one_that_was_not(variables):
    assert job.grant("rocm", settings(variables)) == job.grant("cuda", settings(variables)) == ""


def test_torques_file_of_gpus(tmp_path):
    path = tmp_path / "gpus"
    variables = {"PBS_JOBID": "7", "PBS_GPUFILE": str(path)}
    path.write_text("\n")
    assert not job.grant("cuda", variables)
    path.write_text("node1-gpu0\n")
    assert job.grant("cuda", variables).startswith("PBS gave")


@pytest.mark.parametrize(
    "variables, hidden",
    [
        ("", []),
        ("ROCR_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=1", []),
        ("ROCR_VISIBLE_DEVICES=-1", ["rocm"]),
        ("HIP_VISIBLE_DEVICES= CUDA_VISIBLE_DEVICES=0", ["rocm"]),
        ("HIP_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=-1", ["cuda"]),
        ("CUDA_VISIBLE_DEVICES=", ["rocm", "cuda"]),
        ("PBS_JOBID=7 CUDA_VISIBLE_DEVICES=", ["cuda"]),
        ("PBS_JOBID=7 CUDA_VISIBLE_DEVICES=-1", ["rocm", "cuda"]),
        ("CUDA_VISIBLE_DEVICES=NoDevFiles", ["rocm", "cuda"]),
    ],
)
def test_the_variables_that_hide_every_gpu(variables, hidden):
    """For ROCm, as the real HIP of the GPU tier takes them."""
    assert [gpu for gpu in ("rocm", "cuda") if job.hiding(gpu, settings(variables))] == hidden
