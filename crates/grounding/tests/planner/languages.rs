//! Instructions in the languages that have a glossary.

use webtiller_grounding::{Instruction, Operation, Progress, Scene};

use super::support::{ENCODER, plan};
use super::{carried_out, chosen, observation, with_buttons};

#[test]
fn a_value_is_typed_as_it_was_written() {
    for instruction in [
        "Geben Sie Ada in das Feld „First name“ ein",
        "Saisissez Ada dans le champ « First name »",
        "Escribe Ada en el campo First name",
        "Digite Ada no campo First name",
        "「First name」に「Ada」と入力してください",
        "在“First name”中输入“Ada”",
    ] {
        let (page, _) = carried_out(observation("names"), instruction).expect(instruction);
        let typed: Vec<_> = page.elements.into_iter().filter_map(|each| each.value).collect();
        assert_eq!(typed, ["Ada", "", ""], "{instruction}");
    }
}

#[test]
fn a_record_is_named_whole_in_any_language() {
    let page = observation("records");
    for template in [
        "Lösche den Eintrag von NAME",
        "Supprimez la ligne de NAME",
        "Elimina el registro de NAME",
        "Exclua o registro de NAME",
        "NAME を削除してください",
        "请删除 NAME",
    ] {
        let found = chosen(&page, &template.replace("NAME", "Ada King"));
        assert!(found.starts_with("Delete in Ada King"), "{template}: {found}");
        for absent_or_twice in ["Ada Stoner", "Di Ross"] {
            assert_eq!(chosen(&page, &template.replace("NAME", absent_or_twice)), "", "{template}");
        }
    }
}

#[test]
fn english_finds_a_label_in_the_pages_language() {
    for labels in [
        ["Speichern", "Abbrechen", "Löschen"],
        ["Enregistrer", "Annuler", "Supprimer"],
        ["Guardar", "Cancelar", "Eliminar"],
        ["Salvar", "Cancelar", "Excluir"],
        ["保存する", "キャンセル", "削除"],
        ["保存", "取消", "删除"],
    ] {
        let page = with_buttons(&labels);
        for (instruction, label) in ["click Save", "cancel", "press Delete"].iter().zip(labels) {
            assert_eq!(chosen(&page, instruction), format!("{label} in "), "{instruction}");
        }
    }
}

#[test]
fn a_step_that_forbids_is_not_taken() {
    for instruction in [
        "Klicken Sie nicht auf Delete",
        "Ne cliquez pas sur Delete",
        "No hagas clic en Delete",
        "Não clique em Delete",
        "Delete をクリックしないでください",
        "不要点击 Delete",
    ] {
        let decision = plan(&with_buttons(&["Save", "Delete"]), instruction, &Progress::default());
        assert_eq!(decision.operation, Operation::Blocked, "{instruction}");
    }
}

/// Most of the reader indexes its neighbours, so it is tried on words in any order.
#[test]
fn no_order_of_words_makes_it_panic() {
    let vocabularies = [
        "click type set tick delete drag upload wait log in as with to and then , . : > the it so \
         first last row 2 under beside of not if both fields Ada King Notes First name \"x\" \"\" ( )",
        "klicke gib ein lösche und dann auf in das Feld nicht erste Zeile , . „Notes“ Ada um zu",
        "cliquez saisissez l' d'abord dans le champ et puis sur pour , « Notes » Ada dernière",
        "を に と クリック 入力 削除 して 、 。 「Notes」 の 行 Ada 最初 点击 输入 在 中 然后 “Ada” 第二",
    ];
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let pages = ["names", "records", "switches"].map(observation);
    for round in 0..3000 {
        let words = Vec::from_iter(vocabularies[round % 4].split_whitespace());
        let parts =
            (0..=below(9)).flat_map(|_| [words[below(words.len())], [" ", " ", " ", ""][below(4)]]);
        let text: String = parts.collect();
        let page = &pages[round % 3];
        let instruction = &Instruction::parse(&text, Default::default(), false);
        let (progress, encoder) = (&Progress::default(), &*ENCODER);
        let scene = Scene { page, instruction, progress, encoder };
        let element = scene.plan_by_words().expect(&text).element;
        assert!(element.is_none_or(|it| page.element(&it.id).is_some()), "{text}");
    }
}
