use bevy_vecs::vecs::{
    Entity, ErrorKind, Hook, IsA, LoadOptions, OwnedTarget, SaveFormat, Scene, World, has,
};
use serde::{Deserialize, Serialize};

use super::{game::Turret, support::*};

/// SNP-18, SNP-20
#[test]
fn a_whole_world_comes_back_under_new_handles() {
    let mut source = harbour();
    let design = source.spawn_with((Hull(9), Paint("grey".into())));
    let red = source.named("Red");
    let bay = source.scene("Bay");
    let launch = |world: &mut World| world.spawn_with_uid("flagship");
    let ship = bay.enter(&mut source, launch).unwrap();
    bay.pause(&mut source);
    source.set_name(ship, "Ärø");
    source.add_target::<IsA>(ship, design);
    source.add_key(ship, red);
    source.remove::<Hull>(ship);
    let boat = source.spawn_child(ship, (Aim { at: ship },));
    source.add_target::<IsA>(boat, design);
    source.remove::<Paint>(boat);
    source.relate(ship, Tows(3), boat);
    source.add_target::<Sees>(boat, ship);
    source.add_target::<Sees>(boat, red);
    source.modify_global(|score: &mut Score| score.0 = 40);

    for format in FORMATS {
        let mut world = harbour();
        let resident = world.spawn_with((Hull(1),));
        let loaded = world.load(source.save(format).unwrap().bytes()).unwrap();
        let saved = [design, red, bay.entity(), ship, boat];
        let [design, red, bay, ship, boat] = saved.map(|e| loaded.copy_of(e).unwrap());
        assert_eq!(loaded.entities().len(), 5);
        assert_eq!(world.get(resident), Some(&Hull(1)));
        assert_eq!(world.global(), Some(&Score(40)));

        let bay = *world.get::<Scene>(bay).unwrap();
        assert!(bay.is_paused(&world) && bay.entities(&world).eq([ship, boat]));
        let by_uid = bay.enter(&mut world, |w| w.find_by_uid("flagship"));
        assert_eq!(
            (by_uid.unwrap(), world.find("Ärø")),
            (Some(ship), Some(ship))
        );
        assert!(world.has_key(ship, red) && world.parent(boat) == Some(ship));
        assert_eq!(world.get(boat), Some(&Aim { at: ship }));
        assert_eq!(world.get(ship), Some(&Tows(3)));
        assert_eq!(world.target::<Tows>(ship), Some(boat));
        assert!(world.targets::<Sees>(boat).eq([red, ship]));

        world.set(design, Paint("blue".into()));
        assert_eq!(world.get(ship), Some(&Paint("blue".into())));
        assert!(!world.has::<Hull>(ship) && !world.has::<Paint>(boat));
        world.flush().unwrap();
    }
}

/// SNP-20
#[test]
fn the_normal_events_fire() {
    let (mut source, mut world, log) = (harbour(), harbour(), Log::default());
    let ship = source.spawn_with((Hull(1),));
    source.relate(ship, Tows(2), ship);
    let hooks = world.component::<Hull>().on_add(log.note("add"));
    hooks.on_set(log.note("set"));
    world
        .relationship::<Tows>()
        .on(Hook::TargetAdd, log.note("link"));
    let tugs = world.query("Tugs").with(has::<Tows>());
    tugs.enter(log.note("enter")).build();

    let copy = world.load(&save(&source)).unwrap().roots()[0];
    let expected = ["add", "set", "link", "enter"].map(|event| format!("{event} {copy}"));
    assert_eq!(log.take(), expected);
}

