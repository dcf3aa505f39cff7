//! Writes that meet the game's guards, traits and hooks.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bevy_remote::BrpError;
use bevy_vecs::{
    prelude::*,
    vecs::{Entity, World, WriteKind},
};
use serde_json::{Value, json};

use crate::support::*;

fn set(game: &mut Game, name: &str, components: Value) -> Result<Value, BrpError> {
    let params = json!({ "entity": game.handle(name), "components": components });
    game.call("vecs.set_components", params)
}

fn spawn(game: &mut Game, params: Value) -> Entity {
    let spawned = game.ok("vecs.spawn_entity", params);
    let handle = spawned["entity"].as_str().unwrap();
    game.world().find_by_handle(handle).unwrap()
}

fn hull(points: u32, plates: &[u8]) -> Hull {
    let plates = plates.into();
    Hull { points, plates }
}

/// INS-9
#[test]
fn a_requested_value_outlasts_a_hooks_default_whichever_is_written_first() {
    let mut game = Game::start();
    let equip = |world: &mut World, entity: Entity| world.set(entity, hull(77, &[7]));
    game.world_mut().component::<Aim>().on_add(equip);
    game.world_mut().component::<Speed>().on_add(equip);

    // `Aim` sorts before `Hull`, and `Speed` after it.
    for (name, value) in [("Aim", json!("0v0")), ("Speed", json!(1.0))] {
        let components = json!({ name: value, "Hull": { "points": 1 } });
        let entity = spawn(&mut game, json!({ "components": components }));
        assert_eq!(game.world().get(entity), Some(&hull(1, &[7])), "{name}");
    }
}

/// INS-9
#[test]
fn a_value_that_its_own_hook_corrects_is_written_once() {
    let mut game = Game::start();
    let clamp = |world: &mut World, entity: Entity| {
        world.modify_quietly(entity, |hull: &mut Hull| hull.points = hull.points.min(50));
    };
    game.world_mut().component::<Hull>().on_set(clamp);
    set(
        &mut game,
        "ship",
        json!({ "Hull": { "points": 99 }, "Speed": 1.0 }),
    )
    .unwrap();
    assert_eq!(game.reports(), [50]);
}

/// INS-9, INS-15
#[test]
fn hooks_that_overwrite_each_others_values_end_in_an_error() {
    let mut game = Game::start();
    let world = game.world_mut();
    world
        .component::<Hull>()
        .on_set(|world: &mut World, entity: Entity| {
            world.modify_quietly(entity, |speed: &mut Speed| speed.0 = None);
        });
    world
        .component::<Speed>()
        .on_set(|world: &mut World, entity: Entity| {
            world.modify_quietly(entity, |hull: &mut Hull| hull.points = 0);
        });
    let error = set(
        &mut game,
        "ship",
        json!({ "Hull": { "points": 1 }, "Speed": 1.0 }),
    );
    assert!(error.unwrap_err().message.contains("keep overwriting"));
}

/// INS-10, INS-16
#[test]
fn a_request_that_a_guard_or_a_trait_refuses_sets_nothing_off() {
    let mut game = Game::start();
    let events = Arc::new(AtomicUsize::new(0));
    let count = move |events: Arc<AtomicUsize>| move |_: &Hull| _ = events.fetch_add(1, Relaxed);
    let world = game.world_mut();
    world
        .component::<Hull>()
        .on_set(count(events.clone()))
        .on_remove(count(events.clone()));
    world.system("Explode").exit(count(events.clone()));
    world.set_exclusive::<(Aim, Speed)>();
    world
        .component::<Docked>()
        .guard::<Docked>(|_, write| match write.kind {
            WriteKind::Remove => Err(vecs::Error::custom("it is moored")),
            _ => Ok(()),
        });
    game.app.update();
    let next_slot = game.world().peek_next_slot("entity").unwrap();

    let boat = game.handle("boat");
    for (components, cause) in [
        (json!({ "Hull": {}, "Seal": 1 }), "it is sealed"),
        (
            json!({ "Aim": boat, "Hull": {}, "Speed": 1.0 }),
            "exclude each other",
        ),
    ] {
        let params = json!({ "components": components, "parent": boat });
        let spawned = game.call("vecs.spawn_entity", params);
        for error in [spawned, set(&mut game, "ship", components)].map(Result::unwrap_err) {
            assert!(
                error.message.contains(cause) && error.data.is_none(),
                "{error:?}"
            );
        }
    }
    let params = json!({ "entity": boat, "components": ["Hull", "Docked"] });
    let error = game.call("vecs.remove_components", params).unwrap_err();
    assert!(error.message.contains("it is moored"), "{error:?}");

    game.app.update();
    assert_eq!(events.load(Relaxed), 0);
    assert_eq!(game.world().peek_next_slot("entity"), Some(next_slot));
}

