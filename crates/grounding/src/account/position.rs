//! Ordinals and sides, which are settled by the page's order and geometry.

use webtiller_core::Element;

use super::atom::{Atom, Class};
use super::clause::Clause;
use super::control::Control;
use super::name::Naming;
use super::neighbour::{centre_of, gap, relation_in};
use super::{MARGIN, Reader, Reading};
use crate::lexicon::WORDS;

/// For an element that is not quite on the side that is named.
const OFF_SIDE: f64 = 0.3;
/// In pixels. Two elements that differ by less are equally far.
const NEAR: f64 = 12.0;

impl Reader<'_> {
    /// `None` if the element is plainly elsewhere.
    pub(super) fn cost_of_position(
        &self,
        clause: &Clause,
        at: usize,
        control: &Control,
        naming: &Naming,
    ) -> Option<f64> {
        let Class::Ordinal(ordinal) = clause.atoms[at].class else {
            return self.cost_of_a_side(&clause.atoms[at], control, naming);
        };
        // "The link in the first Tip" counts tips, and nothing here knows where one ends.
        let next =
            clause.atoms.get(at + 1).filter(|_| !naming.used.has(at + 1) && !clause.is_foreign);
        let counts_parts = next.is_some_and(|it| {
            it.stands_out || WORDS.containers.has(&it.word) && !it.is("row line card")
        });
        let follows_another = clause.atoms_left(naming.used).any(|(other, it)| {
            other < at && matches!(it.class, Class::Ordinal(_)) && it.word != clause.atoms[at].word
        });
        let may_hold = match self.row_number(control.element) {
            _ if !counts_rows(clause, at) => !counts_parts,
            Some((index, count)) => [index, index - count].contains(&ordinal),
            None => row_of(control.element).is_none(),
        };
        (may_hold && !follows_another).then_some(0.0)
    }

    fn cost_of_a_side(&self, atom: &Atom, control: &Control, naming: &Naming) -> Option<f64> {
        let element = control.element;
        let ([x, y], view) = (centre_of(element), self.page.viewport);
        let (across, down) = (x / view.width.max(1.0), y / view.height.max(1.0));
        // These may be placed within their own box, and not within the page.
        let is_boxed =
            element.traits.in_dialog || control.is_a_record() || element.traits.form != 0;
        let (share, may_differ) = match atom.word.as_str() {
            "left" => (across, is_boxed),
            "right" => (1.0 - across, is_boxed),
            "top" | "upper" => (down, true),
            _ => (1.0 - down, true),
        };
        match share {
            // Where the side is all that is said, it must be plain.
            _ if naming.used.is_empty() && !control.is_a_record() => {
                (0.0..0.25).contains(&share).then_some(0.0)
            }
            ..0.35 => Some(0.0),
            ..0.65 => Some(OFF_SIDE),
            _ => may_differ.then_some(2.0 * OFF_SIDE),
        }
    }

    /// The index of its row among those of its table or list, and their number.
    fn row_number(&self, element: &Element) -> Option<(isize, isize)> {
        let own = row_of(element)?;
        let list = &own[..own.rfind('[')?];
        let is_a_header =
            |each: &Element| each.xpath[row_of(each).map_or(0, str::len)..].starts_with("/th[");
        let elements = self.controls.iter().map(|control| control.element);
        let rows = elements.filter(|each| !is_a_header(each) || !each.traits.column.is_empty());
        let mut rows = Vec::from_iter(
            rows.filter_map(row_of)
                .filter(|row| row.rfind('[').map(|end| &row[..end]) == Some(list)),
        );
        rows.dedup();
        Some((rows.iter().position(|row| *row == own)? as isize, rows.len() as isize))
    }

    /// Whether a list that one of them is in has the same control in a further row.
    fn lacks_a_row(&self, group: &[Reading]) -> bool {
        let list_of = |index: usize| {
            row_of(self.controls[index].element).and_then(|row| row.rsplit_once('[')).map(|it| it.0)
        };
        let mut others =
            (0..self.page.elements.len()).filter(|at| group.iter().all(|it| it.index != *at));
        others.any(|at| {
            group.iter().any(|it| {
                self.controls[at].is_a_twin_of(&self.controls[it.index])
                    && list_of(at) == list_of(it.index)
            })
        })
    }

    /// Of the readings that the words leave equal, keeps the one in the place that is named.
    pub(super) fn apply_position(&self, clause: &Clause, readings: &mut Vec<Reading>) {
        let Some(best) = readings.iter().min_by(|a, b| a.cost.total_cmp(&b.cost)) else { return };
        let cues = Vec::from_iter(clause.atoms_left(best.used).filter(|(_, it)| !it.in_remark));
        // The number of a row has been checked for each reading.
        let is_in_a_row = self.row_number(self.element(best)).is_some();
        let ordinal = cues.iter().find_map(|(at, atom)| match atom.class {
            Class::Ordinal(ordinal) if !(is_in_a_row && counts_rows(clause, *at)) => Some(ordinal),
            _ => None,
        });
        let cues = Vec::from_iter(cues.into_iter().map(|(_, atom)| atom));
        let group = self.equals_of(best, readings);
        let kept = match ordinal {
            Some(ordinal) => Some(Vec::from_iter(self.nth(clause, &cues, best, &group, ordinal))),
            None => self.nearest(clause, &cues, best, group),
        };
        if let Some(kept) = kept {
            *readings = kept;
        }
    }

    /// In the page's order, and without one that is inside another.
    fn equals_of(&self, best: &Reading, readings: &[Reading]) -> Vec<Reading> {
        let is_folded = |each: &Reading| self.controls[each.index].is_folded();
        let keeps_to_the_form = best.value.is_some() && !best.is_exact && self.form_in_use != 0;
        let is_equal = |each: &&Reading| {
            each.cost < best.cost + MARGIN
                && each.value == best.value
                && is_folded(each) == is_folded(best)
                && (!keeps_to_the_form || self.element(each).traits.form == self.form_in_use)
        };
        let mut group = Vec::from_iter(readings.iter().filter(is_equal).cloned());
        group.dedup_by(|inner, outer| {
            let outer = &self.element(outer).xpath;
            !outer.is_empty() && self.element(inner).xpath.starts_with(outer)
        });
        group
    }

    fn nth(
        &self,
        clause: &Clause,
        cues: &[&Atom],
        best: &Reading,
        group: &[Reading],
        ordinal: isize,
    ) -> Option<Reading> {
        // "The first project" is not the link "Projects".
        let said = &clause.atoms[best.used.span()];
        let names_a_kind =
            group.len() == 1 && !said.is_empty() && !said.iter().any(|it| it.stands_out);
        // A row that the words left out by chance would shift the count.
        let may_be_shifted = self.is_grave(best.index)
            && !cues.iter().any(|it| it.stands_out)
            && self.lacks_a_row(group);
        let index = usize::try_from(ordinal).ok().or(group.len().checked_sub(1))?;
        group.get(index).filter(|_| !names_a_kind && !may_be_shifted).cloned()
    }

    /// Those of the group that are nearest to a side or a neighbour. `None` if neither is named.
    fn nearest(
        &self,
        clause: &Clause,
        cues: &[&Atom],
        best: &Reading,
        mut group: Vec<Reading>,
    ) -> Option<Vec<Reading>> {
        let sides = Vec::from_iter(cues.iter().filter(|it| it.class == Class::Side));
        let relation = relation_in(clause, best.used).filter(|(_, start)| !best.used.has(*start));
        let anchors = Vec::from_iter(relation.iter().flat_map(|(at, start)| {
            self.anchors(clause, *start).map(|(anchor, _)| (&*clause.atoms[*at].word, anchor))
        }));
        let is_settled_by_its_row = best.is_exact && self.is_a_record(best.index);
        let is_placed = if anchors.is_empty() { !sides.is_empty() } else { !is_settled_by_its_row };
        if group.len() < 2 || !is_placed {
            return None;
        }
        let distance = |each: &Reading| {
            let (element, [x, y]) = (self.element(each), centre_of(self.element(each)));
            let gaps = anchors.iter().filter_map(|(word, anchor)| gap(word, anchor, element));
            let by_side = sides.iter().map(|side| match &*side.word {
                "left" => x,
                "right" => -x,
                "top" | "upper" => y,
                _ => -y,
            });
            if anchors.is_empty() { by_side.sum() } else { gaps.fold(f64::MAX / 2.0, f64::min) }
        };
        let least = group.iter().map(distance).fold(f64::MAX, f64::min);
        group.retain(|each| distance(each) < least + NEAR);
        Some(group)
    }
}

/// Whether the ordinal is of a row, as in "the second row" or "row 2".
fn counts_rows(clause: &Clause, at: usize) -> bool {
    let own = &clause.atoms[at];
    let next = clause.atoms[at + 1..].iter().find(|it| it.word != own.word && !it.is("of"));
    let is_numbered = own.is_data && at > 0 && clause.atoms[at - 1].is("row line");
    is_numbered
        || next.is_some_and(|it| {
            it.is("row line")
                || WORDS.record_nouns.has(&it.word) && it.class == Class::Content && !it.stands_out
        })
}

/// The XPath of its innermost row.
pub(super) fn row_of(element: &Element) -> Option<&str> {
    let start = element.xpath.rfind("/tr[").or_else(|| element.xpath.rfind("/li["))?;
    Some(&element.xpath[..=start + element.xpath[start..].find(']')?])
}
