//! Noticing the entities that have been given a component, in whatever way.
//!
//! A hook would miss a resume, which runs none.

use bevy_ecs::prelude::*;

use crate::{
    bridge::{
        sync::{self, Mirror, Sides, WatchId},
        world::Host,
    },
    vecs,
};

type Handler = fn(&mut World, Vec<vecs::Entity>);

/// Has each sync call `handler` with the entities whose `T` was written, restored or resumed since
/// the last.
pub(super) fn watch<T: vecs::Component>(bevy: &mut World, handler: Handler) {
    sync::configure(bevy, |bevy, syncer| {
        let watch = syncer.watches.add::<T>(bevy, Vec::new());
        syncer.add(Arrivals { watch, handler });
    });
}

struct Arrivals {
    watch: WatchId,
    handler: Handler,
}

impl Mirror for Arrivals {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let (watch, handler) = (&mut sides.watches[self.watch], self.handler);
        let entities: Vec<_> = (watch.dirty.iter())
            .filter_map(|slot| sides.world.entity_at(slot))
            .filter(|&entity| sides.world.has_column(entity, watch.column))
            .collect();
        watch.clean();
        if !entities.is_empty() {
            let commands = &mut Host::of_mut(sides.world).commands;
            commands.push(move |bevy: &mut World| handler(bevy, entities));
        }
        0
    }
}
