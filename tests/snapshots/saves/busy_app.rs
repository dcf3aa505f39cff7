//! A whole game in an app, saved at a random frame and resumed in every way that a player would.
//!
//! Its rules do not depend on the order of slots, so that it can be compared by names even where
//! handles have changed. Only `Trace` does, and tells whether a replay was exact.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy_app::{App, FixedUpdate, Startup, Update};
use bevy_ecs::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_vecs::{
    prelude::*,
    vecs::{IsA, Prefab, SaveFormat},
};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

use super::{plugin::vecs, round_trip::seeded, support::*};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Game,
}

/// Bevy moves it, and vecs reads it.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Place(u32);

/// A sum over all events, by names and values.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Tally(u64);

/// A digest of all events, by handles and in order.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Trace(u64);

#[derive(Message, Clone)]
struct Bounty;

#[derive(Component)]
struct Camera;

#[derive(Component)]
struct Connection;

/// How many hulls Bevy's inbox has heard enter and not exit.
#[derive(Resource, Default)]
struct Afloat(isize);

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn note(world: &mut vecs::World, entity: vecs::Entity, event: impl Hash) {
    let event = hash((world.frame(), event));
    world.modify_global(|tally: &mut Tally| tally.0 = tally.0.wrapping_add(event));
    world.modify_global(|trace: &mut Trace| trace.0 = hash((trace.0, entity, event)));
}

/// With no `seed` this is the first release. An update shuffles the set-up, and adds to it.
fn shuffled<T>(mut steps: Vec<T>, seed: Option<u64>) -> Vec<T> {
    for index in (0..steps.len()).filter(|_| seed.is_some()) {
        steps.swap(index, hash((seed, index)) as usize % (index + 1));
    }
    steps
}

/// The level's tags and templates have no names: only queries and closures know them.
#[derive(Clone, Copy, Default)]
struct Cast {
    enemy: vecs::Entity,
    ally: vecs::Entity,
    light: vecs::Entity,
    heavy: vecs::Entity,
}

fn level(world: &mut vecs::World, seed: Option<u64>) {
    let mut cast = Cast::default();
    let entities: Vec<fn(&mut vecs::World, &mut Cast)> = vec![
        |world, cast| cast.enemy = world.spawn(),
        |world, cast| cast.ally = world.spawn(),
        |world, cast| cast.light = world.spawn_with((Paint("light".into()),)),
        |world, cast| cast.heavy = world.spawn_with((Paint("heavy".into()),)),
        |world, _| _ = world.entity().name("Gate").set(Hull(14)).set(Place(0)),
        |world, _| _ = world.entity().name("Tower").set(Hull(90)).set(Place(3)),
    ];
    for make in shuffled(entities, seed) {
        make(world, &mut cast);
    }
    world.cut_twin(cast.heavy);
    world.add_key(world.find("Gate").unwrap(), cast.enemy);
    let mut systems: Vec<fn(&mut vecs::World, Cast)> =
        vec![chronicle, launch, turret, repaint, sink, pay];
    if seed.is_some() {
        systems.push(|world, _| {
            let banner = world.spawn_with((Paint("banner".into()),));
            world
                .system("Wave")
                .run(move |world: &mut vecs::World| assert!(world.is_alive(banner)));
        });
    }
    for define in shuffled(systems, seed) {
        define(world, cast);
    }
}

/// It runs before the writes that it hears of, so its inbox is never empty between frames.
fn chronicle(world: &mut vecs::World, _: Cast) {
    (world.system("Chronicle").phase(phase::OnLoad).rate(2))
        .enter(|w: &mut vecs::World, e, hull: &Hull| note(w, e, ("enter", hull.0)))
        .update(|w: &mut vecs::World, e, hull: &Hull| note(w, e, ("hull", hull.0)))
        .update(|w: &mut vecs::World, e, place: &Place| note(w, e, ("place", place.0)))
        .exit(
            |w: &mut vecs::World, e, (hull, paint): (&Hull, Option<&Paint>)| {
                note(w, e, ("exit", hull.0, paint.map(|paint| paint.0.clone())));
            },
        );
}

