//! The rules, on a vecs world with physics and no app. Bare entities stand in for connections.

use std::time::Duration;

use approx::assert_abs_diff_eq;
use arena::{
    field::{CELL_SIZE, HALF_SIZE, TICK_RATE},
    protocol::*,
    rules::{
        self, Dice,
        players::{self, MAX_PLAYERS, SHIP_POINTS},
        rocks::Rock,
    },
};
use bevy::math::Vec2;
use bevy_vecs::vecs::{Component, Entity, Filter, IntoPredicate, World, has, parent};
use bevy_vecs_net::{NetworkInput, Networked, View};
use bevy_vecs_physics::{AddPhysics, LinearVelocity, Physics, Position, Rotation, SpatialQueries};
use fastrand::Rng;

const IDLE: Controls = Controls {
    turn: 0,
    thrust: false,
    cannon: false,
    laser: false,
};
const CANNON: Controls = Controls {
    cannon: true,
    ..IDLE
};
const LASER: Controls = Controls {
    laser: true,
    ..IDLE
};

#[derive(Clone, Copy)]
struct Seat {
    connection: Entity,
    player: Entity,
    ship: Entity,
}

/// A game with an empty field, which is never restocked.
fn game() -> Box<World> {
    let mut world = stocked_game();
    let restock = world.find("Restock").unwrap();
    for entity in all(&world, has::<Rock>()).into_iter().chain([restock]) {
        world.destroy(entity);
    }
    world
}

fn stocked_game() -> Box<World> {
    let mut world = World::new();
    let step = Some(1.0 / TICK_RATE as f32);
    world.add_physics(Physics {
        step,
        ..rules::space()
    });
    world.set_global(Dice(Rng::with_seed(1)));
    world.module(rules::all);
    world
}

fn run(world: &mut World, ticks: u32) {
    let step = Duration::from_secs(1) / TICK_RATE;
    for _ in 0..ticks {
        world.progress(world.now() + step, step).unwrap();
    }
}

fn all(world: &World, predicate: impl IntoPredicate) -> Vec<Entity> {
    let predicate = Filter::new(predicate);
    predicate.iter(world).collect()
}

fn value<T: Component + Copy>(world: &World, entity: Entity) -> T {
    *world.get(entity).unwrap()
}

fn join(world: &mut World, name: &str) -> Result<Entity, String> {
    let connection = world.spawn();
    players::join(world, connection, Join(name.into())).map(|()| connection)
}

/// Joins a player whose ship has no shield, is at rest at `position`, and points along the x axis.
fn seat(world: &mut World, position: Vec2) -> Seat {
    let connection = join(world, "Pilot").unwrap();
    let player = world.children(connection).next().unwrap();
    run(world, 10);
    let ship = world.children(player).next().unwrap();
    world
        .edit(ship)
        .set(Position(position))
        .set(Rotation(0.0))
        .remove::<Shielded>();
    run(world, 1);
    Seat {
        connection,
        player,
        ship,
    }
}

/// Holds the controls for some ticks, and lets go.
fn hold(world: &mut World, seat: Seat, controls: Controls, ticks: u32) {
    world.set(seat.connection, NetworkInput(controls));
    run(world, ticks);
    world.set(seat.connection, NetworkInput(IDLE));
}

fn rock_sizes(world: &World) -> Vec<Rock> {
    let rocks = all(world, has::<Rock>());
    rocks.into_iter().map(|rock| value(world, rock)).collect()
}

/// PHY-18, PAT-8
#[test]
fn two_bolts_in_one_tick_split_a_rock_once() {
    let world = &mut game();
    let seats = [1.0, -1.0].map(|y| seat(world, Vec2::new(0.0, y)));
    let rock = Rock::Large.spawn(world, Vec2::X * 10.0, Vec2::ZERO);
    world.set(rock, Hull(1));
    // A square face, so that both bolts reach it together.
    let shape = world.children(rock).next().unwrap();
    world.set(shape, bevy_vecs_physics::BoxShape::new(2.0, 2.0));
    world.set(rock, bevy_vecs_physics::AngularVelocity(0.0));

    world.set(seats[0].connection, NetworkInput(CANNON));
    hold(world, seats[1], CANNON, 1);
    hold(world, seats[0], IDLE, 12);

    assert_eq!(all(world, has::<Blast>()).len(), 3);
    assert_eq!(rock_sizes(world), [Rock::Medium; 2]);
    let points = seats.map(|seat| value::<Score>(world, seat.player).points);
    assert_eq!(points.iter().sum::<u32>(), Rock::Large.points());
}

/// PHY-18
#[test]
fn a_bolt_at_top_speed_hits_a_small_rock_at_any_distance() {
    for step in 0..8 {
        let world = &mut game();
        let seat = seat(world, Vec2::ZERO);
        Rock::Small.spawn(world, Vec2::new(12.0 + 0.2 * step as f32, 0.5), Vec2::ZERO);
        world.set(seat.ship, LinearVelocity(Vec2::X * 15.0));
        hold(world, seat, CANNON, 1);
        run(world, 10);
        assert_eq!(rock_sizes(world), []);
        assert_eq!(value::<Hull>(world, seat.ship), Ship::HULL);
    }
}

/// PHY-23
#[test]
fn the_laser_stops_at_the_nearest_thing() {
    let world = &mut game();
    let [gunner, near, far] = [0.0, 6.0, 12.0].map(|x| seat(world, Vec2::X * x));
    hold(world, gunner, LASER, 3);

    // The tail of a ship's shape is 0.8 m behind its centre.
    let beam = value::<Beam>(world, gunner.ship).0;
    assert_abs_diff_eq!(beam, 6.0 - 0.8 - Ship::NOSE, epsilon = 0.01);
    let lost = [gunner, near, far].map(|it| Ship::HULL.0 - value::<Hull>(world, it.ship).0);
    assert_eq!(lost, [0, 6, 0]);
    run(world, 1);
    assert!(!world.has::<Beam>(gunner.ship));
}

