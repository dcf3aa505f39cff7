//! Spawning, destroying and tagging while Bevy listens: through an `Inbox` on our side, and through
//! observers on its own.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_vecs::{Inbox, VecsWorld, vecs};

use super::lifecycle::{Timed, side};
use super::{add_remove, lifecycle, with_app, with_bevy, with_vecs};
use crate::case::{Case, Library};
use crate::checksum::{Checksum, Tally};
use crate::components::{Position, SparseStunned, Stunned};
use crate::inputs::movers;
use crate::side::{Fixture, Side};

pub const SPAWN: Case = Case {
    name: "spawn_inbox",
    sides: &[
        (Library::Vecs, || vecs_lifecycle(Timed::Spawn)),
        (Library::Bevy, || bevy_lifecycle(Timed::Spawn)),
    ],
    ..lifecycle::SPAWN
};

pub const SPAWN_BATCH: Case = Case {
    name: "spawn_batch_inbox",
    sides: &[
        (Library::Vecs, || vecs_lifecycle(Timed::SpawnBatch)),
        (Library::Bevy, || bevy_lifecycle(Timed::SpawnBatch)),
    ],
    ..lifecycle::SPAWN_BATCH
};

pub const DESTROY: Case = Case {
    name: "destroy_inbox",
    sides: &[
        (Library::Vecs, || vecs_lifecycle(Timed::Destroy)),
        (Library::Bevy, || bevy_lifecycle(Timed::Destroy)),
    ],
    ..lifecycle::DESTROY
};

pub const ADD_REMOVE: Case = Case {
    name: "add_remove_watched_inbox",
    sides: &[
        (Library::Vecs, vecs_tags),
        (Library::Bevy, bevy_tags::<Stunned>),
        (Library::Bevy, bevy_tags::<SparseStunned>),
    ],
    ..add_remove::WATCHED
};

/// What Bevy has heard of.
#[derive(Resource, Default, Hash)]
struct Heard {
    enters: Tally,
    exits: Tally,
}

impl Heard {
    fn tally(&mut self, is_enter: bool) -> &mut Tally {
        if is_enter {
            &mut self.enters
        } else {
            &mut self.exits
        }
    }
}

fn vecs_world(app: &mut App) -> &mut vecs::World {
    app.world_mut().resource_mut::<VecsWorld>().into_inner()
}

fn vecs_checksum(app: &mut App) -> Checksum {
    with_vecs::positions(vecs_world(app)).and(app.world().resource::<Heard>())
}

fn bevy_checksum(app: &mut App) -> Checksum {
    with_bevy::positions(app.world_mut()).and(app.world().resource::<Heard>())
}

fn vecs_lifecycle(timed: Timed) -> Side {
    fn listen(mut inbox: Inbox<Position>, heard: ResMut<Heard>) {
        let heard = heard.into_inner();
        (inbox.read()).for_each(|event| heard.tally(event.is_enter()).read(&event.value));
    }

    let mut app = with_app::with_plugin();
    app.init_resource::<Heard>().add_systems(Update, listen);
    side(
        timed,
        (with_app::started(app), Vec::new()),
        move |(app, entities)| {
            let world = vecs_world(app);
            if timed == Timed::SpawnBatch {
                *entities = world.spawn_batch(movers());
            } else {
                entities.extend(movers().map(|mover| world.spawn_with(mover)));
            }
            app.update();
        },
        |(app, entities)| {
            let world = vecs_world(app);
            entities.drain(..).for_each(|entity| world.destroy(entity));
            app.update();
        },
        |(app, _)| vecs_checksum(app),
    )
}

fn bevy_lifecycle(timed: Timed) -> Side {
    fn enter(add: On<Add<Position>>, positions: Query<&Position>, mut heard: ResMut<Heard>) {
        let position = positions.get(add.entity);
        heard.enters.read(position.expect("it was just added"));
    }

    fn exit(remove: On<Remove<Position>>, positions: Query<&Position>, mut heard: ResMut<Heard>) {
        let position = positions.get(remove.entity);
        heard.exits.read(position.expect("it is not yet removed"));
    }

    let mut app = with_app::native();
    app.init_resource::<Heard>()
        .add_observer(enter)
        .add_observer(exit);
    side(
        timed,
        (with_app::started(app), Vec::new()),
        move |(app, entities)| {
            let world = app.world_mut();
            if timed == Timed::SpawnBatch {
                entities.extend(world.spawn_batch(movers()));
            } else {
                entities.extend(movers().map(|mover| world.spawn(mover).id()));
            }
            app.update();
        },
        |(app, entities)| {
            let world = app.world_mut();
            for entity in entities.drain(..) {
                world.despawn(entity);
            }
            app.update();
        },
        |(app, _)| bevy_checksum(app),
    )
}

fn vecs_tags() -> Side {
    fn listen(mut inbox: Inbox<(), With<Stunned>>, heard: ResMut<Heard>) {
        let heard = heard.into_inner();
        (inbox.read()).for_each(|event| heard.tally(event.is_enter()).count());
    }

    let mut app = with_app::with_plugin();
    app.init_resource::<Heard>().add_systems(Update, listen);
    let entities = with_vecs::spawn_movers(vecs_world(&mut app));
    Fixture::new(with_app::started(app))
        .step(move |app, _| {
            let world = vecs_world(app);
            entities.iter().for_each(|&e| world.add::<Stunned>(e));
            app.update();
            let world = vecs_world(app);
            entities.iter().for_each(|&e| world.remove::<Stunned>(e));
            app.update();
        })
        .checksum(vecs_checksum)
}

fn bevy_tags<Tag: Component + Default>() -> Side {
    let mut app = with_app::native();
    app.init_resource::<Heard>()
        .add_observer(|_: On<Add<Tag>>, mut heard: ResMut<Heard>| heard.enters.count())
        .add_observer(|_: On<Remove<Tag>>, mut heard: ResMut<Heard>| heard.exits.count());
    let entities = with_bevy::spawn_movers(app.world_mut());
    Fixture::new(with_app::started(app))
        .step(move |app, _| add_remove::tag_and_untag::<Tag>(app.world_mut(), &entities))
        .checksum(bevy_checksum)
}
