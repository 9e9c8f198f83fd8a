repo_index:
  paths:
  - spack_repo/jax_rocm
