"""What the pages logged and requested. `docs/diagnostics.md` says what is left out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class ConsoleMessage:
    number: int
    level: Literal["debug", "info", "warning", "error", "uncaught"]
    text: str
    source: str
    """The script's address and line, where they are known."""


@dataclass(frozen=True, slots=True)
class Timing:
    """In milliseconds since the request began."""

    answered: float | None
    ended: float | None


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request and its answer. Each hop of a redirect is one."""

    number: int
    method: str
    url: str
    kind: str
    status: int | None
    error: str | None
    """Why it broke off, such as `net::ERR_CONNECTION_REFUSED`."""
    started_at: float
    timing: Timing
    size: int
    protocol: str
    request_headers: dict[str, str]
    response_headers: dict[str, str]
    request_body: str | None
    response_body: str | None

    @classmethod
    def _from_wire(cls, wire: dict[str, Any]) -> Exchange:
        return cls(timing=Timing(**wire.pop("timing")), **wire)
