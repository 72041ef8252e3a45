//! The settings that shape a reply, and that a model may do without.

use serde::{Deserialize, Serialize};

use super::providers::Provider;

/// How long a model thinks before it replies. A provider that lacks a level gets its nearest one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReasoningEffort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Temperature,
    TopP,
    Seed,
    Effort,
}

impl Setting {
    pub const ALL: [Self; 4] = [Self::Temperature, Self::TopP, Self::Seed, Self::Effort];

    pub fn name(self) -> &'static str {
        match self {
            Self::Temperature => "temperature",
            Self::TopP => "top_p",
            Self::Seed => "seed",
            Self::Effort => "reasoning_effort",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sampling {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub seed: Option<i64>,
    pub effort: Option<ReasoningEffort>,
}

impl Sampling {
    pub fn has(&self, setting: Setting) -> bool {
        match setting {
            Setting::Temperature => self.temperature.is_some(),
            Setting::TopP => self.top_p.is_some(),
            Setting::Seed => self.seed.is_some(),
            Setting::Effort => self.effort.is_some(),
        }
    }

    pub fn remove(&mut self, setting: Setting) {
        match setting {
            Setting::Temperature => self.temperature = None,
            Setting::TopP => self.top_p = None,
            Setting::Seed => self.seed = None,
            Setting::Effort => self.effort = None,
        }
    }

    /// What the provider's API can express of these, with a warning for the rest.
    pub fn fitted_to(mut self, provider: &Provider) -> Self {
        let prefix = provider.prefix;
        for &setting in provider.lacks {
            if self.has(setting) {
                tracing::warn!("{prefix} takes no {}, so it is not sent", setting.name());
                self.remove(setting);
            }
        }
        let Some(asked) = self.effort else { return self };
        // Of two that are as near, the higher is the likelier to think at all.
        let distance = |level: &ReasoningEffort| (*level as u8).abs_diff(asked as u8);
        let nearest = provider.efforts.iter().rev().copied().min_by_key(distance).unwrap_or(asked);
        if nearest != asked {
            let [asked, sent] = [asked, nearest].map(|level| serde_json::json!(level));
            tracing::warn!("{prefix} has no reasoning_effort {asked}, so {sent} is sent");
        }
        Self { effort: Some(nearest), ..self }
    }
}
