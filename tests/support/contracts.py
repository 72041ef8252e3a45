"""What each provider accepts: its official request type, and the limits that it documents."""

import functools
import importlib
import json
from collections.abc import Iterator

from pydantic import TypeAdapter

OPENAI = "openai.types.chat.completion_create_params:CompletionCreateParamsNonStreaming"
REQUEST_TYPES = {
    "anthropic": "anthropic.types.message_create_params:MessageCreateParamsNonStreaming",
    "groq": "groq.types.chat.completion_create_params:CompletionCreateParams",
    "cerebras": "cerebras.cloud.sdk.types.chat.completion_create_params:CompletionCreateParams",
    "together_ai": "together.types.chat.completion_create_params:CompletionCreateParamsNonStreaming",
    "openrouter": "openrouter.components:ChatRequest",
    "perplexity": "perplexity.generated.api:ResponsesRequestInput",
    "typesafe": "typesafe_sdk._schemas.models:SystemOneRequest",
    "openrouter-decisions": "openrouter.components:DecisionsRequest",
}
GEMINI_PARTS = {
    "systemInstruction": "google.genai.types:Content",
    "generationConfig": "google.genai.types:GenerationConfig",
}
BROWSER_USE_FIELDS = {
    "model",
    "messages",
    "fast",
    "request_type",
    "anonymized_telemetry",
    "output_format",
}
TEXT_ONLY = ("gpt-oss", "llama-3", "deepseek-r1", "minimax-m2")
OWN_FIELDS = {"minimax": {"reasoning_split"}, "deepseek": {"thinking"}}
MAX_ENUM_VALUES = {"cerebras": 500, "gemini": 100, "vertex_ai": 100}
UNSUPPORTED_KEYWORDS = {
    "allOf",
    "not",
    "if",
    "const",
    "pattern",
    "minimum",
    "maxLength",
    "$ref",
    "default",
}


@functools.cache
def adapter(path):
    module, name = path.split(":")
    return TypeAdapter(getattr(importlib.import_module(module), name))


def exhaust(value):
    """Typed dicts validate their lists only as those are read."""
    for inner in (
        value.values()
        if isinstance(value, dict)
        else value
        if isinstance(value, list | Iterator)
        else []
    ):
        exhaust(inner)


def conform(value, path):
    exhaust(adapter(path).validate_python(value, extra="forbid"))


def schema_in(body):
    return (
        body.get("response_format", {}).get("json_schema", {}).get("schema")
        or body.get("output_config", {}).get("format", {}).get("schema")
        or body.get("generationConfig", {}).get("responseJsonSchema")
        or body.get("output_format")
    )


def subschemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for each in inner + ([schema["items"]] if "items" in schema else []):
        yield from subschemas(each)


def check_chat(provider, body):
    if provider in ("gemini", "vertex_ai"):
        for name, value in body.items():
            for part in value if name == "contents" else [value]:
                conform(part, GEMINI_PARTS["systemInstruction" if name == "contents" else name])
    elif provider == "browser-use":
        assert body.keys() <= BROWSER_USE_FIELDS
        assert body["anonymized_telemetry"] is False
    else:
        own = OWN_FIELDS.get(provider, set())
        conform(
            {name: body[name] for name in body.keys() - own}, REQUEST_TYPES.get(provider, OPENAI)
        )
    kind = body.get("response_format", {}).get("type")
    is_blind = any(part in body.get("model", "").lower() for part in TEXT_ONLY)
    assert not is_blind or "image_url" not in json.dumps(body), "this model has no vision"
    assert provider != "openrouter" or "max_completion_tokens" not in body, "few endpoints list it"
    assert provider != "minimax" or kind is None, "MiniMax has no response format"
    assert provider != "deepseek" or kind != "json_schema", "DeepSeek has only json_object"
    assert provider not in ("anthropic", "moonshot") or "temperature" not in body
    assert kind != "json_object" or "JSON" in json.dumps(body["messages"]), (
        "the prompt must say JSON"
    )
    if schema := schema_in(body):
        check_schema(provider, schema)


def check_schema(provider, schema):
    parts = list(subschemas(schema))
    assert schema["type"] == "object"
    assert sum(len(part.get("enum", [])) for part in parts) <= MAX_ENUM_VALUES.get(provider, 1000)
    assert provider != "cerebras" or len(json.dumps(schema, separators=(",", ":"))) <= 5000
    assert provider != "anthropic" or sum("anyOf" in part for part in parts) <= 16
    for part in parts:
        assert not part.keys() & UNSUPPORTED_KEYWORDS
        assert not isinstance(part.get("type"), list)
        if part.get("type") == "object":
            assert part["additionalProperties"] is False
            assert provider in ("anthropic", "gemini", "vertex_ai") or part["required"] == [
                *part["properties"]
            ]


def check_decision(provider, body, max_options):
    conform(body, REQUEST_TYPES[provider])
    for question in body["questions"].values():
        assert isinstance(question["instructions"], str)
        assert question["type"] != "choice" or 2 <= len(question["criteria"]) <= max_options
