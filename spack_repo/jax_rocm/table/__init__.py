"""The release table: which wheels and source trees exist.

docs/reference/release-table.md has its format.
"""
