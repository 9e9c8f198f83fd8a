"""Scripts that `spack python` runs. Nothing imports them."""
