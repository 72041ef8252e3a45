"""The fixtures `session` and `expect`, and a failed test's evidence. See `docs/tests.md`."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from .errors import ActionError, WebtillerError
from .session import Session

_MAX_LINES = 20


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("webtiller").addoption(
        "--webtiller-evidence",
        default="test-results",
        metavar="FOLDER",
        help="where a failed test's picture and HTTP Archive go",
    )


@pytest.fixture
def session_options() -> dict[str, Any]:
    """The keywords of `Session`. Define a fixture of this name to give some."""
    return {}


@pytest.fixture(scope="session")
def _webtiller_browser() -> Iterator[None]:
    """Keeps the browser alive, so that each test pays only for a context."""
    with Session():
        yield


@pytest.fixture
def session(_webtiller_browser: None, session_options: dict[str, Any]) -> Iterator[Session]:
    """A session of the test's own."""
    with Session(**session_options) as opened:
        yield opened


@pytest.fixture
def expect(session: Session) -> Callable[..., None]:
    """Asserts in plain words, as in `expect('I should see {{name}}', name="Ada")`."""

    def check(claim: str, /, **variables: Any) -> None:
        __tracebackhide__ = True
        try:
            session.expect(claim, variables=variables)
        except ActionError as error:
            raise AssertionError(str(error)) from None

    return check


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    own = getattr(item, "funcargs", {}).get("session")
    if report.failed and report.when != "teardown" and isinstance(own, Session):
        folder = Path(item.config.getoption("--webtiller-evidence"))
        lines = _evidence(own, folder / re.sub(r"[^\w.-]+", "-", item.nodeid)[-150:])
        report.sections.append(("webtiller", "\n".join(lines)))
    return report


def _evidence(session: Session, folder: Path) -> list[str]:
    lines: list[str] = []
    # The browser may be what failed.
    with suppress(WebtillerError):
        lines += [f"{it.level}: {it.text}" for it in session.console(errors=True)[-_MAX_LINES:]]
        failed = session.requests(failed=True)[-_MAX_LINES:]
        lines += [f"{it.method} {it.url} {it.status or it.error}" for it in failed]
        session.save_har(folder / "requests.har")
        (folder / "page.png").write_bytes(session.screenshot(format="png"))
        lines.append(f"The page's picture and its requests are in {folder}")
    return lines
