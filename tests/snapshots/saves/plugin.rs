//! Resuming inside a Bevy app.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_vecs::prelude::*;

use super::{game, support::*};

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Bar(i32);

#[derive(Component)]
struct OnlyInBevy;

pub fn app_with(plugin: VecsPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin.panic_on_error()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(DELTA))
        .insert_resource(Time::<Fixed>::from_duration(DELTA))
        .project(|hull: &Hull, bar: &mut Bar| bar.0 = hull.0)
        .add_vecs_module(game::types);
    app
}

pub fn vecs(app: &mut App) -> &mut VecsWorld {
    app.world_mut().resource_mut::<VecsWorld>().into_inner()
}

/// Every Bevy entity with a `Bar` is the twin of an entity with that `Hull`, and the reverse.
#[track_caller]
fn assert_mirrored(app: &mut App) {
    let mut twins = app.world_mut().query::<(Entity, &Twin, &Bar)>();
    let twins = twins.iter(app.world());
    let mut shown: Vec<_> = twins
        .map(|(e, t, bar)| (t.entity(), Some(e), bar.0))
        .collect();
    shown.sort();
    let world = &*vecs(app);
    let hull = |e| Some((e, world.twin(e), world.get::<Hull>(e)?.0));
    assert_eq!(shown, world.entities().filter_map(hull).collect::<Vec<_>>());
}

/// SNP-21
#[test]
fn twins_go_come_and_are_refreshed() {
    let mut app = app_with(VecsPlugin);
    let world = vecs(&mut app);
    let [changed, destroyed] = [1, 2].map(|hull| world.spawn_with((Hull(hull),)));
    let bare = world.spawn();
    let bytes = save(world);
    world.set(changed, Hull(9));
    world.set_name(changed, "Later");
    world.set(bare, Hull(8));
    world.destroy(destroyed);
    let later = world.spawn_with((Hull(7),));
    app.update();
    let twins = [changed, bare, later].map(|e| vecs(&mut app).twin(e).unwrap());
    app.world_mut().entity_mut(twins[0]).insert(OnlyInBevy);

    vecs(&mut app).resume(&bytes).unwrap();
    app.update();
    assert_mirrored(&mut app);
    let kept = app.world().entity(twins[0]);
    assert!(kept.contains::<OnlyInBevy>() && !kept.contains::<Name>());
    assert_eq!(kept.get(), Some(&Bar(1)));
    assert!(!app.world().entity(twins[1]).contains::<Bar>());
    assert!(app.world().get_entity(twins[2]).is_err());
}

/// SNP-21
#[test]
fn a_handle_that_returns_before_the_next_sync_gets_a_new_twin() {
    let mut app = app_with(VecsPlugin);
    let revived = vecs(&mut app).spawn_with((Hull(1),));
    let bytes = save(vecs(&mut app));
    let reissued = vecs(&mut app).spawn_with((Hull(2),));
    app.update();
    let old_twins = [revived, reissued].map(|e| vecs(&mut app).twin(e).unwrap());

    let world = vecs(&mut app);
    world.destroy(revived);
    world.resume(&bytes).unwrap();
    assert_eq!(world.spawn_with((Hull(3),)), reissued);
    for _ in 0..2 {
        app.update();
        assert_mirrored(&mut app);
        assert!(
            old_twins
                .iter()
                .all(|&e| app.world().get_entity(e).is_err())
        );
        assert!(
            [revived, reissued]
                .iter()
                .all(|&e| vecs(&mut app).is_alive(e))
        );
    }
}

