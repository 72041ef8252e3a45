//! How an agent thinks, remembers and records. `docs/reference/settings.md` is made from this.

use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::output::encoding::Encoding;
use crate::{Detail, Error, Result};
use webtiller_core::in_range;
use webtiller_core::text::nearest;

const MAX_SECONDS: f64 = 86_400.0;
const GIF_FILE: &str = "agent_history.gif";

const MAY_BE_ZERO: [&str; 5] = [
    "max_validations",
    "planning_replan_on_stall",
    "planning_exploration_limit",
    "trigger_char_count",
    "keep_last_items",
];

#[rustfmt::skip]
const ATTRIBUTES: [&str; 16] = [
    "id", "class", "href", "type", "name", "role", "placeholder", "title", "min", "max", "maxlength",
    "required", "readonly", "multiple", "aria-valuemin", "aria-valuemax",
];

/// When the model sees a screenshot. In JSON it is `true`, `"auto"` or `false`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
#[non_exhaustive]
pub enum Vision {
    Always,
    OnRequest,
    Never,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct AgentSettings {
    /// A screenshot, with the ids drawn on it, in every step; with `"auto"` when the model asks;
    /// with `False` never.
    #[schemars(with = "Value")]
    pub use_vision: Vision,
    /// `"low"`, `"high"` or `"auto"`, for providers that take it.
    #[schemars(with = "Value")]
    pub vision_detail_level: Detail,
    /// The rest of a step is also dropped after a failure, a navigation, a change of tab or a new
    /// dialog.
    pub max_actions_per_step: usize,
    /// Failed steps in a row that end the run. A malformed, empty, truncated or refused reply is
    /// one.
    pub max_failures: usize,
    /// One more step, in which the model can only report.
    pub final_response_after_failure: bool,
    /// Asks the model for `thinking`.
    pub use_thinking: bool,
    /// Asks only for `memory` and `action`.
    pub flash_mode: bool,
    /// The model keeps a plan.
    pub enable_planning: bool,
    /// Failures in a row before it is told to plan anew. 0 is never.
    pub planning_replan_on_stall: usize,
    /// Steps without a plan before it is told to make one. 0 is never.
    pub planning_exploration_limit: usize,
    /// Replaces the system prompt.
    pub override_system_message: Option<String>,
    /// Is added to the system prompt.
    pub extend_system_message: Option<String>,
    /// Steps that the model is shown, by default all. Whatever is set, the oldest go at 80,000
    /// characters over the size for compaction.
    pub max_history_items: Option<usize>,
    /// Summarises all but the last 6 steps, once 25 steps have passed and the history has 40,000
    /// characters. `MessageCompactionSettings` changes those.
    #[schemars(with = "Value")]
    pub message_compaction: Compaction,
    /// Tells the model when it repeats an action, or the page stays as it is.
    pub loop_detection_enabled: bool,
    /// How many steps back that looks.
    pub loop_detection_window: usize,
    /// A second call checks a claim of success. A rejected claim goes back to the model. A run that
    /// ends rejected has failed. A judge that fails is asked again, as the fallback model if there is
    /// one, and after that the run ends unverified, without success.
    pub use_judge: bool,
    /// The right answer, or the criteria, for the judge.
    pub ground_truth: Option<String>,
    /// Every request and reply in one JSON file, with `"version": 1`.
    pub save_conversation_path: Option<PathBuf>,
    /// That file's encoding.
    pub save_conversation_path_encoding: String,
    /// Where to save the run's screenshots as an animation. `True` is `agent_history.gif`.
    pub generate_gif: Option<PathBuf>,
    /// The HTML attributes shown with the controls.
    pub include_attributes: Vec<String>,
    /// Seconds for one call; by default 30 for Gemini and 90 for o3. A `Chat` that was given a
    /// shorter `timeout` keeps it.
    pub llm_timeout: Option<f64>,
    /// Seconds for a step, without the time spent waiting for a person.
    pub step_timeout: f64,
    /// Prices `history.usage`. Tokens are always counted.
    pub calculate_cost: bool,
    /// Characters of the page in a request.
    pub max_clickable_elements_length: usize,
    /// A budget in US dollars, checked before each step. An unknown cost ends the run.
    pub max_cost: Option<f64>,
    /// A budget of tokens, checked before each step.
    pub max_total_tokens: Option<u64>,
    /// One HTML page with the screenshots, actions, time and cost.
    pub report_path: Option<PathBuf>,
}

/// When and how older history is summarised.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Compaction {
    pub enabled: bool,
    pub compact_every_n_steps: usize,
    pub trigger_char_count: usize,
    pub keep_last_items: usize,
    pub summary_max_chars: usize,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            use_vision: Vision::Always,
            vision_detail_level: Detail::Auto,
            max_actions_per_step: 5,
            max_failures: 5,
            final_response_after_failure: true,
            use_thinking: true,
            flash_mode: false,
            enable_planning: true,
            planning_replan_on_stall: 3,
            planning_exploration_limit: 5,
            override_system_message: None,
            extend_system_message: None,
            max_history_items: None,
            message_compaction: Compaction::default(),
            loop_detection_enabled: true,
            loop_detection_window: 20,
            use_judge: true,
            ground_truth: None,
            save_conversation_path: None,
            save_conversation_path_encoding: "utf-8".to_owned(),
            generate_gif: None,
            include_attributes: ATTRIBUTES.map(str::to_owned).into(),
            llm_timeout: None,
            step_timeout: 180.0,
            calculate_cost: false,
            max_clickable_elements_length: 40_000,
            max_cost: None,
            max_total_tokens: None,
            report_path: None,
        }
    }
}

