"""A browser agent: plain-language steps in real Chromium, with no API key.

with webtiller.Session() as session:
    session.execute(type="goto", url="https://example.com")
    session.act("click Learn more")
"""

from ._native import __version__
from .deciders import Answers, Decider
from .errors import (
    ActionError,
    ActionExecutionError,
    BrowserError,
    BrowserExpiredError,
    BrowserLaunchError,
    BrowserNotStartedError,
    CdpConnectionError,
    DeciderNotAvailableError,
    DomainNotAllowedError,
    ElementCoveredError,
    ElementDisabledError,
    ElementNotFoundError,
    FileError,
    InvalidActionError,
    InvalidArgumentError,
    InvalidDecisionError,
    InvalidURLError,
    ModelNeededError,
    NoActionFoundError,
    NotteBaseError,
    NotteTimeoutError,
    PageLoadingError,
    PageUnresponsiveError,
    ScriptError,
    ScrollActionFailedError,
    StaleElementError,
    TabCrashedError,
    WebtillerError,
    WebtillerTimeoutError,
)
from .observation import Element, Observation
from .results import Action, ActResult, Choice, ExecutionResult
from .session import Session, act_until_done

__all__ = [
    "ActResult",
    "Action",
    "ActionError",
    "ActionExecutionError",
    "Answers",
    "BrowserError",
    "BrowserExpiredError",
    "BrowserLaunchError",
    "BrowserNotStartedError",
    "CdpConnectionError",
    "Choice",
    "Decider",
    "DeciderNotAvailableError",
    "DomainNotAllowedError",
    "Element",
    "ElementCoveredError",
    "ElementDisabledError",
    "ElementNotFoundError",
    "ExecutionResult",
    "FileError",
    "InvalidActionError",
    "InvalidArgumentError",
    "InvalidDecisionError",
    "InvalidURLError",
    "ModelNeededError",
    "NoActionFoundError",
    "NotteBaseError",
    "NotteTimeoutError",
    "Observation",
    "PageLoadingError",
    "PageUnresponsiveError",
    "ScriptError",
    "ScrollActionFailedError",
    "Session",
    "StaleElementError",
    "TabCrashedError",
    "WebtillerError",
    "WebtillerTimeoutError",
    "__version__",
    "act_until_done",
]
