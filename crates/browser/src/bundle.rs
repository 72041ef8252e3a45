//! The page scripts as one, which every new document must receive and parse.

use std::sync::LazyLock;

macro_rules! modules {
    ($($name:ident)*) => { [$(include_str!(concat!("../page/", stringify!($name), ".js"))),*] };
}

/// Each module is in a block of its own, with its exports as shared variables.
pub(crate) static ENGINE: LazyLock<String> = LazyLock::new(|| {
    let modules = modules! {
        dom geometry changes shadows text roles names calendar surroundings identity cover scroll walk
        entries aim segments fields sliders files observe choices forms selectors notices submission
        settle scrape marks markup describe effect conceal engine
    };
    let blocks: String = modules.iter().map(|module| as_block(module)).collect();
    as_ascii(&format!(
        "globalThis.webtiller ??= (() => {{\n'use strict';\n{blocks}return engine;\n}})()"
    ))
});

/// Leaves out imports, indentation and the lines that are only a comment.
fn as_block(module: &str) -> String {
    let mut block = String::from("{\n");
    let mut skipped_until = None;
    for line in module.lines().map(str::trim_start) {
        let is_a_comment =
            line.starts_with("/*") && line.split_once("*/").is_none_or(|(_, rest)| rest.is_empty());
        let opened = is_a_comment.then_some("*/").or(line.starts_with("import ").then_some(";"));
        if let Some(end) = skipped_until.or(opened) {
            skipped_until = (!line.ends_with(end)).then_some(end);
        } else if let Some(constant) = line.strip_prefix("export const ") {
            block += &format!("var {constant}\n");
        } else if let Some(declaration) = line.strip_prefix("export ") {
            let mut words = declaration.split([' ', '(', '*']);
            let name = words.find(|word| !matches!(*word, "" | "async" | "function" | "class"));
            block += &format!("var {} = {declaration}\n", name.unwrap_or_default());
        } else if !line.starts_with("//") {
            block.extend([line, "\n"]);
        }
    }
    block + "}\n"
}

/// One other character would make Chromium carry the whole script as UTF-16.
fn as_ascii(script: &str) -> String {
    let written = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    script.encode_utf16().map(written).collect()
}
