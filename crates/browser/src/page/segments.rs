//! A date or a time that is typed in parts (`segments.js`).

use serde::Deserialize;
use serde_json::json;

use super::{Page, dates};
use crate::world::Node;
use crate::{Error, Result};

/// In the order of typing: a day is valid only for its month and year.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Year,
    Month,
    Day,
    Hour,
    Hour12,
    Minute,
    Second,
    Half,
}

#[derive(Deserialize)]
struct Segment {
    part: Part,
    key: u64,
    number: Option<u32>,
    text: String,
}

impl Segment {
    /// The keys that give what it shows now. None, if it is empty.
    fn keys(&self) -> String {
        let number = self.text.trim().parse().ok().or(self.number);
        match (self.part, number) {
            (Part::Half, _) => {
                let letter = self.text.trim().to_lowercase().chars().next();
                letter.filter(|_| self.text.trim() != "aa").map(String::from).unwrap_or_default()
            }
            (Part::Year, Some(year)) => format!("{year:04}"),
            (_, Some(number)) => format!("{number:02}"),
            (_, None) => String::new(),
        }
    }
}

/// The keys for each segment, or `None` if the text is not such a date.
fn keys_for(segments: &[Segment], text: &str) -> Result<Option<Vec<String>>> {
    if text.trim().is_empty() {
        return Ok(Some(vec![String::new(); segments.len()]));
    }
    let has = |part| segments.iter().any(|segment| segment.part == part);
    let (kind, first) = match (has(Part::Month), has(Part::Day), has(Part::Minute)) {
        (false, ..) => ("time", 3),
        (_, false, _) => ("month", 0),
        (_, _, false) => ("date", 0),
        _ => ("datetime-local", 0),
    };
    let standard = dates::for_input(kind, text)?;
    let numbers: Option<Vec<u32>> =
        standard.split(['-', 'T', ':']).map(|number| number.parse().ok()).collect();
    let at = |index: usize| numbers.as_ref()?.get(index.checked_sub(first)?).copied();
    let keys = |segment: &Segment| {
        Some(match segment.part {
            Part::Year => format!("{:04}", at(0)?),
            Part::Month => format!("{:02}", at(1)?),
            Part::Day => format!("{:02}", at(2)?),
            Part::Hour => format!("{:02}", at(3)?),
            Part::Hour12 => format!("{:02}", (at(3)? + 11) % 12 + 1),
            Part::Minute => format!("{:02}", at(4)?),
            Part::Second => format!("{:02}", at(5).unwrap_or_default()),
            Part::Half => (if at(3)? < 12 { "a" } else { "p" }).to_owned(),
        })
    };
    Ok(segments.iter().map(keys).collect())
}

impl Page<'_> {
    pub(super) async fn fill_segments(&self, group: &Node, value: &str) -> Result<()> {
        let before = self.read_segments(group).await?;
        let wanted = keys_for(&before, value)?.ok_or_else(|| {
            Error::failed("it takes a date or a time in parts; write it as 2031-03-09 or 14:30")
        })?;
        if self.type_segments(group, &before, &wanted).await? {
            return Ok(());
        }
        let old: Vec<_> = before.iter().map(Segment::keys).collect();
        self.type_segments(group, &before, &old).await?;
        Err(Error::failed("it does not take that date or time; check its range"))
    }

    async fn read_segments(&self, group: &Node) -> Result<Vec<Segment>> {
        let mut segments: Vec<Segment> = group.call("readSegments").await?;
        segments.sort_by_key(|segment| segment.part);
        Ok(segments)
    }

    /// Says whether they then hold what was typed.
    async fn type_segments(
        &self,
        group: &Node,
        segments: &[Segment],
        keys: &[String],
    ) -> Result<bool> {
        let watch = self.begin();
        for (segment, keys) in segments.iter().zip(keys) {
            self.retry(|_| group.world.call::<()>("focusSegment", json!([segment.key]))).await?;
            group.world.next_frame().await?;
            for _ in 0..if keys.is_empty() { segment.keys().len().max(1) } else { 0 } {
                self.strike("Backspace").await?;
            }
            for key in keys.chars() {
                self.type_keys(&key.to_string()).await?;
                group.world.next_frame().await?;
            }
        }
        self.settle(watch).await?;
        Ok(self.read_segments(group).await?.iter().map(Segment::keys).eq(keys.iter().cloned()))
    }
}
