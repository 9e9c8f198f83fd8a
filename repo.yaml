repo:
  namespace: jax_rocm
  api: v2.2
