import asyncio
import email.utils
import json
import subprocess
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import webtiller
from support import providers as vendors
from support.contracts import schema_in
from support.providers import (
    KEY,
    anthropic_error,
    chat_reply,
    gemini_error,
    openai_error,
    reply,
    through_openrouter,
)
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
    "deepseek/deepseek-r1": "deepseek-r1",
    "together_ai/meta-llama/llama-3.3-70b-instruct": "meta-llama/llama-3.3-70b-instruct",
    "moonshot/kimi-k2.5": "kimi-k2.5",
    "xai/grok-4.3": "grok-4.3",
    "minimax/minimax-m2.5": "MiniMax-M2.5",
    "ollama/qwen3": "qwen3",
    "minimax/MiniMax-M3": "MiniMax-M3",
    "cerebras/gemma-4-31b": "gemma-4-31b",
    "groq/minimaxai/minimax-m2.7": "minimaxai/minimax-m2.7",
}
BLIND = ("cerebras/gpt", "groq", "deepseek", "together_ai", "minimax/minimax")
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}
PROMPT_FIELDS = ("messages", "system", "systemInstruction", "instructions")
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
    assert "Its name" in json.dumps([call.body.get(field) for field in PROMPT_FIELDS])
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


def finished(reason):
    return reply(
        {"candidates": [{"content": {"parts": [{"text": "Hal"}]}, "finishReason": reason}]}
    )


FAILURES = {
    webtiller.ContentFilterError: [
        ("openai", choice(message={"content": None, "refusal": "No."})),
        ("openai", choice(finish_reason="content_filter")),
        ("openai", openai_error(400, "", "content_policy_violation")),
        ("openai", openai_error(400, "", "cyber_policy")),
        ("openai", openai_error(403, "", "misalignment_policy_violation")),
        ("openrouter", through_openrouter(openai_error(400, "", "bio_policy"))),
        ("gemini", finished("ESCALATION")),
        ("gemini", finished("PUP_LIMITED_DISABLED")),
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
        ("openai", openai_error(401, f"Incorrect API key provided: {KEY}", "invalid_api_key")),
        ("gemini", gemini_error(400, "API key not valid", ErrorInfo={"reason": "API_KEY_INVALID"})),
        ("minimax", reply({"base_resp": {"status_code": 1004}})),
    ],
    webtiller.InsufficientCreditsError: [
        ("openai", openai_error(429, "", "insufficient_quota", kind="insufficient_quota")),
        ("openai", openai_error(429, "", "billing_not_active", kind="billing_not_active")),
        ("openai", openai_error(429, "", "project_spend_limit_exceeded")),
        ("anthropic", vendors.SPEND_LIMIT_IS_REACHED),
        (
            "anthropic",
            anthropic_error(
                429, "", "rate_limit_error", details={"error_code": "contract_spend_limit_reached"}
            ),
        ),
        ("openrouter", error(200, code=402)),
        ("minimax", reply({"base_resp": {"status_code": 1008}})),
    ],
    webtiller.RateLimitError: [
        ("openai", reply({}, 429, retry_after="3600")),
        ("gemini", gemini_error(429, "", "RESOURCE_EXHAUSTED", RetryInfo={"retryDelay": "7200s"})),
        ("openai", openai_error(429, "Not now", x_should_retry="false")),
    ],
    webtiller.ContextWindowExceededError: [
        ("openai", openai_error(400, "", "context_length_exceeded", "messages")),
        ("openai", vendors.OVER_TOKENS_A_MINUTE),
        ("openai", vendors.OVER_CONTEXT_SIZE),
        ("anthropic", anthropic_error(400, "prompt is too long")),
        ("openrouter", through_openrouter(anthropic_error(400, "prompt is too long"))),
        ("anthropic", reply({"stop_reason": "model_context_window_exceeded"})),
        ("openrouter", error(413)),
    ],
    webtiller.TruncatedReplyError: [
        ("openai", choice(finish_reason="length")),
        ("anthropic", reply({"stop_reason": "max_tokens", "content": []})),
        ("gemini", reply({"candidates": [{"finishReason": "MAX_TOKENS"}]})),
        ("gemini", finished("CONTINUATION")),
    ],
    webtiller.LLMParsingError: [("gemini", finished("MALFORMED_RESPONSE"))],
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


def test_a_reply_that_ends_for_an_unknown_reason_is_not_whole(providers):
    providers.script = [finished("OTHER"), "Hallo"]
    assert model_on(providers, "gemini/model").invoke(HELLO).completion == "Hallo"


def test_openrouter_shows_the_cause_that_it_passes_on(providers):
    providers.script = [vendors.LIMITED_UPSTREAM]
    with pytest.raises(webtiller.RateLimitError, match="rate-limited upstream"):
        model_on(providers, "openrouter/x/y", max_retries=0).invoke(HELLO)


@pytest.mark.parametrize(
    ("name", "successor"),
    [
        ("deepseek/deepseek-r1", "deepseek/deepseek-flash"),
        ("openai/gpt-4o-mini-2024-07-18", "openai/gpt-6-luna"),
        ("anthropic/claude-sonnet-4-5", "anthropic/claude-sonnet-5-5"),
        ("openai/gpt-5.5", ""),
    ],
)
def test_a_retired_model_names_its_successor(providers, name, successor):
    providers.script = [openai_error(404, "The model does not exist", "model_not_found")]
    with pytest.raises(webtiller.LLMProviderError) as failure:
        model_on(providers, name).invoke(HELLO)
    assert str(failure.value).partition("its successor is ")[2] == successor


@pytest.mark.parametrize(
    ("name", "rejection"),
    [
        ("anthropic/model", vendors.GRAMMAR_IS_TOO_LARGE),
        ("gemini/model", vendors.ARGUMENT_IS_INVALID),
        ("openrouter/x/y", through_openrouter(vendors.SCHEMA_IS_INVALID)),
    ],
)
def test_a_rejected_schema_is_not_sent_again_but_others_are(providers, name, rejection):
    line = ORDER["lines"][0]
    providers.script = [rejection, f"Here it is: {json.dumps(ORDER)} Enjoy.", line, ORDER]
    model = model_on(providers, name)
    assert model.invoke(HELLO, Order).completion == PARSED
    model.invoke(HELLO, Line)
    model.invoke(HELLO, Order)
    assert [bool(schema_in(call.body)) for call in providers.calls] == [True, False, True, False]


def test_a_provider_that_takes_no_schema_is_soon_sent_none(providers):
    providers.otherwise = lambda call: vendors.ARGUMENT_IS_INVALID if schema_in(call.body) else {}
    model = model_on(providers, "gemini/model")
    for name in "abcde":
        model.invoke(HELLO, {"type": "object", "properties": {name: {"type": "string"}}})
    assert sum(bool(schema_in(call.body)) for call in providers.calls) == 3


def test_a_request_that_fails_in_every_form_teaches_nothing(providers):
    providers.script = [vendors.ARGUMENT_IS_INVALID, vendors.ARGUMENT_IS_INVALID, ORDER]
    model = model_on(providers, "gemini/model")
    with pytest.raises(webtiller.LLMProviderError, match="invalid argument"):
        model.invoke(HELLO, Order)
    model.invoke(HELLO, Order)
    assert schema_in(providers.calls[-1].body)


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
        vendors.NO_PROJECTOR,
        vendors.CONTENT_MUST_BE_TEXT,
    ],
)
def test_a_model_that_rejects_images_gets_no_more(providers, caplog, rejection):
    providers.script = [rejection, "Hi", "Hi"]
    model = model_on(providers, "openrouter/x/y")
    assert [model.invoke(WITH_PICTURE).completion for _ in range(2)] == ["Hi", "Hi"]
    assert ["AAAA" in call.text for call in providers.calls] == [True, False, False]
    assert caplog.text.count("rejected the images") == 1