/// SNP-21
#[test]
fn a_quick_load_replays_the_same_game() {
    #[derive(Resource, Default)]
    struct QuickSave(Vec<u8>, u32);
    fn keys(mut world: ResMut<VecsWorld>, mut slot: ResMut<QuickSave>) {
        if world.frame() == 40 && slot.0.is_empty() {
            slot.0 = save(&world);
        } else if world.frame() == 41 + u64::from(slot.1) * 9 && slot.1 < 4 {
            assert!(world.resume(&slot.0).unwrap().is_exact());
            slot.1 += 1;
        }
    }
    let outcome = |loads: bool| {
        let mut app = app_with(VecsPlugin.fixed_step().world_options(game::options()));
        game::start_level(vecs(&mut app));
        app.init_resource::<QuickSave>();
        app.add_systems(Update, keys.run_if(move || loads));
        while vecs(&mut app).frame() < 120 {
            app.update();
            assert_mirrored(&mut app);
        }
        (
            game::state(vecs(&mut app)),
            app.world().resource::<QuickSave>().1,
        )
    };
    assert_eq!(outcome(true), (outcome(false).0, 4));
}

/// SNP-21
#[test]
fn inboxes_markers_and_the_hierarchy_follow() {
    #[derive(Component, Default)]
    struct Aims;
    let (mut app, log) = (app_with(VecsPlugin), Log::default());
    let lines = log.clone();
    app.mirror_hierarchy::<vecs::ChildOf>()
        .mirror_predicate::<Aims>(has::<Aim>())
        .add_systems(Update, move |mut inbox: Inbox<Hull>| {
            for e in inbox.read() {
                lines.push(format!("{:?} {} {}", e.kind, e.value.0, e.from_resume));
            }
        });
    app.update();
    let world = vecs(&mut app);
    let ship = world.spawn_with((Hull(1),));
    let boat = world.spawn_child(ship, (Aim { at: ship },));
    let bytes = save(world);
    let raider = world.spawn_with((Hull(2),));
    world.set_parent(boat, raider);
    world.remove::<Aim>(boat);
    world.set(ship, Aim { at: raider });
    app.update();
    assert_eq!(log.take(), ["Enter 1 false", "Enter 2 false"]);

    assert!(vecs(&mut app).resume(&bytes).unwrap().is_exact());
    app.update();
    app.update();
    assert_eq!(log.take(), ["Exit 1 true", "Exit 2 true", "Enter 1 true"]);
    let [ship, boat] = [ship, boat].map(|e| vecs(&mut app).twin(e).unwrap());
    let [ship, boat] = [ship, boat].map(|twin| app.world().entity(twin));
    assert_eq!(boat.get(), Some(&ChildOf(ship.id())));
    assert!(boat.contains::<Aims>() && !ship.contains::<Aims>());
}

/// SNP-21, BRG-32
#[cfg(feature = "state")]
#[test]
fn a_states_scene_stays_tied_to_its_state() {
    use bevy_state::{app::StatesPlugin, prelude::*};

    #[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    enum Screen {
        #[default]
        Sea,
        Menu,
    }
    let mut app = app_with(VecsPlugin);
    app.add_plugins(StatesPlugin).init_state::<Screen>();
    app.add_vecs_scene(Screen::Sea, |world| {
        world.spawn_with((Hull(1),));
    });
    let go = |app: &mut App, screen| {
        app.insert_resource(NextState::Pending(screen)).update();
    };
    app.update();
    let hull = |world: &VecsWorld| world.entities().find_map(|e| world.get::<Hull>(e).cloned());
    let saved = text(vecs(&mut app));
    go(&mut app, Screen::Menu);
    go(&mut app, Screen::Sea);

    let edited = saved.replace(r#""Hull": (1)"#, r#""Hull": (5)"#);
    vecs(&mut app).resume(edited.as_bytes()).unwrap();
    assert_eq!(hull(vecs(&mut app)), Some(Hull(5)));
    go(&mut app, Screen::Menu);
    assert_eq!(hull(vecs(&mut app)), None);
}

