//! A PDF has no words or lines, only glyphs at places. This puts them together in the order drawn.

use std::ops::Range;

use hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, RectExt, RenderContent, SoftMask, interpret_page,
};

use super::annotations::{self, decoded};
use super::{MAX_TEXT_BYTES, Outcome, TOO_LONG};

const UNITS_PER_EM: f64 = 1000.0;
/// These three are distances between glyphs, in ems. A superscript stays on its line.
const NEW_LINE: f64 = 0.6;
const NEW_WORD: f64 = 0.14;
const NEW_COLUMN: f64 = 1.5;
const LIGATURES: [&str; 7] = ["ff", "fi", "fl", "ffi", "ffl", "st", "st"];

pub fn text(bytes: Vec<u8>) -> Outcome {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => "the PDF needs a password",
        LoadPdfError::Invalid => "the PDF is damaged",
    })?;
    let (cache, mut text) = (InterpreterCache::new(), String::new());
    let (mut known, mut unknown) = (0, 0);
    for (page, number) in pdf.pages().iter().zip(1..) {
        let settings =
            InterpreterSettings { render_content: RenderContent::PAGE, ..Default::default() };
        let area = page.media_box().to_kurbo();
        let mut context = Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), settings);
        let mut sheet = Sheet::default();
        interpret_page(page, &mut context, &mut sheet);
        sheet.text += &annotations::lines(page.raw());
        let lines = sheet.text.trim();
        let count = lines.matches(char::REPLACEMENT_CHARACTER).count();
        unknown += count;
        known += lines.chars().filter(|each| !each.is_whitespace()).count() - count;
        text += &match lines {
            "" => format!("[Page {number} has no text]\n\n"),
            _ => format!("[Page {number}]\n{lines}\n\n"),
        };
        if text.len() > MAX_TEXT_BYTES {
            return Err(TOO_LONG);
        }
    }
    match known {
        _ if text.is_empty() => Err("the PDF is damaged"),
        _ if unknown > known => Err("the PDF's fonts do not say which letters they draw"),
        0 => Err("the PDF has no text, as with a scan, and text in pictures cannot be read"),
        _ => Ok(text.trim_end().to_owned()),
    }
}

/// Where a glyph stands.
#[derive(Clone, Copy)]
struct Place {
    start: Point,
    end: Point,
    /// One em along the line.
    em: Vec2,
}

impl Place {
    fn of(glyph: &PositionedGlyph, run: Affine, mode: WritingMode) -> Self {
        let width = match &**glyph {
            Glyph::Outline(outline) => outline.advance_width(),
            Glyph::Type3(drawn) => drawn.advance_width(),
        };
        let width = width.map_or(UNITS_PER_EM / 2.0, f64::from).abs();
        let (along, advance) = match mode {
            WritingMode::Vertical => (Vec2::new(0.0, -1.0), UNITS_PER_EM),
            WritingMode::Horizontal => (Vec2::new(1.0, 0.0), width),
        };
        let at = |units: f64| run * glyph.transform() * (along * units).to_point();
        // A font of bitmaps may have any scale, which only its widths reveal.
        let em = if advance > UNITS_PER_EM * 3.0 { advance * 2.0 } else { UNITS_PER_EM };
        Self { start: at(0.0), end: at(advance), em: at(em) - at(0.0) }
    }

    /// What stands between this glyph and the next.
    fn gap_to(&self, next: &Self) -> Option<char> {
        let (step, size) = (next.start - self.end, self.em.length().max(next.em.length()));
        let unit = self.em.normalize() / size;
        match (step.dot(unit), step.cross(unit).abs()) {
            (_, across) if across > NEW_LINE => Some('\n'),
            (along, _) if along.abs() > NEW_COLUMN => Some('\t'),
            (along, _) => (along > NEW_WORD).then_some(' '),
        }
    }
}

#[derive(Default)]
struct Sheet {
    text: String,
    last: Option<Place>,
    /// Outlined and bold text is often drawn twice.
    last_run: Option<(Point, Vec<u32>)>,
    /// For each open span, what it says that its glyphs mean. The first glyph takes that.
    spans: Vec<Option<String>>,
    /// Where in the text the latest stretch of a right-to-left script is.
    backwards: Option<Range<usize>>,
}

impl Sheet {
    fn add(&mut self, letters: &str, place: Place) {
        let last = self.last.replace(place);
        match last.and_then(|last| last.gap_to(&place)) {
            Some(' ') if letters.starts_with(' ') => {}
            Some(gap) => {
                self.text.truncate(self.text.trim_end_matches([' ', '\t']).len());
                self.text.push(gap);
            }
            None => {}
        }
        let start = self.text.len();
        for letter in letters.chars() {
            match letter {
                '\u{fb00}'..='\u{fb06}' => self.text += LIGATURES[letter as usize - 0xfb00],
                _ if letter.is_whitespace() => self.text.push(' '),
                _ if letter.is_control() => {}
                _ => self.text.push(letter),
            }
        }
        if letters.contains(is_right_to_left) {
            let goes_right = last.is_some_and(|it| (place.start - it.start).dot(it.em) >= 0.0);
            self.put_in_reading_order(start, goes_right);
        }
    }

    /// Hebrew and Arabic are mostly drawn from the left, so each glyph belongs before the last.
    fn put_in_reading_order(&mut self, glyph: usize, goes_right: bool) {
        let is_joined = |stretch: &Range<usize>| {
            self.text.get(stretch.end..glyph).is_some_and(|between| ["", " "].contains(&between))
        };
        let stretch = self.backwards.take().filter(|it| goes_right && is_joined(it));
        if let Some(stretch) = &stretch {
            let moved = self.text.split_off(glyph) + &self.text.split_off(stretch.end);
            self.text.insert_str(stretch.start, &moved);
        }
        self.backwards = Some(stretch.map_or(glyph, |it| it.start)..self.text.len());
    }
}

impl<'a> Device<'a> for Sheet {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let place = |glyph| Place::of(glyph, props.transform, run.writing_mode());
        let Some(first) = run.glyphs().first().map(place) else { return };
        let codes: Vec<_> = run.glyphs().iter().map(|glyph| glyph.char_code()).collect();
        let is_near = |start: &Point| start.distance(first.start) < first.em.length() / 20.0;
        if self.last_run.as_ref().is_some_and(|(start, last)| is_near(start) && *last == codes) {
            return;
        }
        self.last_run = Some((first.start, codes));
        for glyph in run.glyphs() {
            let meant = self.spans.iter_mut().flatten().next().map(std::mem::take);
            let letters = meant.unwrap_or_else(|| match glyph.as_unicode() {
                Some(BfString::Char(letter)) => letter.into(),
                Some(BfString::String(letters)) => letters,
                None => char::REPLACEMENT_CHARACTER.into(),
            });
            self.add(&letters, place(glyph));
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let meant = properties.and_then(|it| it.get::<object::String<'_>>(b"ActualText"));
        self.spans.push(meant.map(|text| decoded(text.as_bytes())));
    }

    fn end_marked_content(&mut self) {
        self.spans.pop();
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_transparency_group(&mut self) {}
}

fn is_right_to_left(letter: char) -> bool {
    letter.is_alphabetic()
        && matches!(letter, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}
