import asyncio
import email.utils
import json
import subprocess
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import webtiller
from support.contracts import schema_in
from support.providers import KEY, chat_reply, reply
from support.site import Reply
from webtiller import Chat, SystemMessage, UserMessage

WIRE_IDS = {
    "gemini/gemini-3.5-flash": "/gemini/v1/models/gemini-3.5-flash:generateContent",
    "vertex_ai/gemini-3.5-flash": "/vertex_ai/v1/publishers/google/models/gemini-3.5-flash:generateContent",
    "openai/gpt-4o": "gpt-4o",
    "anthropic/claude-sonnet-4-5-20250929": "claude-sonnet-4-5-20250929",
    "openrouter/google/gemma-3-27b-it": "google/gemma-3-27b-it",
    "cerebras/gpt-oss-120b": "gpt-oss-120b",
    "groq/gpt-oss-120b": "openai/gpt-oss-120b",
    "perplexity/sonar-pro": "sonar-pro",
    "deepseek/deepseek-r1": "deepseek-reasoner",
    "together_ai/meta-llama/llama-3.3-70b-instruct": "meta-llama/Llama-3.3-70B-Instruct-Turbo",
    "moonshot/kimi-k2.5": "kimi-k2.5",
    "xai/grok-4.3": "grok-4.3",
    "minimax/minimax-m2.5": "MiniMax-M2.5",
    "ollama/qwen3": "qwen3",
}
BLIND = ("cerebras", "groq", "deepseek", "together_ai", "minimax")
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}
HELLO = [UserMessage("Hello")]
WITH_PICTURE = [
    SystemMessage("Be brief."),
    UserMessage([{"type": "text", "text": "Read it"}, PICTURE]),
]


class Line(BaseModel):
    item: str = Field(max_length=20, description="Its name")
    count: int = Field(1, ge=1)
    unit: Literal["box", "bag"]


class Order(BaseModel):
    lines: list[Line]
    note: str | None = None


ORDER = {"lines": [{"item": "tea", "count": None, "unit": "Box"}], "note": None}
PARSED = Order(lines=[Line(item="tea", unit="box")])


def model_on(providers, name, **options):
    providers.enable(name.split("/")[0])
    return Chat(name, **options)


@pytest.mark.parametrize("name", WIRE_IDS)
def test_every_provider_gives_structured_output_and_usage(providers, name):
    providers.script = [ORDER]
    result = model_on(providers, name, temperature=0.3, max_tokens=500).invoke(WITH_PICTURE, Order)

    (call,) = providers.calls
    assert call.body.get("model", call.path) == WIRE_IDS[name]
    assert ("AAAA" in call.text) is not name.startswith(BLIND)
    assert "Be brief." in call.text
    assert "500" in call.text
    assert result.completion == PARSED
    usage = result.usage
    assert (usage.prompt_tokens, usage.prompt_cached_tokens, usage.completion_tokens) == (
        100,
        40,
        10,
    )


@pytest.mark.parametrize(
    ("kind", "provider", "address"),
    [
        (webtiller.ChatOpenAI, "openai", "base_url"),
        (webtiller.ChatAnthropic, "anthropic", "base_url"),
        (webtiller.ChatGoogle, "gemini", "base_url"),
        (webtiller.ChatGroq, "groq", "base_url"),
        (webtiller.ChatOllama, "ollama", "host"),
        (webtiller.ChatOpenRouter, "openrouter", "base_url"),
        (webtiller.ChatDeepSeek, "deepseek", "base_url"),
        (webtiller.ChatAzureOpenAI, "azure", "azure_endpoint"),
        (webtiller.ChatBrowserUse, "browser-use", "base_url"),
    ],
)
def test_each_class_speaks_to_its_provider(providers, kind, provider, address):
    providers.script = ["Hi", ORDER]
    model = kind(model="some-model", api_key=KEY, **{address: providers.url(provider)})
    assert asyncio.run(model.ainvoke(HELLO)).completion == "Hi"
    assert model.invoke(HELLO, Order).completion == PARSED
    assert "temperature" not in providers.calls[0].text
    assert KEY not in repr(model)


