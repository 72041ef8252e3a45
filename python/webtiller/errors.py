"""Every error that webtiller raises. Each message names the cause and the next move."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from .results import ActResult


class WebtillerError(ValueError):
    """The base of all errors. It is a `ValueError`, as Notte's base error is."""

    _by_kind: ClassVar[dict[str, type[WebtillerError]]] = {}

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            WebtillerError._by_kind[kind] = cls

    @staticmethod
    def _from_wire(wire: dict[str, Any]) -> WebtillerError:
        return WebtillerError._by_kind.get(wire["kind"], WebtillerError)(wire["message"])


class InvalidArgumentError(WebtillerError, kind="invalid_argument"):
    """An option, action or instruction is malformed. Raised whatever `raise_on_failure` says."""


class FileError(WebtillerError, kind="file"):
    """A file could not be read or written."""


class ActionError(WebtillerError):
    """An action did not take effect."""


class InvalidActionError(ActionError, kind="unknown_element"):
    """No observation of this session gave out that id."""


class StaleElementError(InvalidActionError, kind="stale_element"):
    """The element is gone, or now shows another record."""


class ActionExecutionError(ActionError, kind="action_failed"):
    """The page did not take the input."""


class ElementNotFoundError(ActionExecutionError, kind="element_not_found"):
    """A selector matches no element, or several."""


class ElementCoveredError(ActionExecutionError, kind="element_covered"):
    """Something else lies over the element."""


class ElementDisabledError(ActionExecutionError, kind="element_disabled"):
    """The element is disabled or read-only."""


class ScriptError(ActionExecutionError, kind="script"):
    """The caller's JavaScript threw."""


class BrowserError(WebtillerError, kind="protocol"):
    """The browser or the page is at fault."""


class BrowserLaunchError(BrowserError, kind="browser_launch"):
    """No browser was found, or it did not start."""


class CdpConnectionError(BrowserError, kind="cdp_connection"):
    """Nothing answers at `cdp_url`."""


class BrowserNotStartedError(BrowserError, kind="session_closed"):
    """The session has not been started, or has been stopped."""


class BrowserExpiredError(BrowserError, kind="browser_gone"):
    """The browser was killed or has disconnected."""


class TabCrashedError(BrowserError, kind="tab_crashed"):
    """The tab's process died. `goto` and `reload` bring the tab back."""


class InvalidURLError(BrowserError, kind="invalid_url"):
    """The text is not a URL."""


class PageLoadingError(BrowserError, kind="page_loading"):
    """The page could not be loaded."""


class DomainNotAllowedError(BrowserError, kind="domain_not_allowed"):
    """`allowed_domains` or `prohibited_domains` forbids the address."""


class ScrollActionFailedError(BrowserError, kind="scroll_failed"):
    """Nothing can scroll further that way."""


class WebtillerTimeoutError(WebtillerError, kind="timeout"):
    """An operation passed its deadline. The message tells what it waited for."""


class PageUnresponsiveError(WebtillerTimeoutError, kind="page_unresponsive"):
    """A script kept the page busy past the deadline, and was stopped."""


class NoActionFoundError(WebtillerError, kind="no_action_found"):
    """Nothing on the page fits the instruction. `result` holds the decision."""

    result: ActResult


class InvalidDecisionError(WebtillerError, kind="invalid_decision"):
    """The decider twice gave an answer that was not on offer."""


class DeciderNotAvailableError(WebtillerError, kind="decider_not_available"):
    """The decider lacks its key, or its model cannot be loaded."""


class ModelNeededError(WebtillerError, kind="model_needed"):
    """The embedded decider cannot answer this kind of question."""


class LLMProviderError(WebtillerError, kind="llm_provider"):
    """A model's provider is down, or turned the request down."""


class MissingAPIKeyError(LLMProviderError, DeciderNotAvailableError, kind="missing_api_key"):
    """The provider's key is not set. The message names its variable."""


class InvalidAPIKeyError(LLMProviderError, kind="invalid_api_key"):
    """The provider did not accept the key."""


class InsufficientCreditsError(LLMProviderError, kind="no_credit"):
    """The account has no credit left."""


class RateLimitError(LLMProviderError, kind="rate_limit"):
    """The provider still limited requests after every retry."""


class ContextWindowExceededError(LLMProviderError, kind="context_window"):
    """The request is too long for the model."""


class ContentFilterError(LLMProviderError, kind="content_filter"):
    """The provider refused on content-policy grounds."""


class TruncatedReplyError(LLMProviderError, kind="truncated"):
    """The reply reached its limit of tokens."""


class LLMParsingError(WebtillerError, kind="llm_parsing"):
    """The model twice gave a reply that does not fit the schema."""


class ScrapeFailedError(WebtillerError, kind="scrape_failed"):
    """The page does not have the data that was asked for."""


class VaultError(WebtillerError, kind="vault"):
    """A vault or persona does not open: its key is missing or wrong, or its file is damaged."""


class NotStoredError(VaultError, kind="not_stored"):
    """There is no vault or persona with that id."""


class NoCredentialsFoundError(ActionError, kind="no_credentials"):
    """The vault has nothing for that site or placeholder."""


class SecretRefusedError(ActionError, kind="secret_refused"):
    """A secret may not go there."""


class InboxError(WebtillerError, kind="inbox"):
    """The mail server or Twilio failed."""


class NoInboxError(InboxError, kind="no_inbox"):
    """The persona has no mailbox or phone number. The message says how to give it one."""


class NotificationError(WebtillerError, kind="notification"):
    """A message was not delivered."""


class CellError(WebtillerError, kind="cell"):
    """A cell of Python that a model wrote has failed."""


class MCPServerError(WebtillerError):
    """An MCP server that was to give an agent tools cannot be reached."""


class InterpreterError(WebtillerError, kind="interpreter"):
    """A `CodeAgent`'s interpreter does not start."""


class RunEndedError(WebtillerError):
    """Why an agent's run ended early. It is not raised: the run's result holds it as `error`."""


class StoppedError(RunEndedError, kind="stopped"):
    """`stop()` was called."""


class MaxStepsError(RunEndedError, kind="out_of_steps"):
    """`max_steps` were used up."""


class MaxConsecutiveFailuresError(RunEndedError, kind="too_many_failures"):
    """`max_failures` steps in a row failed."""


class BudgetExceededError(RunEndedError, kind="over_budget"):
    """`max_cost` or `max_total_tokens` was reached."""


MissingAPIKeyForModel = MissingAPIKeyError
NotteBaseError = WebtillerError
NotteTimeoutError = WebtillerTimeoutError
