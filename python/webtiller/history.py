"""What an agent did, in the shape that browser-use's programs read."""

from __future__ import annotations

import json
from base64 import b64encode
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import messages
from ._bridge import Call, Json, describe
from ._native import Handle
from .errors import FileError, InvalidArgumentError, WebtillerError
from .files import FileSystem, write_privately
from .observation import Element
from .results import Action, ActResult, ExecutionResult, Reading, Usage
from .tools import ActionResult

if TYPE_CHECKING:
    from .session import FilePath

_VERSION = 2


@dataclass(frozen=True, slots=True)
class AgentOutput:
    """A reply of the model's."""

    thinking: str | None
    evaluation_previous_goal: str | None
    memory: str | None
    next_goal: str | None
    plan_update: list[str] | None
    current_plan_item: int | None
    action: list[Action]

    @property
    def current_state(self) -> AgentOutput:
        return self

    @classmethod
    def _from_wire(cls, step: Json) -> AgentOutput:
        return cls(
            **step["thoughts"],
            action=[Action._from_wire(each["action"], {}) for each in step["actions"]],
        )


@dataclass(frozen=True, slots=True)
class StepState:
    """The page that the model saw, and the element of each action."""

    url: str
    title: str
    screenshot_path: str | None
    interacted_element: list[Element | None]

    def get_screenshot(self) -> str | None:
        """As a JPEG in base64, or `None` if there was none or it has been swept."""
        if self.screenshot_path is None or not Path(self.screenshot_path).is_file():
            return None
        return b64encode(Path(self.screenshot_path).read_bytes()).decode()


@dataclass(frozen=True, slots=True)
class StepMetadata:
    step_number: int
    step_start_time: float
    step_end_time: float
    duration_seconds: float
    usage: Usage


@dataclass(frozen=True, slots=True)
class AgentHistory:
    """One step. The caller's opening actions are step 0."""

    model_output: AgentOutput | None
    """`None` if there was no usable reply."""
    result: list[ActionResult]
    """Of the actions that ran."""
    state: StepState
    metadata: StepMetadata
    error: str | None
    judgement: Json | None
    _wire: Json = field(repr=False, compare=False)

    @classmethod
    def _from_wire(cls, wire: Json) -> AgentHistory:
        actions, error = wire["actions"], wire["error"] and wire["error"]["message"]
        results = [ActionResult._from_wire(each["result"]) for each in actions if each["result"]]
        if error and not any(result.error for result in results):
            # A claim that the judge rejects has not ended the run.
            last = results.pop() if results and results[-1].is_done else ActionResult()
            results.append(replace(last, error=error, is_done=False, success=None))
        elements = [each["element"] and Element._from_wire(each["element"]) for each in actions]
        start, seconds = wire["started_at"], wire["seconds"]
        return cls(
            model_output=AgentOutput._from_wire(wire) if actions else None,
            result=results,
            state=StepState(wire["url"], wire["title"], wire["screenshot"], elements),
            metadata=StepMetadata(
                wire["number"], start, start + seconds, seconds, Usage(**wire["usage"])
            ),
            error=error,
            judgement=wire["judgement"],
            _wire=wire,
        )


