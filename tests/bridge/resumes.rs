//! What Bevy had not yet handed over when a save was resumed, and cuts in saves.
#![cfg(feature = "save")]

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fuel(u32);
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

fn saving(flow: Flow) -> App {
    let mut app = app();
    app.mirror::<Fuel>(flow).mirror_resource::<Score>(flow);
    app.mirror_relationship::<vecs::ChildOf, ChildOf>(flow);
    app.vecs()
        .component::<Fuel>()
        .inheritable()
        .saveable("Fuel");
    app.vecs().component::<Score>().saveable("Score");
    app
}

fn save(app: &mut App) -> vecs::Saved {
    app.vecs().save(vecs::SaveFormat::Ron).unwrap()
}

/// BRG-45
#[test]
fn bevys_pending_writes_do_not_outlive_a_resume() {
    for (flow, bevy_wins) in [
        (Flow::BothWays, false),
        (Flow::BothWays, true),
        (Flow::FromBevy, false),
    ] {
        let mut app = saving(flow);
        if bevy_wins {
            app.bevy_wins::<Fuel>()
                .bevy_wins::<Score>()
                .bevy_wins::<vecs::ChildOf>();
        }
        let [(ship, ship_twin), (tug, _), (pod, _)] = [(); 3].map(|()| app.adopt(Fuel(100)));
        app.twin_mut(pod).insert(ChildOf(ship_twin));
        app.insert_resource(Score(1)).update();
        let saved = save(&mut app);

        app.twin_mut(ship).insert(Fuel(49));
        app.twin_mut(tug)
            .remove::<Fuel>()
            .insert(ChildOf(ship_twin));
        app.twin_mut(pod).remove::<ChildOf>();
        app.insert_resource(Score(2));
        app.vecs().resume(saved.bytes()).unwrap();
        assert_eq!(logged(|| (0..2).for_each(|_| app.update())), NOTHING);
        let world = app.vecs();
        assert_eq!([ship, tug].map(|e| world.get(e)), [Some(&Fuel(100)); 2]);
        assert_eq!([tug, pod].map(|e| world.parent(e)), [None, Some(ship)]);
        assert_eq!(world.global(), Some(&Score(1)));
        assert_eq!([ship, tug].map(|e| app.on_twin(e)), [Some(&Fuel(100)); 2]);
        assert_eq!(app.world().resource::<Score>(), &Score(1));
        if flow == Flow::BothWays {
            assert_eq!(
                [tug, pod].map(|e| app.on_twin(e)),
                [None, Some(&ChildOf(app.twin(ship)))]
            );
        }
    }
}

/// BRG-51
#[test]
fn a_resume_gives_bevy_back_the_saved_values_that_it_owns() {
    let mut app = saving(Flow::FromBevy);
    app.update();
    let [(ship, _), (wreck, wreck_twin)] = [100, 7].map(|fuel| app.adopt(Fuel(fuel)));
    let (raft, _) = app.adopt(());
    app.insert_resource(Score(1)).update();
    let saved = save(&mut app);
    app.twin_mut(ship).insert(Fuel(50));
    app.twin_mut(raft).insert(Fuel(5));
    app.world_mut().despawn(wreck_twin);
    app.world_mut().remove_resource::<Score>();
    app.update();

    app.vecs().resume(saved.bytes()).unwrap();
    // Until a push has followed this pull, Bevy is still writing to the old game.
    app.world_mut().with_vecs(|_| ());
    app.twin_mut(ship).insert(Fuel(49));
    app.update();
    let (entities, fuel) = (
        [ship, wreck, raft],
        [Some(&Fuel(100)), Some(&Fuel(7)), None],
    );
    assert_eq!(entities.map(|e| app.on_twin(e)), fuel);
    let world = app.vecs();
    assert_eq!(entities.map(|e| world.get(e)), fuel);
    assert_eq!(app.world().resource::<Score>(), &Score(1));

    app.twin_mut(ship).insert(Fuel(99));
    app.update();
    assert_eq!(app.vecs().get(ship), Some(&Fuel(99)));
}

/// BRG-45
#[test]
fn a_resume_drops_no_write_to_what_is_no_part_of_saves() {
    #[derive(Resource, Clone, Debug, PartialEq)]
    struct Volume(u32);

    for flow in [Flow::BothWays, Flow::FromBevy] {
        let mut app = saving(flow);
        app.mirror_resource::<Volume>(Flow::FromBevy);
        app.vecs().component::<Volume>().dont_snapshot();
        let [(camera, _), (rig, rig_twin)] = [(); 2].map(|()| app.adopt((DontSave, Fuel(1))));
        app.insert_resource(Volume(1)).update();
        let saved = save(&mut app);
        app.vecs().resume(saved.bytes()).unwrap();
        app.twin_mut(camera).insert((Fuel(2), ChildOf(rig_twin)));
        app.insert_resource(Volume(2)).update();
        assert_eq!(app.vecs().get(camera), Some(&Fuel(2)));
        assert_eq!(app.vecs().parent(camera), Some(rig));
        assert_eq!(app.vecs().global(), Some(&Volume(2)));
    }
}

