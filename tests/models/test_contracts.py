"""The mock providers are only of use if they turn down what the real ones would."""

import pytest
from pydantic import ValidationError

from support.contracts import check_chat

OPEN_OBJECT = {"type": "object", "properties": {}, "required": [], "additionalProperties": True}


@pytest.mark.parametrize(
    "provider", ["openai", "anthropic", "groq", "cerebras", "together_ai", "openrouter"]
)
@pytest.mark.parametrize(
    "fault", [{"unheard_of": 1}, {"messages": [{"role": "narrator", "content": "Hi"}]}]
)
def test_a_request_outside_the_official_types_is_rejected(provider, fault):
    body = {"model": "m", "max_tokens": 5, "messages": [{"role": "user", "content": "Hi"}]}
    check_chat(provider, body)
    with pytest.raises(ValidationError):
        check_chat(provider, body | fault)


def test_a_schema_outside_the_subset_is_rejected():
    with pytest.raises(AssertionError):
        check_chat("gemini", {"generationConfig": {"responseJsonSchema": OPEN_OBJECT}})
