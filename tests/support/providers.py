"""A strict stand-in for every model provider, on one loopback server.

A provider's base URL is `/{provider}/v1`. A request that the provider would not take fails the test.
"""

import json
from dataclasses import dataclass

from . import contracts
from .site import Reply, Site

KEY = "sk-test-0123456789"
VARIABLES = {
    "gemini": "GEMINI",
    "vertex_ai": "VERTEX_AI",
    "openai": "OPENAI",
    "anthropic": "ANTHROPIC",
    "openrouter": "OPENROUTER",
    "cerebras": "CEREBRAS",
    "groq": "GROQ",
    "perplexity": "PERPLEXITY",
    "deepseek": "DEEPSEEK",
    "together_ai": "TOGETHER",
    "moonshot": "MOONSHOT",
    "xai": "XAI",
    "minimax": "MINIMAX",
    "ollama": "OLLAMA",
    "typesafe": "TYPESAFE",
}
KEY_HEADERS = {
    "gemini": "x-goog-api-key",
    "vertex_ai": "x-goog-api-key",
    "azure": "api-key",
}


@dataclass
class Call:
    provider: str
    path: str
    headers: dict
    body: dict
    client_port: int

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)


def reply(body, status=200, **headers):
    return Reply(
        json.dumps(body), status, {name.replace("_", "-"): value for name, value in headers.items()}
    )


def openai_error(status, message, code=None, param=None, kind="invalid_request_error", **headers):
    """Azure, Groq, DeepSeek and most others use this form too."""
    error = {"message": message, "type": kind, "param": param, "code": code}
    return reply({"error": error}, status, **headers)


def anthropic_error(status, message, kind="invalid_request_error", **fields):
    error = {"type": kind, "message": message, **fields}
    return reply({"type": "error", "error": error, "request_id": "req_1"}, status)


def gemini_error(status, message, name="INVALID_ARGUMENT", **details):
    error = {"code": status, "message": message, "status": name}
    typed = [{"@type": f"type.googleapis.com/google.rpc.{k}", **v} for k, v in details.items()]
    return reply({"error": error | ({"details": typed} if typed else {})}, status)


def through_openrouter(upstream):
    metadata = {"raw": upstream.body, "provider_name": "Upstream", "is_byok": False}
    error = {"message": "Provider returned error", "code": upstream.status, "metadata": metadata}
    return reply({"error": error, "user_id": "user_1"}, upstream.status)


# The vendors' own words, as their users have reported them, less any advice that follows.
TEMPERATURE_IS_FIXED = openai_error(
    400,
    "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
    "unsupported_value",
    "temperature",
)
SCHEMA_IS_INVALID = openai_error(
    400,
    "Invalid schema for response_format 'reply': In context=(), 'required' is required to be supplied and to be an array including every key in properties. Missing 'temperature'.",
    param="response_format",
)
OVER_TOKENS_A_MINUTE = openai_error(
    429,
    "Request too large for gpt-4o in organization org-1 on tokens per min (TPM): Limit 30000, Requested 30601. The input or output tokens must be reduced in order to run successfully.",
    "rate_limit_exceeded",
    kind="tokens",
)
GRAMMAR_IS_TOO_LARGE = anthropic_error(
    400,
    "The compiled grammar is too large, which would cause performance issues. Simplify your tool schemas or reduce the number of strict tools.",
)
SPEND_LIMIT_IS_REACHED = anthropic_error(
    429,
    "You have reached your API usage limits: your organization has crossed its monthly API usage threshold, set based on your organization's API tier.",
    "rate_limit_error",
    details={"error_code": "enforced_spend_limit_reached"},
)
ARGUMENT_IS_INVALID = gemini_error(400, "Request contains an invalid argument.")
QUOTA_IS_USED = gemini_error(
    429,
    "You exceeded your current quota, please check your plan and billing details.",
    "RESOURCE_EXHAUSTED",
    RetryInfo={"retryDelay": "41s"},
)
CONTENT_MUST_BE_TEXT = openai_error(
    400, "messages[1].content must be a string", param="messages[1].content"
)
NO_PROJECTOR = openai_error(
    500,
    "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj",
    500,
    kind="server_error",
)
OVER_CONTEXT_SIZE = openai_error(
    400,
    "request (9031 tokens) exceeds the available context size (8192 tokens), try increasing it",
    400,
    kind="exceed_context_size_error",
)
ONE_IMAGE_AT_MOST = through_openrouter(
    openai_error(400, "Model 'moonshotai/kimi-k2.6' supports at most 1 image per prompt.")
)
LIMITED_UPSTREAM = through_openrouter(
    Reply("z-ai/glm-5.3-flash is temporarily rate-limited upstream. Please retry shortly", 429)
)


