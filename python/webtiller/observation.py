"""What `Session.observe` returns."""

from __future__ import annotations

from base64 import b64decode
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Option:
    """One option of a `<select>`."""

    label: str
    value: str
    selected: bool
    disabled: bool


@dataclass(slots=True)
class Element:
    """A control in the viewport. Its `id` names no other element while the session runs."""

    id: str
    role: str
    name: str
    """The accessible name."""
    context: str
    """The text of its row, card or group."""
    tag: str
    xpath: str
    """Within its own document or shadow root."""
    value: str | None = None
    """What a field holds now. A password shows as bullets."""
    checked: bool | None = None
    expanded: bool | None = None
    selected: bool | None = None
    disabled: bool = False
    focused: bool = False
    covered: bool = False
    """Something lies over it, such as a sticky bar or an open menu."""
    options: list[Option] | None = None

    @classmethod
    def _from_wire(cls, wire: dict[str, Any]) -> Element:
        element = cls(**{name: wire[name] for name in cls.__slots__ if name in wire})
        if options := wire.get("options"):
            element.options = [Option(**option) for option in options]
        return element


@dataclass(frozen=True, slots=True)
class Tab:
    index: int
    url: str
    title: str
    current: bool


@dataclass(frozen=True, slots=True)
class Viewport:
    """The size of the window and the page, and how far it is scrolled, in CSS pixels."""

    width: float
    height: float
    scroll_x: float
    scroll_y: float
    total_width: float
    total_height: float


@dataclass(frozen=True, slots=True)
class Observation:
    url: str
    title: str
    text: str
    """What a model reads: the viewport's text, with each element in place as `[I1] Full name`."""
    elements: list[Element] = field(repr=False)
    tabs: list[Tab]
    viewport: Viewport
    fingerprint: str
    """A hash of the URL, text and control state, without ids and the scroll position."""
    screenshot: bytes | None = field(repr=False)
    """A JPEG, when asked for."""
    _wire: dict[str, Any] = field(repr=False, compare=False)

    @classmethod
    def _from_wire(cls, wire: dict[str, Any]) -> Observation:
        screenshot = wire.pop("screenshot", None)
        return cls(
            url=wire["url"],
            title=wire["title"],
            text=wire["text"],
            elements=[Element._from_wire(element) for element in wire["elements"]],
            tabs=[Tab(**tab) for tab in wire["tabs"]],
            viewport=Viewport(**wire["viewport"]),
            fingerprint=wire["fingerprint"],
            screenshot=screenshot and b64decode(screenshot),
            _wire=wire,
        )
