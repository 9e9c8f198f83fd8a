# MI300A, MI300X and MI325X on a vendor ROCm. First register it: see docs/admin.md.
spack:
  specs:
  # The floor turns an old ROCm into a refusal, where it would otherwise get an old JAX.
  - py-jax@0.9:+rocm amdgpu_target=gfx942
  packages:
    hip:
      buildable: false  # never build a second ROCm beside the vendor's
  view: false
