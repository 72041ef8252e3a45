"""`Browser`: a session under browser-use's names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InvalidArgumentError
from ..messages import member
from ..session import Session

_WAITS_ITSELF = "webtiller waits for whatever each action starts"
# What browser-use has and we do not, the value that means the same as here, and the reason.
_UNSUPPORTED: dict[str, tuple[object, str]] = {
    "minimum_wait_page_load_time": (0, _WAITS_ITSELF),
    "wait_for_network_idle_page_load_time": (0, _WAITS_ITSELF),
    "wait_between_actions": (0, _WAITS_ITSELF),
    "cross_origin_iframes": (True, "frames of every origin are always read"),
    "block_ip_addresses": (False, "use allowed_domains"),
    "record_har_path": (None, "call save_har(path) before the browser closes"),
    "record_video_dir": (None, "give video_path, which records a GIF"),
}


def _size(given: Any) -> tuple[int | None, int | None]:
    return member(given, "width"), member(given, "height")


class BrowserProfile:
    """Keywords of `Browser`, kept for later. They are checked at once."""

    def __init__(self, **options: Any) -> None:
        Browser(**options)
        self._options = options


class Browser:
    """Takes browser-use's keywords and `Session`'s, and has every method of its `session`.

    An agent starts it, and closes it at the end unless `keep_alive` is set.
    """

    def __init__(self, *, browser_profile: BrowserProfile | None = None, **options: Any) -> None:
        self._configure(**{**(browser_profile._options if browser_profile else {}), **options})

    def _configure(
        self,
        *,
        keep_alive: bool | None = False,
        args: Sequence[str] | None = None,
        profile_directory: str | None = None,
        headers: Mapping[str, str] | None = None,
        proxy: Any = None,
        viewport: Any = None,
        window_size: Any = None,
        **options: Any,
    ) -> None:
        for name, (same, reason) in _UNSUPPORTED.items():
            if options.pop(name, None) not in (None, same):
                raise InvalidArgumentError(f"{name} is not supported ({reason}); leave it out")
        if viewport and window_size and _size(viewport) != _size(window_size):
            raise InvalidArgumentError(
                "the window is as large as its viewport; give one of the two"
            )
        width, height = _size(viewport or window_size or {})
        profile = [f"--profile-directory={profile_directory}"] if profile_directory else []
        if not isinstance(proxy, str | None):
            parts = ("server", "username", "password", "bypass")
            proxy = {name: member(proxy, name) for name in parts if member(proxy, name)}
        translated = {
            "chrome_args": [*(args or []), *profile] or None,
            "extra_http_headers": headers,
            "proxies": proxy,
            "viewport_width": width,
            "viewport_height": height,
        }
        self.keep_alive = bool(keep_alive)
        self.session = Session(**{**translated, **options})

    def __getattr__(self, name: str) -> Any:
        if name == "session":
            raise AttributeError(name)
        return getattr(self.session, name)

    async def start(self) -> None:
        await self.session.astart()

    async def stop(self) -> None:
        await self.session.astop()

    kill = stop

    async def navigate_to(self, url: str, new_tab: bool = False) -> None:
        await self.session.aexecute(type="goto_new_tab" if new_tab else "goto", url=url)

    async def get_current_page_url(self) -> str:
        return (await self.session.aobserve()).url

    async def get_current_page_title(self) -> str:
        return (await self.session.aobserve()).title

    async def take_screenshot(self, *, full_page: bool = False) -> bytes:
        return await self.session.ascreenshot(full_page=full_page, format="png")


BrowserSession = Browser
