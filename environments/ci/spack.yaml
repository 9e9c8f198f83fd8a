# A smoke install. It needs a ROCm's libraries but no GPU.
spack:
  specs:
  - py-jax+rocm
  # A root of its own, so that a solve that lost the plugin fails and `spack find` shows it.
  - py-jax-rocm-plugin
  concretizer:
    unify: true
    reuse: false  # try today's recipes, not what an earlier run installed
  packages:
    hip:
      buildable: false
  view: false
