"""Logins and a card, encrypted on this machine. `docs/security.md` says where each may be typed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

from ._bridge import Call
from ._native import Handle
from .errors import NoCredentialsFoundError

# What Notte's programs type in place of a vault's values.
EMAIL = "user@example.org"
USERNAME = "cooljohnny1567"
PASSWORD = "mycoolpassword"
MFA = "999779"
CARD_NUMBER = "4242 4242 4242 4242"
CARD_HOLDER_NAME = "John Doe"
CARD_EXPIRATION = "[CardExpirationPlaceholder]"
CARD_CVV = "[CardCVVPlaceholder]"


@dataclass(frozen=True, slots=True)
class Credential:
    """An entry, without its password."""

    url: str
    email: str | None
    username: str | None


class Vault:
    """Opens the vault with this id, or with `create` makes it if need be.

    Without an id it makes a new one. Only such a one is deleted on leaving a `with` block.
    """

    def __init__(
        self, vault_id: str | None = None, *, create: bool = False, name: str | None = None
    ) -> None:
        """`name` is short for `vault_id=name, create=True`."""
        self._is_temporary = vault_id is None and name is None
        arguments = {
            "id": name if vault_id is None else vault_id,
            "create": create or vault_id is None,
        }
        self.vault_id: str = Call(Handle(), "vault.open", arguments, str).run()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_temporary:
            self.delete()

    def __repr__(self) -> str:
        return f"Vault({self.vault_id!r})"

    def add_credentials(
        self,
        url: str,
        *,
        password: str,
        email: str | None = None,
        username: str | None = None,
        mfa_secret: str | None = None,
    ) -> None:
        """Replaces the entry for the URL's site. Give either `email` or `username`."""
        given = {
            "password": password,
            "email": email,
            "username": username,
            "mfa_secret": mfa_secret,
        }
        credentials = {name: str(value) for name, value in given.items() if value is not None}
        self._call("add_credentials", url=url, credentials=credentials)

    def add_credentials_from_env(self, url: str) -> None:
        """For a.com, reads `A_COM_EMAIL` or `_USERNAME`, `_PASSWORD` and `_MFA_SECRET`."""
        self._call("add_credentials_from_env", url=url)

    def get_credentials(self, url: str) -> dict[str, str] | None:
        """Those for the URL's site. `mfa_secret` holds the current TOTP code."""
        found = self._call("credentials", url=url)
        return (
            None
            if found is None
            else {name: value for name, value in found.items() if value is not None}
        )

    def has_credential(self, url: str) -> bool:
        return self.get_credentials(url) is not None

    def list_credentials(self) -> list[Credential]:
        return [Credential(**entry) for entry in self._call("list_credentials")]

    def delete_credentials(self, url: str) -> None:
        self._call("delete_credentials", url=url)

    def set_credit_card(
        self, card_holder_name: str, card_number: str, card_cvv: str, card_full_expiration: str
    ) -> None:
        """A vault has one card, which serves on every site."""
        card = {
            "card_holder_name": card_holder_name,
            "card_number": str(card_number),
            "card_cvv": str(card_cvv),
            "card_full_expiration": card_full_expiration,
        }
        self._call("set_card", card=card)

    def get_credit_card(self) -> dict[str, str]:
        card = self._call("card")
        if card is None:
            raise NoCredentialsFoundError("the vault has no card; add one with set_credit_card")
        return dict(card)

    def delete_credit_card(self) -> None:
        self._call("delete_card")

    def generate_password(self, length: int = 20, include_special_chars: bool = True) -> str:
        return str(self._call("generate_password", length=length, special=include_special_chars))

    def delete(self) -> None:
        """Deletes the vault and all in it."""
        self._call("delete")
        self._is_temporary = False

    def _call(self, method: str, **arguments: object) -> Any:
        return Call(
            Handle(), f"vault.{method}", {"id": self.vault_id, **arguments}, lambda wire: wire
        ).run()
