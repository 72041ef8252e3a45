//! A Word file is a zip archive of XML parts. A paragraph becomes a line, and so does a table's row.

use std::io::{BufReader, Cursor, Read};

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::{MAX_TEXT_BYTES, Outcome, TOO_LONG};

const DAMAGED: &str = "the Word file is damaged";
/// How the names of the parts with text begin, and the heading that each gets.
const PARTS: [(&str, &str); 6] = [
    ("word/document", ""),
    ("word/header", "[Header]\n"),
    ("word/footer", "[Footer]\n"),
    ("word/footnotes", "[Footnotes]\n"),
    ("word/endnotes", "[Endnotes]\n"),
    ("word/comments", "[Comments]\n"),
];
/// A second copy for older programs, text that was deleted or moved away, and tab stops.
const LEFT_OUT: [&str; 5] = ["Fallback", "del", "moveFrom", "pPrChange", "tabs"];

pub fn text(bytes: &[u8]) -> Outcome {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| DAMAGED)?;
    let mut names: Vec<_> = archive.file_names().flatten().map(|name| name.to_string()).collect();
    names.retain(|name| name.ends_with(".xml"));
    names.sort();
    if !names.iter().any(|name| name.starts_with(PARTS[0].0)) {
        return Err("it is an archive, but not a Word file");
    }
    let mut text = String::new();
    for (start, heading) in PARTS {
        for name in names.iter().filter(|name| name.starts_with(start)) {
            let part = archive.by_name(name).map_err(|_| DAMAGED)?;
            let lines = text_of(part, MAX_TEXT_BYTES.saturating_sub(text.len()))?;
            if !lines.trim().is_empty() {
                text += &format!("{heading}{}\n\n", lines.trim());
            }
        }
    }
    match text.trim_end() {
        "" => Err("the Word file has no text, and text in pictures cannot be read"),
        text => Ok(text.to_owned()),
    }
}

fn text_of(part: impl Read, room: usize) -> Outcome {
    let (mut reader, mut buffer) = (Reader::from_reader(BufReader::new(part)), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let (mut text, mut is_text, mut open_cells) = (String::new(), false, 0_usize);
    while text.len() <= room {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(|_| DAMAGED)? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                name if LEFT_OUT.contains(&name) => {
                    reader.read_to_end_into(tag.name(), &mut Vec::new()).map_err(|_| DAMAGED)?;
                }
                "t" => is_text = true,
                "tc" => open_cells += 1,
                "tab" | "ptab" => text.push('\t'),
                "br" | "cr" => text.push(if open_cells > 0 { ' ' } else { '\n' }),
                "noBreakHyphen" => text.push('-'),
                "numPr" => text += "- ",
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => is_text = false,
                "p" => text.push(if open_cells > 0 { ' ' } else { '\n' }),
                "tc" => {
                    open_cells = open_cells.saturating_sub(1);
                    text += "| ";
                }
                "tr" => {
                    text.truncate(text.strip_suffix("| ").unwrap_or(&text).trim_end().len());
                    text.push('\n');
                }
                _ => {}
            },
            Event::Text(piece) if is_text => text += &piece.xml10_content(),
            Event::CData(piece) if is_text => text += &piece.xml10_content(),
            Event::GeneralRef(entity) if is_text => {
                text.extend(entity.resolve_char_ref().ok().flatten());
                text.extend(resolve_predefined_entity(&entity.xml10_content()));
            }
            Event::Eof => return Ok(text),
            _ => {}
        }
    }
    Err(TOO_LONG)
}
