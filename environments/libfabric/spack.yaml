# For several nodes over Slingshot or another libfabric network.
# Register the site's libfabric as an external first, so that it has the network's provider.
# Run `spack-jax env --dir` on your copy, and then `spack install`. See docs/guides/admin.md.
spack:
  specs:
  # +libfabric adds RCCL's network plugin. Without it RCCL falls back to TCP sockets.
  - jax-venv+libfabric ^py-jax@0.10.2:+rocm amdgpu_target=gfx90a
  - $module
  include: [generated.yaml]
  modules:
    jax:
      tcl:
        projections:
          jax-venv: "jax/{^py-jax.version}-rocm{^hip.version}-libfabric"
  view: false
