//! Whether a verb suits a kind of control.

use super::clause::Clause;
use super::control::Control;
use super::name::Naming;
use super::value::Value;
use crate::parse::Verb::{self, *};
use crate::words::{SAME, Words, is_one_of};

/// For a verb that is more often said of another kind.
const UNUSUAL: f64 = 0.3;

/// `None` if the verb cannot be done to it.
pub(super) fn cost(
    clause: &Clause,
    control: &Control,
    naming: &Naming,
    verb: Verb,
    value: Option<&Value>,
) -> Option<f64> {
    let element = control.element;
    if crate::offer::is_file_input(element) != (verb == Upload) {
        return None;
    }
    let is_a_list = element.options.is_some() || element.role == "combobox";
    let Some(value) = value else {
        let (is_plain, is_a_box) =
            (!control.is_a_field(), is_one_of(&element.role, "checkbox radio"));
        return match verb {
            Upload => Some(0.0),
            Clear if control.takes_text() => Some(0.0),
            Check | Uncheck | Clear => control.is_a_toggle().then_some(0.0),
            Set | Type if control.is_a_toggle() => Some(UNUSUAL / 2.0),
            // "Change the password" may mean a link of that name, but then the verb is in it.
            Set | Type | Search => None,
            Select if control.is_a_toggle() || element.role == "option" => Some(0.0),
            Select if clause.says("row line also too", naming.used) && control.is_a_record() => {
                is_plain.then_some(3.0 * UNUSUAL)
            }
            Select => is_plain.then_some(UNUSUAL / 2.0),
            Click if is_a_box && clause.says("open go visit follow expand", naming.used) => None,
            Click
                if is_a_box
                    && control.is_a_record()
                    && !clause.says("checkbox box radio", naming.used) =>
            {
                Some(UNUSUAL / 2.0)
            }
            Click if is_plain || clause.says("field box dropdown input", naming.used) => Some(0.0),
            Click => Some(if is_a_list { UNUSUAL } else { 2.0 * UNUSUAL }),
            Other => is_plain.then_some(0.0),
        };
    };
    let is_for_searching = || {
        let own = format!("{} {} {}", element.name, element.traits.hints, element.role);
        let own = Words::of(&own);
        let is_named = control.names[0].atoms.iter().any(|it| it.is("search filter"));
        is_named
            || Words::of("search filter q query searchbox")
                .0
                .iter()
                .any(|it| own.match_for(it) >= SAME)
    };
    let gives = || clause.gives(naming.used | value.used);
    match verb {
        Type => Some(if value.option.is_some() { UNUSUAL / 2.0 } else { 0.0 }),
        Set => Some(0.0),
        Search if value.option.is_some() => None,
        Search if naming.used.is_empty() => {
            is_for_searching().then_some(-super::name::NAMELESS / 2.0)
        }
        Search => Some(0.0),
        Select if is_a_list => Some(0.0),
        Select if !naming.is_whole => None,
        Select => Some(if is_one_of(&element.traits.input_type, "date time") {
            0.0
        } else {
            2.0 * UNUSUAL
        }),
        Click | Check => value.option.map(|_| UNUSUAL),
        Other if naming.used.is_empty() && value.option.is_none() && !gives() => None,
        Other => Some(if gives() { UNUSUAL / 2.0 } else { UNUSUAL }),
        Uncheck | Clear | Upload => None,
    }
}
