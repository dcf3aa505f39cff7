//! Asset handles, and Bevy components for the twin.

use approx::assert_relative_eq;
use bevy_asset::{AssetServer, Handle};
use bevy_ecs::{prelude::*, reflect::AppTypeRegistry};
use bevy_math::vec3;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;
use bevy_vecs::{
    prelude::*,
    vecs::{Prefab, ReflectVecsComponent, SpawnedPrefab},
};

use super::game::{Game, Picture, Sprite};
use crate::support::Id;

pub const PICTURES: [(&str, &str); 2] = [("ship.png", "a ship"), ("parts/gun.png", "a gun")];
pub const HULL: (&str, &str) = (
    "parts/hull.prefab.json",
    r#"{"components": {"Sprite": {"image": "ship.png", "layer": 1}, "Transform": {"scale": [2, 2, 2]}}}"#,
);
pub const SHIP: (&str, &str) = (
    "ship.prefab.ron",
    r#"(
        base: "parts/hull.prefab.json",
        components: {"Id": 1, "Sprite": (layer: 5), "Transform": (scale: (y: 3))},
        children: [(slot: "gun", components: {"Sprite": (image: "parts\\gun.png")})],
    )"#,
);

pub fn shipyard() -> Game {
    Game::new(&[SHIP, HULL, PICTURES[0], PICTURES[1]])
}

#[track_caller]
fn assert_transform(game: &Game, root: vecs::Entity, x: f32, scale: [f32; 3]) {
    let transform = game.on_twin::<Transform>(root).unwrap();
    assert_relative_eq!(transform.translation.x, x);
    assert_relative_eq!(transform.scale.to_array()[..], scale[..]);
}

/// FIL-10, FIL-11
#[test]
fn a_file_gives_the_twin_its_picture() {
    let mut game = shipyard();
    let (handle, server) = (game.load(SHIP.0), game.server());
    game.run_until(|_| server.is_loaded_with_dependencies(&handle));
    assert!(server.is_loaded(&server.get_handle::<Picture>("parts/gun.png").unwrap()));

    let root = game.world_mut().spawn_prefab_from(&handle);
    game.app.update();
    assert_eq!(game.look(root), Some(("a ship", 5)));
    assert_transform(&game, root, 0.0, [2.0, 3.0, 2.0]);
    let gun = game.world().get::<SpawnedPrefab>(root).unwrap().get("gun");
    assert_eq!(game.look(gun.unwrap()), Some(("a gun", 0)));
}

/// FIL-10
#[test]
fn a_vecs_component_holds_handles_too() {
    #[derive(Clone, Default, Reflect)]
    #[reflect(VecsComponent)]
    struct Skins(Vec<Handle<Picture>>);

    let text = r#"(components: {"Skins": ["ship.png", Path("parts/gun.png")]})"#;
    let mut game = Game::new(&[("a.prefab.ron", text), PICTURES[0], PICTURES[1]]);
    game.app.register_type::<Skins>();
    let (root, _) = game.spawn(game.load("a.prefab.ron"));
    game.run_until(|game| game.world().has::<Skins>(root));
    let expected = PICTURES.map(|(path, _)| game.server().load(path));
    assert_eq!(game.world().get::<Skins>(root).unwrap().0, expected);
}

