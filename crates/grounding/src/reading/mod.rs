//! Reads a page for a job, by rules alone: whether it says a text, a value in it, and which list is meant.

mod capture;
mod lists;

pub use capture::capture;
pub use lists::{Pick, pick_list};
use webtiller_core::text::one_line;

use crate::lexicon::{WORDS, is_unspaced};

/// Two spellings of one text are alike in this form.
pub fn folded(text: &str) -> String {
    let plain = text.replace(['“', '”', '„', '«', '»'], "\"").replace(['‘', '’'], "'");
    one_line(&plain).to_lowercase()
}

/// Whether the text has the wanted one whole: "bo@x.example" is not in "jo.bo@x.example".
pub fn says(text: &str, wanted: &str) -> bool {
    let (text, wanted) = (folded(text), folded(wanted));
    text.match_indices(&wanted).any(|(at, found)| is_whole_at(&text, at..at + found.len()))
}

fn is_whole_at(text: &str, place: std::ops::Range<usize>) -> bool {
    let (before, after, found) = (&text[..place.start], &text[place.end..], &text[place]);
    !goes_on(found.chars().next(), before.chars().rev())
        && !goes_on(found.chars().next_back(), after.chars())
}

/// Whether the name has the value only within another's, as "Mary Ann Lee" has "Ann Lee".
pub fn names_another(name: &str, value: &str) -> bool {
    let (name, value) = (one_line(name), folded(value));
    let (words, count) = (Vec::from_iter(name.split(' ')), value.split(' ').count());
    let extends = |word: Option<&&str>| {
        word.is_some_and(|it| it.starts_with(char::is_uppercase) && !it.ends_with([':', ',']))
            && word.is_some_and(|it| {
                !WORDS.deeds.has(&folded(it)) && !WORDS.step_verbs.has(&folded(it))
            })
    };
    let is_extended = |at: usize| extends(words[..at].last()) || extends(words.get(at + count));
    let is_a_name = !value.contains(|it: char| it.is_numeric() || it == '@');
    let place = words.windows(count).position(|run| folded(&run.join(" ")) == value);
    is_cut_from(&name, &value) || is_a_name && place.is_some_and(is_extended)
}

/// Whether the text has the value, but never whole.
pub fn is_cut_from(text: &str, value: &str) -> bool {
    folded(text).contains(&folded(value)) && !says(text, value)
}

/// Whether the word that has that letter at its edge runs on into the characters beyond it.
fn goes_on(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    let is_a_letter = |each: char| each.is_alphanumeric() && !is_unspaced(&each.to_string());
    let next = beyond.next();
    let is_a_joint = next
        .is_some_and(|it| ".@_-".contains(it) || it == ',' && edge.is_some_and(char::is_numeric));
    edge.is_some_and(is_a_letter)
        && if is_a_joint { beyond.next() } else { next }.is_some_and(is_a_letter)
}

#[cfg(test)]
mod tests {
    use super::{names_another, says};

    #[test]
    fn a_longer_name_is_another_records() {
        for name in ["Mary Ann Lee", "Ann Lee Holdings", "Ann Leeds"] {
            assert!(names_another(name, "Ann Lee"), "{name}");
        }
        for name in ["ann lee", "Edit Ann Lee", "Ann Lee (Sales)", "Owner: Ann Lee", "Bob"] {
            assert!(!names_another(name, "Ann Lee"), "{name}");
        }
    }

    #[test]
    fn a_text_is_found_only_whole() {
        for (text, wanted, is_said) in [
            ("Contact  saved.", "contact saved", true),
            ("10 results", "0 results", false),
            ("1,000 results", "000 results", false),
            ("jo.bo@x.example", "bo@x.example", false),
            ("bo@x.example.org", "bo@x.example", false),
            ("Mail bo@x.example.", "bo@x.example", true),
            ("Unpaid", "paid", false),
            ("It’s “done”", "It's \"done\"", true),
            ("保存しました", "保存", true),
        ] {
            assert_eq!(says(text, wanted), is_said, "{wanted} in {text}");
        }
    }
}
