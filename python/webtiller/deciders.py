"""Whatever picks the next step: the interface, and the deciders that ask a remote model."""

from __future__ import annotations

from typing import Any, Literal, Protocol, TypeAlias

from ._bridge import Call, Callback, Json
from ._native import Handle
from .chat import ChatModel, ModelSpec
from .errors import InvalidArgumentError

Answers: TypeAlias = dict[str, dict[str, Any]]
"""One answer under each question's name, as `docs/reference/decider-protocol.md` describes."""


class Decider(Protocol):
    """Answers multiple-choice questions about a page, and writes the text for a field."""

    async def choose(self, state: dict[str, Any], questions: dict[str, Any], /) -> Answers: ...

    async def write(self, context: dict[str, Any], /) -> str | None: ...


class LlmWriter:
    """Writes the text for a field. A model's name is its id on the deciders' LLM endpoint.

    `fallback_model` is asked once when the first one's provider refuses on content-policy grounds.
    """

    def __init__(
        self, model: ChatModel | str, fallback_model: ChatModel | str | None = None
    ) -> None:
        first = ModelSpec(model, "on_llm_endpoint")
        second = None if fallback_model is None else ModelSpec(fallback_model, "on_llm_endpoint")
        self._wire = {"model": first.wire, "fallback": second and second.wire}
        self._callbacks = first.callbacks | (second.callbacks if second else {})

    async def write(self, context: dict[str, Any], /) -> str | None:
        arguments = {"writer": self._wire, "context": context}
        return await Call(Handle(), "writer.write", arguments, _text, self._callbacks).arun()


def _text(wire: str | None) -> str | None:
    return wire


class _Remote:
    """A decider that lives in the engine. Its methods are for deciders that wrap it."""

    def __init__(
        self, wire: Json, writer: LlmWriter | None, callbacks: dict[str, Callback]
    ) -> None:
        if not isinstance(writer, LlmWriter | None):
            raise InvalidArgumentError("writer is not an LlmWriter; wrap the model in one")
        self._wire = {**wire, "writer": writer and writer._wire}
        self._callbacks = callbacks | (writer._callbacks if writer else {})
        Call(Handle(), "decider.check", {"decider": self._wire}, bool).run()

    async def choose(self, state: dict[str, Any], questions: dict[str, Any], /) -> Answers:
        arguments = {"decider": self._wire, "state": state, "questions": questions}
        return await Call(Handle(), "decider.choose", arguments, dict, self._callbacks).arun()

    async def write(self, context: dict[str, Any], /) -> str | None:
        arguments = {"decider": self._wire, "context": context}
        return await Call(Handle(), "decider.write", arguments, _text, self._callbacks).arun()


class JevDecider(_Remote):
    """TypeSafe's Jev. `url` and `max_options` serve another server with its format."""

    def __init__(
        self,
        route: Literal["typesafe", "openrouter"] | None = None,
        *,
        writer: LlmWriter | None = None,
        model: str | None = None,
        api_key: str | None = None,
        url: str | None = None,
        max_options: int | None = None,
    ) -> None:
        settings = {
            "route": route,
            "model": model,
            "api_key": api_key,
            "url": url,
            "max_options": max_options,
        }
        super().__init__({"kind": "jev", "settings": settings}, writer, {})


class LlmDecider(_Remote):
    """Any chat model. A model's name is its id on the deciders' LLM endpoint."""

    def __init__(
        self, model: ChatModel | str | None = None, *, writer: LlmWriter | None = None
    ) -> None:
        spec = None if model is None else ModelSpec(model, "on_llm_endpoint")
        wire = {"kind": "llm", "model": spec and spec.wire}
        super().__init__(wire, writer, spec.callbacks if spec else {})


class CascadeDecider(_Remote):
    """The embedded decider, then `remote` when it is unsure: by default, the configured one."""

    def __init__(self, remote: Decider | None = None) -> None:
        wire, callbacks = to_wire(remote)
        super().__init__({"kind": "cascade", "remote": wire}, None, callbacks)


def to_wire(decider: Decider | None) -> tuple[dict[str, Any] | None, dict[str, Callback]]:
    """How the engine is to reach the decider, and the coroutines that it will call."""
    if decider is None:
        return None, {}
    if isinstance(decider, _Remote) and type(decider) in (JevDecider, LlmDecider, CascadeDecider):
        return decider._wire, decider._callbacks
    if not all(callable(getattr(decider, method, None)) for method in ("choose", "write")):
        raise InvalidArgumentError(
            f"{type(decider).__name__} is not a decider; give it async choose and write methods"
        )
    wire = {"kind": "python", "name": type(decider).__name__}
    return wire, {"choose": decider.choose, "write": decider.write}
