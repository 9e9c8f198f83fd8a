# JAX's wheels on a ROCm that Spack builds, which takes hours. SciPy needs a Fortran compiler.
spack:
  specs:
  - py-jax+rocm amdgpu_target=gfx90a ^hip@7.2.3  # builtin's newest ROCm
  packages:
    all:
      # py-jax passes no target to ROCm's libraries, which would then build for every GPU.
      prefer: [amdgpu_target=gfx90a]
  view: false
