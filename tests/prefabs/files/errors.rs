//! What a bad file is told.

use super::support::*;

#[track_caller]
fn assert_messages(
    read: fn(&'static str) -> Result<bevy_vecs::vecs::Prefab, bevy_vecs::vecs::PrefabError>,
    cases: &[(&'static str, &str)],
) {
    let message = |text| {
        let error = read(text).expect_err(text);
        let (line, column) = error.position().expect(text);
        format!("{line}:{column}: {}", error.message())
    };
    let wrong: Vec<_> = (cases.iter())
        .filter(|(text, expected)| message(text) != *expected)
        .map(|(text, _)| format!("{text}\n    {}", message(text)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// FIL-5
#[test]
fn an_unknown_name_is_offered_the_nearest() {
    assert_messages(
        ron,
        &[
            (
                "(\n  components: {\n    \"Helth\": (),\n  },\n)",
                "3:5: unknown component `Helth`; did you mean `Health`?",
            ),
            (
                r#"(components: {"Größe": 1, "Gun": (muzzle: (sped: 1))})"#,
                "1:44: in `Gun`: unknown field `sped`; did you mean `speed`?",
            ),
            (
                r#"(components: {"Gun": (shot: bolt)})"#,
                "1:29: in `Gun`: unknown variant `bolt`; did you mean `Bolt`?",
            ),
            (
                "(childern: [])",
                "1:2: unknown key `childern`; did you mean `children`?",
            ),
            (
                r#"(edges: {"Follows": "nsoe"}, children: [(slot: "nose")])"#,
                "1:21: unknown slot `nsoe`; did you mean `nose`?",
            ),
        ],
    );
    assert_messages(
        json,
        &[
            (
                "{\"components\": {\n\"Health\": {\n  \"mxa\": 1}}}",
                "3:3: in `Health`: unknown field `mxa`; did you mean `max`?",
            ),
            (
                r#"{"components": {"tag": {}}}"#,
                "1:17: unknown component `tag`; did you mean `Tag`?",
            ),
        ],
    );
}

/// FIL-5
#[test]
fn nothing_may_be_given_twice_in_one_place() {
    assert_messages(
        ron,
        &[
            (
                r#"(components: {"Id": 1, "prefabs::support::Id": 2})"#,
                "1:24: component `prefabs::support::Id` is given twice",
            ),
            (
                r#"(components: {"Health": (now: 1, now: 2)})"#,
                "1:34: in `Health`: field `now` is given twice",
            ),
            (
                r#"(children: [(slot: "a"), (slot: "a")])"#,
                "1:33: slot `a` is given twice",
            ),
            (
                "(children: [], children: [])",
                "1:16: `children` is given twice",
            ),
            (
                r#"(bundles: ["b.ron", "./b.ron"])"#,
                "1:21: bundle `b.ron` is given twice",
            ),
        ],
    );
    assert_messages(
        json,
        &[
            (
                r#"{"components": {"Id": 1, "Id": 2}}"#,
                "1:26: component `Id` is given twice",
            ),
            (
                r#"{"components": {"Hold": {"cargo": {"a": 1, "a": 2}}}}"#,
                "1:46: in `Hold`: key \"a\" is given twice",
            ),
        ],
    );
}

/// FIL-5
#[test]
fn a_common_slip_is_told_how_to_mend_it() {
    assert_messages(
        ron,
        &[
            ("", "1:1: the file is empty"),
            (
                r#"(components: {"Id": 3 // c"#,
                "1:27: the file ends too soon",
            ),
            ("(Health: ())", "1:2: `Health` belongs under `components`"),
            (
                r#"(components: {"Muzzle": ()})"#,
                "1:15: `Muzzle` is not registered as a component; give it `#[reflect(VecsComponent)]`, \
                 or `#[reflect(Component)]` for the twin",
            ),
            (
                r#"(edges: {"Id": "a"})"#,
                "1:10: `Id` is not registered as a relationship; give it `#[reflect(VecsRelationship)]`",
            ),
            (
                r#"(components: {Id: 3})"#,
                "1:15: expected a string in double quotes",
            ),
            (
                r#"(components: {"Id": 3 "Tag": ()})"#,
                "1:23: expected comma",
            ),
            (
                r#"(components: {"Id": -3})"#,
                "1:23: in `Id`: -3 is not between 0 and 4294967295",
            ),
            (
                r#"(components: {"Id": 3.5})"#,
                "1:24: in `Id`: expected a whole number but found the floating point number `3.5` instead",
            ),
            (
                r#"(components: {"Health": Wounded})"#,
                "1:32: in `Health`: expected the fields of `Health` (now, max) but found no fields instead",
            ),
            (
                r#"(components: {"Health": (1, 2, 3)})"#,
                "1:33: in `Health`: expected the fields of `Health` (now, max) but found too many values instead",
            ),
            (
                r#"(components: {"Health": (now: "1")})"#,
                "1:34: in `Health`: expected a whole number but found the string \"1\" instead",
            ),
            (
                r#"(base: "/b.ron")"#,
                "1:8: the path must be relative to this file",
            ),
            (
                r#"(base: "b")"#,
                "1:8: a prefab file's name must end in `.prefab.ron` or `.prefab.json`",
            ),
            (
                r#"(components: {"Id": Id(0.5)})"#,
                "1:27: in `Id`: expected a whole number but found the floating point number `0.5` instead",
            ),
            (
                r#"(components: {"Id": true})"#,
                "1:25: in `Id`: expected a whole number but found the boolean `true` instead",
            ),
            (r#"(slot: "a")"#, "1:2: only a child has a `slot`"),
        ],
    );
    assert_messages(
        json,
        &[
            (
                "{\n  // a ship\n}",
                "2:3: JSON has no comments; remove it, or use a RON file",
            ),
            (
                r#"{"components": {"Id": null}}"#,
                "1:26: in `Id`: invalid type: null, expected a whole number",
            ),
            (r#"{"components": {"Id": 1,}}"#, "1:25: trailing comma"),
            (
                r#"{"components": {"Größe": 1e39}}"#,
                "1:29: in `Größe`: number out of range",
            ),
            (
                r#"{"components": {"Health": {"now": "1"}}}"#,
                "1:37: in `Health`: invalid type: string \"1\", expected a whole number",
            ),
        ],
    );
}

/// FIL-5
#[test]
fn a_fault_in_a_base_names_the_base() {
    let error = read(&[
        ("a.ron", r#"(base: "parts/b.json")"#),
        ("parts/b.json", "{\n  \"x\""),
    ])
    .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("parts/b.json:2:3: unknown key `x`")
            || cfg!(windows),
        "{error}"
    );
    assert_eq!(error.file(), Some("parts/b.json".as_ref()));

    let error = ron(r#"(base: "gone.ron")"#).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a.prefab.ron:1:8: cannot read `gone.ron`: entity not found"
    );
}

/// FIL-5
#[test]
fn a_loop_of_bases_is_shown() {
    let error = read(&[
        ("a.ron", r#"(base: "b.ron")"#),
        ("b.ron", r#"(children: [(base: "c.ron")])"#),
        ("c.ron", r#"(bundles: ["x/../b.ron"])"#),
    ]);
    assert_eq!(
        error.unwrap_err().to_string(),
        "c.ron:1:12: these files form a loop: b.ron -> c.ron -> b.ron"
    );
}

/// FIL-8
#[test]
fn a_newer_version_is_refused_by_number() {
    assert_equal(&ron("(version: 1)").unwrap(), &ron("()").unwrap());
    assert_messages(
        ron,
        &[(
            "(version: 2, novelty: 1)",
            "1:2: format version 2 is unknown; this release reads version 1",
        )],
    );
}

/// FIL-5
#[test]
fn a_number_too_large_for_its_float_is_not_read_as_infinity() {
    assert_messages(
        ron,
        &[(
            r#"(components: {"Größe": -1e39})"#,
            "1:24: in `Größe`: number out of range",
        )],
    );
}

/// FIL-5
#[test]
fn a_character_from_a_word_processor_or_a_web_page_is_named() {
    let pasted = [
        ("```\n{}\n```", "a backtick is not part of the format"),
        ("{“Id”: 1}", "`“` is not a quote here"),
        ("{\"Id\":\u{A0}1}", "U+00A0 is not a space here"),
        ("{\"Größe\": −1}", "this dash is not a minus sign"),
        (
            "{\"Gro\u{308}ße\": 1}",
            r"`Gro\u{308}ße`; did you mean `Größe`?",
        ),
    ];
    for (components, cause) in pasted {
        let reads = [
            ron(format!("(components: {components})")),
            json(format!("{{\"components\": {components}}}")),
        ];
        for error in reads.map(Result::unwrap_err) {
            assert!(error.message().contains(cause), "{error}");
        }
    }
    for number in ["NaN", "Infinity"] {
        let error = json(format!("{{\"components\": {{\"Größe\": {number}}}}}")).unwrap_err();
        assert_eq!(
            error.message(),
            "JSON has no NaN or infinity; use a RON file"
        );
    }
}
