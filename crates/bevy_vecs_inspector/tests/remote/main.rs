//! The `vecs.*` methods, over loopback HTTP, against a running app.

mod support;
mod writing;

use bevy_remote::error_codes::*;
use bevy_vecs::prelude::*;
use serde_json::{Value, json};

use self::support::*;

fn names(rows: &Value) -> Vec<&str> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row["name"].as_str().unwrap_or("")).collect()
}

/// INS-8
#[test]
fn a_query_finds_entities_by_reflected_and_plain_components() {
    let mut game = Game::start();
    let (ship, boat) = (game.handle("ship"), game.handle("boat"));
    let data = json!({ "components": ["Hull"], "option": ["Aim"], "has": ["Docked"] });
    let rows = game.ok("vecs.query", json!({ "data": data }));
    assert_eq!(names(&rows), ["ship", "boat"]);
    assert_eq!(rows[0]["has"], json!({ "Docked": false }));
    assert_eq!(rows[1]["entity"], boat);
    assert_eq!(
        rows[1]["components"],
        json!({ "Hull": { "points": 3, "plates": [1, 2] }, "Aim": ship })
    );

    let filter = json!({ "with": ["Hull"], "without": ["Docked"] });
    let params = json!({ "data": { "option": "all" }, "filter": filter });
    let rows = game.ok("vecs.query", params);
    assert_eq!(names(&rows), ["ship"]);
    assert_eq!(rows[0]["components"]["Identity"], "ship");

    let everything = game.ok("vecs.query", Value::Null);
    assert!(names(&everything).contains(&"boat") && !names(&everything).contains(&"Patrol"));
}

/// INS-8
#[test]
fn an_entity_is_read_with_its_components_and_edges() {
    let mut game = Game::start();
    let (ship, boat) = (game.handle("ship"), game.handle("boat"));
    assert_eq!(
        game.ok("vecs.list_components", Value::Null),
        json!(["Aim", "Hull", "Identity", "IsA", "Seal", "Speed"])
    );
    assert_eq!(
        game.ok("vecs.list_components", json!({ "entity": boat })),
        json!(["Aim", "ChildOf", "Docked", "Hull", "Identity"])
    );
    assert_eq!(
        game.ok("vecs.list_edges", json!({ "entity": ship }))["sources"],
        json!({ "ChildOf": [boat] })
    );
    let params = json!({ "entity": ship, "components": ["Hull", "Aim"] });
    let row = game.ok("vecs.get_components", params);
    assert_eq!(row["components"]["Hull"]["points"], 10);
    assert_eq!(row["errors"]["Aim"]["code"], COMPONENT_NOT_PRESENT);
}

/// INS-1, INS-9
#[test]
fn an_edit_fires_update_systems_and_reaches_the_twin() {
    let mut game = Game::start();
    let ship = game.handle("ship");
    let params = json!({ "entity": ship, "components": { "Hull": { "points": 4 } } });
    game.ok("vecs.set_components", params);
    assert_eq!(game.reports(), [4]);

    let twin = game.ok("vecs.get_components", json!({ "entity": ship }))["twin"].take();
    let (hull, link) = ("remote::support::Hull", "bevy_vecs::Twin");
    let params = json!({ "entity": twin, "components": [hull, link], "strict": true });
    assert_eq!(
        game.ok("world.get_components", params),
        json!({ hull: { "points": 4, "plates": [1, 2] }, link: ship })
    );
}

/// INS-9
#[test]
fn entities_are_spawned_stripped_and_destroyed_with_their_twins() {
    let mut game = Game::start();
    let (ship, boat) = (game.handle("ship"), game.handle("boat"));
    let components = json!({ "Hull": { "points": 1 }, "Identity": "drone", "Aim": boat });
    let params = json!({ "components": components, "parent": ship });
    let spawned = game.ok("vecs.spawn_entity", params);
    assert_eq!(spawned["entity"], game.handle("drone"));
    let drone = game.world().find("drone").unwrap();
    assert_eq!(game.world().parent(drone), game.world().find("ship"));
    assert_eq!(
        game.world().get(drone),
        game.world().find("boat").map(Aim).as_ref()
    );
    let twin = game.world().twin(drone).unwrap();
    assert_eq!(game.app.world().get::<Hull>(twin).unwrap().points, 1);

    let params = json!({ "entity": boat, "components": ["Docked", "Aim"] });
    game.ok("vecs.remove_components", params);
    assert_eq!(
        game.ok("vecs.list_components", json!({ "entity": boat })),
        json!(["ChildOf", "Hull", "Identity"])
    );

    game.ok("vecs.destroy_entity", json!({ "entity": ship }));
    assert!(!game.world().is_alive(drone));
    assert!(game.app.world().get_entity(twin).is_err());
}

