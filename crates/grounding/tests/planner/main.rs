//! The embedded planner on saved observations, with no browser.

mod languages;
mod support;

use std::path::Path;

use serde_json::Value;
use support::{ENCODER, plan, read};
use webtiller_core::{Element, Observation};
use webtiller_grounding::matching::{Dismissal, dismiss_button};
use webtiller_grounding::{ElementQuery, Operation, Progress, answer};
use webtiller_models::Question;

fn observation(name: &str) -> Observation {
    read(&Path::new("tests/observations").join(name).with_extension("json"))
}

/// Takes steps until the instruction is done, on a page whose controls simply obey. Returns that
/// page and the names that were clicked, or `None` if it is blocked.
fn carried_out(mut page: Observation, instruction: &str) -> Option<(Observation, Vec<String>)> {
    let (mut progress, mut clicked) =
        (Progress { until_done: true, ..Progress::default() }, vec![]);
    for _ in 0..10 {
        let decision = plan(&page, instruction, &progress);
        let Some(chosen) = decision.element else {
            return (decision.operation == Operation::Done).then_some((page, clicked));
        };
        let element = page.elements.iter_mut().find(|each| each.id == chosen.id)?;
        match decision.value {
            Some(text) => element.value = Some(text),
            None => {
                element.checked = element.checked.map(|checked| !checked);
                clicked.push(element.name.clone());
            }
        }
        progress.steps.push((decision.operation, decision.clause));
    }
    panic!("{instruction:?} does not end");
}

#[test]
fn a_box_is_clicked_only_if_it_is_not_as_wanted() {
    for (instruction, wanted) in [
        ("turn Dark mode off", ""),
        ("set Dark mode to off", ""),
        ("deactivate Dark mode", ""),
        ("leave Dark mode unchecked", ""),
        ("make sure Dark mode is not checked", ""),
        ("switch Newsletter on", ""),
        ("make sure Newsletter is checked", ""),
        ("turn Dark mode on", "Dark mode"),
        ("turn Newsletter off", "Newsletter"),
        ("disable sounds", "Disable sounds"),
        ("uncheck Disable sounds", ""),
        ("enable sounds", ""),
        ("don't use dark mode", ""),
        ("unsubscribe from the newsletter", "Newsletter"),
        ("turn off sounds", "Disable sounds"),
        ("turn on Stay logged on", ""),
        ("click Stay logged on", "Stay logged on"),
        ("tick Dark mode and Disable sounds", "Dark mode, Disable sounds"),
    ] {
        let clicked = carried_out(observation("switches"), instruction).map(|it| it.1.join(", "));
        assert_eq!(clicked.as_deref(), Some(wanted), "{instruction}");
    }
}

#[test]
fn what_would_do_something_else_is_not_clicked() {
    for instruction in [
        "click Save",
        "click Delete",
        "enable 2FA",
        "click Follow",
        "do not click Unfollow",
        "tick everything except Ham",
        "remove Walk the dog",
        "click Share for report-3.pdf",
    ] {
        let decision = plan(&observation("look_alikes"), instruction, &Progress::default());
        assert_eq!(decision.operation, Operation::Blocked, "{instruction}");
    }
}

#[test]
fn one_verb_may_serve_several_fields() {
    for (instruction, wanted) in [
        ("type Ada in First name and Byron in Last name", ["Ada", "Byron", ""]),
        ("set First name to Ada, Last name to Byron and Notes to Poet", ["Ada", "Byron", "Poet"]),
        ("First name: Ada, Last name: Byron", ["Ada", "Byron", ""]),
        ("fill in First name with Ada and Notes with tea and cake", ["Ada", "", "tea and cake"]),
        ("fill in first name Ada and last name Byron", ["Ada", "Byron", ""]),
        ("type Ada in First name and Notes", ["Ada", "", "Ada"]),
        ("type salt and pepper in Notes", ["", "", "salt and pepper"]),
        ("set Notes to eat and talk to Bo", ["", "", "eat and talk to Bo"]),
        ("set First name to Ada, please", ["Ada", "", ""]),
    ] {
        let (page, _) = carried_out(observation("names"), instruction).expect(instruction);
        let typed: Vec<_> = page.elements.into_iter().filter_map(|each| each.value).collect();
        assert_eq!(typed, wanted, "{instruction}");
    }
}

