//! Tells elements of one kind apart: by an ordinal, else by their rows, else by coming first.

use std::collections::HashMap;

use super::{Candidate, Ranked, Ranker, weight};
use crate::words::Words;

impl Ranker<'_> {
    pub(crate) fn add_order(&self, ranked: &mut [Ranked]) {
        let mut kinds: HashMap<_, Vec<&mut Ranked>> = HashMap::new();
        for each in ranked {
            if let Some(kind) = self.kind_of(each) {
                let role = &self.candidates[each.index].element.role;
                kinds.entry((role, kind)).or_default().push(each);
            }
        }
        for members in kinds.into_values() {
            let fits: Vec<f64> = members.iter().map(|each| self.row_fit(each)).collect();
            let best = fits.iter().copied().fold(0.0, f64::max);
            let rows_differ = fits.iter().any(|fit| *fit < best);
            let count = members.len() as isize;
            for (place, each) in members.into_iter().enumerate() {
                each.score += match each.parse.ordinal {
                    Some(_) if count == 1 => weight::ORDINAL_MISSED / 2.0,
                    Some(ordinal) if [ordinal, count + ordinal].contains(&(place as isize)) => {
                        weight::ORDINAL_MET
                    }
                    Some(_) => weight::ORDINAL_MISSED,
                    None if rows_differ && fits[place] == best => weight::BEST_ROW,
                    None if rows_differ => -weight::BEST_ROW,
                    None if place > 0 => weight::LATER_NAMESAKE,
                    None => 0.0,
                };
            }
        }
    }

    /// What an element has in common with those that it is counted among.
    fn kind_of(&self, ranked: &Ranked) -> Option<String> {
        let Candidate { element, plain_name, name, shape, .. } = &self.candidates[ranked.index];
        if ranked.parse.ordinal.is_none() {
            return Some(plain_name.clone());
        }
        let shape = || format!("{shape}{}", element.traits.heading);
        let said = &ranked.parse.phrase;
        match Words::of(said).share_in(name) {
            // A capitalised phrase is a name, so things with other names are not counted.
            0.0 if said.starts_with(char::is_uppercase) => None,
            // "The second result" counts things of one shape, whatever their names.
            0.0 => Some(shape()),
            _ if element.checked.is_some() && element.traits.in_row => Some(shape()),
            0.8.. => Some(said.clone()),
            _ => Some(plain_name.clone()),
        }
    }

    /// How many of the clause's words its row or heading has, and its name has not.
    fn row_fit(&self, ranked: &Ranked) -> f64 {
        let Candidate { name, context, heading, .. } = &self.candidates[ranked.index];
        let others = self.intent_words.0.iter().filter(|word| name.match_for(word) == 0.0);
        others.map(|word| context.match_for(word).max(heading.match_for(word))).sum()
    }
}
