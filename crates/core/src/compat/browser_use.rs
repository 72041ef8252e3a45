//! browser-use's names for our commands, their parameters, and secrets.

use serde_json::{Map, Value};

/// `<secret>name</secret>` is a placeholder.
pub const SECRET_TAG: &str = "secret";
/// A secret whose name ends so is a TOTP key, and its code is what is typed.
pub const TOTP_SUFFIX: &str = "bu_2fa_code";

/// The functions of its code cells: each with its parameters, and with a description where its
/// command's would not do.
#[rustfmt::skip]
pub const CELL_FUNCTIONS: &[(&str, &str, &str)] = &[
    ("navigate", "url, new_tab=False", ""),
    ("wait", "seconds=3", ""),
    ("input_text", "index, text, clear=True, press_enter=False", "Fills a field."),
    ("select_dropdown", "index, text", ""),
    ("send_keys", "keys", ""),
    ("scroll", "down=True, pages=1.0, index=None", "Raises at the end."),
    ("upload_file", "index, path", ""),
    ("switch", "tab_id", ""),
    ("close", "tab_id", "Closes a tab."),
    ("save_as_pdf", r#"file_name=None, print_background=True, landscape=False, scale=1.0, paper_format="Letter""#, ""),
    ("get_selector_from_index", "index", ""),
    ("evaluate", "code, variables=None", "Gives the JSON value of JavaScript: an expression, or statements with `return`. \
        It sees `variables` as `params`. Refused on a site once a secret has been typed there."),
    ("done", "text, success=True, files_to_display=None", "Ends the run. No function works after it."),
];
/// What its cells call the parameter `id`.
pub const ID_PARAMETER: &str = "index";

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
    ("get_selector_from_index", &["get_selector"]),
    ("completion", &["done"]),
];

/// Our tool or any, their parameter, and ours.
const PARAMETERS: &[(&str, &str, &str)] = &[
    ("*", ID_PARAMETER, "id"),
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

pub fn names_for(alias: &str) -> &'static [&'static str] {
    TOOLS.iter().find(|(theirs, _)| *theirs == alias).map_or(&[], |(_, ours)| ours)
}

/// Rewrites a call's parameters into ours, and returns our name for it.
pub fn translate(name: &str, parameters: &mut Map<String, Value>) -> String {
    let name = match names_for(name) {
        [usual, other] => {
            let (switch, when) = if name == "scroll" { ("down", false) } else { ("new_tab", true) };
            if parameters.shift_remove(switch) == Some(when.into()) { other } else { usual }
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
