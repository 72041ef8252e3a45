"""What an action caused. `docs/verdicts.md` says how that gives its verdict."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Verdict = Literal["not_sent", "refused", "confirmed", "unknown"]


@dataclass(frozen=True, slots=True)
class Request:
    """A form's post, or a script's request that may have changed something."""

    method: str
    url: str
    status: int | None
    pending: bool


@dataclass(frozen=True, slots=True)
class Navigation:
    url: str
    status: int | None
    """`None` within one document."""


@dataclass(frozen=True, slots=True)
class Dialog:
    """A JavaScript dialog that the session answered."""

    kind: str
    message: str
    accepted: bool


@dataclass(frozen=True, slots=True)
class PageMessage:
    text: str
    tone: Literal["error", "warning", "success", "alert", "status", "plain"]
    """By its markup and colours, and never by its words."""


@dataclass(frozen=True, slots=True)
class InvalidField:
    name: str
    message: str


@dataclass(frozen=True, slots=True)
class Effect:
    requests: list[Request]
    navigation: Navigation | None
    downloads: list[Path]
    dialogs: list[Dialog]
    messages: list[PageMessage]
    invalid_fields: list[InvalidField]
    problems: list[str]
    """The first errors in the console and the first requests that failed, a line each."""
    busy: bool
    """The page had not finished with the action when the wait for it ended."""

    @classmethod
    def _from_wire(cls, wire: dict[str, Any]) -> Effect:
        return cls(
            requests=[Request(**each) for each in wire["requests"]],
            navigation=wire["navigation"] and Navigation(**wire["navigation"]),
            downloads=[Path(each) for each in wire["downloads"]],
            dialogs=[Dialog(**each) for each in wire["dialogs"]],
            messages=[PageMessage(**each) for each in wire["messages"]],
            invalid_fields=[InvalidField(**each) for each in wire["invalid_fields"]],
            problems=wire.get("problems", []),
            busy=wire["busy"],
        )
