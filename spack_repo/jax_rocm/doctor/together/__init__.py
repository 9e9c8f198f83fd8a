"""The doctor on several ranks, which it checks together.

Each rank runs the doctor's own checks and then a probe that joins `jax.distributed`. Both are
children of a process with no JAX in it, which passes their findings to rank 0 over a socket. JAX's
own service cannot carry them, since it ends every rank once one has died.

meeting     where the ranks meet
member      what each rank does
leader      what rank 0 does besides
probe       the all-reduce and the all-gather
report      what rank 0 makes of it all
"""
