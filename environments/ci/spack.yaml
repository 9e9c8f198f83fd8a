# A smoke install. It needs a ROCm's libraries but no GPU.
# Run `spack-jax env --dir` on your copy, and then `spack install`. See docs/guides/admin.md.
spack:
  specs:
  - py-jax+rocm
  - $module
  include: [generated.yaml]
  view: false
