use serde_json::json;
use webtiller_core::outline::Outline;

use super::Claim;

fn page() -> Outline {
    let outline = json!({
        "url": "https://crm.example/contacts/?q=a+b",
        "title": "Contacts - CRM",
        "lines": ["Contacts", "Total: 12", "Owner", "Bo Lind", "Ada", "Ada Stone"],
        "headings": ["Contacts"],
        "controls": [
            {"role": "textbox", "names": ["Email *"], "value": "ada@", "notes": ["Email Not an address"], "is_invalid": true, "states": {"required": true, "disabled": false}},
            {"role": "textbox", "names": ["Phone"], "value": "", "notes": ["Phone"]},
            {"role": "textbox", "names": ["Password"], "value": "*", "is_password": true},
            {"role": "combobox", "names": ["Team"], "value": "Sales", "options": [["Sales", true], ["Legal", false]]},
            {"role": "checkbox", "names": ["Pick"], "states": {"checked": true}, "row": ["Ada", "Paid"]},
            {"role": "checkbox", "names": ["Pick"], "states": {"checked": false}, "row": ["Ada Stone", "Not paid"]},
            {"role": "button", "names": ["Save"], "states": {"disabled": true}, "regions": ["dialog"]},
        ],
        "tables": [{"name": "Contacts", "columns": ["Name", "Status"], "rows": [["Ada", "Paid"], ["Ada Stone", "Not paid"]]}],
        "regions": [{"kind": "dialog", "name": "", "lines": ["Delete it?"]}],
    });
    serde_json::from_value(outline).expect("an outline")
}

fn verdict(text: &str, table: &[&[&str]]) -> Option<bool> {
    let table =
        Vec::from_iter(table.iter().map(|row| row.iter().map(|it| (*it).to_owned()).collect()));
    Claim::parse(text, &table).map(|claim| claim.judge(&page()).is_ok())
}

#[test]
fn each_claim_holds_with_its_true_value_and_fails_with_its_false_one() {
    for (form, truth, lie) in [
        (r#"I should see "_""#, "Total: 12", "Total: 1"),
        (r#"I shouldn't see "_""#, "Tot", "Total"),
        (r#"the page title should be "_""#, "Contacts - CRM", "Contacts"),
        (r#"I am on "_""#, "/contacts", "/"),
        (r#"I should be on the "_" page"#, "Contacts", "Contact list"),
        (r#"the URL should contain "_""#, "q=a b", "q=ab"),
        (r#"the "Email" field should have the value "_""#, "ada@", "ada"),
        ("the Phone field should _ empty", "be", "not be"),
        (r#"the "Email" field is _"#, "required", "disabled"),
        (r#"I should see the error "Not an address" next to the "_" field"#, "Email", "Phone"),
        (r#"the "_" field should show an error"#, "Email", "Phone"),
        (r#""_" should be selected in the "Team" dropdown"#, "Sales", "Legal"),
        (r#"the "Team" dropdown should have _ options"#, "two", "3"),
        (r#"the checkbox in the row for "_" should be checked"#, "Ada", "Ada Stone"),
        (r#"the "Status" column of the "_" row should be "Paid""#, "Ada", "Ada Stone"),
        (r#"the row for "Ada Stone" should have "_" in the "Status" column"#, "Not paid", "Paid"),
        (r#"the _ row should contain "Stone""#, "second", "first"),
        ("the table should have _ rows", "2", "at least 3"),
        ("I should see _ contacts", "2", "1"),
        (r#"there should be _ "Pick" checkboxes"#, "2", "1"),
        (r#"I should see "_" next to "Owner""#, "Bo Lind", "Ada"),
        (r#"the "Total" should be _"#, "12", "1"),
        (r#""Owner" should appear _ "Bo Lind""#, "before", "after"),
        (r#"I should see a dialog saying "_""#, "Delete it?", "Owner"),
        (r#"the "Save" button in the dialog should be _"#, "disabled", "enabled"),
        (r#""_" should not be in the table"#, "Cy", "Ada"),
        (r#"the contact's "Owner" should be "_""#, "Bo Lind", "Bo"),
        (r#"a dialog should ask "_""#, "Delete it?", "Keep it?"),
        (r#"there should be no "_" button"#, "Send", "Save"),
    ] {
        let verdicts = [truth, lie].map(|value| verdict(&form.replace('_', value), &[]));
        assert_eq!(verdicts, [Some(true), Some(false)], "{form}");
    }
}

#[test]
fn a_denial_about_what_is_not_there_does_not_pass() {
    for text in [
        r#"the "Fax" field should not be empty"#,
        r#"the row for "Cy" should not contain "Paid""#,
        r#"the "Town" column should not contain "Oslo""#,
        r#"the "Password" field should not contain "x""#,
        r#"the "Phone" field should not be checked"#,
    ] {
        assert_eq!(verdict(text, &[]), Some(false), "{text}");
    }
}

#[test]
fn a_word_that_has_no_place_is_not_understood() {
    for text in [
        r#"I should see "Ada" or "Cy""#,
        r#"I should see only "Ada""#,
        r#"I should see """#,
        "the table should have 2 unpaid rows",
        "I should be logged in",
        "it works",
    ] {
        assert_eq!(verdict(text, &[]), None, "{text}");
    }
}

#[test]
fn a_data_table_has_rows_or_labels_with_values() {
    let rows: &[&[&str]] = &[&["Name", "Status"], &["Ada Stone", "Not paid"], &["Ada", "Paid"]];
    assert_eq!(verdict("the table should include these rows:", rows), Some(true));
    assert_eq!(verdict("the table should show these rows in order:", rows), Some(false));
    assert_eq!(verdict("the table should contain exactly:", &rows[..2]), Some(false));
    for (owner, holds) in [("Bo Lind", true), ("Bo", false)] {
        let details: &[&[&str]] = &[&["Owner", owner], &["Team", "Sales"]];
        assert_eq!(verdict("I should see the following details:", details), Some(holds));
        assert_eq!(verdict("the fields should have these values:", details), Some(holds));
    }
}