/// SNP-20
#[test]
fn a_handle_that_leaves_the_save_is_dead() {
    let mut world = harbour();
    let (outside, foreign) = (world.spawn(), World::new().spawn());
    let hull_type = world.component::<Hull>().id();
    let ships = [outside, foreign, hull_type].map(|at| world.spawn_with((Aim { at },)));

    let saved = world.save_subtree(ships, SaveFormat::Binary).unwrap();
    let loaded = world.load(saved.bytes()).unwrap();
    let aims = (loaded.roots().iter()).map(|&ship| world.get::<Aim>(ship).unwrap().at);
    assert!(aims.eq([Entity::DEAD, Entity::DEAD, hull_type]));

    // The foreign handle has the slot and generation of `outside`.
    world.resume(&save(&world)).unwrap();
    assert_eq!(world.get(ships[1]), Some(&Aim { at: Entity::DEAD }));
    assert!(serde_json::from_str::<Aim>(r#"{"at": "1009v1"}"#).is_err());
}

/// SNP-20
#[test]
fn an_owned_target_is_not_made_twice() {
    let mut world = harbour();
    let turret = world.relationship::<Turret>().defaultable();
    turret.add::<OwnedTarget>().saveable("Turret");
    let ship = world.spawn_with((Turret,));
    let count = world.entity_count();

    let saved = world.save_subtree([ship], SaveFormat::Ron).unwrap();
    let copy = world.load(saved.bytes()).unwrap().roots()[0];
    assert_eq!(world.entity_count(), count + 2);
    assert!(world.children(copy).eq(world.target::<Turret>(copy)));
}

/// SNP-20
#[test]
fn a_refused_write_undoes_the_load() {
    let mut source = harbour();
    let bay = source.scene("Bay");
    let launch = |world: &mut World| world.spawn_with((Hull(1), Paint("red".into())));
    bay.enter(&mut source, launch).unwrap();
    source.modify_global(|score: &mut Score| score.0 = 5);

    for refuse in [refuse::<Paint>, refuse::<Score>] {
        let mut world = harbour();
        refuse(&mut world);
        let before: Vec<_> = world.entities().collect();
        assert_says(world.load(&save(&source)).unwrap_err(), &["no room"]);
        assert!(world.entities().eq(before));
        assert_eq!(world.global(), Some(&Score(0)));
    }
}

/// SNP-20
#[test]
fn a_taken_uid_is_an_error_unless_uids_are_left_out() {
    let mut world = harbour();
    let ship = world.spawn_with_uid("flagship");
    let saved = world.save_subtree([ship], SaveFormat::Ron).unwrap();
    let error = world.load(saved.bytes()).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::UidTaken("flagship".into()));

    let options = LoadOptions::default().without_uids();
    let copy = world.load_with(saved.bytes(), options).unwrap().roots()[0];
    assert_eq!(world.known_uid(copy), None);
    let bay = world.scene("Bay");
    let loaded = bay.enter(&mut world, |world| world.load(saved.bytes()));
    let copy = loaded.unwrap().unwrap().roots()[0];
    assert_eq!(world.known_uid(copy), Some("flagship"));
    assert_eq!(world.scene_of(copy), Some(bay));
}

#[derive(Serialize, Deserialize)]
struct OldEngine {
    power: u8,
    fuel: Option<OldFuel>,
}

#[derive(Serialize, Deserialize)]
struct OldFuel {
    litres: u8,
    octane: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Engine {
    power: u8,
    fuel: Option<Fuel>,
    #[serde(default)]
    heat: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Fuel {
    litres: u8,
}

fn old_save(format: SaveFormat, fuel: Option<OldFuel>, is_towing: bool) -> Vec<u8> {
    let mut source = harbour();
    source.component::<OldEngine>().saveable("Engine");
    let ship = source.spawn_with((OldEngine { power: 3, fuel },));
    source.set_name(ship, "Tug");
    if is_towing {
        source.relate(ship, Tows(1), ship);
    }
    source.save(format).unwrap().into_bytes()
}

fn next_release() -> Box<World> {
    let mut world = World::new();
    world.component::<Score>().singleton().saveable("Score");
    world.component::<Engine>().saveable("Engine");
    world
}

/// SNP-20
#[test]
fn a_missing_field_takes_its_default_if_it_has_one() {
    for format in FORMATS {
        let mut world = next_release();
        let ship = world.load(&old_save(format, None, false)).unwrap().roots()[0];
        let engine = world.get::<Engine>(ship).unwrap();
        assert_eq!((engine.power, engine.heat), (3, 0));
    }
    let bytes = ron_save(r#"(id: "2000v1", components: {"Engine": (heat: 1)})"#);
    let message = refusal(&mut next_release(), &bytes);
    assert_says(message, &["2000v1", "`Engine`", "`power`", "line 2"]);
}

/// SNP-20
#[test]
fn what_is_unknown_is_an_error_with_its_place_unless_it_is_skipped() {
    let fuel = || {
        Some(OldFuel {
            litres: 9,
            octane: 95,
        })
    };
    for format in FORMATS {
        let mut world = next_release();
        let line = if format == SaveFormat::Binary {
            ""
        } else {
            "line"
        };
        let message = refusal(&mut world, &old_save(format, fuel(), false));
        assert_says(message, &["`Tug`", "field `Engine.fuel.octane`", line]);
        let message = refusal(&mut world, &old_save(format, None, true));
        assert_says(message, &["`Tug`", "registered as `Tows`", line]);

        let (bytes, skip) = (old_save(format, fuel(), true), LoadOptions::default());
        let loaded = world.load_with(&bytes, skip.skip_unknown()).unwrap();
        assert_eq!(loaded.skipped(), ["Engine.fuel.octane", "Tows"]);
        let engine = world.get::<Engine>(loaded.roots()[0]).unwrap();
        assert_eq!(engine.fuel, Some(Fuel { litres: 9 }));
        let resumed = world.resume_with(&bytes, skip.skip_unknown()).unwrap();
        assert!(resumed.skipped() == loaded.skipped() && !resumed.is_exact());
    }
}
