//! The fields that Notte's clients send and webtiller has no use for. Any other is refused.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::parse;
use crate::error::Failure;

/// Of one route.
pub(super) struct Surplus {
    /// The clients send these unasked, or they only describe the request.
    passed_over: &'static [&'static str],
    /// These ask for what is not here, unless they are off or empty. Each has its advice.
    refused: &'static [(&'static str, &'static str)],
}

const LEAVE_OUT: &str = "leave it out";
/// These would reach the server's files or programs.
const NOT_FOR_CALLERS: &str = "a caller may not set it, so leave it out";

pub(super) const SESSION: Surplus = Surplus {
    passed_over: &[
        "solve_captchas",
        "block_ads",
        "screenshot_type",
        "wait_for_authentication",
        "use_file_storage",
        // The client acts on these itself.
        "open_viewer",
        "raise_on_failure",
    ],
    refused: &[
        ("chrome_args", NOT_FOR_CALLERS),
        ("executable_path", NOT_FOR_CALLERS),
        ("cdp_url", NOT_FOR_CALLERS),
        ("user_data_dir", NOT_FOR_CALLERS),
        ("cookie_file", NOT_FOR_CALLERS),
        ("storage_state", NOT_FOR_CALLERS),
        ("downloads_path", NOT_FOR_CALLERS),
        ("aspect_ratio", "give viewport_width and viewport_height"),
        ("profile", "set the session's cookies instead"),
        ("advanced_stealth", LEAVE_OUT),
        ("web_bot_auth", LEAVE_OUT),
        ("auth_ids", "give a vault_id"),
        ("auth_retry", LEAVE_OUT),
    ],
};

pub(super) const ACTION: Surplus = Surplus {
    passed_over: &["category", "description", "text_label", "accessible_name"],
    refused: &[
        ("param", "give the action its `value`"),
        ("option_selector", "give the option's label as `value`"),
        ("force", "a covered or disabled element is never clicked, so leave it out"),
    ],
};

pub(super) const OBSERVATION: Surplus = Surplus {
    passed_over: &["max_nb_actions", "perception_type"],
    refused: &[
        ("min_nb_actions", LEAVE_OUT),
        ("instructions", "`page/act` with dry_run finds an element"),
    ],
};

pub(super) const SCRAPE: Surplus = Surplus {
    passed_over: &[],
    refused: &[("only_images", "give scrape_images"), ("use_link_placeholders", LEAVE_OUT)],
};

/// A vault is known by its id.
pub(super) const VAULT: Surplus = Surplus { passed_over: &["name"], refused: &[] };

impl Surplus {
    pub fn remove_from(&self, fields: &mut Map<String, Value>) -> Result<(), Failure> {
        let off = [Value::Null, json!(false), json!(0), json!(""), json!([])];
        fields.retain(|name, _| !self.passed_over.contains(&name.as_str()));
        for (name, advice) in self.refused {
            if fields.shift_remove(*name).is_some_and(|value| !off.contains(&value)) {
                return Err(Failure::invalid(format!("{name} is not supported; {advice}")));
            }
        }
        Ok(())
    }

    pub fn parse<T: DeserializeOwned>(&self, mut fields: Map<String, Value>) -> Result<T, Failure> {
        self.remove_from(&mut fields)?;
        parse(fields.into())
    }
}
