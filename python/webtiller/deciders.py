"""The interface of whatever picks the next step."""

from __future__ import annotations

from typing import Any, Protocol, TypeAlias

from ._bridge import Callback
from .errors import InvalidArgumentError

Answers: TypeAlias = dict[str, dict[str, Any]]
"""One answer under each question's name. `docs/deciders.md` gives their shapes."""


class Decider(Protocol):
    """Answers multiple-choice questions about a page, and writes the text for a field."""

    async def choose(self, state: dict[str, Any], questions: dict[str, Any], /) -> Answers: ...

    async def write(self, context: dict[str, Any], /) -> str | None: ...


def to_wire(decider: Decider | None) -> tuple[dict[str, Any] | None, dict[str, Callback]]:
    """How the engine is to reach the decider, and the coroutines that it will call."""
    if decider is None:
        return None, {}
    if not all(callable(getattr(decider, method, None)) for method in ("choose", "write")):
        raise InvalidArgumentError(
            f"{type(decider).__name__} is not a decider; give it async choose and write methods"
        )
    wire = {"kind": "python", "name": type(decider).__name__}
    return wire, {"choose": decider.choose, "write": decider.write}