#[test]
fn a_laser_that_is_held_overheats() {
    let world = &mut game();
    let seat = seat(world, Vec2::ZERO);
    hold(world, seat, LASER, 30);
    assert!(world.has::<Beam>(seat.ship));
    hold(world, seat, LASER, 30);
    assert!(!world.has::<Beam>(seat.ship));
}

#[test]
fn a_kill_is_scored_and_the_loser_returns_with_a_shield() {
    let world = &mut game();
    let [winner, loser] = [0.0, 6.0].map(|x| seat(world, Vec2::X * x));
    hold(world, winner, LASER, 31);
    assert!(!world.is_alive(loser.ship));
    assert_eq!(world.children(loser.player).count(), 0);
    let scores: Vec<_> = score_table(world).into_iter().map(|row| row.1).collect();
    let score = |points, kills, deaths| Score {
        points,
        kills,
        deaths,
    };
    assert_eq!(scores, [score(SHIP_POINTS, 1, 0), score(0, 0, 1)]);

    run(world, 70);
    let ship = world.children(loser.player).next().unwrap();
    world.set(ship, Position(Vec2::X * 6.0));
    hold(world, winner, LASER, 5);
    assert!(value::<Beam>(world, winner.ship).0 < 6.0);
    assert_eq!(value::<Hull>(world, ship), Ship::HULL);
}

/// PHY-17
#[test]
fn the_fence_stops_a_ship_and_hurts_it() {
    let world = &mut game();
    let seat = seat(world, Vec2::X * (HALF_SIZE - 15.0));
    hold(
        world,
        seat,
        Controls {
            thrust: true,
            ..IDLE
        },
        90,
    );
    let x = value::<Pose>(world, seat.ship).position.x;
    assert!((HALF_SIZE - 2.0..HALF_SIZE).contains(&x), "{x}");
    assert!(value::<Hull>(world, seat.ship).0 < Ship::HULL.0);
}

/// PAT-13
#[test]
fn all_that_a_player_owns_leaves_with_the_connection() {
    let world = &mut game();
    run(world, 1);
    let before = (all(world, has::<Networked>()), world.engine_counts());
    let seat = seat(world, Vec2::ZERO);
    hold(world, seat, CANNON, 10);
    assert_eq!(all(world, parent(has::<Pilot>())).len(), 3);

    world.destroy(seat.connection);
    run(world, 1);
    assert_eq!(
        (all(world, has::<Networked>()), world.engine_counts()),
        before
    );
}

/// NET-9
#[test]
fn a_view_follows_its_ship_from_cell_to_cell() {
    let world = &mut game();
    let rocks = [-2.0, -1.0, 1.0, 2.0]
        .map(|x| Rock::Small.spawn(world, Vec2::new(x, 0.3) * CELL_SIZE, Vec2::ZERO));
    let far = seat(world, Vec2::splat(2.0 * CELL_SIZE));
    let seat = seat(world, Vec2::ZERO);
    let view = |world: &World| all(world, world.get::<View>(seat.connection).unwrap().0.clone());

    let seen = view(world);
    assert_eq!(
        rocks.map(|rock| seen.contains(&rock)),
        [false, true, true, false]
    );
    assert!(seen.contains(&far.player) && !seen.contains(&far.ship));

    world.set(seat.ship, Position(Vec2::X * CELL_SIZE));
    run(world, 1);
    let seen = view(world);
    assert_eq!(
        rocks.map(|rock| seen.contains(&rock)),
        [false, false, true, true]
    );
}

#[test]
fn new_rocks_appear_only_out_of_sight() {
    let world = &mut stocked_game();
    for rock in all(world, has::<Rock>()) {
        world.destroy(rock);
    }
    let seat = seat(world, Vec2::ZERO);
    let mut known = all(world, has::<Rock>());
    for _ in 0..150 {
        run(world, 1);
        let rocks = all(world, has::<Rock>());
        for &rock in rocks.iter().filter(|rock| !known.contains(rock)) {
            let [rock, ship] = [rock, seat.ship].map(|it| value::<Pose>(world, it).position);
            assert!(rock.distance(ship) > CELL_SIZE);
        }
        known = rocks;
    }
    assert!(known.len() > 10, "{}", known.len());
}

#[test]
fn a_bad_name_a_second_player_and_a_seventeenth_are_refused() {
    let world = &mut game();
    for name in ["", "thirteen_long", "two\nlines", "Zoë"] {
        assert!(join(world, name).unwrap_err().starts_with("a name is"));
    }
    let first = join(world, "First").unwrap();
    let again = players::join(world, first, Join("Again".into()));
    assert!(again.unwrap_err().contains("has a player already"));
    for _ in 1..MAX_PLAYERS {
        join(world, "Other").unwrap();
    }
    assert!(join(world, "Late").unwrap_err().contains("full"));
    world.destroy(first);
    join(world, "Late").unwrap();
}

/// NET-21
#[test]
fn a_pose_is_blended_the_short_way_round() {
    let [from, to] = [3.0, -3.0].map(|heading| Pose {
        heading,
        ..Pose::default()
    });
    assert_abs_diff_eq!(
        Pose::between(&from, &to, 0.5).forward().x,
        -1.0,
        epsilon = 1e-5
    );
}
