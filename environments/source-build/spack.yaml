# The plugin and pjrt from source, on a ROCm with its headers. See docs/guides/source-builds.md.
# Run `spack-jax env --dir` on your copy, and then `spack install`. See docs/guides/admin.md.
spack:
  specs:
  # 0.8.2 is a release that AMD published no wheels of. jaxlib stays upstream's wheel.
  - py-jax@0.8.2+rocm amdgpu_target=gfx90a,gfx942 ^py-jax-rocm-plugin build_system=bazel
  - $module
  include: [generated.yaml]
  view: false