/// INS-10
#[test]
fn a_bad_request_gets_a_clear_error_and_changes_nothing() {
    let mut game = Game::start();
    let (ship, dead) = (game.handle("ship"), game.handle("boat"));
    game.ok("vecs.destroy_entity", json!({ "entity": dead }));
    let everything = json!({ "data": { "option": "all" } });
    let before = game.ok("vecs.query", everything.clone());

    let mut refuses = |method: &str, params: Value, code, cause: &str| {
        let error = game.call(method, params.clone()).unwrap_err();
        assert!(error.message.contains(cause), "{params}: {error:?}");
        assert_eq!(error.code, code, "{params}");
        assert_eq!(
            game.ok("vecs.query", everything.clone()),
            before,
            "{params}"
        );
    };
    // Where it can, a bad value comes after a good one, which must not be written either.
    for (components, cause) in [
        (json!({ "Aim": ship, "Hul": {} }), "did you mean `Hull`?"),
        (json!({ "Aim": ship, "Docked": {} }), "not reflected"),
        (json!({ "Aim": ship, "Hull": { "pints": 1 } }), "`points`"),
        (
            json!({ "Aim": ship, "Hull": { "points": "x" } }),
            "invalid type",
        ),
        (json!({ "Aim": ship, "Hull": { "plates": [256] } }), "256"),
        (json!({ "Aim": ship, "IsA": {} }), "is a relationship"),
        (json!({ "Aim": dead }), "not the handle of a live entity"),
        (
            json!({ "Hull": { "points": 7 }, "Seal": 1 }),
            "it is sealed",
        ),
        (
            json!({ "Hull": {}, "remote::support::Hull": {} }),
            "the same component",
        ),
    ] {
        let params = json!({ "entity": ship, "components": components });
        refuses("vecs.set_components", params, COMPONENT_ERROR, cause);
        let params = json!({ "components": components });
        refuses("vecs.spawn_entity", params, COMPONENT_ERROR, cause);
    }
    for handle in [&dead, "ship", "4294967295v1"] {
        for (method, params) in [
            ("vecs.get_components", json!({ "entity": handle })),
            ("vecs.destroy_entity", json!({ "entity": handle })),
            ("vecs.spawn_entity", json!({ "parent": handle })),
            (
                "vecs.set_components",
                json!({ "entity": handle, "components": {} }),
            ),
        ] {
            refuses(method, params, ENTITY_NOT_FOUND, handle);
        }
    }
    let params = json!({ "entity": ship, "components": ["Hull", "Gone"] });
    refuses("vecs.remove_components", params, COMPONENT_ERROR, "`Gone`");
    let params = json!({ "filter": { "without": ["Gone"] } });
    refuses("vecs.query", params, COMPONENT_ERROR, "`Gone`");
    let params = json!({ "entity": ship, "system": "Gone" });
    refuses("vecs.explain", params, INVALID_PARAMS, "`Gone`");
    let params = json!({ "component": { "Hull": {} } });
    refuses("vecs.spawn_entity", params, INVALID_PARAMS, "`component`");
    let params = json!({ "entity": 1010 });
    refuses("vecs.get_components", params, INVALID_PARAMS, "\"1010v1\"");
    assert!(game.reports().is_empty());
}

/// INS-8
#[test]
fn systems_are_listed_with_their_times_and_explain_their_members() {
    let mut game = Game::start();
    let systems = game.ok("vecs.list_systems", Value::Null);
    assert_eq!(names(&systems), ["Report", "Patrol"]);
    let patrol = &systems[1];
    assert_eq!(patrol["phase"], "vecs::OnUpdate");
    assert_eq!(
        (&systems[0]["members"], &patrol["members"]),
        (&json!(2), &json!(1))
    );
    assert!(patrol["runs"].as_u64() > Some(1));
    assert!(patrol["total_ms"].as_f64() > Some(0.0));

    let params = json!({ "entity": game.handle("boat"), "system": "Patrol" });
    let terms = json!([
        { "term": "Hull", "holds": true },
        { "term": "!Docked", "holds": false, "cause": "has Docked" },
    ]);
    assert_eq!(
        game.ok("vecs.explain", params),
        json!({ "matches": false, "enabled": true, "terms": terms })
    );

    let world = game.world_mut();
    world.pipeline()[1].disable(world);
    world.system("Tick").run(|_| {});
    game.app.update();
    let ship = game.handle("ship");
    let answer = game.ok(
        "vecs.explain",
        json!({ "entity": ship, "system": "Patrol" }),
    );
    assert_eq!(answer["enabled"], false);
    let error = game.call("vecs.explain", json!({ "entity": ship, "system": "Tick" }));
    assert!(error.unwrap_err().message.contains("no predicate"));
}

/// INS-10
#[test]
fn the_program_cannot_be_taken_apart() {
    let mut game = Game::start();
    let seal = game.world_mut().component::<Seal>().id().to_string();
    let level = game.world_mut().scene("Level").entity().to_string();
    let patrol = game.handle("Patrol");
    let remove = |entity, name| json!({ "entity": entity, "components": [name] });
    for (method, params) in [
        ("vecs.destroy_entity", json!({ "entity": seal })),
        ("vecs.destroy_entity", json!({ "entity": patrol })),
        ("vecs.remove_components", remove(&patrol, "DependsOn")),
        ("vecs.remove_components", remove(&level, "Scene")),
    ] {
        let error = game.call(method, params).unwrap_err();
        assert!(error.message.contains("the program"), "{error:?}");
    }
    assert_eq!(game.world().pipeline().len(), 2);
}

/// INS-4, INS-8
#[test]
fn rows_keep_tags_and_tell_of_inherited_and_unwritable_values() {
    let mut game = Game::start();
    let world = game.world_mut();
    world.component::<Speed>().inheritable();
    let template = world.spawn_with((Speed(Some(f32::INFINITY)),));
    let (ship, boat) = (world.named("ship"), world.named("boat"));
    world.set_target::<vecs::IsA>(ship, template);
    world.add_key(boat, ship);

    let data = json!({ "components": ["Hull", "Speed"] });
    let rows = game.ok("vecs.query", json!({ "data": data }));
    assert_eq!(names(&rows), ["ship"]);
    assert_eq!(rows[0]["inherited"], json!(["Speed"]));
    let message = rows[0]["errors"]["Speed"]["message"].as_str().unwrap();
    assert!(message.contains("holds inf"), "{message}");
}
