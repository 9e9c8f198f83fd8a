"""The guard, which lets no job land on the CPU unnoticed.

A copy goes into `jax_plugins` with each plugin and each pjrt, and runs inside the user's own
process. So it needs only the standard library and JAX, and on the way to a working GPU it reads a
few small files and nothing more.

hardware    the GPUs that the drivers show
job         the GPUs that the scheduler gave, or that a variable hides
ranks       this process's place among those that a launcher started
soundness   whether JAX's wheels are whole and belong together
causes      why JAX is not on the GPU
network     whether RCCL can use the node's fast network
remedies    the settings that cure known faults
hooks       where all that meets JAX
copies      how it gets into a wheel, and onto PYTHONPATH
"""

#: Before a wheel's name, this is the name of its copy in `jax_plugins`.
PREFIX = "guard_of_"