def chat_reply(provider, text):
    """A reply of 100 tokens in, 40 of them cached, and 10 out."""
    if provider == "anthropic":
        usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
        content = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}]
        return {"content": content, "stop_reason": "end_turn", "usage": usage}
    if provider in ("gemini", "vertex_ai"):
        usage = {
            "promptTokenCount": 100,
            "cachedContentTokenCount": 40,
            "candidatesTokenCount": 7,
            "thoughtsTokenCount": 3,
        }
        parts = [{"text": "hm", "thought": True}, {"text": text}]
        return {
            "candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    if provider == "perplexity":
        usage = {
            "input_tokens": 100,
            "input_tokens_details": {"cache_read_input_tokens": 40},
            "output_tokens": 10,
        }
        output = [{"type": "message", "content": [{"type": "output_text", "text": text}]}]
        return {"status": "completed", "output": output, "usage": usage}
    if provider == "browser-use":
        return {
            "completion": text,
            "usage": {"prompt_tokens": 100, "prompt_cached_tokens": 40, "completion_tokens": 10},
        }
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 10,
        "prompt_tokens_details": {"cached_tokens": 40},
    }
    if provider == "deepseek":
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_cache_hit_tokens": 40}
    if provider == "xai":
        usage |= {"completion_tokens": 7, "completion_tokens_details": {"reasoning_tokens": 3}}
    if provider == "minimax":
        text = f"<think>hm</think>\n{text}"
    finish = "eos" if provider == "together_ai" else "stop"
    return {"choices": [{"message": {"content": text}, "finish_reason": finish}], "usage": usage}


def answers(questions, *picks):
    """Answers in Jev's shape. Each question takes the first option that mentions one of `picks`."""

    def answer(question):
        if question["type"] == "noul":
            return {"type": "noul", "noul": 0.9}
        labels = [*question["criteria"]]
        fits = (
            label
            for pick in picks
            for label in labels
            if pick == label
            or f'"{pick}"' in (question["criteria"][label] or "")
            or (question["criteria"][label] or "").endswith(f": {pick}")
        )
        choice = next(fits, labels[0])
        rest = 0.2 / max(len(labels) - 1, 1)
        shares = {
            label: (0.8 if len(labels) > 1 else 1) if label == choice else rest for label in labels
        }
        return {"type": "choice", "choice": choice, "confidence": 0.75, "probabilities": shares}

    return {name: answer(question) for name, question in questions.items()}


class Providers:
    """`script` holds the next replies: a `Reply`, the model's answer, or a function of the `Call`."""

    def __init__(self, monkeypatch):
        self.calls, self.script, self.faults = [], [], []
        self.otherwise = None
        self.max_options = 255
        self.token = KEY
        self._patch = monkeypatch
        self.site = Site(keep_alive=True)
        self.site.fallback = self._answer

    def url(self, provider):
        return f"{self.site.url}/{provider}/v1"

    def enable(self, *providers):
        for provider in providers:
            self._patch.setenv(f"{VARIABLES[provider]}_API_KEY", KEY)
            self._patch.setenv(f"{VARIABLES[provider]}_BASE_URL", self.url(provider))

    def _answer(self, request):
        provider = request.path.split("/")[1]
        call = Call(
            provider, request.path, request.headers, json.loads(request.body), request.client_port
        )
        self.calls.append(call)
        decides = request.path.endswith(("/v1/systemone", "/openrouter/alpha/decisions"))
        try:
            header = (
                KEY_HEADERS.get(provider, "authorization") if self.token == KEY else "authorization"
            )
            assert call.headers[header].removeprefix("Bearer ") == self.token
            if decides:
                contracts.check_decision(
                    "typesafe" if "systemone" in call.path else "openrouter-decisions",
                    call.body,
                    self.max_options,
                )
            else:
                contracts.check_chat(provider, call.body)
            answer = self.script.pop(0) if self.script else self.otherwise
            answer = answer(call) if callable(answer) else answer
            assert answer is not None, "no more requests were expected"
        except Exception as fault:
            self.faults.append(f"{provider}: {fault!r}")
            return reply({"error": {"message": "the test's provider rejects this"}}, 400)
        if isinstance(answer, Reply):
            return answer
        if decides:
            given = (
                answers(call.body["questions"], *answer) if isinstance(answer, tuple) else answer
            )
            return reply(
                {
                    "model": "jev-1.14.0",
                    "answers": given,
                    "usage": {"input_tokens": 350, "output_tokens": 60},
                }
            )
        return reply(
            chat_reply(provider, answer if isinstance(answer, str) else json.dumps(answer))
        )
