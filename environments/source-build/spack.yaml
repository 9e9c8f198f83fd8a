# The plugin and pjrt from source, on a vendor ROCm with its headers. See docs/source-builds.md.
spack:
  specs:
  # 0.8.2 is a release that AMD published no wheels of. jaxlib stays upstream's wheel.
  - py-jax@0.8.2+rocm amdgpu_target=gfx90a,gfx942 ^py-jax-rocm-plugin build_system=bazel
  packages:
    hip:
      buildable: false
  view: false
