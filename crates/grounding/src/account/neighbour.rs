//! "Beside", "under" and their like, which are settled by the page's geometry.

use webtiller_core::Element;

use super::Reader;
use super::atom::{Class, Used};
use super::clause::Clause;
use super::control::Control;
use super::name::Naming;
use crate::lexicon::WORDS;

const NEIGHBOUR: f64 = 0.1;
/// In pixels. A neighbour is no farther than this.
const MAX_GAP: f64 = 200.0;
/// How many words of what follows "beside" may be the element's own name.
const MAX_LABEL_WORDS: usize = 4;

/// What a word such as "beside" says of an element.
pub(super) enum Relation {
    /// There is no such word, or other evidence must settle it.
    Open,
    /// It lies that way from the element that these atoms name, at this cost.
    Holds(Used, f64),
    Fails,
}

impl Reader<'_> {
    pub(super) fn relation_of(
        &self,
        clause: &Clause,
        control: &Control,
        naming: &Naming,
        used: Used,
    ) -> Relation {
        let Some((at, start)) = relation_in(clause, used) else { return Relation::Open };
        let (word, object, element) = (&clause.atoms[at], &clause.atoms[start], control.element);
        let phrase =
            (start..clause.atoms.len()).take_while(|at| *at == start || clause.runs_on(at - 1));
        if phrase.take(MAX_LABEL_WORDS).any(|at| naming.used.has(at)) {
            let is_by_alias =
                naming.is_exact && clause.spellings(&control.names[0].squeezed).is_empty();
            let is_it = self.is_by_its_label(&word.word, control, is_by_alias);
            return if is_it { Relation::Open } else { Relation::Fails };
        }
        // Nothing here knows where "the list" is, so that tells no two apart.
        let is_vague = object.class == Class::Noun
            && WORDS.containers.has(&object.word)
            && !naming.used.is_empty()
            && !word.is("before after");
        // Within a row, its own cells say more than the distance does.
        if is_vague || control.is_a_record() && word.is("next beside near under") {
            return Relation::Open;
        }
        let is_near = |(other, run): &(&Element, Used)| {
            other.id != element.id && !run.meets(used) && is_near(&word.word, other, element)
        };
        match self.anchors(clause, start).find(is_near) {
            Some((_, run)) => Relation::Holds(run, NEIGHBOUR),
            None if word.is("next beside near under below beneath underneath") => Relation::Open,
            None => Relation::Fails,
        }
    }

    /// Whether "the field under Email" is that field itself, and not the one that follows it.
    fn is_by_its_label(&self, relation: &str, control: &Control, is_by_alias: bool) -> bool {
        let element = control.element;
        let has_a_neighbour = || {
            let mut fields =
                self.controls.iter().filter(|it| it.is_a_field() && it.element.id != element.id);
            fields.any(|other| is_near("right", element, other.element))
        };
        let is_named_inside = !is_by_alias && element.traits.is_named_inside;
        match relation {
            "next" | "beside" | "near" | "right" | "left" if control.is_a_toggle() => true,
            _ if !control.is_a_field() || is_named_inside => false,
            "next" | "beside" | "near" | "right" => !has_a_neighbour(),
            "under" | "below" | "beneath" | "underneath" => true,
            _ => false,
        }
    }

    /// The elements whose name begins at that atom, each with the atoms that say it.
    pub(super) fn anchors<'a>(
        &'a self,
        clause: &'a Clause,
        start: usize,
    ) -> impl Iterator<Item = (&'a Element, Used)> {
        self.controls.iter().filter(|it| !it.is_folded()).filter_map(move |other| {
            let mut runs = other.names.iter().flat_map(|name| clause.spellings(&name.squeezed));
            Some((other.element, Used::of(runs.find(|run| run.start == start)?)))
        })
    }
}

/// The index of a word such as "beside", and of the first atom of what it relates to.
pub(super) fn relation_in(clause: &Clause, used: Used) -> Option<(usize, usize)> {
    let (at, _) = clause
        .atoms_left(used)
        .find(|(_, it)| it.class == Class::Relation && !it.in_remark && !clause.is_unspaced())?;
    let is_glue = |at: &usize| {
        !used.has(*at)
            && (clause.atoms[*at].is("to of the") || clause.atoms[*at].class == Class::Relation)
    };
    Some((at, (at + 1..clause.atoms.len()).find(|at| !is_glue(at))?))
}

pub(super) fn centre_of(element: &Element) -> [f64; 2] {
    let [left, top, right, bottom] = element.traits.bounds.map(f64::from);
    [(left + right) / 2.0, (top + bottom) / 2.0]
}

/// How far the element is from the anchor, if it lies that way from it.
pub(super) fn gap(relation: &str, anchor: &Element, element: &Element) -> Option<f64> {
    let ([left, top, right, bottom], own) =
        (anchor.traits.bounds.map(f64::from), element.traits.bounds.map(f64::from));
    let [x, y] = centre_of(element);
    let across = (own[0] - right).max(left - own[2]).max(0.0);
    let down = (own[1] - bottom).max(top - own[3]).max(0.0);
    let is_level = own[1] < bottom && top < own[3];
    let holds = match relation {
        "right" => is_level && x > right,
        "left" => is_level && x < left,
        "above" => y < top,
        "before" => y < top || is_level && x < left,
        "after" | "between" => y > bottom || is_level && x > right,
        "under" | "below" | "beneath" | "underneath" => y > bottom,
        _ => true,
    };
    let is_vertical =
        !is_level && matches!(relation, "above" | "under" | "below" | "beneath" | "underneath");
    // The next in reading order may be on the next line, but one on the same line comes first.
    let (sideways, upright) = if is_vertical { (3.0, 1.0) } else { (1.0, 5.0) };
    holds.then_some(across * sideways + down * upright)
}

fn is_near(relation: &str, anchor: &Element, element: &Element) -> bool {
    gap(relation, anchor, element).is_some_and(|gap| gap <= MAX_GAP)
}
