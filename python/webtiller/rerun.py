"""Repeats an agent's history as browser-use's programs ask for it, by replaying the run's flow."""

from __future__ import annotations

import asyncio
import copy
import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._bridge import Call, Json
from .errors import InvalidArgumentError
from .flows import FlowResult
from .tools import ActionResult

if TYPE_CHECKING:
    from ._runs import Runner
    from .chat import ChatModel
    from .results import Variables

# browser-use's names for variables, and the words of a field that mean each. The first fit counts.
_USUAL_NAMES = {
    "email": r"\be ?mail\b",
    "phone": r"\b(phone|telephone|tel|mobile)\b",
    "billing_address": r"\bbilling (address|street)\b",
    "shipping_address": r"\bshipping (address|street)\b",
    "address": r"\b(address|street)\b",
    "first_name": r"\b(first|given) ?name\b",
    "last_name": r"\b(last|family|sur) ?name\b",
    "full_name": r"\bfull ?name\b",
    "company": r"\b(company|organi[sz]ation)\b",
    "zip_code": r"\b(zip|postal|postcode)\b",
    "comment": r"\b(comments?|notes?|message|description)\b",
    "date": r"\b(date|dob|birthday)\b",
    **{word: rf"\b{word}\b" for word in ("city", "state", "country", "name")},
}
_TAKE_A_VALUE = ("fill", "select_dropdown_option")
_GIVE_DATA = ("read", "evaluate_js", "email_read", "sms_read")
# A shorter value is as likely to stand in a text by chance.
_MIN_CHARS_IN_A_TEXT = 3


@dataclass(frozen=True, slots=True)
class DetectedVariable:
    """A value that the run typed or chose, which a rerun can replace."""

    name: str
    original_value: str


def _entries(flow: Json) -> list[tuple[Json, DetectedVariable]]:
    """The steps that enter a value of their own. A field that is filled again keeps its name."""
    found, fields = [], dict[str, object]()
    for step in flow["steps"]:
        value, element = step.get("action", {}).get("value"), step.get("element", {})
        if _kind(step) not in _TAKE_A_VALUE or not value or "{{" in str(value):
            continue
        labels = (element.get(part, "") for part in ("name", "field_name", "hints"))
        words = [" ".join(re.findall(r"[^\W_]+", label.lower())) for label in labels]
        usual = (name for it in words for name, sign in _USUAL_NAMES.items() if re.search(sign, it))
        own = (re.sub(r"\W+", "_", it, flags=re.ASCII).strip("_")[:40] for it in words)
        name = base = next(usual, None) or next((it for it in own if it[:1].isalpha()), "value")
        field = [element.get(part) for part in ("name", "field_name", "xpath")], value
        number = 1
        while fields.setdefault(name, field) != field:
            number += 1
            name = f"{base}_{number}"
        found.append((step, DetectedVariable(name, str(value))))
    return found


def detect_variables(flow: Json) -> dict[str, DetectedVariable]:
    return {variable.name: variable for _, variable in _entries(flow)}


def with_placeholders(flow: Json, variables: Variables) -> Json:
    """A copy in which each of these takes its value's place, where it is typed and shown."""
    flow = copy.deepcopy(flow)
    known = {*detect_variables(flow), *re.findall(r"\{\{(\w+)\}\}", json.dumps(flow))}
    for name in variables.keys() - known:
        raise InvalidArgumentError(
            f"the run has no variable {name}; use one of {sorted(known)}, from detect_variables()"
        )
    entries = _entries(flow)
    chosen = {id(step): each for step, each in entries if each.name in variables}
    shown: dict[str, str] = {}
    for step in flow["steps"]:
        if variable := chosen.get(id(step)):
            step["action"]["value"] = shown[variable.original_value] = f"{{{{{variable.name}}}}}"
        _follow(step, shown)
    return flow


def _follow(step: Json, shown: dict[str, str]) -> None:
    """What was typed comes back in a confirmation, a suggestion, or a record's row."""
    element, expect = step.get("element", {}), step.get("expect", {})
    if element.get("name") in shown:
        element["name"] = shown[element["name"]]
    if "row" in element:
        element["row"] = [shown.get(cell, cell) for cell in element["row"]]
    long = sorted((it for it in shown if len(it) >= _MIN_CHARS_IN_A_TEXT), key=len, reverse=True)
    if long and expect.get("text"):
        values = rf"(?<![\w{{])({'|'.join(map(re.escape, long))})(?![\w}}])"
        expect["text"] = re.sub(values, lambda found: shown[found[0]], expect["text"])


def _kind(step: Json) -> str:
    return str(step["action"]["type"]) if "action" in step else "read"


@dataclass
class Rerun:
    runner: Runner
    variables: Variables
    model: Json | None
    attempts: int
    delay: float

    async def run(self, flow: Json, skips_failures: bool) -> list[ActionResult]:
        """A result for each step, and then one for the whole."""
        results: list[ActionResult] = []
        replays, steps = [], flow["steps"]
        while steps:
            replay, summaries = await self._attempt({**flow, "steps": steps})
            if replay.error is not None and not skips_failures:
                if replay.uncertain:
                    raise type(replay.error)(f"the rerun may be partly done: {replay.error}")
                raise replay.error
            replays.append(replay)
            results += _results(steps, summaries, replay)
            steps = steps[replay.failed_step :] if replay.failed_step else []
        failures = sum(not replay.success for replay in replays)
        said = [f"Repeated {len(results) - failures} of {len(results)} steps."]
        said += [f"Healed: {repair.change}." for it in replays for repair in it.healed]
        said += [f"The page says: {it.confirmation}" for it in replays if it.confirmation]
        whole = ActionResult(
            is_done=True,
            success=not failures,
            extracted_content=" ".join(said),
            attachments=[str(path) for replay in replays for path in replay.downloads],
            metadata={"replays": replays},
        )
        return [*results, whole]

    async def _attempt(self, flow: Json) -> tuple[FlowResult, list[str]]:
        """It is tried again only while nothing of it can have taken effect."""
        arguments = {
            "resources": self.runner.describe(None, None)["resources"],
            "model": self.model,
            "fields": {"flow": flow, "variables": self.variables},
        }
        handle, callbacks = self.runner.session._handle, self.runner.callbacks
        for _ in range(self.attempts):
            await asyncio.sleep(self.delay)
            call: Call[list[Any]] = Call(handle, "rerun", arguments, list, callbacks)
            wire, summaries = await call.arun()
            replay = FlowResult._from_wire(wire)
            if replay.success or replay.uncertain:
                break
        return replay, summaries


async def summary(runner: Runner, flow: Json, model: ChatModel | str) -> str:
    """As an extraction, so that the page is masked as for any model."""
    wanted = f"Say in two sentences what the page shows of how this task ended: {flow.get('task')}"
    shape = {
        "type": "object",
        "properties": {"summary": {"type": "string"}},
        "required": ["summary"],
    }
    data = await runner.session.ascrape(instructions=wanted, response_format=shape, model=model)
    return str(data["summary"])


def _results(steps: list[Json], summaries: list[str], replay: FlowResult) -> list[ActionResult]:
    data, results = iter(replay.data), []
    for number, (step, summary) in enumerate(zip(steps, summaries, strict=False), 1):
        if number == replay.failed_step:
            results.append(ActionResult(error=str(replay.error)))
            continue
        content = next(data, None) if _kind(step) in _GIVE_DATA else summary
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        results.append(ActionResult(extracted_content=text))
    return results
