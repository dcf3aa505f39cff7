//! Files that are damaged, edited or made to do harm.

use std::sync::LazyLock;

use bevy_vecs::vecs::{IsA, Key, SaveFormat, World};
use proptest::{prelude::*, sample::Index};

use super::{game::*, round_trip::seeded, support::*};

const HEADER_LEN: usize = 16;

static SAVES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let mut world = new_game();
    play(&mut world, 33);
    FORMATS.map(|format| world.save(format).unwrap().into_bytes())
});

/// Puts a binary save's checksum right, so that the damage reaches the parser.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    if bytes.starts_with(b"\x89") && bytes.len() >= HEADER_LEN {
        let checksum = crc32fast::hash(&bytes[HEADER_LEN..]);
        bytes[HEADER_LEN - 4..HEADER_LEN].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

/// Either the world is as it was, or it runs and can be saved and resumed again.
fn is_all_or_nothing(bytes: &[u8]) {
    let mut world = new_game();
    play(&mut world, 5);
    // The first line holds the game's history, which hears of a load that is undone.
    let entities = |world: &World| state(world).split_once('\n').unwrap().1.to_owned();
    let before = entities(&world);
    if world.load(bytes).is_err() {
        assert!(entities(&world) == before);
    }
    let before = save(&world);
    if world.resume(bytes).is_err() {
        assert!(save(&world) == before);
    }
    for _ in 0..3 {
        drop(world.progress(world.now(), DELTA));
    }
    world.resume(&save(&world)).unwrap();
    drop(world.dispose());
}

proptest! {
    #![proptest_config(seeded(100))]

    /// SNP-20
    #[test]
    fn a_truncated_save_is_refused(format in 0..3_usize, end: Index, seal: bool) {
        let whole = SAVES[format].trim_ascii_end();
        let cut = whole[..end.index(whole.len())].to_vec();
        refusal(&mut new_game(), &if seal { sealed(cut) } else { cut });
    }

    /// SNP-20
    #[test]
    fn flipped_bits_leave_a_whole_world(format in 0..3_usize, at: Index, bit in 0..8_u8) {
        let mut bytes = SAVES[format].clone();
        // Most of a text save is white space, so aim at the rest.
        let marks: Vec<_> = (0..bytes.len()).filter(|&i| bytes[i] != b' ').collect();
        bytes[*at.get(&marks)] ^= 1_u8 << bit;
        if FORMATS[format] == SaveFormat::Binary {
            refusal(&mut new_game(), &bytes);
        }
        is_all_or_nothing(&sealed(bytes));
    }

    /// SNP-20
    #[test]
    fn shuffled_lines_leave_a_whole_world(format in 0..3_usize, swaps: [(Index, Index); 2]) {
        let ends_line = |&byte: &u8| byte == b'\n' || byte == 0xA1;
        let mut lines: Vec<_> = SAVES[format].split_inclusive(ends_line).collect();
        for (a, b) in swaps {
            let count = lines.len();
            lines.swap(a.index(count), b.index(count));
        }
        is_all_or_nothing(&sealed(lines.concat()));
    }

    /// SNP-20
    #[test]
    fn mixed_up_ids_leave_a_whole_world(changes: [(Index, Index); 2]) {
        let mut pieces: Vec<_> = str::from_utf8(&SAVES[0]).unwrap().split('"').collect();
        let is_id = |&i: &usize| pieces[i].starts_with("10") || pieces[i].starts_with("type:");
        let ids: Vec<_> = (0..pieces.len()).filter(is_id).collect();
        for (to, from) in changes {
            pieces[*to.get(&ids)] = pieces[*from.get(&ids)];
        }
        is_all_or_nothing(pieces.join("\"").as_bytes());
    }
}

