"""What came of running one release of a library on each JAX."""

from typing import Dict, List, NamedTuple

from ..versions import numbers


class Trial(NamedTuple):
    name: str
    version: str
    #: Releases of JAX, with no post release or local version.
    passed: List[str]
    #: The error on each of the others that were tried.
    failed: Dict[str, str]

    def has_tried(self, jax: str) -> bool:
        return jax in self.passed or jax in self.failed

    def followed_by(self, later: "Trial") -> "Trial":
        """Where both have tried a JAX, the later result stands."""
        errors = {**dict.fromkeys(self.passed, ""), **self.failed}
        errors.update(dict.fromkeys(later.passed, ""), **later.failed)
        tried = sorted(errors, key=numbers)
        return self._replace(
            passed=[jax for jax in tried if not errors[jax]],
            failed={jax: errors[jax] for jax in tried if errors[jax]},
        )