/// FIL-5, FIL-10, FIL-11
#[test]
fn a_bad_path_or_component_is_refused_with_its_place() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Anchor {
        x: u8,
        y: u8,
    }
    let mut game = shipyard();
    game.app.register_type::<Anchor>();
    let registry = game.app.world().resource::<AppTypeRegistry>().read();
    let path = game.path("a.ron");
    let read = |components: &str, server: Option<&AssetServer>| {
        std::fs::write(&path, format!("(components: {{{components}}})")).unwrap();
        let read = match server {
            Some(server) => Prefab::read_with_assets(&path, &registry, server),
            None => Prefab::read(&path, &registry),
        };
        read.map(drop)
            .map_err(|e| format!("{}: {}", e.position().unwrap().1, e.message()))
    };
    let cases = [
        (
            r#""Sprite": (image: "../a.png")"#,
            "33: in `Sprite`: `../a.png` is outside the asset folder",
        ),
        (
            r#""Sprite": (image: "")"#,
            "33: in `Sprite`: the asset's path is empty",
        ),
        (
            r#""Sprite": (image: 3)"#,
            "33: in `Sprite`: expected an asset's path in double quotes",
        ),
        (
            r#""Spirte": ()"#,
            "15: unknown component `Spirte`; did you mean `Sprite`?",
        ),
        (
            r#""Anchor": (x: 1)"#,
            "25: in `Anchor`: field `y` is missing; give it, or give `Anchor` `#[reflect(Default)]`",
        ),
    ];
    for (components, message) in cases {
        assert_eq!(read(components, Some(&game.server())), Err(message.into()));
    }
    assert_eq!(read(r#""Anchor": (x: 1, y: 2)"#, None), Ok(()));
    let error = read(r#""Sprite": (image: "ship.png")"#, None).unwrap_err();
    assert!(error.contains("`Prefab::read_with_assets`"), "{error}");
}

/// FIL-2, FIL-11
#[test]
fn a_bevy_component_does_not_take_a_vecs_components_name() {
    mod ui {
        use super::*;

        #[derive(Component, Reflect)]
        #[reflect(Component)]
        pub struct Id(pub u8);
    }
    let text = r#"(components: {"Id": 1, "prefabs::files::twins::ui::Id": 2})"#;
    let mut game = Game::new(&[("a.prefab.ron", text)]);
    game.app.register_type::<ui::Id>();
    let (root, _) = game.spawn(game.load("a.prefab.ron"));
    game.run_until_has(root, Id(1));
    assert_eq!(game.on_twin::<ui::Id>(root).unwrap().0, 2);
}

/// FIL-8, FIL-10, FIL-11
#[test]
fn the_writer_keeps_paths_and_bevy_components() {
    let mut game = shipyard();
    let handle = game.load(SHIP.0);
    game.run_until(|game| game.prefab(&handle).is_some());
    let registry = game.app.world().resource::<AppTypeRegistry>().clone();
    let prefab = game.prefab(&handle).unwrap().clone();
    let texts = [
        ("copy.prefab.ron", prefab.to_ron(&registry.read())),
        ("copy.prefab.json", prefab.to_json(&registry.read())),
    ];
    for (name, text) in texts {
        game.edit(name, &text.unwrap());
        let (root, _) = game.spawn(game.load(name));
        game.run_until(|game| game.look(root) == Some(("a ship", 5)));
        assert_transform(&game, root, 0.0, [2.0, 3.0, 2.0]);
    }
}

/// FIL-4, FIL-11
#[test]
fn a_reload_writes_only_the_fields_that_changed_to_the_twin() {
    let mut game = shipyard();
    let (root, twin) = game.spawn(PrefabSource::live(game.load(SHIP.0)));
    game.run_until(|game| game.look(root).is_some());
    let bevy = game.app.world_mut();
    bevy.get_mut::<Sprite>(twin).unwrap().layer = 8;
    bevy.get_mut::<Transform>(twin).unwrap().translation.x = 7.0;

    game.edit(
        HULL.0,
        &HULL
            .1
            .replace("ship.png", "parts/gun.png")
            .replace('2', "4"),
    );
    game.run_until(|game| game.look(root) == Some(("a gun", 8)));
    assert_transform(&game, root, 7.0, [4.0, 3.0, 4.0]);

    // The sprite still requires a `Transform`.
    game.edit(SHIP.0, r#"(components: {"Id": 2, "Sprite": ()})"#);
    game.run_until_has(root, Id(2));
    assert_transform(&game, root, 7.0, [1.0; 3]);
    game.edit(SHIP.0, r#"(components: {"Id": 3})"#);
    game.run_until_has(root, Id(3));
    assert!(game.on_twin::<Sprite>(root).is_none());
}

/// FIL-3, FIL-11
#[test]
fn what_is_inserted_on_the_twin_wins_but_what_that_requires_does_not() {
    for is_loaded in [false, true] {
        let mut game = shipyard();
        let handle = game.load(SHIP.0);
        game.run_until(|game| !is_loaded || game.prefab(&handle).is_some());
        let handle = if is_loaded { handle } else { game.load(HULL.0) };
        let [(placed, a), (dressed, b)] = [(); 2].map(|()| game.spawn(&handle));
        let bevy = game.app.world_mut();
        bevy.entity_mut(a)
            .insert(Transform::from_xyz(7.0, 0.0, 0.0));
        bevy.entity_mut(b).insert(Sprite::default());
        game.run_until(|game| game.look(placed).is_some());

        assert_transform(&game, placed, 7.0, [1.0; 3]);
        assert_transform(
            &game,
            dressed,
            0.0,
            [2.0, if is_loaded { 3.0 } else { 2.0 }, 2.0],
        );
        assert_eq!(
            game.on_twin::<Sprite>(dressed).unwrap().image,
            Handle::default()
        );
    }
}

/// FIL-11
#[test]
fn the_twin_is_born_with_the_files_components_and_projections_edit_them() {
    #[derive(Resource, Default)]
    struct Births(Vec<Option<Transform>>);

    let mut game = shipyard();
    let record = |add: On<Add<Twin>>, twins: Query<&Transform>, mut births: ResMut<Births>| {
        births.0.push(twins.get(add.entity).ok().copied());
    };
    (game.app.init_resource::<Births>().add_observer(record))
        .project(|id: &Id, transform: &mut Transform| transform.translation.x = id.0 as f32);
    let handle = game.load(SHIP.0);
    let root = game
        .world_mut()
        .spawn_prefab_from(PrefabSource::live(handle));
    game.run_until(|game| game.look(root).is_some());
    let ship = Transform::from_xyz(1.0, 0.0, 0.0).with_scale(vec3(2.0, 3.0, 2.0));
    let births = &game.app.world().resource::<Births>().0;
    assert_eq!(*births, [Some(ship), Some(Transform::IDENTITY)]);

    game.edit(
        SHIP.0,
        &SHIP
            .1
            .replace("scale: (y: 3)", "translation: (9, 0, 0)")
            .replace('5', "6"),
    );
    game.run_until(|game| game.look(root) == Some(("a ship", 6)));
    assert_transform(&game, root, 1.0, [2.0; 3]);
}

/// FIL-11
#[test]
fn a_mirror_from_bevy_sees_the_files_value() {
    for flow in [Flow::FromBevy, Flow::BothWays] {
        let mut game = shipyard();
        game.app.mirror::<Transform>(flow);
        let (root, _) = game.spawn(game.load(SHIP.0));
        game.run_until(|game| game.look(root).is_some());
        game.app.update();
        let expected = Transform::from_scale(vec3(2.0, 3.0, 2.0));
        assert_eq!(game.world().get(root), Some(&expected), "{flow:?}");
    }
}

/// FIL-11
#[test]
fn heirs_and_copies_get_the_picture() {
    let mut game = shipyard();
    let (root, _) = game.spawn(game.load(HULL.0));
    game.run_until(|game| game.look(root).is_some());
    let world = game.world_mut();
    let heir = world.entity().add_target::<vecs::IsA>(root).id();
    let snapshot = world.snapshot_subtree([root], &Default::default()).unwrap();
    let copy = world.restore_subtree(&snapshot).unwrap().roots()[0];
    game.app.update();
    assert_eq!([heir, copy].map(|e| game.look(e)), [Some(("a ship", 1)); 2]);
}
