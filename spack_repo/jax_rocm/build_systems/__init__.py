"""The recipes' base classes and their two builders.

Spack hashes none of this. After a change to what lands in a prefix, raise each recipe's
`install_revision`.

Before a build, builtin's recipes assign names such as `bazel` and `python` in the module of each
base class, so those modules must use none of them for anything of their own.
"""