def test_vertex_takes_a_token_for_a_service_account(providers, monkeypatch, tmp_path):
    pem = subprocess.run(
        ["openssl", "genpkey", "-algorithm", "RSA"], capture_output=True, text=True, check=True
    ).stdout
    token_url = providers.site.route(
        "/token", reply({"access_token": "ya29.test", "expires_in": 3600})
    )
    account = {
        "type": "service_account",
        "project_id": "demo",
        "private_key": pem,
        "client_email": "a@demo.test",
        "token_uri": token_url,
    }
    (tmp_path / "key.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "key.json"))
    providers.token, providers.otherwise = "ya29.test", "Hi"

    model = Chat("vertex_ai/gemini-3.5-flash", base_url=providers.url("vertex_ai"))
    assert [model.invoke(HELLO).completion for _ in range(2)] == ["Hi", "Hi"]
    assert "/projects/demo/locations/global/publishers/google/" in providers.calls[0].path
    assert len(providers.site.requests_to("/token")) == 1


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("openai/gpt-4o", "OPENAI_API_KEY"),
        ("azure/x", "AZURE_OPENAI_ENDPOINT"),
        ("browser-use/bu-latest", "BROWSER_USE_API_KEY"),
    ],
)
def test_a_missing_key_names_its_variable_at_once(name, variable):
    with pytest.raises(webtiller.MissingAPIKeyError, match=variable):
        Chat(name)


@pytest.mark.parametrize("name", ["gpt-4o", "opnai/gpt-4o", "openai/"])
def test_a_name_without_a_provider_lists_them(name):
    with pytest.raises(webtiller.InvalidArgumentError, match="anthropic"):
        Chat(name)


def error(status, message="", **fields):
    return reply({"error": {"message": message, **fields}}, status)


def choice(**fields):
    return reply({"choices": [{"message": {"content": ""}, **fields}]})


FAILURES = {
    webtiller.ContentFilterError: [
        ("openai", choice(message={"content": None, "refusal": "No."})),
        ("openai", choice(finish_reason="content_filter")),
        ("openai", error(400, code="content_policy_violation")),
        ("openrouter", error(400, metadata={"error_type": "refusal"})),
        ("openrouter", error(403, "Your input was flagged")),
        ("anthropic", reply({"stop_reason": "refusal", "content": []})),
        ("gemini", reply({"promptFeedback": {"blockReason": "SAFETY"}})),
        ("gemini", reply({"candidates": [{"finishReason": "SPII"}]})),
        ("deepseek", error(400, "Content Exists Risk")),
        ("moonshot", error(400, "The request was considered high risk")),
        ("xai", reply({"error": "Content violates usage guidelines"}, 403)),
        ("minimax", error(500, "input new_sensitive")),
        ("minimax", reply({"base_resp": {"status_code": 1027}})),
    ],
    webtiller.InvalidAPIKeyError: [
        ("openai", error(401, f"Incorrect API key provided: {KEY}")),
        ("gemini", error(400, "API key not valid")),
        ("minimax", reply({"base_resp": {"status_code": 1004}})),
    ],
    webtiller.InsufficientCreditsError: [
        ("openai", error(429, code="insufficient_quota")),
        ("openrouter", error(200, code=402)),
        ("minimax", reply({"base_resp": {"status_code": 1008}})),
    ],
    webtiller.RateLimitError: [
        ("openai", reply({}, 429, retry_after="3600")),
        ("gemini", error(429, details=[{"retryDelay": "7200s"}])),
    ],
    webtiller.ContextWindowExceededError: [
        ("openai", error(400, code="context_length_exceeded")),
        ("anthropic", error(400, "prompt is too long")),
        ("anthropic", reply({"stop_reason": "model_context_window_exceeded"})),
        ("openrouter", error(413)),
    ],
    webtiller.TruncatedReplyError: [
        ("openai", choice(finish_reason="length")),
        ("anthropic", reply({"stop_reason": "max_tokens", "content": []})),
        ("gemini", reply({"candidates": [{"finishReason": "MAX_TOKENS"}]})),
    ],
    webtiller.LLMProviderError: [
        ("openrouter", Reply("<html>Welcome</html>")),
        ("openrouter", choice(error={"code": 400, "message": "bad"})),
        ("perplexity", reply({"status": "failed", "error": {"code": 400, "message": "bad"}})),
        ("minimax", reply({"base_resp": {"status_code": 2013}})),
    ],
}


