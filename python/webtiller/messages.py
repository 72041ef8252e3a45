"""What a chat model is sent, and what it returns."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ._bridge import Json
from .errors import InvalidArgumentError

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.DOTALL)


@dataclass
class Message:
    """`content` is text, or parts in OpenAI's shape: `text`, and `image_url` with a data URL."""

    content: str | Sequence[Mapping[str, Any]]
    role: ClassVar[str]

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part["text"] for part in self.content if part["type"] == "text")


class SystemMessage(Message):
    role = "system"


class UserMessage(Message):
    role = "user"


class AssistantMessage(Message):
    role = "assistant"


@dataclass(frozen=True, slots=True)
class CompletionUsage:
    prompt_tokens: int
    prompt_cached_tokens: int
    completion_tokens: int

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@dataclass(frozen=True, slots=True)
class Completion:
    completion: Any
    """Text, or an instance of `output_format`."""
    usage: CompletionUsage | None = None


def member(holder: object, name: str) -> Any:
    """Users pass both dicts and objects."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def to_wire(message: object) -> Json:
    content = member(message, "content") or ""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return {"role": member(message, "role"), "parts": [_part_to_wire(part) for part in parts]}


def _part_to_wire(part: object) -> Json:
    image = member(part, "image_url")
    if image is None:
        return {"type": "text", "text": member(part, "text")}
    found = _DATA_URL.fullmatch(member(image, "url") or "")
    if found is None:
        raise InvalidArgumentError(
            "an image is not a data URL; write it as data:image/png;base64,…"
        )
    detail = member(image, "detail") or "auto"
    return {"type": "image", "media_type": found[1], "base64": found[2], "detail": detail}


def from_wire(wire: Json) -> Message:
    kinds = {kind.role: kind for kind in (SystemMessage, UserMessage, AssistantMessage)}
    message = kinds[wire["role"]]([_part_from_wire(part) for part in wire["parts"]])
    if all(part["type"] == "text" for part in wire["parts"]):
        message.content = message.text
    return message


def _part_from_wire(part: Json) -> Json:
    if part["type"] == "text":
        return part
    url = f"data:{part['media_type']};base64,{part['base64']}"
    return {"type": "image_url", "image_url": {"url": url, "detail": part["detail"]}}


def schema_of(output_format: Any) -> Any:
    """The JSON Schema of a Pydantic model, or a schema as it is."""
    if output_format is None or isinstance(output_format, Mapping):
        return output_format
    if not hasattr(output_format, "model_json_schema"):
        raise InvalidArgumentError("the format is neither a Pydantic model nor a JSON Schema")
    return output_format.model_json_schema()


def instance_of(output_format: Any, data: Any) -> Any:
    if output_format is None or isinstance(output_format, Mapping):
        return data
    return output_format.model_validate_json(json.dumps(data))


def format_for(schema: Json) -> type:
    """Stands in for the Pydantic class that a user's `ainvoke` expects as `output_format`."""

    class Reply(dict[str, Any]):
        model_json_schema = staticmethod(lambda **_: schema)
        model_validate = staticmethod(lambda data, **_: data)
        model_validate_json = staticmethod(lambda text, **_: json.loads(text))

    return Reply
