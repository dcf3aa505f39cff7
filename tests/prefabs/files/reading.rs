//! What a good file reads as.

use std::{path::Path, time::Duration};

use bevy_math::vec2;
use bevy_reflect::{Reflect, TypeRegistry};
use bevy_vecs::vecs::{Prefab, ReflectVecsComponent, World};

use super::support::*;
use crate::support::{Follows, Health, Id, Tag, health};

fn fixture() -> Prefab {
    let hold = Hold {
        cargo: [("ore".into(), 3), ("ice".into(), 1)].into(),
        decks: [(-1, true)].into(),
        keys: ['k'].into(),
        corners: [1, 2],
        owner: ("guild".into(), 9),
        cooling: Duration::new(1, 5),
    };
    let gun = Prefab::new().patch(|gun: &mut Gun| {
        gun.muzzle.offset.y = 1.5;
        gun.shot = Shot::Burst {
            shells: 3,
            spread: 0.0,
        };
        gun.spare = Some(Shot::Beam(0.25));
        gun.pattern = vec![vec2(1.0, 2.0), vec2(3.0, 4.0)];
    });
    Prefab::new()
        .name("Möwe 船")
        .set(health(7, 2))
        .add::<Tag>()
        .set(Größe(2.0))
        .set(hold)
        .with_child("nose", gun)
        .with_children([Prefab::new().relate(Follows(4), "nose")])
}

/// FIL-1, FIL-8
#[test]
fn the_version_1_fixtures_read_as_the_builders_prefab() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/prefabs/fixtures/version_1");
    let open = |name| Prefab::read(folder.join(name), &REGISTRY).unwrap();
    assert_equal(&open("ship.prefab.ron"), &fixture());
    assert_equal(&open("ship.prefab.json"), &fixture());
    let derived = fixture()
        .set(health(7, 90))
        .with_child("nose", Prefab::new().set(Id(5)));
    assert_equal(&open("derived.prefab.ron"), &derived);
}

/// FIL-1
#[test]
fn prefabs_that_spawn_differently_are_not_equal() {
    let others = [
        fixture().patch(|h: &mut Health| h.max += 1),
        fixture().patch(|hold: &mut Hold| hold.keys = ['j'].into()),
        fixture().patch(|hold: &mut Hold| hold.cargo.values_mut().for_each(|n| *n += 1)),
        fixture().add::<Id>(),
        fixture().with_child("nose", Prefab::new().add::<Gun>()),
        fixture().with_children([Prefab::new()]),
    ];
    for other in others {
        assert!(!fixture().equals(&other, &REGISTRY), "{other:?}");
    }
    let pointing = |slot| Prefab::new().add_target::<Follows>(slot);
    assert!(!pointing("a").equals(&pointing("b"), &REGISTRY));
}

/// FIL-1, FIL-2
#[test]
fn the_base_comes_first_then_each_bundle_then_the_components() {
    let prefab = read(&[
        (
            "ships/a.prefab.ron",
            r#"(components: { "Health": (now: 5) }, bundles: ["x.ron", "./y.ron"], base: "../b.json")"#,
        ),
        (
            "b.json",
            r#"{ "components": { "Id": 1, "Health": [8, 9] } }"#,
        ),
        (
            "ships/x.ron",
            r#"(components: { "Id": 2, "Health": (now: 6) }, children: [()])"#,
        ),
        ("ships/y.ron", r#"(components: { "Tag": (), "Id": 3 })"#),
    ]);
    let expected = Prefab::new().set(Id(3)).set(health(5, 9)).add::<Tag>();
    assert_equal(&prefab.unwrap(), &expected);
}

/// FIL-2
#[test]
fn fields_left_out_keep_the_bases_at_any_depth() {
    let base = r#"(components: { "Gun": (
        label: "old", muzzle: (offset: (1, 2), speed: 3), shot: Burst(shells: 4, spread: 5),
        spare: Burst(shells: 6, spread: 7), pattern: [(1, 1), (2, 2)],
    ) })"#;
    let derive = |gun: &str| -> Gun {
        let text = format!(r#"(base: "b.ron", components: {{ "Gun": {gun} }})"#);
        root_value(&read(&[("a.ron", &*text), ("b.ron", base)]).unwrap())
    };
    let mut expected = derive("()");
    assert_eq!((&*expected.label, expected.muzzle.speed), ("old", 3.0));

    expected.muzzle.offset.y = 9.0;
    expected.shot = Shot::Burst {
        shells: 4,
        spread: 0.5,
    };
    expected.spare = Some(Shot::Burst {
        shells: 1,
        spread: 7.0,
    });
    let given = "(muzzle: (offset: (y: 9)), shot: Burst(spread: 0.5), spare: Burst(shells: 1))";
    assert_eq!(derive(given), expected);

    let replaced = derive("(shot: Pair(1, 2), spare: None, pattern: [(y: 8)])");
    assert_eq!((replaced.shot, replaced.spare), (Shot::Pair(1, 2), None));
    assert_eq!(replaced.pattern, [vec2(0.0, 8.0)]);
}

/// FIL-2
#[test]
fn a_short_name_that_fits_two_types_needs_the_full_one() {
    mod mods {
        use super::*;

        #[derive(Clone, Default, Reflect)]
        #[reflect(VecsComponent)]
        pub struct Id(pub u8);
    }
    let mut registry = TypeRegistry::new();
    registry.register::<(Id, mods::Id)>();
    let with = |name: &str| {
        let text = format!(r#"(components: {{ "{name}": 4 }})"#);
        Prefab::read_with("a.ron", &registry, |_| Ok(text.clone().into()))
    };
    assert_eq!(
        with("Id").unwrap_err().to_string(),
        "a.ron:1:16: `Id` fits several components; write one of \
         `prefabs::files::reading::mods::Id`, `prefabs::support::Id`"
    );
    let prefab = with("prefabs::support::Id").unwrap();
    assert_eq!(root_value::<Id>(&prefab), Id(4));
    assert!(
        prefab
            .to_ron(&registry)
            .unwrap()
            .contains("\"prefabs::support::Id\"")
    );
}

/// FIL-1, PRE-12
#[test]
fn a_component_with_no_data_is_added_and_not_set() {
    let prefabs = [
        ron(r#"(components: { "Health": (), "Id": () })"#),
        json(r#"{ "components": { "Health": {}, "Id": {} } }"#),
    ];
    for prefab in prefabs {
        assert_equal(&prefab.unwrap(), &Prefab::new().add::<Health>().add::<Id>());
    }
}

/// FIL-1
#[test]
fn a_base_may_point_at_a_slot_that_its_user_has() {
    let prefab = read(&[
        (
            "a.ron",
            r#"(children: [(slot: "lead"), (slot: "wing", base: "wing.ron")])"#,
        ),
        (
            "wing.ron",
            r#"(edges: { "Follows": "lead", "IsA": "lead" })"#,
        ),
    ]);
    let mut world = World::new();
    let spawned = world.spawn_prefab(&prefab.unwrap());
    world.flush().unwrap();
    let wing = spawned.get("wing").unwrap();
    assert_eq!(world.target::<Follows>(wing), spawned.get("lead"));
    assert_eq!(
        world.target::<bevy_vecs::vecs::IsA>(wing),
        spawned.get("lead")
    );
}
