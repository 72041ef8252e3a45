//! The word lists of `words/*.toml`. A page's language is not known, so all apply at once.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use indexmap::IndexSet;
use regex::Regex;
use webtiller_core::text::{pattern, spaced, without_accents};

macro_rules! languages {
    ($($code:ident)*) => { [$(include_str!(concat!("../words/", stringify!($code), ".toml"))),*] };
}

macro_rules! lists {
    ($($name:ident)*) => {
        /// `words/en.toml` explains each list.
        pub struct Lexicon { $(pub $name: List),* }

        pub static WORDS: LazyLock<Lexicon> = LazyLock::new(|| {
            let mut lists = read(&languages!(en de es fr it ja nl pt ru zh));
            let words = Lexicon { $($name: lists.remove(stringify!($name)).expect("a list")),* };
            assert!(lists.is_empty(), "a language has a list that is not known");
            words
        });
    };
}

lists! {
    step_verbs courtesy ordinals counts click_verbs type_verbs set_verbs search_verbs
    select_verbs uncheck_verbs check_verbs clear_verbs button_nouns link_nouns field_nouns
    toggle_nouns list_nouns other_nouns double_click_phrases right_click_phrases hover_phrases
    writing_verbs about_the_row incidental deeds negative_labels ticking_verbs unticking_verbs
    ticked_states unticked_states enabling_verbs disabling_verbs enabled_states disabled_states
    opting_out expanding_verbs collapsing_verbs opening_verbs shutting_verbs stop_words
    compounds opposites synonyms label_fillers reasoning control_nouns auxiliaries asking
    question_fillers wants_an_answer closing_labels cancelling_labels postponing_labels
    skipping_labels overlay_nouns declining_labels accepting_labels consent confirms complains
    old_news defers pleas counters breakdown mail sending saved saved_fillers logs_in answering_yes
    keywords pronouns actors modals commonest_verbs looking statements ensuring about_showing limiting
    forbidding scaffolding unclear_values field_kinds
    destroying_labels destroying_verbs paying_labels paying_verbs sending_labels sending_verbs widening
    about_records record_nouns fillers control_kinds containers colours limits relations sides prepositions remarking
    relating_verbs purposes no_values giving_verbs state_words submitting_labels icons
    next_labels more_labels list_fillers yes_cells no_cells question_words committing_labels attributes lessening
    answering_no answer_fillers withholds_consent opening_labels acting_links search_echoes
}

fn read(files: &[&str]) -> HashMap<String, List> {
    let mut lists: HashMap<String, List> = HashMap::new();
    for file in files {
        for (name, text) in toml::from_str::<HashMap<String, String>>(file).expect("valid TOML") {
            let entries = text.split(",\n").flat_map(|line| line.split(", ")).map(str::to_owned);
            lists.entry(name).or_default().entries.extend(entries);
        }
    }
    lists
}

#[derive(Default)]
pub struct List {
    entries: IndexSet<String>,
    regex: OnceLock<Regex>,
}

impl List {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(String::as_str)
    }

    pub fn has(&self, word: &str) -> bool {
        self.entries.contains(word)
    }

    /// Whether it has one of the words of a normalised text.
    pub fn has_any(&self, text: &str) -> bool {
        text.split(' ').any(|word| self.has(word))
    }

    /// A normalised text without these words.
    pub fn removed_from(&self, text: &str) -> String {
        spaced(text.split(' ').filter(|word| !self.has(word)))
    }

    /// For a list of patterns: one that finds any of them.
    pub fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let forms = self.iter().flat_map(|entry| [entry.to_owned(), without_accents(entry)]);
            let (unspaced, others): (IndexSet<_>, IndexSet<_>) =
                forms.partition(|it| is_unspaced(it));
            let words = format!(r"(?i)\b(?:{})\b", Vec::from_iter(others).join("|"));
            pattern(&[words].into_iter().chain(unspaced).collect::<Vec<_>>().join("|"))
        })
    }
}

/// Whether it is in a script that puts no spaces between words.
pub fn is_unspaced(text: &str) -> bool {
    text.chars().any(|each| each >= '\u{2e80}')
}
