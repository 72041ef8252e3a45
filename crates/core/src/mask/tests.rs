use super::*;

const ALPHABET: &str = "abcXYZ0189 &<>\"'%+/\\?#=.-_*{}éЖ𠮷";

fn masked(value: &str, text: &str) -> String {
    let mut mask = Mask::default();
    mask.add("S", value).expect("a mask");
    mask.redact(text)
}

/// Values of 6 to 25 characters, the same in every run.
fn seeded_values() -> impl Iterator<Item = String> {
    let alphabet: Vec<char> = ALPHABET.chars().collect();
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut next = move |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    (0..150).map(move |_| {
        format!(
            "q{}7",
            (0..4 + next(20)).map(|_| alphabet[next(alphabet.len())]).collect::<String>()
        )
    })
}

fn echoes(value: &str) -> Vec<String> {
    let form = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let json = serde_json::to_string(value).expect("JSON");
    let html = value
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;");
    let numeric = value.chars().map(|each| {
        if each.is_ascii_alphanumeric() {
            each.to_string()
        } else {
            format!("&#x{:X};", u32::from(each))
        }
    });
    vec![
        value.to_owned(),
        value.to_uppercase(),
        form(value),
        form(value).replace('+', "%20"),
        form(&form(value)),
        json[1..json.len() - 1].to_owned(),
        html,
        numeric.collect(),
    ]
}

#[test]
fn every_echo_of_any_value_is_masked_and_nothing_else() {
    for value in seeded_values() {
        let mut mask = Mask::default();
        mask.add("S", &value).expect("a mask");
        for echo in echoes(&value) {
            let once = mask.redact(&format!("[B1] Hi:{echo};[I2]"));
            assert_eq!(once, "[B1] Hi:{{S}};[I2]", "{value:?} as {echo:?}");
            assert_eq!(mask.redact(&once), once);
        }
    }
}

#[test]
fn any_value_that_is_cut_is_masked() {
    for value in seeded_values() {
        let mut mask = Mask::default();
        mask.add("S", &value).expect("a mask");
        for (cut, _) in value.char_indices().skip(MIN_INFIX_CHARS) {
            assert_eq!(mask.redact(&format!("Hi:{}…", &value[..cut])), "Hi:{{S…}}…", "{value:?}");
        }
    }
}

#[test]
fn a_piece_is_masked_in_any_case_and_in_markdown() {
    let text = r"CORRECT\_HORSE and ...ttery and correct_ho…";
    assert_eq!(masked("correct_horse_battery", text), "{{S…}} and ...{{S…}} and {{S…}}…");
    assert_eq!(masked("Kw73mq-Canary", r"**Kw73mq**\-*Can*ary"), "**{{S}}");
}

#[test]
fn text_that_only_shares_a_common_part_is_left_alone() {
    for (value, text) in [
        ("password123", "Forgot your password?"),
        ("ada.byron@example.com", "support@example.com"),
        ("https://hooks.example.com/T0K3N", "https://docs.test/"),
        ("admin", "Badminton administration"),
        ("1", "1. Total 1.50 of 1,200 on 2031-1-5 at http://127.0.0.1:80"),
    ] {
        assert_eq!(masked(value, text), text);
    }
}

#[test]
fn regrouped_digits_are_masked() {
    assert_eq!(masked("482913", "4 | 8 | 2\n9\n1\n3"), "{{S}}");
    assert_eq!(
        masked("4111 1111 1111 1234", "4111-1111-1111-1234 4111111111111234"),
        "{{S}} {{S}}"
    );
}

#[test]
fn a_short_value_leaves_ids_and_other_words_alone() {
    assert_eq!(masked("1", "[B1] Item 10 of 1"), "[B1] Item 10 of {{S}}");
    assert_eq!(masked("B1", "[B1] Room B1"), "[B1] Room {{S}}");
    assert_eq!(masked("s", "{{S}} s"), "{{S}} {{S}}");
}

#[test]
fn a_page_cannot_hide_a_value_in_braces() {
    assert_eq!(masked("hunter22", "{{hunter22}}"), "{{{{S}}}}");
}

#[test]
fn a_long_value_is_masked_whole() {
    let key = "abcdefghij".repeat(100);
    assert_eq!(masked(&key, &format!("<{key}>")), "<{{S}}>");
}
