//! Keeps a twin's `Name` up to date. An entity that has only a name gets no twin.

use bevy_ecs::prelude::*;

use crate::{
    bridge::{
        sync::{self, Mirror, Sides, WatchId},
        twin,
    },
    vecs::Identity,
};

pub(crate) fn names(bevy: &mut World) {
    sync::configure(bevy, |bevy, syncer| {
        let watch = syncer.watches.add::<Identity>(bevy, Vec::new());
        syncer.add(Names(watch));
    });
}

struct Names(WatchId);

impl Mirror for Names {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let (world, watch) = (&*sides.world, &mut sides.watches[self.0]);
        let mut count = 0;
        for entity in watch.dirty.iter().filter_map(|slot| world.entity_at(slot)) {
            let Some(twin) = twin::get(world, entity) else {
                continue;
            };
            let shown = sides.bevy.get::<Name>(twin).map(Name::as_str);
            // The slot may be dirty only because an earlier occupant had a name.
            let was_named =
                world.has_column(entity, watch.column) || watch.removed.contains(entity.slot());
            if was_named && world.name(entity) != shown {
                count += 1;
                match twin::name_of(world, entity) {
                    Some(name) => sides.insertions.add(entity, name),
                    None => sides.withdrawals.add::<Name>(twin),
                }
            }
        }
        watch.clean();
        count
    }
}
