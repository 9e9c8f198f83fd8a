"""Which sites a wheel or a source tree suits.

Each rule gives its answer as `Limit`s. The recipes turn those into conflicts, and the commands
compare them with a `Site`, so both refuse the same things for the same reasons.
"""
