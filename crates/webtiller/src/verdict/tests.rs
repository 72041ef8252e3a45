use serde_json::{Value, json};

use super::Verdict::{Confirmed, NotSent, Refused, Unknown};
use super::*;

const FORM: &str = "https://shop.example/orders/new";

fn merged(mut base: Value, more: Value) -> Value {
    for (name, value) in more.as_object().into_iter().flatten() {
        base[name] = value.clone();
    }
    base
}

/// A script's request that sends the typed values.
fn fetch(status: impl Into<Value>) -> Value {
    json!({"id": "save", "method": "POST", "url": "https://shop.example/orders", "status": status.into(), "carries_input": true})
}

fn post(status: u16) -> Value {
    merged(fetch(status), json!({"sender": "form"}))
}

fn says(tone: &str, text: &str) -> Value {
    json!([{"text": text, "tone": tone}])
}

/// Of pressing a form's button.
fn effect(fields: Value) -> Effect {
    let usual = json!({"url_before": FORM, "url": FORM, "pressed": true, "submitted": true, "changed": true, "form": "kept"});
    serde_json::from_value(merged(usual, fields)).expect("an effect")
}

/// With whether the action fails.
fn verdict(fields: Value) -> (Verdict, bool) {
    let outcome = judge(&effect(fields), Case::default());
    (outcome.verdict, outcome.fault.is_some())
}

fn replayed(expected: Value, fields: Value) -> (Verdict, bool) {
    let expected = serde_json::from_value(expected).expect("an expectation");
    let values = ["Ada Failsafe".to_owned()];
    let outcome = judge(
        &effect(fields),
        Case { expected: Some(&expected), values: &values, ..Case::default() },
    );
    (outcome.verdict, outcome.fault.is_some())
}

fn saved_by_script() -> Value {
    json!({"requests": [{"method": "POST", "path": "/orders"}], "text": "Bestellung * gespeichert", "tone": "status"})
}

#[test]
fn the_status_outranks_what_the_page_says() {
    for (status, wanted) in [
        (json!(201), (Confirmed, false)),
        (json!(422), (Refused, true)),
        (json!(401), (Refused, true)),
        (json!(500), (Unknown, true)),
        (json!(502), (Unknown, true)),
        (Value::Null, (Unknown, true)),
    ] {
        let fields =
            json!({"requests": [fetch(status.clone())], "messages": says("success", "Saved")});
        assert_eq!(verdict(fields), wanted, "{status}");
    }
}

#[test]
fn an_unanswered_request_is_waited_for() {
    let outcome = judge(
        &effect(json!({"requests": [merged(fetch(Value::Null), json!({"pending": true}))]})),
        Case::default(),
    );
    assert_eq!((outcome.verdict, outcome.wait), (Unknown, Wait::Server));
}

#[test]
fn a_form_that_comes_back_marked_is_refused_in_any_language() {
    for text in [
        "Name ist bereits vergeben",
        "名前は既に使われています",
        "Due date must be greater than start date",
    ] {
        let fields =
            json!({"requests": [post(200)], "new_document": true, "messages": says("error", text)});
        let outcome = judge(&effect(fields), Case::default());
        assert_eq!(outcome.verdict, Refused);
        assert!(outcome.evidence.contains(text), "{}", outcome.evidence);
    }
    let marked =
        json!({"requests": [fetch(200)], "invalid_fields": [{"name": "Name", "is_new": true}]});
    assert_eq!(verdict(marked), (Refused, true));
}

#[test]
fn an_error_beside_a_sign_of_success_is_no_refusal() {
    for text in ["Order created. Email not sent", "Something went wrong"] {
        let fields =
            json!({"requests": [post(200)], "new_document": true, "messages": says("error", text)});
        assert_eq!(verdict(fields).0, Unknown, "{text}");
    }
    assert_eq!(
        verdict(json!({"requests": [fetch(201)], "messages": says("error", "Kein Versand")})).0,
        Unknown
    );
    let other = merged(fetch(201), json!({"id": "line", "url": "https://shop.example/lines"}));
    assert_eq!(verdict(json!({"requests": [other, fetch(422)]})), (Unknown, true));
}

#[test]
fn words_alone_never_make_a_verdict_surer() {
    assert_eq!(verdict(json!({"messages": says("plain", "Saved successfully")})).0, Unknown);
    assert_eq!(
        verdict(
            json!({"requests": [fetch(200)], "messages": says("plain", "Error: invalid name")})
        )
        .0,
        Unknown
    );
}

