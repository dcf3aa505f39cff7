//! Files as editors and people save them.

use super::support::*;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// FIL-6
#[test]
fn encodings_and_white_space_change_nothing() {
    for (name, clean) in [
        ("a.prefab.ron", FIXTURE_RON),
        ("A.PREFAB.JSON", FIXTURE_JSON),
    ] {
        let expected = read(&[(name, clean)]).unwrap();
        let marked = format!("\u{FEFF}{clean}");
        let variants = [
            marked.clone().into_bytes(),
            marked.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            clean.replace("  ", "\t").into(),
            clean.trim_end().into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ];
        for bytes in variants {
            assert_equal(&read(&[(name, bytes)]).unwrap(), &expected);
        }
    }
}

/// FIL-5, FIL-6
#[test]
fn a_position_counts_characters_whatever_the_line_ends() {
    let error = ron("\u{FEFF}(\r\n\tcomponents: { \"Größe\": 1, \"Tog\": () })").unwrap_err();
    assert_eq!(error.position(), Some((2, 28)));
}

/// FIL-6
#[test]
fn ron_takes_comments_commas_and_type_names() {
    let plain = ron(r#"(components: {"Health": (now: 1), "Größe": 2.0, "Tag": ()})"#);
    let adorned = ron(r#"
        #![enable(implicit_some)]
        /* a ship /* ( */ */ Prefab(
            components: { // it's "small" (
                "Health": /* hurt */ Health(now: 1, /* max: 3, */ ),
                "Größe": 2 /* metres */,
                "Tag": Tag,
            },
        ) // end"#);
    assert_equal(&adorned.unwrap(), &plain.unwrap());
}

/// FIL-6
#[test]
fn an_entity_may_have_any_name_but_is_not_a_bare_word() {
    let named = ron(r#"Ship(children: [Turret(slot: "a"), Turret(), ()])"#);
    let plain = ron(r#"(children: [(slot: "a"), (), ()])"#);
    assert_equal(&named.unwrap(), &plain.unwrap());
    assert!(ron("(children: [Turret])").is_err());
}

/// FIL-6
#[test]
fn a_component_of_one_field_may_keep_its_brackets() {
    for value in ["2", "2.0", "(2)", "Größe(2.0)", "( 2, )"] {
        let prefab = ron(format!("(components: {{\"Größe\": {value}}})"));
        assert_eq!(root_value::<Größe>(&prefab.unwrap()), Größe(2.0));
    }
}

/// FIL-6
#[test]
fn a_whole_number_may_have_a_point() {
    let expected = ron(r#"(components: {"Health": (-3, 16777217)})"#).unwrap();
    let prefabs = [
        ron(r#"(version: 1.0, components: {"Health": (-3.0, 16777217.0)})"#),
        json(r#"{"version": 1.0, "components": {"Health": [-3.0, 1.6777217e7]}}"#),
    ];
    for prefab in prefabs {
        assert_equal(&prefab.unwrap(), &expected);
    }
    let rounded = json(r#"{"components": {"Gun": {"shot": {"Pair": [0, 9007199254740993.0]}}}}"#);
    assert!(rounded.is_err());
}

/// FIL-6
#[test]
fn a_path_may_have_backslashes() {
    let base = ("teile/größe.ron", r#"(components: {"Id": 4})"#);
    let users = [
        ("a.ron", r#"(base: "teile\\größe.ron")"#),
        ("a.ron", r#"(base: r".\teile\größe.ron")"#),
        ("a.json", r#"{"base": "teile\\gr\u00f6\u00dfe.ron"}"#),
    ];
    for user in users {
        assert_equal(&read(&[user, base]).unwrap(), &read(&[base]).unwrap());
    }
}

/// FIL-6
#[test]
fn a_lone_backslash_is_told_what_to_write() {
    for path in [r"parts\gun.ron", r"parts\turret.ron"] {
        for read in [
            ron(format!("(base: \"{path}\")")),
            json(format!("{{\"base\": \"{path}\"}}")),
        ] {
            let error = read.unwrap_err();
            assert!(error.message().contains(r"`\\`"), "{error}");
        }
    }
}

/// FIL-6
#[test]
fn other_encodings_are_refused_by_name() {
    let latin_1 = ron(b"(\n components: {\"Gr\xF6\xDFe\": 1})").unwrap_err();
    assert_eq!(
        latin_1.to_string(),
        "a.prefab.ron:2:18: the text is not valid UTF-8; save the file as UTF-8"
    );
    let half_a_pair = ron(b"\xFF\xFE(\0\x00\xD8)\0").unwrap_err();
    assert_eq!(
        half_a_pair.to_string(),
        "a.prefab.ron:1:2: the text is not valid UTF-16LE; save the file as UTF-8"
    );
    for (name, text) in [("a.ron", FIXTURE_RON), ("a.json", FIXTURE_JSON)] {
        let utf_32 = "\u{FEFF}".chars().chain(text.chars());
        let wide = [
            utf16(text, u16::to_le_bytes),
            utf16(text, u16::to_be_bytes),
            utf_32.flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        ];
        for bytes in wide {
            let error = read(&[(name, bytes)]).unwrap_err();
            assert!(
                error.message().ends_with("save the file as UTF-8"),
                "{error}"
            );
        }
    }
}
