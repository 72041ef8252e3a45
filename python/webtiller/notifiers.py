"""Ways to tell a person how a run ended. `docs/notifiers.md` gives each one's settings."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Mapping
from typing import Any

from ._bridge import Call, Callback, Json, call_either, describe
from ._native import Handle
from .errors import InvalidArgumentError, WebtillerError


class BaseNotifier(ABC):
    """Subclass this for a channel of your own. `send_message` may be async."""

    @abstractmethod
    def send_message(self, text: str) -> Awaitable[None] | None: ...


class _BuiltIn(BaseNotifier):
    def __init__(self, kind: str, **settings: object) -> None:
        self._config = {"type": kind, **settings}
        Call(Handle(), "notifier.check", {"config": self._config}, bool).run()

    def send_message(self, text: str) -> None:
        Call(Handle(), "notifier.send", {"config": self._config, "text": text}, bool).run()


class EmailNotifier(_BuiltIn):
    """Sends by SMTP with STARTTLS, or with implicit TLS on port 465."""

    def __init__(self, config: Mapping[str, Any] | None = None, **settings: Any) -> None:
        super().__init__("email", **{**(config or {}), **settings})


class SlackNotifier(_BuiltIn):
    def __init__(self, token: str, channel_id: str) -> None:
        super().__init__("slack", token=token, channel_id=channel_id)


class SlackWebhookNotifier(_BuiltIn):
    def __init__(self, url: str) -> None:
        super().__init__("slack-webhook", url=url)


class DiscordNotifier(_BuiltIn):
    def __init__(self, token: str, channel_id: int | str) -> None:
        super().__init__("discord", token=token, channel_id=channel_id)


class DiscordWebhookNotifier(_BuiltIn):
    def __init__(self, url: str) -> None:
        super().__init__("discord-webhook", url=url)


def to_wire(notifier: BaseNotifier | Mapping[str, Any]) -> tuple[Json | None, dict[str, Callback]]:
    """A built-in notifier's settings, or the coroutine that calls the user's own."""
    if isinstance(notifier, Mapping):
        return dict(notifier), {}
    if isinstance(notifier, _BuiltIn) and type(notifier).send_message is _BuiltIn.send_message:
        return notifier._config, {}
    if not callable(getattr(notifier, "send_message", None)):
        raise InvalidArgumentError(
            f"{type(notifier).__name__} is not a notifier; give it a send_message method"
        )

    async def send(text: str) -> str | None:
        try:
            await call_either(notifier.send_message, text)
        except Exception as error:
            return describe(error)
        return None

    return None, {"send_message": send}


async def tell(notifier: BaseNotifier | Mapping[str, Any], text: str) -> None:
    """For when there is no session, and an error that matters more than a failed delivery."""
    config, callbacks = to_wire(notifier)
    with contextlib.suppress(WebtillerError):
        if config is None:
            await callbacks["send_message"](text)
        else:
            await Call(Handle(), "notifier.send", {"config": config, "text": text}, bool).arun()