fn launch(world: &mut vecs::World, cast: Cast) {
    let ship = Prefab::new()
        .set(Place(0))
        .with_child("gun", Prefab::new().set(Place(1)));
    let system = world.system("Launch").phase(phase::PreUpdate);
    system
        .interval(DELTA * 5 / 2)
        .run(move |world: &mut vecs::World| {
            let (roll, name) = (hash(world.frame()), format!("Ship {}", world.frame()));
            let spawned = world.spawn_prefab(&ship);
            let (ship, gun) = (spawned.root(), spawned.get("gun").unwrap());
            world.set_name(gun, format!("Gun of {name}"));
            world.set_name(ship, name);
            world.set(ship, Hull(5 + (roll % 20) as i32));
            world.set(
                ship,
                Aim {
                    at: world.find("Camera").unwrap(),
                },
            );
            world.add_target::<IsA>(ship, [cast.light, cast.heavy][(roll >> 8) as usize % 2]);
            world.add_key(
                ship,
                [cast.enemy, cast.enemy, cast.ally][(roll >> 16) as usize % 3],
            );
            world.relate(ship, Tows(1), world.find("Tower").unwrap());
        });
}

fn turret(world: &mut vecs::World, cast: Cast) {
    let system = world.system("Turret").with(cast.enemy).without(cast.ally);
    system.each(
        |world: &mut vecs::World, ship, (hull, place): (&mut Hull, &Place)| {
            hull.0 -= (place.0 % 3) as i32;
            world.modified::<Hull>(ship);
        },
    );
}

fn repaint(world: &mut vecs::World, cast: Cast) {
    let system = world.system("Repaint").phase(phase::OnValidate).rate(7);
    system.run(move |world: &mut vecs::World| {
        world.set(cast.heavy, Paint(format!("coat {}", world.frame())))
    });
}

fn sink(world: &mut vecs::World, _: Cast) {
    let system = world.system("Sink").phase(phase::PostUpdate);
    system.update(|world: &mut vecs::World, ship, hull: &Hull| {
        if hull.0 <= 0 {
            world.destroy(ship);
        }
    });
}

fn pay(world: &mut vecs::World, _: Cast) {
    let system = world.system("Pay").phase(phase::PreStore).rate(3);
    system.run(|world: &mut vecs::World| -> vecs::Result {
        let bounties = world.read_messages::<Bounty>()?.len() as u32;
        world.modify_global(|score: &mut Score| score.0 += bounties);
        Ok(())
    });
}

