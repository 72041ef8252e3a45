"""A browser agent: plain-language steps in real Chromium, with no API key.

with webtiller.Session() as session:
    session.execute(type="goto", url="https://example.com")
    session.act("click Learn more")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__
from .diagnostics import ConsoleMessage, Exchange
from .effect import Effect
from .errors import (
    ActionError,
    ActionExecutionError,
    BrowserError,
    BrowserExpiredError,
    BrowserLaunchError,
    BrowserNotStartedError,
    BudgetExceededError,
    CdpConnectionError,
    CellError,
    ContentFilterError,
    ContextWindowExceededError,
    DeciderNotAvailableError,
    DomainNotAllowedError,
    ElementCoveredError,
    ElementDisabledError,
    ElementNotFoundError,
    FileError,
    InboxError,
    InsufficientCreditsError,
    InterpreterError,
    InvalidActionError,
    InvalidAPIKeyError,
    InvalidArgumentError,
    InvalidDecisionError,
    InvalidURLError,
    LLMParsingError,
    LLMProviderError,
    MaxConsecutiveFailuresError,
    MaxStepsError,
    MCPServerError,
    MissingAPIKeyError,
    MissingAPIKeyForModel,
    ModelNeededError,
    NoActionFoundError,
    NoCredentialsFoundError,
    NoInboxError,
    NotificationError,
    NotStoredError,
    NotteBaseError,
    NotteTimeoutError,
    PageLoadingError,
    PageUnresponsiveError,
    RateLimitError,
    RunEndedError,
    ScrapeFailedError,
    ScriptError,
    ScrollActionFailedError,
    SecretRefusedError,
    StaleElementError,
    StoppedError,
    TabCrashedError,
    TruncatedReplyError,
    VaultError,
    WebtillerError,
    WebtillerTimeoutError,
)
from .observation import Element, Observation
from .results import Action, ActResult, Choice, ExecutionResult, Reading, StructuredData, Usage
from .session import Session, act_until_done

if TYPE_CHECKING:
    from .agent import Agent
    from .agent_settings import AgentSettings, MessageCompactionSettings
    from .batch import BatchSummary, arun_batch, run_batch
    from .cell_runner import CellRunner
    from .chat import (
        Chat,
        ChatAnthropic,
        ChatAzureOpenAI,
        ChatBrowserUse,
        ChatDeepSeek,
        ChatGoogle,
        ChatGroq,
        ChatModel,
        ChatOllama,
        ChatOpenAI,
        ChatOpenRouter,
    )
    from .code_agent import CodeAgent, CodeCell, NotebookSession
    from .compat.browser_use import Browser, BrowserProfile, BrowserSession
    from .compat.notte import AgentStatus, Client, NotteClient
    from .deciders import Answers, CascadeDecider, Decider, JevDecider, LlmDecider, LlmWriter
    from .export import create_namespace, export_to_ipynb, session_to_python_script
    from .files import FileSystem
    from .flows import FlowResult, Repair, flow_to_python_script
    from .history import AgentHistory, AgentHistoryList, AgentOutput
    from .mcp_client import MCPClient
    from .messages import AssistantMessage, Completion, SystemMessage, UserMessage
    from .notifiers import (
        BaseNotifier,
        DiscordNotifier,
        DiscordWebhookNotifier,
        EmailNotifier,
        SlackNotifier,
        SlackWebhookNotifier,
    )
    from .persona import Persona
    from .rerun import DetectedVariable
    from .tools import ActionResult, Controller, Tools
    from .vault import (
        CARD_CVV,
        CARD_EXPIRATION,
        CARD_HOLDER_NAME,
        CARD_NUMBER,
        EMAIL,
        MFA,
        PASSWORD,
        USERNAME,
        Vault,
    )
else:
    # A plain session needs none of these, and they would double the time to import.
    _LOADED_ON_USE = (
        "tools",
        "history",
        "files",
        "compat.browser_use",
        "agent_settings",
        "agent",
        "chat",
        "compat.notte",
        "deciders",
        "messages",
        "notifiers",
        "persona",
        "vault",
        "batch",
        "flows",
        "code_agent",
        "export",
        "cell_runner",
        "rerun",
        "mcp_client",
    )

    def __getattr__(name: str) -> object:
        if name in __all__:
            modules = (import_module(f".{module}", __name__) for module in _LOADED_ON_USE)
            return next(getattr(module, name) for module in modules if hasattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "CARD_CVV",
    "CARD_EXPIRATION",
    "CARD_HOLDER_NAME",
    "CARD_NUMBER",
    "EMAIL",
    "MFA",
    "PASSWORD",
    "USERNAME",
    "ActResult",
    "Action",
    "ActionError",
    "ActionExecutionError",
    "ActionResult",
    "Agent",
    "AgentHistory",
    "AgentHistoryList",
    "AgentOutput",
    "AgentSettings",
    "AgentStatus",
    "Answers",
    "AssistantMessage",
    "BaseNotifier",
    "BatchSummary",
    "Browser",
    "BrowserError",
    "BrowserExpiredError",
    "BrowserLaunchError",
    "BrowserNotStartedError",
    "BrowserProfile",
    "BrowserSession",
    "BudgetExceededError",
    "CascadeDecider",
    "CdpConnectionError",
    "CellError",
    "CellRunner",
    "Chat",
    "ChatAnthropic",
    "ChatAzureOpenAI",
    "ChatBrowserUse",
    "ChatDeepSeek",
    "ChatGoogle",
    "ChatGroq",
    "ChatModel",
    "ChatOllama",
    "ChatOpenAI",
    "ChatOpenRouter",
    "Choice",
    "Client",
    "CodeAgent",
    "CodeCell",
    "Completion",
    "ConsoleMessage",
    "ContentFilterError",
    "ContextWindowExceededError",
    "Controller",
    "Decider",
    "DeciderNotAvailableError",
    "DetectedVariable",
    "DiscordNotifier",
    "DiscordWebhookNotifier",
    "DomainNotAllowedError",
    "Effect",
    "Element",
    "ElementCoveredError",
    "ElementDisabledError",
    "ElementNotFoundError",
    "EmailNotifier",
    "Exchange",
    "ExecutionResult",
    "FileError",
    "FileSystem",
    "FlowResult",
    "InboxError",
    "InsufficientCreditsError",
    "InterpreterError",
    "InvalidAPIKeyError",
    "InvalidActionError",
    "InvalidArgumentError",
    "InvalidDecisionError",
    "InvalidURLError",
    "JevDecider",
    "LLMParsingError",
    "LLMProviderError",
    "LlmDecider",
    "LlmWriter",
    "MCPClient",
    "MCPServerError",
    "MaxConsecutiveFailuresError",
    "MaxStepsError",
    "MessageCompactionSettings",
    "MissingAPIKeyError",
    "MissingAPIKeyForModel",
    "ModelNeededError",
    "NoActionFoundError",
    "NoCredentialsFoundError",
    "NoInboxError",
    "NotStoredError",
    "NotebookSession",
    "NotificationError",
    "NotteBaseError",
    "NotteClient",
    "NotteTimeoutError",
    "Observation",
    "PageLoadingError",
    "PageUnresponsiveError",
    "Persona",
    "RateLimitError",
    "Reading",
    "Repair",
    "RunEndedError",
    "ScrapeFailedError",
    "ScriptError",
    "ScrollActionFailedError",
    "SecretRefusedError",
    "Session",
    "SlackNotifier",
    "SlackWebhookNotifier",
    "StaleElementError",
    "StoppedError",
    "StructuredData",
    "SystemMessage",
    "TabCrashedError",
    "Tools",
    "TruncatedReplyError",
    "Usage",
    "UserMessage",
    "Vault",
    "VaultError",
    "WebtillerError",
    "WebtillerTimeoutError",
    "__version__",
    "act_until_done",
    "arun_batch",
    "create_namespace",
    "export_to_ipynb",
    "flow_to_python_script",
    "run_batch",
    "session_to_python_script",
]
