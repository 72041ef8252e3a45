//! The page as a model reads it, and what is new on it.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use indexmap::IndexMap;
use serde_json::Value;

use crate::{AgentSettings, Element, Observation, Result, Session};
use webtiller_core::text::{clipped, one_line};

/// Text beyond the viewport is added up to this length, which saves most steps of scrolling.
const SURROUNDINGS_CHARS: usize = 5000;
const MAX_ATTRIBUTE_CHARS: usize = 48;
const MAX_LINK_CHARS: usize = 100;
const MAX_URL_CHARS: usize = 500;
const MAX_TABS: usize = 30;
const MAX_NEWS_CHARS: usize = 320;
const MAX_NEWS_LINE_CHARS: usize = 120;
/// Attributes help where names do not. They get a share of the prompt that follows the page's text.
const MIN_ATTRIBUTES_CHARS: usize = 3000;

pub(crate) struct View {
    /// Masked for a model.
    pub page: Observation,
    /// Of the elements in the viewport, and the nameless. Those with the same markup share a line.
    attributes: Vec<String>,
    limit: usize,
}

impl View {
    pub async fn take(session: &Session, settings: &AgentSettings) -> Result<Self> {
        let limit = settings.max_clickable_elements_length;
        let mut page = session.observe_unmasked(None).await?;
        let wider = SURROUNDINGS_CHARS.min(limit);
        if (page.more_above || page.more_below) && page.text.chars().count() < wider {
            let fingerprint = page.fingerprint;
            page = session.observe_unmasked(Some(wider)).await?;
            page.fingerprint = fingerprint;
        }
        let names = &settings.include_attributes;
        let is_described = |each: &&Element| each.traits.zone == 0 || each.name.is_empty();
        let described: Vec<_> = page.elements.iter().filter(is_described).collect();
        let values = session.attributes(&described, names).await?;
        let mask = session.model_mask();
        let mut ids_by_markup: IndexMap<String, String> = IndexMap::new();
        for (element, values) in described.iter().zip(values) {
            let telling =
                values.iter().filter(|(_, value)| *value != element.name || value.is_empty());
            let pairs: String =
                telling.map(|(name, value)| attribute(name, &mask.redact(value))).collect();
            if !pairs.is_empty() || element.name.is_empty() {
                *ids_by_markup.entry(format!("<{}{pairs}>", element.tag)).or_default() +=
                    &format!("{} ", element.id);
            }
        }
        let attributes = ids_by_markup.into_iter().map(|(markup, ids)| ids + &markup).collect();
        mask.apply(&mut page);
        Ok(Self { page, attributes, limit })
    }

    /// `earlier` is the last step's view, against which new lines are marked.
    pub fn render(&self, earlier: Option<&Self>) -> String {
        let page = &self.page;
        let mut out =
            format!("URL: {}\nTitle: {}\n", clipped(&page.url, MAX_URL_CHARS), page.title);
        for tab in page.tabs.iter().filter(|_| page.tabs.len() > 1).take(MAX_TABS) {
            let current = if tab.current { " (current)" } else { "" };
            let (title, url) = (clipped(&tab.title, 60), clipped(&tab.url, MAX_LINK_CHARS));
            let _ = writeln!(out, "Tab {}{current}: {title} {url}", tab.index);
        }
        let (width, height) = (page.viewport.width, page.viewport.height);
        let _ = writeln!(out, "Viewport: {width}x{height}{}", self.scrolling());
        let new: HashSet<_> =
            earlier.map(|earlier| self.new_lines(earlier)).into_iter().flatten().collect();
        let lines = page.text.lines().map(|line| match line {
            _ if new.contains(line) => format!("\n+ {line}"),
            // The page's own plus sign is no mark.
            _ if line.starts_with('+') => format!("\n {line}"),
            _ => format!("\n{line}"),
        });
        let text: String = lines.collect();
        let length = text.chars().count();
        out += &clipped(if text.is_empty() { "\n(nothing is shown)" } else { &text }, self.limit);
        if length > self.limit {
            out += "\n(cut short: scroll, or search the page)";
        }
        let mut room = self.limit.saturating_sub(length).min(length.max(MIN_ATTRIBUTES_CHARS));
        let mut heading = "\n\nAttributes:";
        for line in self.attributes_by_need() {
            let Some(left) = room.checked_sub(line.chars().count() + 1) else { break };
            let _ = write!(out, "{}\n{line}", std::mem::take(&mut heading));
            room = left;
        }
        out
    }

    /// Links come last: there are many, and their names mostly say enough.
    fn attributes_by_need(&self) -> impl Iterator<Item = &String> {
        let of = |links| self.attributes.iter().filter(move |line| line.starts_with('L') == links);
        of(false).chain(of(true))
    }

    fn scrolling(&self) -> &'static str {
        match (self.page.more_above, self.page.more_below) {
            (true, true) => "; the page or an area of it can scroll up and down",
            (true, false) => "; the page or an area of it can scroll up",
            (false, true) => "; the page or an area of it can scroll down",
            (false, false) => "",
        }
    }

    fn new_lines(&self, earlier: &Self) -> Vec<&str> {
        if self.page.document != earlier.page.document {
            return Vec::new();
        }
        let mut known: HashMap<&str, usize> = HashMap::new();
        earlier.page.text.lines().for_each(|line| *known.entry(line).or_default() += 1);
        let is_new = |line: &&str| match known.get_mut(*line).filter(|count| **count > 0) {
            Some(count) => {
                *count -= 1;
                false
            }
            None => {
                !(line.starts_with('(')
                    && ["viewport)", "above)", "below)"].iter().any(|end| line.ends_with(end)))
            }
        };
        self.page.text.lines().filter(is_new).collect()
    }

    pub fn is_as(&self, earlier: &Self) -> bool {
        let state =
            |view: &Self| (view.page.viewport, view.page.document.clone(), view.page.tabs.len());
        self.page.fingerprint == earlier.page.fingerprint
            && state(self) == state(earlier)
            && self.attributes == earlier.attributes
    }

    /// What the last step brought about, in a line for the history.
    pub fn news(&self, earlier: &Self) -> Option<String> {
        let lines = self.new_lines(earlier);
        let lines = lines.iter().map(|line| clipped(&one_line(line), MAX_NEWS_LINE_CHARS));
        let new = clipped(&lines.collect::<Vec<_>>().join(" / "), MAX_NEWS_CHARS);
        let shown = (!new.is_empty()).then(|| format!("Then shown: {new}"));
        if self.page.url != earlier.page.url || self.page.document != earlier.page.document {
            let title = Value::from(clipped(&self.page.title, 80));
            let place = format!("Then at {} {title}", clipped(&self.page.url, 2 * MAX_LINK_CHARS));
            Some(place + &shown.map(|shown| format!("\n{shown}")).unwrap_or_default())
        } else if self.is_as(earlier) {
            Some("No text or control changed".to_owned())
        } else {
            let restyled = self.attributes != earlier.attributes
                && self.page.viewport == earlier.page.viewport;
            shown.or(restyled.then(|| "Then the attributes of controls changed".to_owned()))
        }
    }
}

fn attribute(name: &str, value: &str) -> String {
    let limit = if matches!(name, "href" | "src") { MAX_LINK_CHARS } else { MAX_ATTRIBUTE_CHARS };
    match (name, clipped(&one_line(value), limit).as_str()) {
        ("class" | "id" | "href" | "title" | "placeholder", "") => String::new(),
        (_, "") => format!(" {name}"),
        (_, value) => format!(" {name}={}", Value::from(value)),
    }
}