/// SNP-21, BRG-11
#[test]
fn a_despawn_just_before_a_resume_destroys_nothing_in_the_save() {
    let mut app = app_with(VecsPlugin);
    let ship = vecs(&mut app).spawn_with((Hull(1),));
    app.update();
    let bytes = save(vecs(&mut app));
    let twin = vecs(&mut app).twin(ship).unwrap();
    app.world_mut().despawn(twin);
    vecs(&mut app).resume(&bytes).unwrap();
    app.update();
    assert!(vecs(&mut app).is_alive(ship));
    assert_mirrored(&mut app);
}

/// SNP-21, BRG-14
#[test]
fn an_unsaved_value_that_bevy_owns_returns_after_a_resume() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct OnScreen(bool);

    let mut app = app_with(VecsPlugin);
    app.mirror::<OnScreen>(Flow::FromBevy);
    let ship = vecs(&mut app).spawn_with((Hull(1),));
    app.update();
    let bytes = save(vecs(&mut app));
    let twin = vecs(&mut app).twin(ship).unwrap();
    app.world_mut().entity_mut(twin).insert(OnScreen(true));
    app.update();
    vecs(&mut app).resume(&bytes).unwrap();
    app.update();
    assert_eq!(vecs(&mut app).get(ship), Some(&OnScreen(true)));
}

