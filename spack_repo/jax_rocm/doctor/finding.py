"""The result of one check."""

from dataclasses import dataclass

from ..common import JaxSetupError

PASSED, WARNING, FAILED, SKIPPED = "passed", "warning", "failed", "skipped"


@dataclass(frozen=True)
class Finding:
    check: str
    status: str
    message: str
    cure: str = ""

    def __str__(self) -> str:
        lines = self.message.splitlines()
        if self.cure:
            lines.append(f"cure: {self.cure}")
        return f"{self.status:8} {self.check:12} " + ("\n" + " " * 22).join(lines)


def finding_of_error(check: str, error: JaxSetupError) -> Finding:
    *causes, cure = error.details
    return Finding(check, FAILED, "\n".join([error.fault, *causes]), cure)