#[test]
fn words_that_stand_together_are_not_always_a_yes() {
    for (question, wanted) in [
        ("Was the order placed?", Some(false)),
        ("Was the order not placed?", Some(true)),
        ("Is the lamp in stock?", None),
        ("Is the lamp out of stock?", Some(true)),
        ("Is the desk available?", Some(false)),
        ("Are there results?", Some(false)),
        ("Is Bob Stone active?", None),
        ("Is Bob Stoner active?", Some(true)),
        ("Is Bob Stone banned?", None),
        ("Is the total $100?", None),
        ("Is the total $100.50?", Some(true)),
        ("Does the page say \"$100\"?", Some(false)),
        ("Has the parcel been shipped?", None),
    ] {
        let asked = Question::Noul { instructions: question.to_owned() };
        let given = answer(&asked, &observation("statements"), &ENCODER).ok();
        assert_eq!(given.and_then(|it| it.noul).map(|yes| yes > 0.5), wanted, "{question}");
    }
}

#[test]
fn a_selected_option_answers_only_a_question_about_its_own_group() {
    let choose = |question: &str| {
        let criteria = ["Large", "Small"].map(|label| (label.to_owned(), None)).into();
        let asked = Question::Choice { instructions: question.to_owned(), criteria };
        answer(&asked, &observation("choices"), &ENCODER).ok()?.choice
    };
    assert_eq!(choose("Which size is selected?").as_deref(), Some("Large"));
    assert_eq!(choose("Which option is selected?").as_deref(), Some("Large"));
    assert_eq!(choose("Which drink is selected?"), None);
}

fn with_buttons(names: &[&str]) -> Observation {
    let button = |name: &&str| {
        let mut button = Element::default();
        (button.id, button.role, button.name) =
            (format!("B{name}"), "button".into(), (*name).into());
        button
    };
    let mut page = Observation::default();
    page.elements = names.iter().map(button).collect();
    page
}

#[test]
fn an_instruction_and_a_replay_agree_on_a_name() {
    for (said, shown) in [("Cafe", "Café"), ("Add item", "+ Add item"), ("order 12", "Order #12")]
    {
        let page = with_buttons(&["Help", shown]);
        let decision = plan(&page, &format!("click {said}"), &Progress::default());
        assert_eq!(decision.element.map(|it| it.name).as_deref(), Some(shown));
        assert!(ElementQuery::new("button", said).has_name_of("button", shown), "{said}");
    }
}

#[test]
fn a_replay_cancels_nothing_and_an_instruction_to_close_skips_nothing() {
    let dismissed = |names: &[&str]| {
        let mut page = with_buttons(names);
        page.modal = true;
        [Dismissal::Asked, Dismissal::InTheWay]
            .map(|why| dismiss_button(&page, why).map_or(String::new(), |it| it.name.clone()))
    };
    assert_eq!(dismissed(&["Cancel", "Close dialog"]), ["Close dialog"; 2]);
    assert_eq!(dismissed(&["Buy", "Cancel"]), ["Cancel", ""]);
    assert_eq!(dismissed(&["Next", "Skip"]), ["", "Skip"]);
    assert_eq!(dismissed(&["Close account"]), [""; 2]);
}