#[test]
fn a_form_that_was_kept_back_is_not_sent() {
    assert_eq!(verdict(json!({"held_back": "\"Town\" is required"})), (NotSent, true));
    assert_eq!(
        verdict(json!({"invalid_fields": [{"name": "Town", "is_new": true}]})),
        (NotSent, true)
    );
    assert_eq!(verdict(json!({"submitted": false, "form": "none"})), (NotSent, false));
}

#[test]
fn requests_beside_the_action_spoil_nothing() {
    let aside =
        |url: &str, more: Value| merged(json!({"id": "aside", "method": "POST", "url": url}), more);
    for noise in [
        aside("https://stats.example/collect", json!({"status": 500})),
        aside("https://shop.example/anything", json!({"status": 204, "sender": "beacon"})),
        aside("https://shop.example/inbox", json!({"pending": true, "sender": "background"})),
        aside("https://shop.example/search", json!({"status": 200, "carries_input": true})),
        aside("https://shop.example/graphql", json!({"status": 200, "is_query": true})),
        aside("https://shop.example/autosave", json!({"status": 200, "carries_input": true})),
    ] {
        assert_eq!(
            verdict(json!({"requests": [noise, fetch(201)]})),
            (Confirmed, false),
            "{noise}"
        );
        assert_eq!(verdict(json!({"requests": [noise, fetch(422)]})), (Refused, true), "{noise}");
    }
}

#[test]
fn a_request_that_is_repeated_with_a_new_token_counts_by_its_last_answer() {
    assert_eq!(verdict(json!({"requests": [fetch(401), fetch(200)]})), (Confirmed, false));
}

#[test]
fn a_replay_is_held_to_its_recorded_message() {
    let shown = |text: &str| {
        replayed(
            saved_by_script(),
            json!({"requests": [fetch(200)], "messages": says("status", text)}),
        )
    };
    assert_eq!(shown("Bestellung 14 gespeichert"), (Confirmed, false));
    assert_eq!(shown("Bestellung Ada Failsafe gespeichert"), (Confirmed, false));
    assert_eq!(shown("Bestellung 14 keineswegs gespeichert"), (Unknown, true));
    assert_eq!(replayed(saved_by_script(), json!({"requests": [fetch(200)]})), (Unknown, true));
}

#[test]
fn a_replay_is_held_to_its_recorded_request() {
    assert_eq!(replayed(saved_by_script(), json!({})), (NotSent, true));
    let toast = json!({"messages": says("status", "Bestellung 14 gespeichert")});
    assert_eq!(replayed(saved_by_script(), toast), (Unknown, true));
}

#[test]
fn a_redirect_must_lead_where_it_did() {
    let expected = json!({"requests": [{"method": "POST", "path": "/orders", "redirects": true}], "page": "/orders/*"});
    let led_to = |url: &str| {
        replayed(
            expected.clone(),
            json!({"requests": [post(302)], "url": url, "new_document": true, "form": "gone"}),
        )
    };
    assert_eq!(led_to("https://shop.example/orders/15"), (Confirmed, false));
    assert_eq!(led_to("https://shop.example/login?next=/orders/15"), (Unknown, true));
}

#[test]
fn a_draft_cannot_fail_by_its_requests() {
    let outcome = judge(
        &effect(json!({"requests": [fetch(500)]})),
        Case { is_draft: true, ..Case::default() },
    );
    assert_eq!(outcome.fault, None);
}

#[test]
fn a_reworded_confirmation_may_add_nothing() {
    let expected = json!({"requests": [{"method": "POST", "path": "/orders"}], "text": "Order saved", "tone": "status"});
    let shown = |text: &str| {
        replayed(
            expected.clone(),
            json!({"requests": [fetch(200)], "messages": says("status", text)}),
        )
        .0
    };
    assert_eq!(
        ["Your order has been saved!", "Order saved as draft", "Saved for review"].map(shown),
        [Confirmed, Unknown, Unknown]
    );
}

#[test]
fn an_error_after_an_accepted_request_is_a_refusal_only_if_the_answer_has_it() {
    let answered = |answer: &str, tone: &str| {
        verdict(json!({"requests": [merged(fetch(200), json!({"answer": answer}))], "messages": says(tone, "Nazwa jest zajęta")})).0
    };
    assert_eq!([answered("error", "error"), answered("error", "alert")], [Refused; 2]);
    assert_eq!([answered("plain", "error"), answered("mixed", "error")], [Unknown; 2]);
}

#[test]
fn a_mail_that_could_not_be_sent_is_no_refusal() {
    let flashed = |text: &str| {
        verdict(json!({"requests": [post(303)], "new_document": true, "form": "reset", "messages": says("error", text)})).0
    };
    assert_eq!(["E-Mail ist bereits vergeben", "Server name is taken"].map(flashed), [Refused; 2]);
    assert_eq!(
        ["Die E-Mail konnte nicht gesendet werden", "Kunde angelegt, aber ohne Bild"].map(flashed),
        [Unknown; 2]
    );
}

