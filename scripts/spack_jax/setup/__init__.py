"""What `spack-jax install` does."""
