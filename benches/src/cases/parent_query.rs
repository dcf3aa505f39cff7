//! Among 1,000 parents of 100 children, each frame a tag comes off the last frame's parents and
//! goes on another random 1%. A system then reads the position of every child of a tagged parent.

use super::{with_bevy, with_flecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::{SharedTally, Tally};
use crate::components::{Position, SparseStunned, Stunned};
use crate::crowd;
use crate::inputs::{ENTITIES, OnePercent};
use crate::side::{Fixture, Side};

pub const PARENT_QUERY: Case = Case {
    name: "parent_query",
    work: "tag 1% of parents and visit their children",
    unit: "child visited",
    units_per_step: ENTITIES / 100,
    round: Round::Repeated(100),
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy::<Stunned>),
        (Library::Bevy, bevy::<SparseStunned>),
        (Library::Flecs, flecs),
    ],
};

/// A query over `parent`, whose membership follows the tag.
fn vecs() -> Side {
    use bevy_vecs::vecs::{has, parent};

    let mut world = crowd::vecs_world();
    let (parents, _) = with_vecs::spawn_trees(&mut world);
    let chosen = OnePercent::of(parents);
    let tally = SharedTally::default();
    let seen = tally.clone();
    world
        .system("Visit")
        .with(parent(has::<Stunned>()))
        .each(move |position: &Position| seen.update(|tally| tally.read(position)))
        .build();

    Fixture::new(world)
        .step(move |world, step| {
            for &parent in chosen.at(step) {
                world.remove::<Stunned>(parent);
            }
            for &parent in chosen.at(step + 1) {
                world.add::<Stunned>(parent);
            }
            with_vecs::frame(world);
        })
        .checksum(move |world| with_vecs::positions(world).and(tally.get()))
}

fn bevy<Tag: bevy_ecs::component::Component + Default>() -> Side {
    use bevy_ecs::prelude::*;

    fn visit<Tag: Component>(
        parents: Query<&Children, With<Tag>>,
        positions: Query<&Position>,
        mut tally: ResMut<Tally>,
    ) {
        let tally = &mut *tally;
        for children in &parents {
            for &child in children {
                tally.read(positions.get(child).expect("all should have a position"));
            }
        }
    }

    let mut world = crowd::bevy_world();
    world.init_resource::<Tally>();
    let (parents, _) = with_bevy::spawn_trees(&mut world);
    let chosen = OnePercent::of(parents);
    let mut schedule = with_bevy::schedule(visit::<Tag>);

    Fixture::new(world)
        .step(move |world, step| {
            for &parent in chosen.at(step) {
                world.entity_mut(parent).remove::<Tag>();
            }
            for &parent in chosen.at(step + 1) {
                world.entity_mut(parent).insert(Tag::default());
            }
            schedule.run(world);
        })
        .checksum(|world| with_bevy::positions(world).and(world.resource::<Tally>()))
}

/// The query starts from the tagged parents. One that looks up from the children would have to
/// match their tables again whenever a tag moves.
fn flecs() -> Side {
    use flecs_ecs::prelude::*;

    let world = crowd::flecs_world();
    let (parents, _) = with_flecs::spawn_trees(&world);
    let chosen = OnePercent::of(parents);
    let tally = SharedTally::default();
    let seen = tally.clone();
    world
        .system::<()>()
        .with(Stunned)
        .set_src("$parent")
        .with((flecs::ChildOf, "$parent"))
        .with(Position::id())
        .set_in()
        .set_cache_kind(QueryCacheKind::None)
        .run(move |mut tables| {
            while tables.next() {
                let positions = tables.field::<Position>(2);
                seen.update(|tally| tables.iter().for_each(|row| tally.read(&positions[row])));
            }
        });

    Fixture::new(world)
        .step(move |world, step| {
            for &parent in chosen.at(step) {
                world.entity_from_id(parent).remove(Stunned);
            }
            for &parent in chosen.at(step + 1) {
                world.entity_from_id(parent).add(Stunned);
            }
            with_flecs::frame(world);
        })
        .checksum(move |world| with_flecs::positions(world).and(tally.get()))
}
