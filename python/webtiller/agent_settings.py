"""An agent's settings. `docs/reference/settings.md` describes each; the engine checks them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal

from ._bridge import Call, Json
from ._native import Handle
from .errors import InvalidArgumentError

if TYPE_CHECKING:
    from .chat import ChatModel
    from .session import FilePath


@dataclass(kw_only=True)
class MessageCompactionSettings:
    enabled: bool = True
    compact_every_n_steps: int = 25
    trigger_char_count: int = 40_000
    trigger_token_count: int | None = None
    """In place of `trigger_char_count`, at `chars_per_token`."""
    chars_per_token: float = 4.0
    keep_last_items: int = 6
    summary_max_chars: int = 6000
    compaction_llm: ChatModel | None = None

    def __post_init__(self) -> None:
        if self.trigger_token_count is not None:
            if self.trigger_char_count != MessageCompactionSettings.trigger_char_count:
                raise InvalidArgumentError(
                    "give trigger_char_count or trigger_token_count, not both"
                )
            self.trigger_char_count = int(self.trigger_token_count * self.chars_per_token)
        _resolve({"message_compaction": self._wire()})

    def _wire(self) -> Json:
        ours = {"trigger_token_count", "chars_per_token", "compaction_llm"}
        return {
            each.name: getattr(self, each.name) for each in fields(self) if each.name not in ours
        }


class AgentSettings:
    """Takes its attributes as keywords. One that is unknown or out of range fails at once."""

    use_vision: bool | Literal["auto"]
    vision_detail_level: Literal["auto", "low", "high"]
    page_extraction_llm: ChatModel | None
    max_actions_per_step: int
    max_failures: int
    final_response_after_failure: bool
    use_thinking: bool
    flash_mode: bool
    enable_planning: bool
    planning_replan_on_stall: int
    planning_exploration_limit: int
    override_system_message: str | None
    extend_system_message: str | None
    max_history_items: int | None
    message_compaction: MessageCompactionSettings
    loop_detection_enabled: bool
    loop_detection_window: int
    use_judge: bool
    ground_truth: str | None
    save_conversation_path: FilePath | None
    save_conversation_path_encoding: str
    generate_gif: bool | FilePath
    include_attributes: list[str]
    llm_timeout: float
    step_timeout: float
    calculate_cost: bool
    max_clickable_elements_length: int
    max_cost: float | None
    max_total_tokens: int | None
    report_path: FilePath | None

    _given: Json
    _model_name: str

    def __init__(self, **settings: Any) -> None:
        self._adopt(settings, "")

    def __setattr__(self, name: str, value: object) -> None:
        self._adopt({**self._given, name: value}, self._model_name)

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self._given.items())
        return f"AgentSettings({', '.join(given)})"

    def model_dump(self) -> Json:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _adopt(self, given: Json, model_name: str) -> None:
        given = {
            name: value
            for name, value in given.items()
            if value is not None or name not in self.__annotations__
        }
        resolved = _resolve(_to_wire(given), model_name)
        compaction = given.get("message_compaction")
        if not isinstance(compaction, MessageCompactionSettings):
            compaction = MessageCompactionSettings(**resolved["message_compaction"])
        own = {"message_compaction": compaction, "_given": given, "_model_name": model_name}
        unset = {"page_extraction_llm": None, "generate_gif": False}
        vars(self).update({**resolved, **unset, **given, **own})

    def _for_model(self, name: str, overrides: Mapping[str, Any]) -> AgentSettings:
        settings = AgentSettings()
        settings._adopt({**self._given, **overrides}, name)
        return settings

    def _wire(self) -> Json:
        return _to_wire({**self._given, "message_compaction": self.message_compaction})


def _to_wire(given: Json) -> Json:
    return {
        name: value._wire() if isinstance(value, MessageCompactionSettings) else value
        for name, value in given.items()
        if name != "page_extraction_llm"
    }


def _resolve(wire: Json, model_name: str = "") -> Json:
    return Call(Handle(), "agent.settings", {"settings": wire, "model": model_name}, dict).run()
