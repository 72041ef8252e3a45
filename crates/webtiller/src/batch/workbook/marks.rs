//! What calamine does not tell of a sheet: its hidden rows, and formulas that were never worked out.

use std::collections::HashSet;
use std::io::{BufReader, Cursor};
use std::ops::RangeInclusive;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;

use super::damaged;
use crate::Result;

const WORKBOOK: &str = "xl/workbook.xml";

/// Lines and columns count from 0.
#[derive(Default)]
pub(super) struct Marks {
    pub hidden: HashSet<u32>,
    pub uncalculated: Vec<(u32, u32)>,
    /// The lines below the header of each filter that is in use.
    filtered: Vec<RangeInclusive<u32>>,
}

struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|each| each.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

fn is_on(tag: &BytesStart, name: &str) -> bool {
    matches!(attribute(tag, name).as_deref(), Some("1" | "true"))
}

/// The line and column of "B7".
fn place(cell: &str) -> Option<(u32, u32)> {
    let cell = cell.replace('$', "");
    let (letters, digits) = cell.split_at(cell.find(|each: char| each.is_ascii_digit())?);
    let column = letters.chars().try_fold(0u32, |sum, each| {
        sum.checked_mul(26)?.checked_add(each.to_digit(36)?.checked_sub(9)?)
    });
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column?.checked_sub(1)?))
}

impl Package<'_> {
    /// A part that is not there has no events.
    fn read(&mut self, part: &str, mut visit: impl FnMut(Event)) -> Result<()> {
        let Ok(file) = self.0.by_name(part) else { return Ok(()) };
        let (mut reader, mut buffer) = (Reader::from_reader(BufReader::new(file)), Vec::new());
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Eof => return Ok(()),
                event => visit(event),
            }
            buffer.clear();
        }
    }

    /// The parts that this one refers to, each with its id.
    fn related(&mut self, part: &str) -> Result<Vec<(String, String)>> {
        let (folder, name) = part.rsplit_once('/').unwrap_or_default();
        let path = |target: String| match (target.strip_prefix('/'), target.strip_prefix("../")) {
            (Some(absolute), _) => absolute.to_owned(),
            (_, Some(beside)) => format!("xl/{beside}"),
            _ => format!("{folder}/{target}"),
        };
        let mut found = Vec::new();
        self.read(&format!("{folder}/_rels/{name}.rels"), |event| {
            if let Event::Start(tag) = event {
                found.extend(attribute(&tag, "Id").zip(attribute(&tag, "Target").map(path)));
            }
        })?;
        Ok(found)
    }
}

impl Marks {
    pub fn of(bytes: &[u8], sheet: &str) -> Result<Self> {
        let mut package = Package(ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?);
        let (mut id, mut awaits_calculation) = (None, false);
        package.read(WORKBOOK, |event| match event {
            Event::Start(tag)
                if tag.local_name().as_ref() == "sheet"
                    && attribute(&tag, "name").as_deref() == Some(sheet) =>
            {
                id = attribute(&tag, "id")
            }
            Event::Start(tag) => awaits_calculation |= is_on(&tag, "fullCalcOnLoad"),
            _ => {}
        })?;
        let parts = package.related(WORKBOOK)?;
        let found = parts.iter().find(|(each, _)| Some(each) == id.as_ref());
        let (_, part) = found.ok_or_else(|| damaged("its sheet is missing"))?;
        let mut marks = Self::default();
        marks.read(&mut package, part, awaits_calculation)?;
        let tables = package.related(part)?.into_iter().map(|(_, table)| table);
        for table in tables.filter(|table| table.starts_with("xl/tables/")).collect::<HashSet<_>>()
        {
            marks.read(&mut package, &table, false)?;
        }
        Ok(marks)
    }

    pub fn is_filtered_out(&self, line: u32) -> bool {
        self.hidden.contains(&line) && self.filtered.iter().any(|lines| lines.contains(&line))
    }

    /// A script that cannot work a formula out stores no value, or a 0 with a request to calculate.
    fn read(&mut self, package: &mut Package, part: &str, awaits_calculation: bool) -> Result<()> {
        let (mut next_line, mut next_column, mut filter) = (0u32, 0u32, None);
        let (mut has_formula, mut has_value, mut in_value) = (false, false, false);
        package.read(part, |event| match event {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "row" => {
                    let given = attribute(&tag, "r").and_then(|number| number.parse::<u32>().ok());
                    (next_line, next_column) = (given.unwrap_or(next_line.saturating_add(1)), 0);
                    self.hidden
                        .extend(is_on(&tag, "hidden").then_some(next_line.saturating_sub(1)));
                }
                "c" => {
                    let given = attribute(&tag, "r").and_then(|cell| place(&cell));
                    next_column = given.map_or(next_column, |(_, column)| column).saturating_add(1);
                    // A formula's text may be empty.
                    let is_text =
                        matches!(attribute(&tag, "t").as_deref(), Some("str" | "inlineStr"));
                    (has_formula, has_value) = (false, is_text && !awaits_calculation);
                }
                "f" => has_formula = true,
                "v" | "t" => in_value = true,
                "autoFilter" => {
                    let corners = attribute(&tag, "ref").and_then(|area| {
                        area.split_once(':').and_then(|(first, last)| place(first).zip(place(last)))
                    });
                    filter = corners.map(|((top, _), (bottom, _))| top + 1..=bottom);
                }
                "filters" | "customFilters" | "top10" | "dynamicFilter" | "colorFilter"
                | "iconFilter" => self.filtered.extend(filter.take()),
                _ => {}
            },
            Event::Text(text) if in_value => {
                has_value |= !(awaits_calculation && text.as_ref() == "0")
            }
            Event::GeneralRef(_) if in_value => has_value = true,
            Event::End(tag) => {
                in_value = false;
                if tag.local_name().as_ref() == "c" && has_formula && !has_value {
                    self.uncalculated.push((next_line.saturating_sub(1), next_column - 1));
                }
            }
            _ => {}
        })
    }
}