/// SNP-26
#[test]
fn an_adopted_entity_keeps_its_twin_through_an_update() {
    #[derive(Component)]
    struct Camera(#[expect(dead_code, reason = "it gives the type a size")] f32);
    let release = |is_update: bool| {
        let mut app = app_with(VecsPlugin);
        if is_update {
            vecs(&mut app).system("Music").run(|_: &mut vecs::World| {});
            app.world_mut().spawn((OnlyInBevy, Adopt));
        }
        let camera = app.world_mut().spawn((Camera(1.0), Adopt)).id();
        app.update();
        (app, camera)
    };
    let (mut old, camera) = release(false);
    let at = old.world().get::<Twin>(camera).unwrap().entity();
    vecs(&mut old)
        .entity()
        .name("Orc")
        .set(Hull(5))
        .set(Aim { at });
    let bytes = save(vecs(&mut old));

    let (mut app, camera) = release(true);
    vecs(&mut app).resume(&bytes).unwrap();
    app.update();
    assert_mirrored(&mut app);
    let world = vecs(&mut app);
    let orc = world.find("Orc").unwrap();
    assert_eq!(world.twin(world.get::<Aim>(orc).unwrap().at), Some(camera));
    world.destroy(orc);
    app.update();
    assert!(!app.world().entity(camera).contains::<Bar>());
}

/// SNP-27
#[test]
fn a_twin_never_passes_to_another_holder_of_its_handle() {
    let launch = |app: &mut App, hull| {
        let ship = vecs(app).spawn_with((Hull(hull),));
        app.update();
        let twin = vecs(app).twin(ship).unwrap();
        app.world_mut().entity_mut(twin).insert(OnlyInBevy);
        (ship, twin, save(vecs(app)))
    };
    let [mut app, mut other] = [(); 2].map(|()| app_with(VecsPlugin));
    app.update();
    other.update();
    let (_, elder_twin, early) = launch(&mut app, 1);
    let (first, _, late) = launch(&mut app, 2);
    vecs(&mut app).resume(&early).unwrap();
    let (second, twin, _) = launch(&mut app, 3);
    assert_eq!(first, second);

    vecs(&mut app).resume(&late).unwrap();
    app.update();
    assert_mirrored(&mut app);
    assert!(app.world().get_entity(twin).is_err());
    assert!(app.world().entity(elder_twin).contains::<OnlyInBevy>());

    let (_, stranger, _) = launch(&mut other, 4);
    vecs(&mut other).resume(&early).unwrap();
    other.update();
    assert_mirrored(&mut other);
    assert!(other.world().get_entity(stranger).is_err());
}

/// SNP-29
#[test]
fn a_twin_that_is_no_part_of_saves_is_left_alone() {
    let (mut app, log) = (app_with(VecsPlugin), Log::default());
    let lines = log.clone();
    app.add_systems(Update, move |mut inbox: Inbox<Hull>| {
        inbox
            .read()
            .for_each(|event| lines.push(format!("{:?}", event.kind)));
    });
    app.update();
    let bytes = save(vecs(&mut app));
    let marked_first = app.world_mut().spawn((Adopt, DontSave)).id();
    let marked_later = app.world_mut().spawn(Adopt).insert(DontSave).id();
    for twin in [marked_first, marked_later] {
        let connection = app.world().get::<Twin>(twin).unwrap().entity();
        vecs(&mut app).set(connection, Hull(7));
    }
    app.update();
    assert_eq!(log.take(), ["Enter"; 2]);

    vecs(&mut app).resume(&bytes).unwrap();
    app.update();
    assert_eq!(log.take(), [""; 0]);
    for twin in [marked_first, marked_later] {
        assert_eq!(app.world().get(twin), Some(&Bar(7)));
    }
}

#[cfg(feature = "state")]
mod states {
    use bevy_state::{app::StatesPlugin, prelude::*};

    use super::*;

    #[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    enum Screen {
        #[default]
        Play,
        Pause,
    }

    fn app() -> App {
        let mut app = app_with(VecsPlugin);
        app.add_plugins(StatesPlugin).init_state::<Screen>();
        app
    }

    fn go(app: &mut App, screen: Screen) {
        app.insert_resource(NextState::Pending(screen)).update();
    }

    /// SNP-26, SNP-29
    #[test]
    fn a_save_from_a_pause_menu_needs_that_scene_unless_it_is_no_part_of_saves() {
        for is_marked in [false, true] {
            let mut app = app();
            app.add_vecs_scene(Screen::Pause, move |world| {
                world.entity().name("Button").set(Hull(0));
                if is_marked {
                    world.system("Blink").each(|hull: &mut Hull| hull.0 += 1);
                    world.set(world.current_scene().unwrap().entity(), DontSave);
                }
            });
            app.update();
            go(&mut app, Screen::Pause);
            let bytes = save(vecs(&mut app));
            go(&mut app, Screen::Play);
            match vecs(&mut app).resume(&bytes) {
                Ok(_) => assert!(is_marked),
                Err(error) => {
                    assert!(!is_marked);
                    assert_says(error, &["`Screen::Pause`", "`DontSave`"]);
                }
            }
            assert_eq!(vecs(&mut app).find("Button"), None);
        }
    }

    /// SNP-26, SNP-27
    #[test]
    fn what_each_entry_into_a_state_adopts_never_blocks_a_resume() {
        let waves = || {
            let mut app = app();
            app.add_systems(OnEnter(Screen::Play), |mut commands: Commands| {
                commands.spawn_batch([Adopt; 2]);
                commands.spawn((Adopt, OnlyInBevy, Bar(0), DespawnOnExit(Screen::Play)));
            });
            app.update();
            app
        };
        let count = |app: &mut App| {
            let world = vecs(app);
            world.entities().filter(|&e| world.has::<Hull>(e)).count()
        };
        let mut app = waves();
        let mut saves = Vec::new();
        for wave in 0..2 {
            let bevy = app.world_mut();
            let twins: Vec<_> = bevy.query::<&Twin>().iter(bevy).map(Twin::entity).collect();
            twins
                .into_iter()
                .for_each(|e| vecs(&mut app).set(e, Hull(wave)));
            saves.push((count(&mut app), save(vecs(&mut app))));
            go(&mut app, Screen::Pause);
            go(&mut app, Screen::Play);
        }
        for (hulls, bytes) in saves {
            for app in [&mut app, &mut waves()] {
                vecs(app).resume(&bytes).unwrap();
                app.update();
                let bevy = app.world_mut();
                assert_eq!(bevy.query::<&Twin>().iter(bevy).count(), hulls);
                assert_eq!(bevy.query::<&OnlyInBevy>().iter(bevy).count(), 1);
                assert_eq!(count(app), hulls);
            }
        }
    }
}
