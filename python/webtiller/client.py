"""The entry point that Notte's programs expect. Here all of it runs on this machine."""

from __future__ import annotations

from .persona import Persona
from .session import Session
from .vault import Vault


class Client:
    """Has `Session`, `Vault` and `Persona` as members. It needs no key and no server."""

    Session = Session
    Vault = Vault
    Persona = Persona


NotteClient = Client