def test_a_model_that_takes_one_image_gets_the_last_and_stays_sighted(providers):
    last = {"type": "image_url", "image_url": {"url": "data:image/png;base64,BBBB"}}
    rejection = vendors.ONE_IMAGE_AT_MOST
    providers.script = [rejection, "Hi", rejection, "Hi", "Hi"]
    model = model_on(providers, "openrouter/x/y")
    for _ in range(3):
        model.invoke([UserMessage([{"type": "text", "text": "Read"}, PICTURE, PICTURE, last])])
    sent = [(call.text.count("AAAA"), call.text.count("BBBB")) for call in providers.calls]
    assert sent == [(2, 1), (0, 1), (0, 1), (0, 0), (0, 1)]


def test_images_for_a_model_without_vision_are_not_dropped_silently(providers, caplog):
    providers.otherwise = "Hi"
    for options in ({}, {"vision": False}):
        model = model_on(providers, "groq/gpt-oss-120b", **options)
        for _ in range(2):
            model.invoke(WITH_PICTURE)
    assert caplog.text.count("takes no images") == 1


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


UPSTREAM = {"upstream_inference_cost": 2}


def billed(**usage):
    body = chat_reply("openai", '{"answer": true}')
    return reply(body | {"usage": body["usage"] | usage if usage else None})


@pytest.mark.parametrize(
    ("name", "options", "answer", "cost"),
    [
        ("openai/gpt-4o", {}, {"answer": True}, (60 * 2.5 + 40 * 1.25 + 10 * 10) / 1e6),
        ("openai/gpt-4o", {"price": {"input": 1, "output": 2}}, {"answer": True}, 120 / 1e6),
        ("openrouter/x/y", {"price": {"input": 1, "output": 2}}, billed(cost=0.5), 0.5),
        ("openrouter/x/y", {}, billed(cost=0.1, is_byok=True, cost_details=UPSTREAM), 2.1),
        ("openrouter/x/y", {}, billed(cost=2, is_byok=False, cost_details=UPSTREAM), 2),
        ("openrouter/x/y", {}, billed(cost=0, is_byok=True), None),
        ("anthropic/claude-sonnet-5-6", {}, {"answer": True}, (60 * 2 + 40 * 0.1 + 10 * 10) / 1e6),
        ("groq/gpt-oss-120b", {}, {"answer": True}, (60 * 0.33 + 40 * 0.17 + 10 * 0.71) / 1e6),
        ("openai/unheard-of", {}, {"answer": True}, None),
        ("openai/gpt-4o", {}, billed(), None),
    ],
    ids=[
        "table",
        "own-price",
        "providers-figure",
        "own-key",
        "no-own-key",
        "fee-alone",
        "new-model",
        "new-price",
        "unknown-model",
        "no-count",
    ],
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
