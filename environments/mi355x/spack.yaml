# MI350X and MI355X.
# Run `spack-jax env --dir` on your copy, and then `spack install`. See docs/guides/admin.md.
spack:
  specs:
  # The floor turns an old or incomplete ROCm into a refusal, where it would get an old JAX.
  - py-jax@0.10.2:+rocm amdgpu_target=gfx950
  - $module
  include: [generated.yaml]
  view: false