/// SNP-20
#[test]
fn a_save_that_breaks_the_worlds_rules_is_refused() {
    let cases = [
        (r#"(id: "2000v1"), (id: "2000v1")"#, "listed twice"),
        (r#"(id: "ship")"#, "an entity id"),
        (r#"(id: "type:Hull")"#, "wrong kind of id"),
        (r#"(id: "2000v1", colour: 1)"#, "colour"),
        (r#"(id: "2000v1", parent: "7v1")"#, "does not list"),
        (r#"(id: "2000v1", parent: "2000v1")"#, "form a cycle"),
        (r#"(id: "2000v1", scene: "2000v1")"#, "is no scene"),
        (
            r#"(id: "2000v1", role: Scene), (id: "2001v1", scene: "2000v1", parent: "2000v1")"#,
            "another scene",
        ),
        (r#"(id: "2000v1", uid: "")"#, "cannot be empty"),
        (
            r#"(id: "2000v1", uid: "a"), (id: "2001v1", uid: "a")"#,
            "UID `a`",
        ),
        (r#"(id: "2000v1", tags: ["type:Hull"])"#, "cannot be a tag"),
        (r#"(id: "2000v1", components: {"Score": (1)})"#, "singleton"),
        (
            r#"(id: "2000v1", components: {"Tows": (1)})"#,
            "needs a target",
        ),
        (r#"(id: "2000v1", edges: {"Sees": ["2000v1"]})"#, "no entry"),
        (
            r#"(id: "2000v1", components: {"Hull": (1), "Hull": (2)})"#,
            "given twice",
        ),
        (
            r#"(id: "2000v1", role: Module, components: {"Hull": (1)})"#,
            "lacks",
        ),
        (
            r#"(id: "2000v1", components: {"Hull": (1)}, edges: {"Hull": ["2000v1"]})"#,
            "not a relationship",
        ),
        (
            r#"(id: "2000v1", components: {"Tows": (1)}, edges: {"Tows": ["2000v1", "2000v1"]})"#,
            "one target",
        ),
    ];
    for (entities, cause) in cases {
        let (mut world, bytes) = (harbour(), ron_save(entities));
        let before = save(&world);
        assert_says(world.load(&bytes).unwrap_err(), &[cause]);
        assert_says(world.resume(&bytes).unwrap_err(), &[cause]);
        assert!(save(&world) == before);
    }
    for id in ["0v1", "2000v0", "2000v16777216", "67108864v1"] {
        let error = harbour().resume(&ron_save(&format!("(id: {id:?})")));
        assert_says(error.unwrap_err(), &["no entity can have", id]);
    }
}

/// SNP-20
#[test]
fn deep_nesting_is_refused() {
    const DEPTH: usize = 100_000;
    let mut world = harbour();
    let nested = |open: &str, close: &str| open.repeat(DEPTH) + &close.repeat(DEPTH);
    for value in [nested("[", "]"), nested("(", ")"), nested("Some(", ")")] {
        let entity = format!(r#"(id: "2000v1", components: {{"Hull": {value}}})"#);
        assert_says(refusal(&mut world, &ron_save(&entity)), &["recursion"]);
    }
    let json = format!(
        r#"{{"version": 1, "entities": [{{"id": "2000v1", "components": {{"Hull": {}}}}}]}}"#,
        nested("[", "]")
    );
    assert_says(world.load(json.as_bytes()).unwrap_err(), &["`Hull`"]);
    let start = b"\xA2\x67version\x01\x68entities\x81\xA1\x6Acomponents\xA1\x64Hull";
    let cbor = [
        &b"\x89VECSAV\n\x01\0\0\0\0\0\0\0"[..],
        start,
        &[0x81; DEPTH],
    ]
    .concat();
    assert_says(refusal(&mut world, &sealed(cbor)), &["nested too deeply"]);

    for (role, link, cause) in [
        ("Scene", "scene", "scenes"),
        ("Entity", "template", "templates"),
    ] {
        let record = |n| format!(r#"(id: "{n}v1", role: {role}, {link}: "{}v1"),"#, n - 1);
        let chain: String = (2001..2100).map(record).collect();
        let bytes = ron_save(&format!(r#"(id: "2000v1", role: {role}), {chain}"#));
        assert_says(refusal(&mut world, &bytes), &[cause, "64 deep"]);
    }
}

/// SNP-20
#[test]
fn a_small_file_cannot_take_much_memory() {
    let mut world = harbour();
    // A list that claims a billion entities, and a name that claims a terabyte.
    let claims: [&[u8]; 2] = [
        b"\x9A\x3B\x9A\xCA\0",
        b"\x81\xA1\x64name\x7B\0\0\x01\0\0\0\0\0",
    ];
    for claim in claims {
        let start = b"\xA2\x67version\x01\x68entities";
        let cbor = [&SAVES[2][..HEADER_LEN], start, claim].concat();
        assert_says(refusal(&mut world, &sealed(cbor)), &["cut short"]);
    }

    let far_apart = |n| format!(r#"(id: "{}v1"),"#, n * 65_536);
    let bytes = ron_save(&(1..1000).map(far_apart).collect::<String>());
    assert_says(world.resume(&bytes).unwrap_err(), &["too thinly"]);

    // A template's values are not copied to its instances.
    let instance = |n| format!(r#"(id: "{n}v1", template: "2000v1"),"#);
    let instances: String = (2001..2100).map(instance).collect();
    let template = r#"(id: "2000v1", components: {"Hull": (1)})"#;
    let loaded = world.load(&ron_save(&format!("{template}, {instances}")));
    let template = loaded.unwrap().roots()[0];
    assert_eq!(world.sources::<IsA>(template).count(), 99);
    assert_eq!(world.usage_count(Key::of::<Hull>()), 1);
}

/// SNP-20
#[test]
fn text_as_editors_save_it_reads_the_same() {
    let resumed = |bytes: &[u8]| {
        let mut world = new_game();
        world.resume(bytes).unwrap();
        state(&world)
    };
    let expected = resumed(&SAVES[2]);
    for clean in &SAVES[..2] {
        let text = format!("\u{FEFF}\n{}", str::from_utf8(clean).unwrap());
        let text = text.replace('\n', "\r\n").replace("  ", "\t");
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        for bytes in [
            text.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            let bytes: Vec<u8> = bytes;
            assert_eq!(resumed(&bytes), expected);
        }
    }
    let mut world = World::new();
    assert_says(refusal(&mut world, b" \n"), &["empty"]);
    assert_says(refusal(&mut world, b"// mine\n{}"), &["a comment", "JSON"]);
    assert_says(refusal(&mut world, b"```json\n{}"), &["starts with '`'"]);
    world
        .load(b"// mine\nSave(version: 1, entities: [],)")
        .unwrap();
    assert_says(refusal(&mut world, b"(\n\xE9"), &["not valid UTF-8"]);
}