@pytest.mark.parametrize(
    ("kind", "provider", "answer"), [(kind, *case) for kind in FAILURES for case in FAILURES[kind]]
)
def test_a_final_failure_is_typed_and_not_retried(providers, kind, provider, answer):
    providers.script = [answer]
    with pytest.raises(webtiller.WebtillerError) as failure:
        model_on(providers, f"{provider}/model").invoke(HELLO)
    assert type(failure.value) is kind
    assert KEY not in str(failure.value)
    assert len(providers.calls) == 1


@pytest.mark.parametrize(
    "passing",
    [
        reply({}, 429, retry_after_ms="1", retry_after="3600"),
        reply({}, 529, retry_after=email.utils.formatdate(0, usegmt=True)),
        reply({}, 408, retry_after="0"),
        choice(finish_reason="error"),
        reply({"base_resp": {"status_code": 1002}}),
    ],
)
def test_a_passing_failure_is_retried(providers, passing):
    providers.script = [passing, "Hi"]
    assert model_on(providers, "openai/gpt-4o").invoke(HELLO).completion == "Hi"


def test_retries_are_bounded(providers):
    providers.otherwise = reply({}, 503, retry_after="0")
    with pytest.raises(webtiller.LLMProviderError, match="503"):
        model_on(providers, "openai/gpt-4o", max_retries=2).invoke(HELLO)
    assert len(providers.calls) == 3


def test_a_silent_provider_is_a_timeout(providers):
    providers.script = [lambda _: providers.site.pause(60_000) or "late"]
    with pytest.raises(webtiller.WebtillerTimeoutError):
        model_on(providers, "openai/gpt-4o", timeout=0.5).invoke(HELLO)


def test_an_unreachable_provider_is_named(closed_port):
    with pytest.raises(webtiller.LLMProviderError, match=str(closed_port)):
        Chat("ollama/qwen3", base_url=f"127.0.0.1:{closed_port}", max_retries=0).invoke(HELLO)


def test_a_retired_model_names_its_successor(providers):
    providers.script = [error(400, "Model Not Exist")]
    with pytest.raises(webtiller.LLMProviderError, match="deepseek/deepseek-flash"):
        model_on(providers, "deepseek/deepseek-r1").invoke(HELLO)


def test_a_rejected_schema_steps_down_once_and_for_all(providers):
    rejection = error(400, "response_format is not supported")
    providers.script = [rejection, rejection, f"Here:\n```json\n{json.dumps(ORDER)}\n```", ORDER]
    model = model_on(providers, "openai/gpt-4o")
    assert [model.invoke(HELLO, Order).completion for _ in range(2)] == [PARSED, PARSED]
    formats = [call.body.get("response_format", {}).get("type") for call in providers.calls]
    assert formats == ["json_schema", "json_object", None, None]
    assert "Its name" in providers.calls[-1].body["messages"][0]["content"]


@pytest.mark.parametrize(
    "rejection",
    [
        error(404, "No endpoints found that support image input"),
        error(500, "image input is not supported"),
    ],
)
def test_a_model_that_rejects_images_gets_no_more(providers, rejection):
    providers.script = [rejection, "Hi"]
    assert model_on(providers, "openrouter/x/y").invoke(WITH_PICTURE).completion == "Hi"
    assert ["AAAA" in call.text for call in providers.calls] == [True, False]


class Tree(BaseModel):
    children: list["Tree"]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "cerebras"])
@pytest.mark.parametrize(
    ("schema", "said", "value"),
    [
        ({"type": "array", "items": {"type": "integer"}}, {"value": [1]}, [1]),
        ({"type": "object", "additionalProperties": {"type": "integer"}}, {"a": 1}, {"a": 1}),
        (
            Tree.model_json_schema(),
            {"children": [{"children": []}]},
            {"children": [{"children": []}]},
        ),
        (
            {"type": "object", "properties": {"id": {"enum": [f"B{n}" for n in range(1500)]}}},
            {"id": "b7"},
            {"id": "B7"},
        ),
        (
            {
                "type": "object",
                "properties": {f"p{n}": {"type": ["string", "null"]} for n in range(30)},
            },
            {"p1": "x"},
            {"p1": "x"},
        ),
    ],
    ids=["list", "map", "recursive", "long-enum", "many-unions"],
)
def test_a_schema_beyond_the_providers_subset_still_works(providers, provider, schema, said, value):
    providers.script = [said]
    assert model_on(providers, f"{provider}/model").invoke(HELLO, schema).completion == value


