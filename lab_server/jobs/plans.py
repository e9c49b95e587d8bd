"""What a request comes to."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Plan:
    points: list[dict[str, Any]]
    """Each becomes one run."""
    skipped: list[dict[str, Any]]
    """Points that cannot exist, each with a `reason`."""
    estimated_seconds: float
    """Of a physical bench's time."""
