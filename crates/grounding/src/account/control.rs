//! An element, with the texts that a clause may know it by.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::Regex;
use webtiller_core::text::{pattern, spaced};
use webtiller_core::{Element, Observation};

use super::atom::{Atom, atoms_of_label, squeezed};
use crate::glossary::Glossary;
use crate::lexicon::{List, WORDS};
use crate::words::{Words, exact, first_word, has_any, is_one_of, mentions};

/// The cost of a word of an element's context.
const CONTEXT: f64 = 0.45;
const ALIAS: f64 = 0.16;
/// A longer name is a title, which may have any word.
const MAX_COMMAND_WORDS: usize = 5;
/// A row is known by its first few fields.
const MAX_ENTRIES: usize = 8;

/// What a label has beside its name: "Amount (EUR)", "Inbox 12", "Email required", "4. Printer".
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\s*[(（\[][^()（）\[\]]*[)）\]]|[\s*:]+(required|optional)\W*$|[\s*:：]+$|^(#\d+|\d+(\.\d+)*[.):])\s+",
    )
});

/// What people call a control that shows only a sign.
const SIGNS: [(&str, &str); 7] = [
    ("+ ＋", "plus increase"),
    ("- − –", "minus decrease"),
    ("› > → ❯", "next"),
    ("‹ < ← ❮", "previous"),
    ("» >>", "last forward"),
    ("« <<", "first back"),
    ("× ✕ ✖ x X", "close cross remove"),
];

/// One way to say a name.
pub(super) struct Name {
    pub squeezed: String,
    pub atoms: Vec<Atom>,
    /// What it costs to know the element by this.
    pub cost: f64,
}

impl Name {
    pub fn new(text: &str, cost: f64, glossary: Option<&Glossary>) -> Self {
        Self { squeezed: squeezed(text), atoms: atoms_of_label(text, glossary), cost }
    }

    /// With and without its decoration.
    pub fn all(text: &str, glossary: Option<&Glossary>) -> Vec<Self> {
        let bare = DECORATION.replace_all(text, "");
        let mut names = vec![Self::new(text, 0.0, glossary)];
        if !bare.is_empty() && squeezed(&bare) != names[0].squeezed {
            names.push(Self::new(&bare, 0.15, glossary));
        }
        names
    }
}

/// A text near an element.
pub(super) struct Nearby {
    pub text: String,
    /// As [`exact`] gives it.
    pub plain: String,
    pub words: Words,
    /// Of one word of it, if the clause does not say it whole.
    pub cost: f64,
    pub is_of_its_row: bool,
    /// False for its context, which may be a whole form.
    pub is_its_own: bool,
}

pub(super) struct Control<'a> {
    pub element: &'a Element,
    pub names: Vec<Name>,
    pub glossary: Option<&'static Glossary>,
    /// The names of the menus, tabs and sections that it may be in.
    within: Vec<&'a str>,
    /// What the other fields of its row hold, which the row's text lacks.
    pub entries: Vec<&'a str>,
    hints: OnceCell<Words>,
    nearby: OnceCell<Vec<Nearby>>,
}

impl<'a> Control<'a> {
    pub fn new(
        element: &'a Element,
        within: Vec<&'a str>,
        glossary: Option<&'static Glossary>,
    ) -> Self {
        let mut names = Name::all(&element.name, glossary);
        names.extend(element.traits.aliases.iter().map(|text| Name::new(text, ALIAS, glossary)));
        // A field with no label goes by its column, or by the start of its row.
        let Element { name, traits, .. } = element;
        let is_unlabelled = name.is_empty() || mentions(&traits.hints, name);
        if element.value.is_some() && is_unlabelled || is_a_grid_cell(element) {
            let texts = [Some(&traits.column), traits.row.first().filter(|_| name.is_empty())];
            let texts = texts.into_iter().flatten().filter(|text| !text.is_empty());
            names.extend(texts.map(|text| Name::new(text, ALIAS, glossary)));
        }
        if element.value.is_some() && matches!(&*names[0].squeezed, "title" | "subject") {
            names.push(Name::new("name", 3.0 * ALIAS, None));
        }
        let (hints, nearby) = Default::default();
        Self { element, names, glossary, within, entries: Vec::new(), hints, nearby }
    }