/// BRG-52
#[test]
fn a_twin_outlives_the_bevy_parent_that_a_resume_ends() {
    let mut app = saving(Flow::BothWays);
    let (hero, hero_twin) = app.adopt(Fuel(1));
    let (camera, camera_twin) = app.adopt(DontSave);
    app.update();
    let saved = save(&mut app);
    let (_, car) = app.adopt(Fuel(9));
    let mut seat = app.world_mut().spawn(ChildOf(car));
    let seat = seat.add_children(&[hero_twin, camera_twin]).id();
    app.update();

    app.vecs().resume(saved.bytes()).unwrap();
    app.update();
    assert!(!app.exists(car) && !app.exists(seat));
    assert_eq!(
        [hero, camera].map(|e| app.twin(e)),
        [hero_twin, camera_twin]
    );
    assert!(app.exists(hero_twin) && app.exists(camera_twin));
}

/// BRG-45
#[test]
fn a_cut_that_bevy_made_just_before_a_resume_is_undone() {
    let mut app = saving(Flow::BothWays);
    let ship = app.vecs().spawn_with((Fuel(1),));
    app.update();
    let saved = save(&mut app);
    app.twin_mut(ship).remove::<Twin>();
    app.vecs().resume(saved.bytes()).unwrap();
    app.update();
    assert_eq!(app.on_twin(ship), Some(&Fuel(1)));
}

/// BRG-46
#[test]
fn a_save_keeps_the_cuts_of_its_time() {
    let mut app = saving(Flow::ToBevy);
    let [template, heir] = [app.vecs().spawn_with((Fuel(1),)), app.vecs().spawn()];
    app.vecs().cut_twin(template);
    app.vecs().set_target::<vecs::IsA>(heir, template);
    app.vecs().set_name(template, "Template");
    app.vecs().set_name(heir, "Heir");
    app.update();
    let saved = save(&mut app);
    app.vecs().request_twin(template);
    app.vecs().cut_twin(heir);
    app.update();

    for mut app in [app, saving(Flow::ToBevy)] {
        app.vecs().resume(saved.bytes()).unwrap();
        app.update();
        let [template, heir] = ["Template", "Heir"].map(|name| app.vecs().find(name).unwrap());
        assert_eq!(app.vecs().twin(template), None);
        assert_eq!(app.on_twin(heir), Some(&Fuel(1)));
    }
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Gauge {
    level: u32,
    size: u32,
}

fn show_level(fuel: &Fuel, gauge: &mut Gauge) {
    gauge.level = fuel.0;
}

/// BRG-53
#[test]
fn a_resume_leaves_the_fields_that_no_projection_writes() {
    let mut app = app();
    app.project(show_level);
    app.vecs().component::<Fuel>().saveable("Fuel");
    let (ship, _) = app.adopt(Gauge { level: 0, size: 4 });
    app.vecs().set(ship, Fuel(100));
    app.update();
    let saved = save(&mut app);
    app.vecs().set(ship, Fuel(50));
    app.update();
    app.vecs().resume(saved.bytes()).unwrap();
    app.update();
    assert_eq!(
        app.on_twin(ship),
        Some(&Gauge {
            level: 100,
            size: 4
        })
    );
}

/// BRG-38
#[test]
fn a_removed_value_stays_removed_when_a_resume_brings_a_new_twin() {
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[require(Gauge)]
    struct Engine;

    let start = || {
        let mut app = app();
        app.mirror::<Engine>(Flow::ToBevy).project(show_level);
        app.project_from_bevy(|gauge: &Gauge| Fuel(gauge.level));
        app.vecs().component::<Engine>().saveable("Engine");
        app.vecs().component::<Fuel>().saveable("Fuel");
        app.update();
        app
    };
    let mut app = start();
    let dry = app
        .vecs()
        .entity()
        .name("Dry")
        .set(Engine)
        .set(Fuel(3))
        .id();
    app.update();
    app.vecs().remove::<Fuel>(dry);
    app.update();
    app.vecs().entity().name("New").set(Engine);

    // The second round resumes a save of the resumed game.
    for _ in 0..2 {
        let saved = save(&mut app);
        app = start();
        app.vecs().resume(saved.bytes()).unwrap();
        (0..2).for_each(|_| app.update());
        let world = app.vecs();
        let fuel = ["Dry", "New"].map(|name| world.get(world.find(name).unwrap()));
        assert_eq!(fuel, [None, Some(&Fuel(0))]);
    }
}

/// BRG-54
#[test]
fn bevy_can_take_dont_save_away_again() {
    let mut app = app();
    let (ghost, _) = app.adopt(DontSave);
    assert!(app.vecs().has::<DontSave>(ghost));
    app.twin_mut(ghost).remove::<DontSave>();
    app.update();
    assert!(!app.vecs().has::<DontSave>(ghost));
}

/// BRG-55
#[test]
fn a_save_can_be_resumed_straight_after_clear_all() {
    let mut app = app();
    app.update();
    let hidden = app.vecs().named("Hidden");
    app.vecs().cut_twin(hidden);
    let ship = vecs::Prefab::new().name("Ship");
    app.world_mut().commands().spawn_prefab(&ship);
    app.world_mut().flush();
    let saved = save(&mut app);

    app.vecs().clear_all().unwrap();
    app.vecs().resume(saved.bytes()).unwrap();
    app.update();
    let ship = app.vecs().find("Ship").unwrap();
    assert!(app.on_twin::<PrefabSlots>(ship).is_some());
    assert!(app.vecs().save(vecs::SaveFormat::Ron).is_ok());
}