impl Default for Compaction {
    fn default() -> Self {
        Self {
            enabled: true,
            compact_every_n_steps: 25,
            trigger_char_count: 40_000,
            keep_last_items: 6,
            summary_max_chars: 6000,
        }
    }
}

impl AgentSettings {
    /// Reads and checks settings by name. `null` means the default.
    pub fn from_json(given: &Value) -> Result<Self> {
        let mut given = given.as_object().cloned().unwrap_or_default();
        if let Some(gif @ Value::Bool(_)) = given.get_mut("generate_gif") {
            *gif = if *gif == true { GIF_FILE.into() } else { Value::Null };
        }
        let compaction = match given.shift_remove("message_compaction") {
            Some(Value::Bool(enabled)) => Compaction { enabled, ..Compaction::default() },
            Some(Value::Object(fields)) => by_name(fields)?,
            None | Some(Value::Null) => Compaction::default(),
            _ => {
                return Err(Error::invalid(
                    "message_compaction is not valid; give its settings, true or false",
                ));
            }
        };
        let settings = Self { message_compaction: compaction, ..by_name(given)? };
        settings.validate().map(|()| settings)
    }

    /// Fails if a setting is out of range.
    pub fn validate(&self) -> Result<()> {
        let compaction = &self.message_compaction;
        for (name, value, least, most) in [
            ("max_actions_per_step", self.max_actions_per_step, 1, 100),
            ("max_failures", self.max_failures, 1, 10_000),
            ("max_history_items", self.max_history_items.unwrap_or(1), 1, usize::MAX),
            ("loop_detection_window", self.loop_detection_window, 2, 10_000),
            ("max_clickable_elements_length", self.max_clickable_elements_length, 1, usize::MAX),
            ("max_total_tokens", self.max_total_tokens.unwrap_or(1) as usize, 1, usize::MAX),
            ("the length of include_attributes", self.include_attributes.len(), 0, 200),
            ("compact_every_n_steps", compaction.compact_every_n_steps, 1, usize::MAX),
            ("summary_max_chars", compaction.summary_max_chars, 1, 1_000_000),
        ] {
            in_range(name, value, least, most)?;
        }
        in_range("llm_timeout", self.llm_timeout.unwrap_or(1.0), 0.001, MAX_SECONDS)?;
        in_range("step_timeout", self.step_timeout, 0.001, MAX_SECONDS)?;
        in_range("max_cost", self.max_cost.unwrap_or(1.0), 0.000_001, 1e9)?;
        if self.ground_truth.is_some() && !self.use_judge {
            return Err(Error::invalid("only the judge reads ground_truth; turn use_judge on"));
        }
        Encoding::named(&self.save_conversation_path_encoding).map(drop)
    }

    /// The time that one call of the model with this name may take.
    pub fn llm_timeout_for(&self, model: &str) -> Duration {
        let model = model.to_lowercase();
        let is_o3 = model.split(|each: char| !each.is_alphanumeric()).any(|word| word == "o3");
        let usual = match () {
            () if model.contains("gemini") => 30.0,
            () if is_o3 => 90.0,
            () => 60.0,
        };
        Duration::try_from_secs_f64(self.llm_timeout.unwrap_or(usual)).unwrap_or_default()
    }

    pub(crate) fn plans(&self) -> bool {
        self.enable_planning && !self.flash_mode
    }

    pub(crate) fn wants_cost(&self) -> bool {
        self.calculate_cost || self.max_cost.is_some() || self.report_path.is_some()
    }
}

pub(crate) fn by_name<T: Default + Serialize + DeserializeOwned>(
    mut given: Map<String, Value>,
) -> Result<T> {
    let defaults = json!(T::default());
    let known = || defaults.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    for (name, value) in &given {
        if defaults.get(name).is_none() {
            let nearest = nearest(name, known()).unwrap_or_default();
            return Err(Error::invalid(format!(
                "{name} is not a setting; the nearest is {nearest}"
            )));
        }
        if value.as_f64().is_some_and(f64::is_sign_negative) {
            let least = if MAY_BE_ZERO.contains(&name.as_str()) { 0 } else { 1 };
            return Err(Error::invalid(format!(
                "{name} cannot be {value}; the nearest valid value is {least}"
            )));
        }
    }
    given.retain(|_, value| !value.is_null());
    serde_path_to_error::deserialize(Value::Object(given)).map_err(|error| {
        Error::invalid(format!("{} is not valid: {}", error.path(), error.inner()))
    })
}

impl TryFrom<Value> for Vision {
    type Error = &'static str;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        let mut modes = [Self::Always, Self::OnRequest, Self::Never].into_iter();
        modes.find(|mode| json == Value::from(*mode)).ok_or("give true, false or \"auto\"")
    }
}

impl From<Vision> for Value {
    fn from(mode: Vision) -> Self {
        match mode {
            Vision::Always => true.into(),
            Vision::OnRequest => "auto".into(),
            Vision::Never => false.into(),
        }
    }
}
