//! browser-use's and Notte's names for our tools and their parameters.

use serde_json::{Map, Value};

/// Their name, and ours. The first of ours is what a call means, unless its parameters say otherwise.
const TOOLS: &[(&str, &[&str])] = &[
    ("navigate", &["goto", "goto_new_tab"]),
    ("go_to_url", &["goto", "goto_new_tab"]),
    ("open_tab", &["goto_new_tab"]),
    ("search_google", &["search"]),
    ("click_element_by_index", &["click"]),
    ("input", &["fill"]),
    ("input_text", &["fill"]),
    ("send_keys", &["press_key"]),
    ("scroll", &["scroll_down", "scroll_up"]),
    ("select_dropdown", &["select_dropdown_option"]),
    ("switch", &["switch_tab"]),
    ("close", &["close_tab"]),
    ("evaluate", &["evaluate_js"]),
    ("completion", &["done"]),
];

/// Our tool or any, their parameter, and ours.
const PARAMETERS: &[(&str, &str, &str)] = &[
    ("*", "index", "id"),
    ("*", "tab_id", "tab_index"),
    ("fill", "text", "value"),
    ("fill", "clear", "clear_before_fill"),
    ("select_dropdown_option", "text", "value"),
    ("press_key", "keys", "key"),
    ("upload_file", "path", "file_path"),
    ("done", "text", "answer"),
    ("done", "data", "answer"),
];

/// browser-use scrolls in pages, of about this many pixels.
const PAGE_PIXELS: f64 = 700.0;
const USUAL_WAIT_MS: u64 = 3000;

pub(super) fn names_for(alias: &str) -> &'static [&'static str] {
    TOOLS.iter().find(|(theirs, _)| *theirs == alias).map_or(&[], |(_, ours)| ours)
}

/// Rewrites a call's parameters into ours, and returns our name for it.
pub(super) fn translate(name: &str, parameters: &mut Map<String, Value>) -> String {
    let mut take = |name: &str| parameters.shift_remove(name);
    let name = match names_for(name) {
        [usual, other] if name == "scroll" => {
            if take("down") == Some(false.into()) {
                other
            } else {
                usual
            }
        }
        [usual, other] => {
            if take("new_tab") == Some(true.into()) {
                other
            } else {
                usual
            }
        }
        [ours] => ours,
        _ => name,
    };
    let mut scale = |theirs: &str, ours: &str, factor: f64| {
        if let Some(number) = parameters.get(theirs).and_then(Value::as_f64) {
            parameters.shift_remove(theirs);
            parameters.insert(ours.to_owned(), ((number * factor) as u64).into());
        }
    };
    scale("seconds", "time_ms", 1000.0);
    scale("pages", "amount", PAGE_PIXELS);
    for (_, theirs, ours) in PARAMETERS.iter().filter(|(tool, ..)| ["*", name].contains(tool)) {
        if let Some(value) = parameters.shift_remove(*theirs) {
            parameters.insert((*ours).to_owned(), value);
        }
    }
    if name == "wait" {
        parameters.entry("time_ms").or_insert(USUAL_WAIT_MS.into());
    }
    if name == "done" {
        parameters.entry("success").or_insert(true.into());
    }
    name.to_owned()
}
