"""An agent's tools: the built-in ones, less those excluded, and the user's own functions."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, get_type_hints

from ._bridge import Json, call_either
from .errors import InvalidArgumentError
from .messages import member

Function = TypeVar("Function", bound=Callable[..., Any])

# A parameter with one of these names is filled in for the tool, and hidden from the model.
_INJECTED = {
    "browser_session",
    "page_url",
    "page_extraction_llm",
    "file_system",
    "available_file_paths",
    "has_sensitive_data",
    "context",
}


@dataclass(kw_only=True)
class ActionResult:
    """What came of a tool. A tool may return one, or text, plain data or nothing."""

    extracted_content: str | None = None
    long_term_memory: str | None = None
    """What the model's history keeps, in place of `extracted_content`."""
    include_extracted_content_only_once: bool = False
    include_in_memory: bool = True
    """False is the same as `include_extracted_content_only_once`."""
    error: str | None = None
    is_done: bool = False
    success: bool | None = None
    attachments: list[str] = field(default_factory=list)
    images: list[Mapping[str, str]] = field(default_factory=list)
    """Each has `data`, a PNG or JPEG in base64, which the model sees in the next step."""
    metadata: Json | None = None

    def __post_init__(self) -> None:
        if self.success and not self.is_done:
            raise InvalidArgumentError("success=True ends the run; give is_done=True with it")

    def _wire(self) -> Json:
        once = self.include_extracted_content_only_once or not self.include_in_memory
        return {
            "message": self.long_term_memory or "",
            "content": self.extracted_content,
            "once": once or self.long_term_memory is not None,
            "error": {"kind": "action_failed", "message": self.error} if self.error else None,
            "done": self.success is not False if self.is_done else None,
            "attachments": self.attachments or [],
            "images": [member(image, "data") for image in self.images or []],
            "metadata": self.metadata,
        }

    @classmethod
    def _from_wire(cls, wire: Json) -> ActionResult:
        content, message = wire["content"], wire["message"] or None
        return cls(
            extracted_content=content or message,
            long_term_memory=message if content else None,
            include_extracted_content_only_once=wire["once"],
            error=wire["error"] and wire["error"]["message"],
            is_done=wire["done"] is not None,
            success=wire["done"],
            attachments=wire["attachments"],
            metadata=wire["metadata"],
        )


class _Callable(Protocol):
    """A function of the user's, or a tool of an MCP server."""

    wire: Json

    async def call(self, arguments: Json, offered: Mapping[str, Any]) -> Json: ...


class Tools:
    """`exclude_actions` takes our names or browser-use's. `output_model` shapes the answer."""

    def __init__(
        self, exclude_actions: Sequence[str] | None = None, output_model: Any = None
    ) -> None:
        self.exclude_actions = list(exclude_actions or [])
        self.output_model = output_model
        self._own: dict[str, _Callable] = {}

    def action(
        self,
        description: str,
        param_model: Any = None,
        allowed_domains: Sequence[str] | None = None,
        terminates_sequence: bool = False,
    ) -> Callable[[Function], Function]:
        """Registers a plain or async function under its own name, in place of any namesake."""
        if not isinstance(description, str):
            raise InvalidArgumentError('a tool needs a description; write @tools.action("…")')

        def register(function: Function) -> Function:
            facts = {"description": description, "allowed_domains": allowed_domains}
            self._own[function.__name__] = _Tool(
                function, param_model, {**facts, "ends_step": terminates_sequence}
            )
            return function

        return register


Controller = Tools


class _Tool:
    def __init__(self, function: Callable[..., Any], param_model: Any, facts: Json) -> None:
        self.function = function
        parameters = inspect.signature(function).parameters
        if "cdp_client" in parameters:
            raise InvalidArgumentError(
                f"{function.__name__} cannot have cdp_client; take browser_session instead"
            )
        self.injected = _INJECTED & parameters.keys()
        own = [each for each in parameters.values() if each.name not in _INJECTED]
        self.model = param_model or _model_of(function, own)
        takes_model = param_model and own and own[0].name not in param_model.model_fields
        self.receiver = own[0].name if takes_model else None
        self.wire = {
            "name": function.__name__,
            "parameters": self.model.model_json_schema(),
            **facts,
        }

    async def call(self, arguments: Json, offered: Mapping[str, Any]) -> Json:
        parsed = self.model.model_validate_json(json.dumps(arguments))
        fields = self.model.model_fields
        named = {fields[name].alias or name: value for name, value in parsed}
        own = {self.receiver: parsed} if self.receiver else named
        result = await call_either(
            self.function, **own, **{name: offered[name] for name in self.injected}
        )
        if isinstance(result, ActionResult):
            return result._wire()
        if result is None or isinstance(result, str):
            return {"content": result}
        from pydantic_core import to_jsonable_python

        data = to_jsonable_python(result)
        return {"content": json.dumps(data, ensure_ascii=False), "value": data}


def _model_of(function: Callable[..., Any], parameters: list[inspect.Parameter]) -> Any:
    """Fields go by aliases, because Pydantic keeps names such as `json` and `schema` for itself."""
    import pydantic

    def hint(parameter: inspect.Parameter) -> Any:
        if parameter.annotation is parameter.empty:
            return str if parameter.default in (None, parameter.empty) else type(parameter.default)
        # One at a time: an injected parameter's type may be imported for type checkers alone.
        holder = type("Holder", (), {"__annotations__": {"it": parameter.annotation}})
        return get_type_hints(holder, inspect.unwrap(function).__globals__, {}, True)["it"]

    if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
        raise InvalidArgumentError(
            f"{function.__name__} takes *args or **kwargs; name each parameter"
        )
    fields: dict[str, Any] = {
        f"field_{index}": (
            hint(each),
            pydantic.Field(... if each.default is each.empty else each.default, alias=each.name),
        )
        for index, each in enumerate(parameters)
    }
    return pydantic.create_model(function.__name__, __config__={"extra": "forbid"}, **fields)
