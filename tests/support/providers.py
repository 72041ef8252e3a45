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
    "anthropic": "x-api-key",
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
