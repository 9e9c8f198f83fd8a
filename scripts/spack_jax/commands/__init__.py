"""One module for each subcommand, with `HELP`, `EXAMPLE`, `configure(parser)` and `run(args)`.

They are all imported for every run, so each defers what needs more than the standard library.
"""