fn release(seed: Option<u64>) -> App {
    let mut app = App::new();
    app.add_plugins((
        TimePlugin,
        StatesPlugin,
        VecsPlugin.fixed_step().panic_on_error(),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(DELTA))
    .insert_resource(Time::<Fixed>::from_duration(DELTA))
    .init_state::<Screen>()
    .init_resource::<Afloat>()
    .add_vecs_module(|world: &mut vecs::World| {
        register(world);
        world.component::<Place>().saveable("Place");
        world.component::<Tally>().singleton().saveable("Tally");
        world.component::<Trace>().singleton().saveable("Trace");
    })
    .mirror::<Place>(Flow::BothWays)
    .mirror_hierarchy::<vecs::ChildOf>()
    .forward_messages::<Bounty>()
    .add_vecs_scene(Screen::Game, move |world| level(world, seed))
    .add_systems(Startup, |mut commands: Commands| {
        commands.spawn((Connection, Adopt, DontSave));
    })
    .add_systems(OnEnter(Screen::Game), |mut commands: Commands| {
        commands.spawn((
            Camera,
            Name::new("Camera"),
            Adopt,
            DespawnOnExit(Screen::Game),
        ));
    })
    .add_systems(FixedUpdate, |mut places: Query<&mut Place>| {
        places.iter_mut().for_each(|mut place| place.0 += 1);
    })
    .add_systems(
        Update,
        |mut hulls: Inbox<Hull>, mut afloat: ResMut<Afloat>| {
            for event in hulls.read() {
                afloat.0 += isize::from(event.kind == InboxEventKind::Enter);
                afloat.0 -= isize::from(event.kind == InboxEventKind::Exit);
            }
        },
    );
    app.update();
    go(&mut app, Screen::Game);
    app
}

fn go(app: &mut App, screen: Screen) {
    app.insert_resource(NextState::Pending(screen)).update();
}

fn play(app: &mut App) {
    if vecs(app).frame().is_multiple_of(11) {
        app.world_mut().write_message(Bounty);
    }
    app.update();
}

/// The game by names, as both worlds show it, and its trace.
fn observe(app: &mut App) -> (Vec<String>, u64) {
    let bevy = app.world_mut();
    let camera = bevy
        .query_filtered::<&Twin, With<Camera>>()
        .single(bevy)
        .unwrap()
        .entity();
    bevy.query_filtered::<&Twin, With<Connection>>()
        .single(bevy)
        .unwrap();
    let world = bevy.resource::<VecsWorld>();
    let hulls = world.entities().filter(|&e| world.has::<Hull>(e)).count();
    assert_eq!(bevy.resource::<Afloat>().0, hulls as isize);
    let describe = |entity| {
        let place = world.get::<Place>(entity)?;
        let twin = bevy.entity(world.twin(entity).unwrap());
        let parent = twin
            .get::<ChildOf>()
            .and_then(|parent| bevy.get::<Name>(parent.parent()));
        let values = (
            place,
            twin.get::<Place>(),
            world.get::<Hull>(entity),
            world.get::<Paint>(entity),
        );
        let aims_at_camera = world.get::<Aim>(entity).map(|aim| aim.at == camera);
        let tug = world.target::<Tows>(entity).map(|tug| world.name(tug));
        Some(format!(
            "{:?} {values:?} {parent:?} {aims_at_camera:?} {tug:?}",
            world.name(entity)
        ))
    };
    let mut lines: Vec<_> = world.entities().filter_map(describe).collect();
    lines.sort();
    lines.push(format!("{} {:?}", world.frame(), world.global::<Tally>()));
    let score = world.global::<Score>().unwrap().0;
    (lines, hash((world.global::<Trace>().unwrap().0, score)))
}

proptest! {
    #![proptest_config(seeded(5))]

    /// SNP-21, SNP-26, SNP-28, SNP-29, SNP-31, SNP-32
    #[test]
    fn a_game_goes_on_however_it_is_resumed(frames in 0..40_u8, format in 0..3_usize, seed: u64) {
        let mut original = release(None);
        (0..frames).for_each(|_| play(&mut original));
        let format: SaveFormat = FORMATS[format];
        let saved = original.world_mut().with_vecs(|world| world.save(format)).unwrap();
        let future: Vec<_> = (0..100).map(|_| {
            play(&mut original);
            observe(&mut original)
        }).collect();

        let replay = |app: &mut App| {
            let resumed = app.world_mut().with_vecs(|world| world.resume(saved.bytes())).unwrap();
            let mut is_exact = true;
            for (lines, trace) in &future {
                play(app);
                let seen = observe(app);
                assert_eq!(&seen.0, lines);
                is_exact &= seen.1 == *trace;
            }
            assert!(is_exact || !resumed.is_exact());
            resumed.differences().to_vec()
        };
        // Only a waiting message keeps the same release from going on exactly.
        for differences in [replay(&mut original), replay(&mut release(None))] {
            prop_assert!(differences.iter().all(|what| what.contains("Bounty")), "{differences:?}");
        }
        go(&mut original, Screen::Menu);
        go(&mut original, Screen::Game);
        replay(&mut original);
        replay(&mut release(Some(seed)));
    }
}
