"""A chat model that replies from a script, and keeps what it was asked."""

import re
from dataclasses import dataclass


@dataclass
class Request:
    messages: list
    schema: dict | None

    @property
    def system(self):
        return self.messages[0].text

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages[1:])

    @property
    def images(self):
        parts = [
            part
            for each in self.messages
            if not isinstance(each.content, str)
            for part in each.content
        ]
        return [part["image_url"] for part in parts if part["type"] == "image_url"]

    @property
    def tools(self):
        variants = self.schema["properties"]["action"]["items"]["anyOf"]
        return [variant["properties"]["type"]["const"] for variant in variants]

    def section(self, tag):
        found = re.findall(rf"<{tag}>\n(.*?)\n</{tag}>", self.text, re.DOTALL)
        return found[-1] if found else ""

    def id(self, name):
        return re.search(rf"\[(\w+)\] {re.escape(name)}", self.section("page"))[1]


def on(kind, name, **fields):
    """An action on the element that the request shows with this name."""
    return {"type": kind, "id": lambda request: request.id(name), **fields}


def done(answer="Finished", success=True):
    return {"type": "done", "success": success, "answer": answer}


def python(source):
    return f"```python\n{source}\n```"


WAIT = {"type": "wait", "time_ms": 0}
BROKEN = {"type": "click", "id": "B999"}


class Model:
    """A reply is text, an action, a list of actions, a whole reply, or a function that gives one.

    The last reply is repeated. A judge's requests take `verdicts`, and are accepted after those.
    """

    def __init__(self, *replies, verdicts=(), model="scripted"):
        self.model = model
        self.replies, self.verdicts = list(replies), list(verdicts)
        self.requests, self.judged = [], []

    async def ainvoke(self, messages, output_format=None):
        request = Request(messages, output_format and output_format.model_json_schema())
        if request.schema and "verdict" in request.schema["properties"]:
            self.judged.append(request)
            return {"completion": self.verdicts.pop(0) if self.verdicts else {"verdict": True}}
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        reply = await reply if hasattr(reply, "__await__") else reply
        if isinstance(reply, list) or (isinstance(reply, dict) and "type" in reply):
            reply = {"action": reply if isinstance(reply, list) else [reply]}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return {"completion": _resolved(reply, request), "usage": usage}


def _resolved(reply, request):
    if isinstance(reply, dict):
        return {name: _resolved(value, request) for name, value in reply.items()}
    if isinstance(reply, list):
        return [_resolved(item, request) for item in reply]
    return reply(request) if callable(reply) else reply
