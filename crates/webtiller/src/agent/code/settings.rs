//! How a CodeAgent runs. `docs/reference/settings.md` is made from this.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::settings::by_name;
use crate::{AgentSettings, Error, Result, Vision};
use webtiller_core::in_range;

/// What runs the cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interpreter {
    /// A subset of Python, in a child process that reaches only the browser and the run's files.
    Sandbox,
    /// All of Python, with all of the user's rights.
    Cpython,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct CodeSettings {
    /// Failed cells or unusable replies in a row that end the run.
    pub max_failures: usize,
    /// How many claims of success a judge checks. A rejected one goes back to the model, and stays
    /// rejected if it is only repeated.
    pub max_validations: usize,
    /// Shows the model a screenshot after each cell.
    pub use_vision: bool,
    /// Is added to the system prompt.
    pub extend_system_message: Option<String>,
    /// `"cpython"` is all of Python, with your packages **and all of your rights**.
    #[schemars(with = "Value")]
    pub interpreter: Interpreter,
    /// The `webtiller` binary, or the Python. By default, the one beside the Python package or on
    /// PATH.
    pub executable: Option<PathBuf>,
    /// Seconds for a cell, without the time spent waiting for a person.
    pub cell_timeout: f64,
    /// Seconds of computing in a sandboxed cell, by default 30.
    pub cell_cpu_seconds: Option<f64>,
    /// For all variables of the sandbox, by default 512.
    pub cell_memory_mb: Option<usize>,
    /// Seconds for one call, by default as an Agent's.
    pub llm_timeout: Option<f64>,
    /// Prices `history.usage`. Tokens are always counted.
    pub calculate_cost: bool,
    /// A budget in US dollars, checked before each step. An unknown cost ends the run.
    pub max_cost: Option<f64>,
    /// A budget of tokens, checked before each step.
    pub max_total_tokens: Option<u64>,
    /// Every request and reply in one JSON file, with `"version": 1`.
    pub save_conversation_path: Option<PathBuf>,
    /// One HTML page with the screenshots, actions, time and cost.
    pub report_path: Option<PathBuf>,
}

impl Default for CodeSettings {
    fn default() -> Self {
        Self {
            max_failures: 8,
            max_validations: 1,
            use_vision: true,
            extend_system_message: None,
            interpreter: Interpreter::Sandbox,
            executable: None,
            cell_timeout: 600.0,
            cell_cpu_seconds: None,
            cell_memory_mb: None,
            llm_timeout: None,
            calculate_cost: false,
            max_cost: None,
            max_total_tokens: None,
            save_conversation_path: None,
            report_path: None,
        }
    }
}

impl CodeSettings {
    /// Reads and checks settings by name. `null` means the default.
    pub fn from_json(given: &Value) -> Result<Self> {
        let settings: Self = by_name(given.as_object().cloned().unwrap_or_default())?;
        settings.validate().map(|()| settings)
    }

    /// Fails if a setting is out of range.
    pub fn validate(&self) -> Result<()> {
        in_range("cell_timeout", self.cell_timeout, 0.001, 86_400.0)?;
        in_range("cell_cpu_seconds", self.cell_cpu_seconds(), 0.05, 86_400.0)?;
        in_range("cell_memory_mb", self.cell_memory_mb(), 16, 1 << 20)?;
        let is_capped = self.cell_cpu_seconds.is_some() || self.cell_memory_mb.is_some();
        if is_capped && self.interpreter == Interpreter::Cpython {
            return Err(Error::invalid(
                "only the sandbox has cell_cpu_seconds and cell_memory_mb; use cell_timeout with cpython",
            ));
        }
        self.for_the_loop().validate()
    }

    pub(super) fn cell_cpu_seconds(&self) -> f64 {
        self.cell_cpu_seconds.unwrap_or(30.0)
    }

    pub(super) fn cell_memory_mb(&self) -> usize {
        self.cell_memory_mb.unwrap_or(512)
    }

    pub(super) fn program(&self) -> &Path {
        self.executable.as_deref().unwrap_or(match self.interpreter {
            Interpreter::Sandbox => crate::sandbox::binary(),
            Interpreter::Cpython => Path::new(webtiller_core::sys::PYTHON),
        })
    }

    pub(super) fn for_the_loop(&self) -> AgentSettings {
        let usual = AgentSettings::default();
        AgentSettings {
            max_failures: self.max_failures,
            final_response_after_failure: false,
            use_vision: if self.use_vision { Vision::Always } else { Vision::Never },
            extend_system_message: self.extend_system_message.clone(),
            llm_timeout: self.llm_timeout,
            step_timeout: self.llm_timeout.unwrap_or_default().max(usual.step_timeout),
            calculate_cost: self.calculate_cost,
            max_cost: self.max_cost,
            max_total_tokens: self.max_total_tokens,
            save_conversation_path: self.save_conversation_path.clone(),
            report_path: self.report_path.clone(),
            ..usual
        }
    }
}
