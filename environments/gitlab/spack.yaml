# `spack ci generate` turns this into a GitLab pipeline that fills a build cache.
# Its runners need Spack, this repository and the ROCm externals. See docs/maintaining.md.
spack:
  specs:
  - py-jax@0.9:+rocm amdgpu_target=gfx90a,gfx942
  packages:
    hip:
      buildable: false
  mirrors:
    # `spack ci` pushes to the mirror of this name.
    buildcache-destination: ${SPACK_JAX_BUILD_CACHE}
  config:
    install_tree:
      padded_length: 128  # leaves room in each RPATH for a longer store path
  ci:
    target: gitlab
    pipeline-gen:
    - any-job:
        tags: [rocm]
  view: false
