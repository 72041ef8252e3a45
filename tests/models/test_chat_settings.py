"""How a model's settings, and the vendors' own variables, reach the wire."""

import contextlib
import os
import socket
import socketserver
import subprocess
import sys
import threading

import pytest

import webtiller
from support import providers as vendors
from support.contracts import schema_in
from support.providers import KEY, anthropic_error, gemini_error, openai_error
from webtiller import Chat, UserMessage

HELLO = [UserMessage("Hello")]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
SAMPLING = {"top_p": 0.5, "seed": 7, "reasoning_effort": "low"}


@pytest.fixture
def ask(providers):
    """Returns the last request of one call with a schema."""
    providers.otherwise = {"text": "Hi"}

    def ask_with(name, **options):
        providers.enable(name.split("/")[0])
        Chat(name, **options).invoke(HELLO, SCHEMA)
        return providers.calls[-1]

    return ask_with


def holds(whole, part):
    if not isinstance(part, dict):
        return whole == part
    return all(name in whole and holds(whole[name], inner) for name, inner in part.items())


GOOGLE = {"generationConfig": {"topP": 0.5, "seed": 7, "thinkingConfig": {"thinkingLevel": "LOW"}}}


@pytest.mark.parametrize(
    ("provider", "sent", "lacking"),
    [
        *(
            (name, SAMPLING, [])
            for name in ("openai", "openrouter", "groq", "cerebras", "together_ai")
        ),
        ("gemini", GOOGLE, []),
        ("vertex_ai", GOOGLE, []),
        ("anthropic", {"output_config": {"effort": "low"}}, ["top_p", "seed"]),
        ("perplexity", {"top_p": 0.5, "reasoning": {"effort": "low"}}, ["seed"]),
    ],
)
def test_each_setting_is_translated_or_warned_of(ask, caplog, provider, sent, lacking):
    body = ask(f"{provider}/model", **SAMPLING).body
    assert holds(body, sent)
    assert schema_in(body)
    assert caplog.messages == [f"{provider} takes no {it}, so it is not sent" for it in lacking]


def test_browser_use_takes_no_setting(providers, caplog):
    providers.script = ["Hi"]
    address = providers.url("browser-use")
    webtiller.ChatBrowserUse(api_key=KEY, base_url=address, **SAMPLING).invoke(HELLO)
    assert len(caplog.messages) == len(SAMPLING)


@pytest.mark.parametrize(
    ("provider", "effort", "sent", "warnings"),
    [
        ("openai", "xhigh", {"reasoning_effort": "xhigh"}, 0),
        ("deepseek", "none", {"thinking": {"type": "disabled"}}, 0),
        ("anthropic", "none", {"output_config": {"effort": "low"}}, 1),
        ("groq", "minimal", {"reasoning_effort": "low"}, 1),
        ("groq", "max", {"reasoning_effort": "high"}, 1),
        (
            "gemini",
            "none",
            {"generationConfig": {"thinkingConfig": {"thinkingLevel": "MINIMAL"}}},
            1,
        ),
    ],
)
def test_an_effort_becomes_the_providers_nearest(ask, caplog, provider, effort, sent, warnings):
    assert holds(ask(f"{provider}/model", reasoning_effort=effort).body, sent)
    assert len(caplog.messages) == warnings


@pytest.mark.parametrize(
    "options", [{"top_p": 1.5}, {"seed": 0.5}, {"reasoning_effort": "lots"}, {"deployment": "x"}]
)
def test_a_setting_that_makes_no_sense_is_refused_at_once(options):
    with pytest.raises(webtiller.InvalidArgumentError, match=next(iter(options))):
        Chat("ollama/qwen3", **options)


@pytest.mark.parametrize(
    ("provider", "options", "field", "rejection"),
    [
        ("openai", {"temperature": 0}, "temperature", vendors.TEMPERATURE_IS_FIXED),
        (
            "openrouter",
            {"temperature": 0},
            "temperature",
            vendors.through_openrouter(vendors.TEMPERATURE_IS_FIXED),
        ),
        (
            "openai",
            {"top_p": 0.5},
            "top_p",
            openai_error(400, "", "unsupported_parameter", "top_p"),
        ),
        (
            "gemini",
            {"reasoning_effort": "low"},
            "thinkingLevel",
            gemini_error(400, "Thinking level is not supported for this model."),
        ),
        (
            "anthropic",
            {"reasoning_effort": "low"},
            "effort",
            anthropic_error(400, "output_config.effort: Extra inputs are not permitted"),
        ),
    ],
)
def test_a_setting_that_the_model_rejects_is_dropped_with_one_warning(
    providers, caplog, provider, options, field, rejection
):
    providers.enable(provider)
    providers.script, providers.otherwise = [rejection], {"text": "Hi"}
    model = Chat(f"{provider}/model", **options)
    for _ in range(2):
        model.invoke(HELLO, SCHEMA)
    assert [field in call.text for call in providers.calls] == [True, False, False]
    assert all(schema_in(call.body) for call in providers.calls)
    assert [f"rejected the {next(iter(options))}" in line for line in caplog.messages] == [True]


