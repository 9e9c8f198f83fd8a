"""Grows the release table from an index or a wheelhouse."""
