# Several nodes over Slingshot or another libfabric network, on a vendor ROCm.
# Register the site's libfabric as an external too, so that it has the network's provider.
spack:
  specs:
  - py-jax@0.9:+rocm amdgpu_target=gfx90a
  # RCCL's network plugin. Without it RCCL falls back to TCP sockets.
  - aws-ofi-nccl+rocm~cuda
  concretizer:
    unify: true  # one hip for both
  packages:
    hip:
      buildable: false
  view: false