/// INS-15
#[test]
fn a_guard_that_minds_an_earlier_write_says_what_was_done() {
    let mut game = Game::start();
    game.world_mut()
        .component::<Speed>()
        .guard::<Speed>(|world, write| match world.has::<Aim>(write.entity) {
            true => Err(vecs::Error::custom("it is aiming")),
            false => Ok(()),
        });
    let error = set(&mut game, "ship", json!({ "Speed": 1.0, "Aim": "0v0" })).unwrap_err();
    assert!(error.message.contains("it is aiming"), "{error:?}");
    let done = json!({ "entity": game.handle("ship"), "done": ["Aim"] });
    assert_eq!(error.data, Some(done));
}

/// INS-15, INS-17
#[test]
fn a_write_whose_requirement_is_refused_is_no_success() {
    let mut game = Game::start();
    game.world_mut().component::<Speed>().requires::<Seal>();
    let params = json!({ "components": { "Identity": "drone", "Speed": 1.0 } });
    let error = game.call("vecs.spawn_entity", params).unwrap_err();
    for part in ["`Speed` was made", "it is sealed", "`Seal`"] {
        assert!(error.message.contains(part), "{error:?}");
    }
    let done = json!({ "entity": game.handle("drone"), "done": ["Identity", "Speed"] });
    assert_eq!(error.data, Some(done));

    // An error that the game has left for its next frame is not the client's.
    let world = game.world_mut();
    let ship = world.named("ship");
    world.set(ship, Seal(1));
    assert!(
        world
            .catch_errors(|world| world.set(ship, hull(1, &[])))
            .1
            .is_none()
    );
    assert!(world.flush().is_err());
}

/// INS-4
#[test]
fn a_row_with_a_dead_handle_can_be_written_back() {
    let mut game = Game::start();
    let world = game.world_mut();
    let (boat, wreck) = (world.named("boat"), world.spawn());
    world.set(boat, Aim(wreck));
    world.destroy(wreck);

    let mut row = game.ok("vecs.get_components", json!({ "entity": boat.to_string() }));
    row["components"]["Hull"]["points"] = json!(8);
    set(&mut game, "boat", row["components"].take()).unwrap();
    assert_eq!(game.world().get(boat), Some(&Aim(wreck)));
    assert_eq!(game.reports(), [8]);
}

/// INS-9
#[test]
fn an_entity_is_spawned_into_a_scene_or_under_one_of_its_members() {
    let mut game = Game::start();
    let level = game.world_mut().scene("Level");
    let mut parent = level.entity();
    for _ in 0..2 {
        parent = spawn(&mut game, json!({ "parent": parent.to_string() }));
        assert_eq!(game.world().scene_of(parent), Some(level));
    }
}

/// INS-18
#[test]
fn bevys_methods_refuse_a_forged_twin() {
    let mut game = Game::start();
    let (link, hull) = ("bevy_vecs::Twin", "remote::support::Hull");
    let value = json!({ "points": 1, "plates": [] });
    let plain = game.ok("world.spawn_entity", json!({ "components": {} }))["entity"].take();
    let forged = json!({ link: game.handle("ship"), hull: value });
    for method in ["world.insert_components", "world.spawn_entity"] {
        let params = json!({ "entity": plain, "components": forged });
        let error = game.call(method, params).unwrap_err();
        assert!(error.message.contains("Adopt"), "{error:?}");
    }
    let list = |game: &mut Game| game.ok("world.list_components", json!({ "entity": plain }));
    assert_eq!(list(&mut game), json!([]));

    let params = json!({ "entity": plain, "components": { hull: value } });
    game.ok("world.insert_components", params);
    assert_eq!(list(&mut game).as_array().unwrap().len(), 1);
}
