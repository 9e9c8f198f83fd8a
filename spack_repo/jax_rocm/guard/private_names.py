"""The private names of JAX's that the guard uses. It and `release add` check for each."""

BRIDGE = "jax._src.xla_bridge"

#: In that module. A dot leads to a field of a class.
PRIVATE_NAMES = (
    "_backend_factories",
    "_backends",
    "_suggest_missing_backends",
    "register_backend_factory",
    "BackendRegistration.factory",
    "BackendRegistration.fail_quietly",
)