@pytest.mark.parametrize(
    "bad",
    [
        {"lines": [{"item": "tea", "count": 0, "unit": "box"}]},
        '{"lines": [{"item": "te',
        error(400, code="json_validate_failed"),
    ],
)
def test_a_reply_that_does_not_fit_is_asked_for_again_once(providers, bad):
    providers.script = [bad, ORDER, bad, bad]
    model = model_on(providers, "groq/gpt-oss-120b")
    assert model.invoke(HELLO, Order).completion == PARSED
    with pytest.raises(webtiller.LLMParsingError):
        model.invoke(HELLO, Order)


def test_openrouter_is_told_not_to_drop_the_schema(providers):
    providers.script = [ORDER]
    model_on(providers, "openrouter/x/y", extra_body={"session_id": "s"}).invoke(HELLO, Order)
    body = providers.calls[0].body
    assert (body["provider"], body["session_id"]) == ({"require_parameters": True}, "s")
    assert schema_in(body)


def billed(**usage):
    body = chat_reply("openai", '{"answer": true}')
    return reply(body | {"usage": body["usage"] | usage if usage else None})


@pytest.mark.parametrize(
    ("name", "options", "answer", "cost"),
    [
        ("openai/gpt-4o", {}, {"answer": True}, (60 * 2.5 + 40 * 1.25 + 10 * 10) / 1e6),
        ("openai/gpt-4o", {"price": {"input": 1, "output": 2}}, {"answer": True}, 120 / 1e6),
        ("openrouter/x/y", {"price": {"input": 1, "output": 2}}, billed(cost=0.5), 0.5),
        ("openai/unheard-of", {}, {"answer": True}, None),
        ("openai/gpt-4o", {}, billed(), None),
    ],
    ids=["table", "own-price", "providers-figure", "unknown-model", "no-count"],
)
def test_cost_is_given_on_request_and_unknown_is_not_zero(
    providers, session, name, options, answer, cost
):
    providers.script = [answer]
    session.check(
        "Is it blank?", decider=webtiller.LlmDecider(model_on(providers, name, **options))
    )
    assert (session.usage().calls, session.usage().cost) == (1, None)
    assert session.usage(calculate_cost=True).cost == (cost and pytest.approx(cost))


def test_one_rejected_schema_does_not_cost_the_others_their_strictness(providers):
    providers.script = [
        ORDER,
        error(400, "Invalid schema: field 'was flagged' of 'division'"),
        ORDER,
        ORDER,
    ]
    model = model_on(providers, "openai/gpt-4o")
    for _ in range(3):
        model.invoke(HELLO, Order)
    assert [call.body["response_format"]["type"] for call in providers.calls] == [
        "json_schema",
        "json_schema",
        "json_object",
        "json_schema",
    ]


def test_a_format_is_told_to_the_model_and_checked(providers):
    schema = {
        "type": "object",
        "properties": {"day": {"type": "string", "format": "date"}},
        "required": ["day"],
    }
    providers.script = [{"day": "9 March 2031"}, {"day": "2031-03-09"}]
    assert model_on(providers, "openai/gpt-4o").invoke(HELLO, schema).completion == {
        "day": "2031-03-09"
    }
    assert "date" in schema_in(providers.calls[0].body)["properties"]["day"]["description"]


def test_a_null_that_one_variant_requires_is_kept(providers):
    note = {"type": "object", "properties": {"note": {"type": ["string", "null"]}}}
    providers.script = [{"value": {"note": None}}]
    schema = {
        "anyOf": [
            note | {"required": ["note"]},
            {
                "type": "object",
                "properties": {"note": {"type": "string"}, "id": {"type": "integer"}},
                "required": [],
            },
        ]
    }
    assert model_on(providers, "openai/gpt-4o").invoke(HELLO, schema).completion == {"note": None}
