"""How much a sandbox may use, and what a step is told when it uses more."""

from dataclasses import dataclass
from typing import Any, Self

from harness.errors import HarnessError

DEFAULT_STEP_SECONDS = 600
_MEGABYTES = {"K": 1 / 1024, "M": 1, "G": 1024}


class LimitPassed(HarnessError):
    """A step used more than its sandbox allows, and was ended."""

    exit_code = 3


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 2048
    storage_mb: int = 2048
    output_mb: int = 128
    """Of one step's logs and of what its commands print."""
    cpus: float | None = None

    @classmethod
    def of(cls, environment: dict[str, Any]) -> Self:
        """Reads a task's `[environment]` table."""
        return cls(
            memory_mb=_megabytes(environment, "memory") or cls.memory_mb,
            storage_mb=_megabytes(environment, "storage") or cls.storage_mb,
            cpus=float(environment.get("cpus", 0)) or None,
        )

    @property
    def in_bytes(self) -> dict[str, int]:
        return {"memory": self.memory_mb << 20, "storage": self.storage_mb << 20, "output": self.output_mb << 20}

    def passed(self, name: str) -> LimitPassed:
        where = "" if name == "output" else f" ({name}_mb under [environment] in task.toml)"
        return LimitPassed(f"The sandbox passed its {name} limit of {self.in_bytes[name] >> 20} MB{where}.")


def _megabytes(environment: dict[str, Any], name: str) -> int:
    if isinstance(size := environment.get(name), str):  # Harbor's older spelling, such as "2G"
        size = size.strip().upper()
        return int(float(size[:-1]) * _MEGABYTES[size[-1]])
    return int(environment.get(f"{name}_mb", 0))