    pub fn takes_text(&self) -> bool {
        self.element.options.is_none() && crate::offer::takes_text(self.element)
    }

    pub fn is_a_field(&self) -> bool {
        self.takes_text() || self.element.options.is_some()
    }

    pub fn is_a_toggle(&self) -> bool {
        self.element.checked.is_some()
    }

    pub fn is_folded(&self) -> bool {
        self.element.id.is_empty()
    }

    /// Whether it is in a row that says more than its own name.
    pub fn is_a_record(&self) -> bool {
        let Element { traits, name, .. } = self.element;
        traits.in_row
            && !has_any(&traits.landmark, "nav navigation menu tablist toolbar header footer")
            && (traits.row != [name.clone()])
            || !traits.column.is_empty()
    }

    /// The verbs that ask for what it does, if it deletes, pays or sends.
    pub fn grave_deeds(&self) -> impl Iterator<Item = &'static List> {
        let atoms = &self.names[0].atoms;
        let is_pressed = !self.is_a_field()
            && !self.is_a_toggle()
            && !is_one_of(&self.element.role, "option tab");
        let kinds = [
            (&WORDS.destroying_labels, &WORDS.destroying_verbs),
            (&WORDS.paying_labels, &WORDS.paying_verbs),
            (&WORDS.sending_labels, &WORDS.sending_verbs),
        ];
        let words = atoms.chunk_by(|a, b| a.word == b.word).count();
        let telling = if words <= MAX_COMMAND_WORDS { atoms.len() } else { 1 };
        // "Drop files here" destroys nothing.
        let is_a_zone =
            atoms.iter().any(|it| it.is("drop")) && atoms.iter().any(|it| it.is("here down drag"));
        let does = move |labels: &List| {
            !is_a_zone && atoms[..telling].iter().any(|it| labels.has(&it.word))
        };
        kinds.into_iter().filter(move |(labels, _)| is_pressed && does(labels)).map(|(_, it)| it)
    }

    pub fn is_grave(&self) -> bool {
        self.grave_deeds().next().is_some()
    }

    /// Whether its name is a verb, so that what a clause adds to that is likely its object.
    pub fn is_a_command(&self) -> bool {
        let Element { role, traits, .. } = self.element;
        WORDS.deeds.has(self.opening_word())
            || role == "button" && !traits.unfolds
            || self.is_grave()
    }

    /// Whether the other is the same control of another row.
    pub fn is_a_twin_of(&self, other: &Self) -> bool {
        let (own, other) = (self.element, other.element);
        let shape = |element: &'a Element| {
            element.xpath.split(char::is_numeric).filter(|it| !it.is_empty())
        };
        let are_cells = is_a_grid_cell(own) && is_a_grid_cell(other);
        (own.name == other.name || are_cells && own.traits.column == other.traits.column)
            && own.traits.in_row
            && own.context != other.context
            && shape(own).eq(shape(other))
    }

    pub fn has_in_its_name(&self, atom: &Atom) -> bool {
        self.names[0].atoms.iter().any(|own| own.plain == atom.plain)
    }

    pub fn opening_word(&self) -> &str {
        self.names[0].atoms.first().map_or("", |atom| first_word(&atom.word))
    }

    pub fn hints(&self) -> &Words {
        self.hints.get_or_init(|| {
            let Element { name, traits, .. } = self.element;
            let sign = SIGNS.iter().find(|(signs, _)| is_one_of(name, signs));
            let looks = WORDS.icons.iter().filter_map(|icon| icon.split_once(": "));
            let is_shown = |deeds: &str| is_one_of(self.opening_word(), deeds);
            let looks = spaced(looks.filter(|(deeds, _)| is_shown(deeds)).map(|(_, look)| look));
            let sign = sign.map_or("", |(_, words)| words);
            let shape = if traits.multiline { "content body editor" } else { "" };
            words_of(&format!("{} {sign} {looks} {shape}", traits.hints), self.glossary)
        })
    }

    pub fn nearby(&self) -> &[Nearby] {
        self.nearby.get_or_init(|| {
            let Element { context, value, traits, .. } = self.element;
            let nearby = |text: &str, cost, is_of_its_row| Nearby {
                text: text.to_owned(),
                plain: exact(text),
                words: words_of(text, self.glossary),
                cost,
                is_of_its_row,
                is_its_own: cost < CONTEXT,
            };
            let row = &traits.row;
            let mut all = Vec::from_iter(row.iter().map(|line| nearby(line, 0.3, true)));
            all.extend(self.entries.iter().map(|entry| nearby(entry, 0.3, true)));
            let bare = row.iter().map(|line| DECORATION.replace_all(line, ""));
            all.extend(
                bare.filter(|it| !it.is_empty() && !row.iter().any(|line| line == it))
                    .map(|it| nearby(&it, 0.3, true)),
            );
            // A first and a last name may have a cell each.
            let pairs = row.windows(2).filter(|pair| pair.iter().all(|it| !it.contains(' ')));
            all.extend(pairs.map(|pair| nearby(&pair.join(" "), 0.3, true)));
            let others = [
                (&*traits.column, 0.25),
                (&traits.heading, 0.3),
                (&traits.landmark, 0.3),
                (value.as_deref().unwrap_or_default(), 0.4),
                (context, CONTEXT),
            ];
            let others = others.into_iter().chain(self.within.iter().map(|name| (*name, 0.4)));
            let others = others.filter(|(text, _)| !text.is_empty());
            all.extend(others.map(|(text, cost)| nearby(text, cost, false)));
            all
        })
    }
}

