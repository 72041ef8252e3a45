//! Writes a step's request. What changes least comes first, so that providers can cache it.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use super::reply;
use crate::{AgentSettings, Detail, Message, Part, Role};
use webtiller_core::text::pattern;

pub(crate) const PAGE_GUIDE: &str = include_str!("prompts/page.txt");
const SYSTEM: &str = include_str!("prompts/system.txt");

static SECTION_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names =
        "task|given|history|plan|files|results|earlier_pages|page|notes|answer|ground_truth|output";
    pattern(&format!(r"(?i)<(\s*/?\s*(?:{names})\s*>)"))
});

pub(super) fn system(settings: &AgentSettings) -> String {
    let usual = || {
        let fields: String = reply::fields(settings)
            .map(|(name, meaning)| format!("- {name}: {meaning}\n"))
            .collect();
        let acting = SYSTEM.replace("{max_actions}", &settings.max_actions_per_step.to_string());
        format!(
            "{acting}\n{PAGE_GUIDE}\n# Your reply's fields\n{fields}- action: objects such as {{\"type\":\"click\",\"id\":\"B2\"}}"
        )
    };
    let base = settings.override_system_message.clone().unwrap_or_else(usual);
    settings.extend_system_message.iter().fold(base, |base, more| format!("{base}\n\n{more}"))
}

/// A message in tagged sections.
#[derive(Default)]
pub(crate) struct Sections(String);

impl Sections {
    /// An empty section is left out. No text in one can close it, or open another.
    pub fn add(mut self, tag: &str, text: &str) -> Self {
        if !text.trim().is_empty() {
            let text = SECTION_TAG.replace_all(text.trim_end(), "‹$1");
            let _ = writeln!(self.0, "<{tag}>\n{text}\n</{tag}>");
        }
        self
    }

    pub fn then(self, more: Self) -> Self {
        Self(self.0 + &more.0)
    }

    /// `images` are PNG or JPEG in base64.
    pub fn message(self, images: Vec<String>, detail: Detail) -> Message {
        let mut message = Message::new(Role::User, self.0);
        message.parts.extend(images.into_iter().map(|base64| {
            let kind = if base64.starts_with("iVBOR") { "png" } else { "jpeg" };
            Part::Image { media_type: format!("image/{kind}"), base64, detail }
        }));
        message
    }
}

/// The one address that a task names, if it names exactly one.
pub(crate) fn lone_url(task: &str) -> Option<&str> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:^|[\s(<"'])((?:https?://|www\.)[^\s<>"]+)"#));
    let mut found = ADDRESS.captures_iter(task).filter_map(|found| found.get(1)).map(|found| {
        let url = found.as_str().trim_end_matches(['.', ',', ';', ':', '!', '?', '\'']);
        if url.contains('(') { url } else { url.trim_end_matches(')') }
    });
    let first = found.next()?;
    (found.all(|other| other == first) && !first.contains("{{")).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_address_is_taken_from_a_task() {
        assert_eq!(lone_url("Open (https://a.test/x?y=1)."), Some("https://a.test/x?y=1"));
        assert_eq!(lone_url("Read https://a.test/b_(c), then stop"), Some("https://a.test/b_(c)"));
        assert_eq!(lone_url("Compare https://a.test and www.b.test"), None);
        assert_eq!(lone_url("Write to ada@www.a.test"), None);
    }
}