class AgentHistoryList:
    """A run, which grows while it lasts."""

    def __init__(self, output_model: Any = None) -> None:
        self.history: list[AgentHistory] = []
        self.success: bool | None = None
        """`None` until the run has ended."""
        self.answer: str | None = None
        """The model's answer, or else why the run ended."""
        self.error: WebtillerError | None = None
        """What ended the run, unless the model did."""
        self.exceptions: list[Exception] = []
        """What the user's own tools and models raised. The model was told, and the run went on."""
        self.usage: Usage | None = None
        self.file_system: FileSystem | None = None
        """The model's files, once the run has ended."""
        self._output_model = output_model
        self._flow: Json | None = None
        self._no_flow = "it is not that of an Agent's run that has ended"

    def __len__(self) -> int:
        return len(self.history)

    def __repr__(self) -> str:
        return (
            f"AgentHistoryList(steps={len(self)}, success={self.success}, answer={self.answer!r})"
        )

    def _end(self, wire: Json) -> None:
        self.success, self.answer, self.usage = wire["success"], wire["answer"], Usage._of_run(wire)
        self.error = wire["error"] and WebtillerError._from_wire(wire["error"])
        self.file_system = FileSystem._at(wire["files"])
        self._conclude(wire)

    def _conclude(self, wire: Json) -> None:
        self._flow, self._no_flow = wire.get("flow"), wire.get("no_flow") or self._no_flow
        last = self.history[-1] if self.history else None
        if last and (last.judgement or self.is_done()):
            last.result[-1] = replace(last.result[-1], is_done=True, success=self.success)

    def _repeatable(self) -> Json:
        if self._flow is None:
            raise InvalidArgumentError(f"this history cannot be rerun: {self._no_flow}")
        return self._flow

    @property
    def structured_output(self) -> Any:
        """A successful answer as an instance of `output_model_schema`."""
        if self._output_model is None or not self.success or self.answer is None:
            return None
        return messages.instance_of(self._output_model, json.loads(self.answer))

    def _last_result(self) -> ActionResult:
        results = self.history[-1].result if self.history else []
        return results[-1] if results else ActionResult()

    def final_result(self) -> str | None:
        return self._last_result().extracted_content

    def is_done(self) -> bool:
        return self._last_result().is_done

    def is_successful(self) -> bool | None:
        """`None` unless the model ended the run. `success` also covers the other endings."""
        return self._last_result().success

    def judgement(self) -> Json | None:
        return self.history[-1].judgement if self.history else None

    def is_judged(self) -> bool:
        return self.judgement() is not None

    def is_validated(self) -> bool | None:
        return (self.judgement() or {}).get("verdict")

    def errors(self) -> list[str | None]:
        return [step.error for step in self.history]

    def has_errors(self) -> bool:
        return self.error is not None or any(self.errors())

    def urls(self) -> list[str]:
        return [step.state.url for step in self.history]

    def screenshot_paths(self) -> list[str | None]:
        return [step.state.screenshot_path for step in self.history]

    def screenshots(self) -> list[str | None]:
        return [step.state.get_screenshot() for step in self.history]

    def model_outputs(self) -> list[AgentOutput]:
        return [step.model_output for step in self.history if step.model_output]

    model_thoughts = model_outputs

    def model_actions(self) -> list[Json]:
        """Each action that ran, as `{name: parameters, "interacted_element": element}`."""
        return [
            {
                each["action"]["type"]: {
                    name: value for name, value in each["action"].items() if name != "type"
                },
                "interacted_element": element,
            }
            for step in self.history
            for each, element in zip(
                step._wire["actions"], step.state.interacted_element, strict=True
            )
            if each["result"]
        ]

    def action_names(self) -> list[str]:
        return [next(iter(action)) for action in self.model_actions()]

    def last_action(self) -> Json | None:
        return next(reversed(self.model_actions()), None)

    def action_results(self) -> list[ActionResult]:
        return [result for step in self.history for result in step.result]

    def extracted_content(self) -> list[str]:
        return [each.extracted_content for each in self.action_results() if each.extracted_content]

    def number_of_steps(self) -> int:
        return len(self)

    def total_duration_seconds(self) -> float:
        return sum(step.metadata.duration_seconds for step in self.history)

    def model_dump(self) -> Json:
        steps = [step._wire for step in self.history]
        flow = {"flow": self._flow} if self._flow else {"no_flow": self._no_flow}
        outcome = {"success": self.success, "answer": self.answer}
        return {"version": _VERSION, **outcome, "history": steps, **flow}

    def save_to_file(self, filepath: FilePath) -> None:
        write_privately(Path(filepath), json.dumps(self.model_dump(), indent=2))

    @classmethod
    def load_from_file(cls, filepath: FilePath, output_model: Any = None) -> AgentHistoryList:
        """Opens what `save_to_file` wrote."""
        history = cls(output_model)
        try:
            saved = json.loads(Path(filepath).read_text("utf-8-sig"))
            if saved["version"] not in range(1, _VERSION + 1):
                raise ValueError(f"it is of version {saved['version']}; upgrade webtiller")
            if saved["version"] == 1:
                saved["no_flow"] = "an earlier release saved it without its flow; run it again"
            history.history = [AgentHistory._from_wire(step) for step in saved["history"]]
            history.success, history.answer = saved["success"], saved["answer"]
            history._conclude(saved)
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            raise FileError(
                f"{filepath} cannot be read as a history ({describe(error)}); "
                "give a file that webtiller saved"
            ) from None
        if history._flow is not None:
            Call(Handle(), "flow.check", {"flow": history._flow}, bool).run()
        return history


def step_from_wire(wire: Json) -> ExecutionResult | ActResult | AgentHistory | Reading:
    if wire["step"] == "read":
        return Reading(wire["options"]["selector"], wire.get("instructions"), wire.get("schema"))
    if wire["step"] == "agent":
        return AgentHistory._from_wire(wire)
    return (ActResult if wire["step"] == "act" else ExecutionResult)._from_wire(wire, {})
