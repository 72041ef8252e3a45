"""What came of a replay. `docs/flows.md` describes flows."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._bridge import Call, Json
from ._native import Handle
from .effect import Effect, Verdict
from .errors import WebtillerError
from .results import Usage

if TYPE_CHECKING:
    from .session import FilePath


@dataclass(frozen=True, slots=True)
class Repair:
    step: int
    """From 1."""
    change: str
    by: str
    """Who or what found it."""


@dataclass(frozen=True, slots=True)
class FlowResult:
    success: bool
    error: WebtillerError | None
    failed_step: int | None
    """From 1. In a job, it is the number of the line."""
    uncertain: bool
    """It failed, but some of it may have taken effect. Otherwise a failure is safe to repeat."""
    verdict: Verdict
    """Of the step that failed, or else of the last that sent something."""
    effect: Effect | None
    evidence: str | None
    """That effect, in words."""
    healed: list[Repair]
    data: list[Any]
    """What each reading and script gave, in order."""
    confirmation: str | None
    """The last message with which the page confirmed a step."""
    url: str
    downloads: list[Path]
    usage: Usage
    _flow: Json = field(repr=False)
    values: dict[str, Any] = field(default_factory=dict)
    """What a job has remembered, by name. One that was remembered in a loop is a list."""

    @property
    def model_calls(self) -> int:
        return self.usage.calls

    def save(self, path: FilePath) -> None:
        """Writes the flow with its repairs."""
        Call(Handle(), "flow.save", {"flow": self._flow, "path": path}, bool).run()

    @classmethod
    def _from_wire(cls, wire: Json) -> FlowResult:
        parsed: Json = {
            "error": wire["error"] and WebtillerError._from_wire(wire["error"]),
            "effect": wire["effect"] and Effect._from_wire(wire["effect"]),
            "healed": [Repair(**each) for each in wire["healed"]],
            "downloads": [Path(each) for each in wire["downloads"]],
            "usage": Usage(**wire["usage"]),
            "_flow": wire.pop("flow"),
        }
        return cls(**wire | parsed)


def flow_to_python_script(path: FilePath) -> str:
    """A program that takes the flow's steps, to build on."""
    return Call(Handle(), "flow.script", {"path": path}, str).run()