/// Holds the weights to the features and the grammar. These are cases that the weights were fitted
/// on, so the share is no estimate for new pages. `make check` observes them once.
#[test]
fn it_keeps_its_accuracy_on_labelled_cases() {
    let (mut right, mut wrong, mut all) = (0.0, 0.0, 0.0);
    for mut view in read::<Vec<Value>>(Path::new("../../target/training/gate.json")) {
        let page: Observation = serde_json::from_value(view["page"].take()).expect("a page");
        for case in view["cases"].as_array().into_iter().flatten() {
            if case["kind"] == "check" || case["kind"] == "choose" {
                continue;
            }
            let text = case["text"].as_str().expect("a text");
            let decision = plan(&page, text, &Progress::default());
            let targets = case["targets"].as_array().expect("targets");
            let has_value = case["value"] == decision.value.unwrap_or_default();
            let hit = decision.element.map(|it| has_value && targets.contains(&it.xpath.into()));
            right += f64::from(hit.unwrap_or(targets.is_empty()));
            wrong += f64::from(hit == Some(false));
            all += 1.0;
        }
    }
    let figures = format!("{right} right and {wrong} wrong of {all}");
    assert!(all > 250.0 && right / all >= 0.79 && wrong / all <= 0.025, "{figures}");
}

/// The element's name and context, or nothing if the step is declined.
fn chosen(page: &Observation, instruction: &str) -> String {
    let decision = plan(page, instruction, &Progress::default());
    decision.element.map(|it| format!("{} in {}", it.name, it.context)).unwrap_or_default()
}

#[test]
fn a_record_is_named_whole_and_once() {
    let page = observation("records");
    for (instruction, wanted) in [
        ("delete Bob Stoner", "Delete in Bob Stoner"),
        ("pls remove ada king", "Delete in Ada King"),
        ("When the user deletes Ed Pike", "Delete in Ed Pike Max"),
        ("To update Cy Dahl's details, click Edit.", "Edit in Cy Dahl"),
        ("click the last Delete button", "Delete in Ed Pike Max"),
    ] {
        let found = chosen(&page, instruction);
        assert!(found.replace(" | ", " ").starts_with(wanted), "{instruction}: {found}");
    }
    for instruction in [
        "delete Bob Stone",
        "delete ada stoner",
        "edit Ada Marley",
        "delete Di Ross",
        "click Delete",
        "delete everyone except Ada King",
        "Do not delete Ada King",
    ] {
        assert_eq!(chosen(&page, instruction), "", "{instruction}");
    }
}

#[test]
fn what_a_match_leaves_unexplained_declines_it() {
    let page = observation("account");
    for instruction in [
        "deactivate the account",
        "save as draft",
        "click Cancel to close the dialog",
        "click Change photo if the invoice is paid",
        "If the invoice is paid, click Change photo",
        "Verify that the Change cover button is visible",
        "enter \"This is my user page\"",
        "Write \"Hello\" in the body",
        "Click \"Change cover\"",
    ] {
        let decision = plan(&page, instruction, &Progress::default());
        assert_eq!(decision.operation, Operation::Blocked, "{instruction}: {:?}", decision.element);
    }
    for instruction in
        ["The user deletes the account", "click Save and send", "cancel my subscription"]
    {
        assert_ne!(chosen(&page, instruction), "", "{instruction}");
    }
}

#[test]
fn to_confirm_a_deed_is_not_to_look() {
    let mut page = with_buttons(&["Cancel", "Confirm"]);
    page.text = "Delete the Repairs list?".to_owned();
    let decision = plan(&page, "Confirm deleting the Repairs list.", &Progress::default());
    assert_ne!(decision.operation, Operation::Done);
}

#[test]
fn a_step_that_looks_for_a_text_is_done_only_if_it_is_shown() {
    let operation = |text| plan(&observation("account"), text, &Progress::default()).operation;
    assert_eq!(operation("Verify that the page shows \"Unpaid\""), Operation::Done);
    assert_eq!(operation("Verify that the Change photo button is visible"), Operation::Done);
    assert_eq!(operation("Verify that the Change photo button is disabled"), Operation::Blocked);
    assert_eq!(operation("Then I should see \"Paid\""), Operation::Blocked);
    assert_eq!(operation("I should not see \"Unpaid\""), Operation::Blocked);
}
