use serde_json::{Value, json};

use super::*;

fn parsed(text: &[u8]) -> Result<Vec<Line>> {
    let folder = tempfile::tempdir().expect("a folder");
    std::fs::write(folder.path().join("a.steps"), text).expect("a file");
    read(&folder.path().join("a.steps"))
}

/// What the lines do, without their words and places.
fn outline(lines: &[Line]) -> Value {
    let own = |line: &Line| match line.body.is_empty() {
        true => json!(line.does),
        false => json!([line.does, outline(&line.body), outline(&line.otherwise)]),
    };
    lines.iter().map(own).collect()
}

fn deed_of(text: &str) -> Value {
    let lines = parsed(format!("for each row:\n  {text}").as_bytes()).expect(text);
    outline(&lines[0].body)[0].clone()
}

#[test]
fn a_job_reads_the_same_from_any_editor() {
    let clean =
        "go to /a\nif the page says \"None\":\n    click New\nelse:\n    click Edit\nclick Save";
    let wanted = parsed(clean.as_bytes()).map(|lines| outline(&lines));
    assert_eq!(wanted.as_ref().map(|it| &it[1][2][0]), Ok(&json!({"act": "click Edit"})));
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        "\u{feff}# Contacts\r\ngo to /a\r\n\r\nIf the page says “None”:\r\n\tclick New # a form\r\nElse:\r\n\tclick Edit\r\nclick Save\r\n",
        "1. go to /a\n2. if the page says \"None\":\n3.     click New\n4. else:\n5.     click Edit\n6. click Save",
        " 8. go to /a\n 9. if the page says 'None'\n     a) click New\n10. otherwise\n     a) click Edit\n11. click Save",
        "- go to /a\r- if the page says \"None\": click New\r- else: click Edit\r- click Save",
        "```\n  go to /a\n  if the page says \"None\" then\n  \u{a0}\u{a0}click New\n  else\n\tclick Edit\n  click Save\n```",
    ];
    for text in saved.map(|it| it.as_bytes().to_vec()).into_iter().chain([utf16]) {
        assert_eq!(
            parsed(&text).map(|it| outline(&it)),
            wanted,
            "{}",
            String::from_utf8_lossy(&text)
        );
    }
}

#[test]
fn each_form_is_known_in_several_wordings() {
    let says = json!({"expect": {"page_says": "It's done: #1"}});
    let lacks = json!({"expect": {"not": {"page_says": "{{name}}"}}});
    let compared = |is, other| json!({"compare": {"value": "{{n}}", "is": is, "other": other}});
    for (texts, wanted) in [
        (
            r#"expect the page to say "It's done: #1"|check that the page shows "It's done: #1".|I should see "It's done: #1"|wait until "It's done: #1" appears|expect "It's done: #1""#,
            says,
        ),
        (
            "expect the page not to say {{name}}|verify that the page doesn't show {{name}}|wait for {{name}} to disappear",
            lacks,
        ),
        (
            "expect {{n}} to be more than 5|expect {{n}} > 5",
            json!({"expect": compared("more", "5")}),
        ),
        ("expect {{n}} is not empty", json!({"expect": {"not": compared("equal", "")}})),
        ("expect {{n}} to be at least 5", json!({"expect": {"not": compared("less", "5")}})),
        ("expect Gift to be ticked", json!({"expect": {"question": "Is Gift ticked?"}})),
        (
            "remember the Id as {{id}}|note down the Id as {{ id }}|remember the Id as id",
            json!({"remember": {"description": "the Id", "name": "id"}}),
        ),
        ("click Edit in the row|In this row, click Edit", json!({"act_in_row": "click Edit"})),
        ("click the row's Edit link", json!({"act_in_row": "click the Edit link"})),
        ("click Edit in the row of Bob", json!({"act": "click Edit in the row of Bob"})),
        ("open the row|click on the row.", json!("open_row")),
        ("go to {{row.Name link}}|open {{row.Name link}}", json!({"go_to": "{{row.Name link}}"})),
        ("open {{name}}", json!({"act": "open {{name}}"})),
        ("go to Settings", json!({"act": "go to Settings"})),
        (r#"check "Gift wrap""#, json!({"act": r#"check "Gift wrap""#})),
        ("set Colour to #ff0000", json!({"act": "set Colour to #ff0000"})),
        ("wait 1.5 seconds", json!({"wait_ms": 1500})),
    ] {
        texts.split('|').for_each(|text| assert_eq!(deed_of(text), wanted, "{text}"));
    }
    let picked =
        deed_of("for each row of Invoices where Due date is empty on this page: click Pay");
    assert_eq!(picked[0], json!({"for_each": {"list": "Invoices", "all_pages": false}}));
    assert_eq!(picked[1][0][0]["if"]["compare"]["value"], "{{row.Due date}}");
}

#[test]
fn a_mistake_is_named_by_its_line() {
    for (text, wanted) in [
        ("click A\n  click B", "a.steps:2: it is indented"),
        ("if \"A\" appears:\nclick B", "a.steps:1: no steps belong"),
        ("if \"A\" appears:\n    click B\n  click C", "a.steps:3: it is indented"),
        ("click A\nelse:\n  click B", "a.steps:2: no `if`"),
        ("\nclick Edit in the row", "a.steps:2: it speaks of a row"),
        ("if {{n}} is odd:\n  click B", "a.steps:1: its condition"),
        ("if the page says \"A\" or \"B\":\n  click B", "a.steps:1: its condition"),
        ("repeat 3 times:\n  click B", "a.steps:1: no block"),
        ("run a.steps", "a.steps:1: a.steps would run itself"),
        ("run b.steps", "a.steps:1: there is no b.steps"),
        (&"if \"A\" appears: ".repeat(40), "a.steps:1: a job has up to"),
    ] {
        let message = parsed(text.as_bytes()).expect_err(text).to_string();
        assert!(message.starts_with(wanted), "{text:?}: {message}");
    }
}

#[test]
fn no_text_makes_it_panic() {
    let pieces = Vec::from_iter("if |else|for each |row|the row| where |repeat until |:|: |\n|\n  |\t|\"|“|'|{{|}}|a|é|İ|日| # |1. |the page says |is |expect |remember | as |go to |.".split('|'));
    let mut state = 1_u64;
    for _ in 0..2000 {
        let mut piece = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            pieces[(state >> 33) as usize % pieces.len()]
        };
        let text = String::from_iter((0..12).map(|_| piece()));
        assert!(
            parsed(text.as_bytes())
                .map_or_else(|it| it.kind() == ErrorKind::File, |it| !it.is_empty())
        );
    }
}

#[test]
fn only_a_line_that_means_the_same_each_time_keeps_its_resolution() {
    for text in ["click the first result", "open the newest ticket", "click Save and verify it"] {
        assert!(must_be_decided_anew(text), "{text}");
    }
    for text in
        ["type {{first}} in the first name field", "click \"the last word\"", "send the request"]
    {
        assert!(!must_be_decided_anew(text), "{text}");
    }
}
