"""Actions, and what came of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from .effect import Dialog, Effect, Verdict
from .errors import NoActionFoundError, ScrapeFailedError, WebtillerError
from .observation import Element

Variables = Mapping[str, str]


class Action:
    """One page action, such as `Action(type="fill", id="I1", value="Ada")`.

    Its fields are attributes. One that `act` proposed carries the values of its `{{variables}}`
    unseen, so it can be passed to `Session.execute` as it is.
    """

    type: str

    def __init__(self, type: str, **fields: Any) -> None:
        self._fields = {"type": type, **fields}
        self._variables: Variables = {}

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["_fields"][name]
        except KeyError:
            raise AttributeError(f"this action has no field {name!r}") from None

    def to_dict(self) -> dict[str, Any]:
        return dict(self._fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Action) and self._fields == other._fields

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in self._fields.items() if value is not None)
        return f"Action({', '.join(fields)})"

    @classmethod
    def _from_wire(cls, wire: dict[str, Any], variables: Variables) -> Action:
        action = cls(**wire)
        action._variables = dict(variables)
        return action


@dataclass(frozen=True, slots=True)
class Data:
    """What `evaluate_js` returned: as text, and as its JSON value."""

    markdown: str
    structured: Any


@dataclass(frozen=True, slots=True)
class ExecutionResult:
    action: Action
    success: bool
    message: str
    exception: WebtillerError | None
    verdict: Verdict
    """What came of it at the site."""
    effect: Effect
    data: Data | None
    dialogs: list[Dialog]
    downloads: list[Path]
    started_at: datetime
    ended_at: datetime

    @classmethod
    def _from_wire(cls, wire: dict[str, Any], variables: Variables) -> ExecutionResult:
        return cls(
            action=Action._from_wire(wire["action"], variables),
            success=wire["error"] is None,
            message=wire["message"],
            exception=wire["error"] and WebtillerError._from_wire(wire["error"]),
            verdict=wire["verdict"],
            effect=Effect._from_wire(wire["effect"]),
            data=wire["data"] and Data(**wire["data"]),
            dialogs=[Dialog(**dialog) for dialog in wire["dialogs"]],
            downloads=[Path(path) for path in wire["downloads"]],
            started_at=datetime.fromtimestamp(wire["started_at"], UTC),
            ended_at=datetime.fromtimestamp(wire["ended_at"], UTC),
        )


@dataclass(frozen=True, slots=True)
class ActResult:
    instruction: str
    status: Literal["executed", "proposed", "done", "blocked", "stale"]
    success: bool
    """The action took effect, was proposed, or was not needed."""
    message: str
    operation: str | None
    target: str | None
    """An element's id, or `I3:2` for the second option of a select."""
    element: Element | None
    value: str | None
    """The text typed or the option chosen, with `{{variables}}` not filled in."""
    action: Action | None
    execution: ExecutionResult | None
    confidence: float | None
    probabilities: dict[str, float]
    timings: dict[str, float]
    """Milliseconds for `observe`, `decide`, `write`, `fresh` and `execute`."""
    fingerprint: str | None
    decider: str
    exception: WebtillerError | None

    @classmethod
    def _from_wire(cls, wire: dict[str, Any], variables: Variables) -> ActResult:
        error = wire["error"] and WebtillerError._from_wire(wire["error"])
        execution = wire["execution"]
        result = cls(
            instruction=wire["instruction"],
            status=wire["status"],
            success=error is None,
            message=wire["message"],
            operation=wire["operation"],
            target=wire["target"],
            element=wire["element"] and Element._from_wire(wire["element"]),
            value=wire["value"],
            action=wire["action"] and Action._from_wire(wire["action"], variables),
            execution=execution and ExecutionResult._from_wire(execution, variables),
            confidence=wire["confidence"],
            probabilities=wire["probabilities"],
            timings=wire["timings"],
            fingerprint=wire["fingerprint"],
            decider=wire["decider"],
            exception=error,
        )
        if isinstance(error, NoActionFoundError):
            error.result = result
        return result


@dataclass(frozen=True, slots=True)
class Reading:
    """A `scrape` in the trajectory: what was asked, and not the data."""

    selector: str | None
    instructions: str | None
    schema: dict[str, Any] | None


@dataclass(frozen=True, slots=True)
class Choice:
    choice: str
    probabilities: dict[str, float]
    confidence: float
    decider: str


@dataclass(frozen=True, slots=True)
class Usage:
    """The sum of a session's model calls. `input_tokens` includes `cached_tokens`."""

    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars. `None` if it was not asked for, or if any call's cost is unknown."""
    by_model: dict[str, Usage] = field(default_factory=dict, repr=False)
    """Of an agent's run."""

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def total_prompt_tokens(self) -> int:
        return self.input_tokens

    @property
    def total_completion_tokens(self) -> int:
        return self.output_tokens

    @property
    def total_cost(self) -> float | None:
        return self.cost

    @classmethod
    def _of_run(cls, wire: dict[str, Any]) -> Usage:
        by_model = {name: cls(**usage) for name, usage in wire["usage_by_model"].items()}
        return cls(**wire["usage"], by_model=by_model)


@dataclass(frozen=True, slots=True)
class StructuredData:
    """What an extracting `scrape` returns with `raise_on_failure=False`."""

    success: bool
    data: Any = None
    error: str | None = None

    def get(self) -> Any:
        if not self.success:
            raise ScrapeFailedError(self.error)
        return self.data