/// It takes a value, but its name is what it holds, and no label.
pub(super) fn is_a_grid_cell(element: &Element) -> bool {
    element.traits.editable && element.value.is_none() && !element.traits.column.is_empty()
}

/// In a list of records that are being edited, a field is known by what those beside it hold.
pub(super) fn share_entries(controls: &mut [Control]) {
    let rows = controls.chunk_by_mut(|a, b| a.element.traits.row_key == b.element.traits.row_key);
    for row in rows.filter(|row| row[0].element.traits.row_key != 0) {
        let fields = row.iter().filter(|it| it.takes_text()).map(|it| it.element);
        let fields = Vec::from_iter(fields.take(MAX_ENTRIES));
        for control in row.iter_mut().filter(|it| it.is_a_field()) {
            let others = fields.iter().filter(|it| it.id != control.element.id);
            let entries = others.filter_map(|it| it.value.as_deref());
            control.entries = entries.filter(|it| !it.is_empty()).collect();
        }
    }
}

pub(super) fn words_of(text: &str, glossary: Option<&Glossary>) -> Words {
    Words(atoms_of_label(text, glossary).into_iter().flat_map(|atom| atom.forms).collect())
}

/// The words of its title, its address, its headings and its tables' headers.
pub(super) fn subject_of(page: &Observation, glossary: Option<&Glossary>) -> Words {
    let headers = page.tables.iter().flat_map(|table| &table[0]).map(String::as_str);
    let mut headings = Vec::from_iter(page.elements.iter().map(|each| &*each.traits.heading));
    headings.dedup();
    // A heading among many is one record's, and no other's.
    headings.truncate(if headings.len() <= 6 { 6 } else { 0 });
    let path = page.url.splitn(4, '/').nth(3).unwrap_or_default().replace(char::is_numeric, " ");
    let path = path.replace(|each: char| !each.is_alphabetic(), " ");
    let texts = [&*page.title, &path].into_iter().chain(headings);
    words_of(&spaced(texts.chain(headers)), glossary)
}