def test_a_field_of_a_rejected_schema_is_not_taken_for_a_setting(providers, ask):
    providers.script = [vendors.SCHEMA_IS_INVALID]
    assert ask("openai/model", temperature=0).body["temperature"] == 0


@pytest.mark.parametrize(
    ("name", "extra", "kept"),
    [
        ("anthropic/model", {"output_config": {"effort": "low"}}, {}),
        (
            "gemini/model",
            {"generationConfig": {"topK": 3}},
            {"generationConfig": {"maxOutputTokens": 99}},
        ),
        (
            "openrouter/x/y",
            {"provider": {"order": ["groq"]}},
            {"provider": {"require_parameters": True}},
        ),
    ],
)
def test_extra_body_joins_what_is_there(ask, name, extra, kept):
    body = ask(name, max_tokens=99, extra_body=extra).body
    assert holds(body, extra)
    assert holds(body, kept)
    assert schema_in(body)


def test_extra_body_replaces_an_object_of_another_type(ask):
    extra = {"response_format": {"type": "json_object"}}
    assert ask("openai/model", extra_body=extra).body["response_format"] == {"type": "json_object"}


@pytest.mark.parametrize(
    ("name", "base", "version", "path"),
    [
        ("anthropic/m", "/gateway", "", "/gateway/v1/messages"),
        ("anthropic/m", "/gateway/v1/", "", "/gateway/v1/messages"),
        ("groq/m", "/gateway", "", "/gateway/openai/v1/chat/completions"),
        ("openai/m", "/gateway", "", "/gateway/chat/completions"),
        ("gemini/m", "", "", "/v1/models/m:generateContent"),
        ("gemini/m-latest", "", "", "/v1beta/models/m-latest:generateContent"),
        ("gemini/m", "", "beta", "/v1beta/models/m:generateContent"),
        ("vertex_ai/m", "", "", "/v1beta1/publishers/google/models/m:generateContent"),
        ("vertex_ai/m", "", "v1", "/v1/publishers/google/models/m:generateContent"),
    ],
)
def test_an_address_means_what_it_does_to_the_vendors_client(
    providers, ask, monkeypatch, name, base, version, path
):
    monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", version)
    root = f"/{name.split('/')[0]}"
    assert ask(name, base_url=providers.site.url + root + base).path == root + path


@pytest.mark.parametrize(
    ("provider", "variables"),
    [
        ("gemini", {"GOOGLE_API_KEY": KEY, "GEMINI_API_KEY": "another"}),
        ("anthropic", {"ANTHROPIC_AUTH_TOKEN": KEY}),
    ],
)
def test_the_key_is_the_one_that_the_vendors_client_takes(
    providers, monkeypatch, provider, variables
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    providers.script = ["Hi"]
    assert Chat(f"{provider}/m", base_url=providers.url(provider)).invoke(HELLO).completion == "Hi"


def test_an_azure_deployment_is_priced_as_its_model(providers, session):
    providers.script = [{"answer": True}]
    model = webtiller.ChatAzureOpenAI(
        "gpt-6-luna", azure_deployment="shop", azure_endpoint=providers.url("azure"), api_key=KEY
    )
    session.check("Is it blank?", decider=webtiller.LlmDecider(model))
    assert providers.calls[0].body["model"] == "shop"
    assert session.usage(calculate_cost=True).cost > 0


def test_a_socks_proxy_carries_the_call(providers):
    asked = []

    class Socks(socketserver.StreamRequestHandler):
        """Leads only to the mock, whatever is asked for."""

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\x05\x00")
            asked.append(int.from_bytes(self.rfile.read(10)[-2:]))
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", providers.site.port)) as mock:
                threading.Thread(target=carry, args=(mock, self.request), daemon=True).start()
                carry(self.request, mock)

    def carry(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    providers.enable("openai")
    providers.script = ["Hi"]
    # A process reads its proxy once.
    program = (
        "from webtiller import *; Chat('openai/m', max_retries=0).invoke([UserMessage('Hello')])"
    )
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        env["ALL_PROXY"] = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        subprocess.run([sys.executable, "-c", program], env=env, check=True)
    assert asked == [providers.site.port]