#[test]
fn a_request_that_is_named_like_a_tracker_counts_if_it_alone_has_the_values() {
    let metric =
        merged(fetch(422), json!({"id": "metric", "url": "https://shop.example/api/metrics"}));
    assert_eq!(verdict(json!({"requests": [metric]})), (Refused, true));
    assert_eq!(verdict(json!({"requests": [metric, fetch(201)]})), (Confirmed, false));
}

#[test]
fn the_usual_redirect_is_not_enough_if_its_page_says_otherwise() {
    let expected = json!({"requests": [{"method": "POST", "path": "/orders", "redirects": true}], "page": "/list", "usual": ["Klienci"]});
    let led_to = |more: Value| {
        let usual = json!({"requests": [post(303)], "url": "https://shop.example/list", "new_document": true, "form": "gone"});
        replayed(expected.clone(), merged(usual, more)).0
    };
    assert_eq!(led_to(json!({"messages": says("plain", "Klienci")})), Confirmed);
    assert_eq!(led_to(json!({"messages": says("plain", "Ada Failsafe")})), Confirmed);
    assert_eq!(led_to(json!({"messages": says("plain", "Nazwa jest zajęta")})), Unknown);
    assert_eq!(led_to(json!({"messages": says("status", "Ada Failsafe existiert")})), Unknown);
    assert_eq!(led_to(json!({"asks_for_password": true})), Unknown);
}

#[test]
fn a_new_record_may_have_any_address() {
    let expected = json!({"requests": [{"method": "POST", "path": "/orders", "redirects": true}], "page": "/orders/kxqpw"});
    let shown = |shows_input: bool| {
        let fields = json!({"requests": [post(303)], "url": "https://shop.example/orders/hfuen", "new_document": true, "form": "gone", "shows_input": shows_input});
        replayed(expected.clone(), fields).0
    };
    assert_eq!([true, false].map(shown), [Confirmed, Unknown]);
}

#[test]
fn other_good_news_or_a_count_of_none_does_not_confirm() {
    let expected = json!({"requests": [{"method": "POST", "path": "/orders"}], "text": "* Kunden importiert", "tone": "success"});
    let shown = |text: &str| {
        replayed(
            expected.clone(),
            json!({"requests": [fetch(200)], "messages": says("success", text)}),
        )
        .0
    };
    assert_eq!(
        ["3 Kunden importiert", "0 Kunden importiert", "Datei übersprungen"].map(shown),
        [Confirmed, Unknown, Unknown]
    );
}

#[test]
fn a_confirmation_is_read_whole() {
    for (text, is_confirmed) in [
        ("Order 4 placed: Cotton T-shirt", true),
        ("Order 1 placed. Please do not refresh.", true),
        ("Your order could be placed after you verify your card", false),
        ("Order 2 placed for an item that is out of stock", false),
        ("Order 5 was not placed", false),
        ("Order 6 wasn't placed", false),
        ("No order was placed", false),
        ("Duplicate: this order was placed before", false),
        ("Order 9 is in. Its date is not yet known", false),
        ("We have it. Payment is required within 30 days", false),
        ("Échec de l'envoi: order 7 placed", false),
    ] {
        let seen =
            json!({"requests": [fetch(200)], "messages": says("status", text), "lines": [text]});
        let wanted = if is_confirmed { (Confirmed, false) } else { (Unknown, true) };
        assert_eq!(replayed(json!({"text": "Order * placed"}), seen), wanted, "{text}");
    }
}

#[test]
fn a_count_of_ticked_rows_is_no_complaint() {
    let after = |text| {
        let fields =
            json!({"requests": [post(302)], "new_document": true, "messages": says("plain", text)});
        verdict(fields)
    };
    assert_eq!(after("0 of 4 selected"), (Confirmed, false));
    assert_eq!(after("0 of 4 rows imported"), (Unknown, true));
    assert_eq!(after("No action selected"), (Unknown, true));
}

#[test]
fn values_side_by_side_may_have_spaces_or_hyphens_or_be_empty() {
    let is_the_same = |text, name: &str| {
        super::wording::is_the_same(text, "Saved * *", &[name.to_owned(), "Norway".to_owned()])
    };
    assert!(is_the_same("Saved Åse Bø-Lie Norway", "Åse Bø-Lie"));
    assert!(is_the_same("Saved Bø-Lie Norway", "Åse Bø-Lie"));
    assert!(is_the_same("Saved Norway", ""));
    assert!(!is_the_same("Saved nothing Norway", ""));
    assert!(!is_the_same("Saved 0 Norway", ""));
}
