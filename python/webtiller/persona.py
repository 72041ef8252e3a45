"""A stored identity. `docs/personas.md` says how to give it a mailbox and a phone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from datetime import timedelta as Age
from typing import Any, Self, TypeVar

from ._bridge import Call, Json, awaited, blocking
from ._native import Handle
from .errors import NotStoredError, WebtillerError
from .vault import Vault

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class PersonaInfo:
    persona_id: str
    first_name: str
    last_name: str
    email: str | None
    """`None` while no mailbox is configured."""
    phone_number: str | None
    vault_id: str | None
    status: str = "active"


@dataclass(frozen=True, slots=True)
class Email:
    email_id: str
    subject: str
    created_at: datetime
    sender_email: str | None
    sender_name: str | None
    text_content: str | None
    html_content: str | None


@dataclass(frozen=True, slots=True)
class Sms:
    sms_id: str
    body: str
    created_at: datetime
    sender: str | None


class Persona:
    """Opens the persona with this id, or with `create` makes it if need be.

    Without an id it makes a new one. Only such a one is deleted on leaving a `with` block.
    """

    def __init__(
        self,
        persona_id: str | None = None,
        *,
        create: bool = False,
        create_vault: bool = False,
        create_phone_number: bool = False,
        first_name: str | None = None,
        last_name: str | None = None,
    ) -> None:
        self._is_temporary = persona_id is None
        arguments = {"id": persona_id, "create": create}
        self.persona_id: str = Call(Handle(), "persona.open", arguments, str).run()
        try:
            if first_name or last_name:
                self._call("rename", first_name=first_name, last_name=last_name)
            if create_phone_number and self.info.phone_number is None:
                self.create_number()
            if create_vault:
                self._call("create_vault")
        except WebtillerError:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_temporary:
            self.delete()

    def __repr__(self) -> str:
        return f"Persona({self.persona_id!r})"

    @property
    def info(self) -> PersonaInfo:
        return PersonaInfo(**self._call("info"))

    @property
    def email(self) -> str:
        """The mailbox's address, with the persona's id after a plus."""
        return str(self._call("email"))

    @property
    def has_vault(self) -> bool:
        return self.info.vault_id is not None

    @property
    def vault(self) -> Vault:
        vault_id = self.info.vault_id
        if vault_id is None:
            raise NotStoredError("the persona has no vault; open it with create_vault=True")
        return Vault(vault_id)

    def add_credentials(self, url: str) -> None:
        """Stores its address and a new password for a site, unless it has one there."""
        self._call("add_credentials", url=url)

    def create_number(self, number: str | None = None) -> str:
        """Gives it a number of your Twilio account, by default `TWILIO_PHONE_NUMBER`."""
        return str(self._call("set_number", number=number))

    def delete_number(self) -> None:
        self._call("delete_number")

    def delete(self) -> None:
        """Deletes the persona and its vault."""
        self._call("delete")
        self._is_temporary = False

    def _emails(
        self,
        limit: int = 10,
        timedelta: Age | None = None,
        only_unread: bool = True,
        wait: float = 30,
    ) -> Call[list[Email]]:
        """Newest first, and remembered as read. Empty if none arrives within `wait` seconds.

        Unread ones are of the last five minutes, unless `timedelta` gives another age.
        """
        return self._read(
            "emails", Email, limit=limit, timedelta=timedelta, only_unread=only_unread, wait=wait
        )

    def _sms(
        self,
        limit: int = 10,
        timedelta: Age | None = None,
        only_unread: bool = True,
        wait: float = 30,
    ) -> Call[list[Sms]]:
        """Newest first, and remembered as read. Empty if none arrives within `wait` seconds.

        Unread ones are of the last five minutes, unless `timedelta` gives another age.
        """
        return self._read(
            "sms", Sms, limit=limit, timedelta=timedelta, only_unread=only_unread, wait=wait
        )

    emails, aemails = blocking(_emails), awaited(_emails)
    sms, asms = blocking(_sms), awaited(_sms)

    def _read(self, method: str, kind: Callable[..., T], **query: object) -> Call[list[T]]:
        def parse(messages: list[Json]) -> list[T]:
            return [
                kind(**each | {"created_at": datetime.fromtimestamp(each["created_at"], UTC)})
                for each in messages
            ]

        return Call(Handle(), f"persona.{method}", {"id": self.persona_id, **query}, parse)

    def _call(self, method: str, **arguments: object) -> Any:
        return Call(
            Handle(), f"persona.{method}", {"id": self.persona_id, **arguments}, lambda wire: wire
        ).run()
