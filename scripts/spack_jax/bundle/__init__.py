"""A bundle: all that `install --from` needs on a machine with no network."""
