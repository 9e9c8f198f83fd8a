"""Runs Spack: the pinned one or a site's, with its externals and environments."""
