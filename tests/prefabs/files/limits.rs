//! Files that are made to be too much. Without its limit, each would exhaust the stack, the memory
//! or the test's patience.

use bevy_vecs::vecs::{Prefab, PrefabError};

use super::support::*;

#[track_caller]
fn assert_refused(read: Result<Prefab, PrefabError>, limit: &str) {
    let error = read.map(|prefab| prefab.entity_count()).unwrap_err();
    assert!(error.message().contains(limit), "{error}");
    assert!(error.file().is_some(), "{error}");
}

/// Reads `0.ron`, where `text` gives each numbered file.
fn read_numbered(text: impl Fn(usize) -> String) -> Result<Prefab, PrefabError> {
    Prefab::read_with("0.ron", &REGISTRY, |path| {
        let number = path.file_stem().unwrap().to_str().unwrap();
        Ok(text(number.parse().unwrap()).into())
    })
}

/// Files that each have ten of the next as children.
fn tenfold(levels: usize, leaf: &str) -> Result<Prefab, PrefabError> {
    read_numbered(|n| match n == levels {
        true => leaf.into(),
        false => format!(
            "(children: [{}])",
            format!("(base: \"{}.ron\"),", n + 1).repeat(10)
        ),
    })
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + &close.repeat(depth)
}

/// FIL-7
#[test]
fn ten_small_files_cannot_make_a_billion_entities() {
    assert_eq!(tenfold(4, "()").unwrap().entity_count(), 11_111);
    assert_refused(tenfold(9, "()"), "100000 entities");
}

/// FIL-7
#[test]
fn one_file_cannot_list_too_many_entities() {
    let children = |count: usize| {
        json(format!(
            "{{\"children\": [{}{{}}]}}",
            "{},".repeat(count - 1)
        ))
    };
    assert_eq!(children(99_999).unwrap().entity_count(), 100_000);
    assert_refused(children(100_000), "100000 entities");
}

/// FIL-7
#[test]
fn a_large_value_cannot_be_multiplied() {
    let leaf = format!(
        "(components: {{\"Identity\": \"{}\"}})",
        "x".repeat(100_000)
    );
    assert_refused(tenfold(4, &leaf), "64 MiB");
}

/// FIL-7
#[test]
fn bundles_cannot_double_their_way_up() {
    let doubling = read_numbered(|n| match n {
        60 => r#"(components: {"Health": (now: 1)})"#.into(),
        _ => format!("(base: \"{0}.ron\", bundles: [\"{0}.ron\"])", n + 1),
    });
    assert_refused(doubling, "64 MiB");
}

/// FIL-7
#[test]
fn files_are_limited_in_size_depth_and_number() {
    assert_refused(ron(vec![b' '; (16 << 20) + 1]), "16 MiB");

    let chain = |files| {
        read_numbered(|n| match n + 1 == files {
            true => "()".into(),
            false => format!("(base: \"{}.ron\")", n + 1),
        })
    };
    assert!(chain(64).is_ok());
    assert_refused(chain(65), "64 files");
    assert_refused(chain(100_000), "64 files");

    let bundles: String = (1..5000).map(|n| format!("\"{n}.ron\",")).collect();
    let wide = read_numbered(|n| match n {
        0 => format!("(bundles: [{bundles}])"),
        _ => "()".into(),
    });
    assert_refused(wide, "4096 files");
}

/// FIL-7
#[test]
fn children_cannot_nest_100_000_deep() {
    let in_ron = |depth| ron(nested("(children: [", "])", depth));
    let in_json = |depth| json(nested("{\"children\": [", "]}", depth));
    for read in [&in_ron as &dyn Fn(_) -> _, &in_json] {
        assert_eq!(read(61).unwrap().entity_count(), 61);
        assert_refused(read(62), "60 levels");
        assert_refused(read(100_000), "deeper than the limit");
    }
}

/// FIL-7
#[test]
fn values_cannot_nest_100_000_deep() {
    let in_ron = |value: String| ron(format!("(components: {{\"Tree\": {value}}})"));
    let in_json = |value: String| json(format!("{{\"components\": {{\"Tree\": {value}}}}}"));
    for depth in [17, 40, 100_000] {
        assert_refused(
            in_ron(nested("(branches: [", "])", depth)),
            "deeper than the limit",
        );
        assert_refused(
            in_json(nested("{\"branches\": [", "]}", depth)),
            "deeper than the limit",
        );
    }
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("Some(", ")"),
        ("{1:", "}"),
        ("(", ""),
    ] {
        assert_refused(
            in_ron(nested(open, close, 100_000)),
            "deeper than the limit",
        );
    }
    assert!(in_json(nested("[", "]", 100_000)).is_err());
    assert!(in_ron(nested("/*", "*/", 100_000)).is_err());
}

/// FIL-7, FIL-8
#[test]
fn the_deepest_value_fits_in_the_deepest_child() {
    let tree = (1..16).fold(Tree::default(), |tree, _| Tree {
        branches: vec![tree],
    });
    let leaf = Prefab::new().set(tree);
    let prefab = (0..60).fold(leaf, |child, _| Prefab::new().with_children([child]));
    assert_equal(&ron(prefab.to_ron(&REGISTRY).unwrap()).unwrap(), &prefab);
    assert_equal(&json(prefab.to_json(&REGISTRY).unwrap()).unwrap(), &prefab);
}

/// FIL-7
#[test]
fn long_runs_of_one_token_are_read_in_one_pass() {
    let gun = |fields: String| ron(format!("(components: {{\"Gun\": ({fields})}})"));
    let label = gun(format!("label: \"{}\"", "\\n".repeat(200_000)));
    assert_eq!(root_value::<Gun>(&label.unwrap()).label.len(), 200_000);
    let pattern = gun(format!("pattern: [{}]", "(1, 2),".repeat(20_000)));
    assert_eq!(root_value::<Gun>(&pattern.unwrap()).pattern.len(), 20_000);
    assert!(gun(format!("{}: 1", "x".repeat(200_000))).is_err());
}
