"""Chat models. `docs/models.md` lists each provider's variables."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Protocol, TypedDict, Unpack

from . import messages
from ._bridge import Call, Callback, Json, awaited, blocking, unique
from ._native import Handle
from .errors import InvalidArgumentError
from .messages import Completion, CompletionUsage, member


class ChatModel(Protocol):
    """Any object with this method serves as a model. It returns an object with `completion`."""

    async def ainvoke(self, messages: list[Any], output_format: Any = None, /) -> Any: ...


class ChatOptions(TypedDict, total=False):
    api_key: str | None
    base_url: str | None
    temperature: float | None
    top_p: float | None
    seed: int | None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None
    max_tokens: int | None
    max_completion_tokens: int | None
    max_output_tokens: int | None
    timeout: float | None
    max_retries: int | None
    vision: bool | None
    price: Mapping[str, float] | None
    extra_body: Mapping[str, Any] | None


class Chat:
    """A provider's model, as `provider/model`. A missing key is reported here and not later."""

    _prefix: ClassVar[str] = ""

    def __init__(self, model: str, **options: Unpack[ChatOptions]) -> None:
        self._configure(self._prefix, model, options)

    def _configure(self, prefix: str, model: str, options: Mapping[str, Any]) -> None:
        aliases = {"max_completion_tokens": "max_tokens", "max_output_tokens": "max_tokens"}
        given = {
            aliases.get(name, name): value for name, value in options.items() if value is not None
        }
        self.model = model
        self.provider = f"{prefix}{model}".partition("/")[0]
        settings = {"model": f"{prefix}{model}", **given}
        self._wire = {"kind": "provider", "object": unique(), "settings": settings}
        Call(Handle(), "model.check", {"model": self._wire}, bool).run()

    @property
    def name(self) -> str:
        return self.model

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model!r})"

    def _invoke(self, conversation: Sequence[Any], output_format: Any = None) -> Call[Completion]:
        """One reply. With a Pydantic model or a JSON Schema, it is checked against that."""
        schema = messages.schema_of(output_format)

        def parse(wire: Json) -> Completion:
            text, tokens = wire["text"], wire["tokens"]
            reply = (
                text if schema is None else messages.instance_of(output_format, json.loads(text))
            )
            return Completion(
                reply,
                tokens and CompletionUsage(tokens["input"], tokens["cached"], tokens["output"]),
            )

        turns = [messages.to_wire(message) for message in conversation]
        return Call(
            Handle(),
            "model.complete",
            {"model": self._wire, "messages": turns, "schema": schema},
            parse,
        )

    invoke, ainvoke = blocking(_invoke), awaited(_invoke)


class ChatOpenAI(Chat):
    """OpenAI, or with `base_url` any compatible server."""

    _prefix = "openai/"


class ChatAnthropic(Chat):
    _prefix = "anthropic/"


class ChatGroq(Chat):
    _prefix = "groq/"


class ChatOpenRouter(Chat):
    _prefix = "openrouter/"


class ChatDeepSeek(Chat):
    _prefix = "deepseek/"


class ChatGoogle(Chat):
    def __init__(
        self, model: str, *, vertexai: bool = False, **options: Unpack[ChatOptions]
    ) -> None:
        self._configure("vertex_ai/" if vertexai else "gemini/", model, options)


class ChatOllama(Chat):
    def __init__(
        self, model: str, *, host: str | None = None, **options: Unpack[ChatOptions]
    ) -> None:
        self._configure("ollama/", model, {"base_url": host, **options})


class ChatAzureOpenAI(Chat):
    def __init__(
        self,
        model: str,
        *,
        azure_endpoint: str | None = None,
        azure_deployment: str | None = None,
        api_version: str | None = None,
        **options: Unpack[ChatOptions],
    ) -> None:
        own = {
            "base_url": azure_endpoint,
            "api_version": api_version,
            "deployment": azure_deployment,
        }
        self._configure("azure/", model, {**own, **options})


class ChatBrowserUse(Chat):
    def __init__(self, model: str = "bu-2-0", **options: Unpack[ChatOptions]) -> None:
        self._configure("browser-use/", model, options)


class ModelSpec:
    """How the engine reaches a model, and the user's coroutines that it will call for that.

    `kind` says how a name is looked up: as `provider/model`, on the deciders' endpoint, or as a
    preference that yields to whichever key is set.
    """

    def __init__(
        self,
        model: ChatModel | str,
        kind: Literal["provider", "on_llm_endpoint", "preferred"] = "provider",
    ) -> None:
        self.callbacks: dict[str, Callback] = {}
        if isinstance(model, str) and kind != "provider":
            self.wire: Json = {"kind": kind, "object": unique(), "id": model}
        elif isinstance(model, str):
            self.wire = Chat(model)._wire
        elif isinstance(model, Chat) and type(model).ainvoke is Chat.ainvoke:
            self.wire = model._wire
        elif callable(getattr(model, "ainvoke", None)):
            name = str(getattr(model, "model", type(model).__name__))
            self.wire = {"kind": "python", "name": name, "callback": unique()}
            self.callbacks[self.wire["callback"]] = functools.partial(_ask, model)
        else:
            raise InvalidArgumentError(
                f"{type(model).__name__} is not a model; give it an async ainvoke method"
            )
        self.name = Call(Handle(), "model.check", {"model": self.wire}, str).run()


async def _ask(model: ChatModel, request: Json) -> Json:
    turns = [messages.from_wire(message) for message in request["messages"]]
    schema = request["schema"]
    result = await model.ainvoke(turns, None if schema is None else messages.format_for(schema))
    reply = member(result, "completion")
    reply = result if reply is None else reply
    if hasattr(reply, "model_dump_json"):
        reply = reply.model_dump_json()
    usage = member(result, "usage")
    names = {
        "input": "prompt_tokens",
        "cached": "prompt_cached_tokens",
        "output": "completion_tokens",
    }
    tokens = usage and {ours: member(usage, theirs) or 0 for ours, theirs in names.items()}
    return {"text": reply if isinstance(reply, str) else json.dumps(reply), "tokens": tokens}
