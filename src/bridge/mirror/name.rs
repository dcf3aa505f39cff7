//! Keeps a twin's `Name` up to date. A name alone earns no twin.

use bevy_ecs::prelude::*;

use crate::{
    bridge::{
        VecsWorld,
        panics::Persevere,
        sync::{self, Changes, Mirror, Sides, Step, WatchId},
        world::Host,
    },
    ecs::builtins::IDENTITY,
};

pub(crate) fn names(bevy: &mut World) {
    sync::configure(bevy, |bevy, syncer| {
        let watch = syncer
            .watches
            .add(VecsWorld::of(bevy), IDENTITY, Vec::new());
        let renamed = Vec::new();
        syncer.mirrors.push(Box::new(Names { watch, renamed }));
    });
}

struct Names {
    watch: WatchId,
    renamed: Vec<(Entity, Option<Name>)>,
}

impl Mirror for Names {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let (world, watch) = (&*sides.world, &mut sides.watches[self.watch]);
        let twins = &Host::of(world).twins;
        for entity in watch.dirty.iter().filter_map(|slot| world.entity_at(slot)) {
            let Some(twin) = twins.get(entity) else {
                continue;
            };
            let name = world.name(entity);
            let shown = sides.bevy.get::<Name>(twin).map(Name::as_str);
            // The slot may be dirty only because an earlier occupant had a name.
            let was_named =
                world.has_column(entity, IDENTITY) || watch.removed.contains(entity.slot());
            if name != shown && was_named {
                self.renamed
                    .push((twin, name.map(|name| Name::new(name.to_owned()))));
            }
        }
        watch.clean();
        self.renamed.len()
    }

    fn apply(&mut self, step: Step, changes: &mut Changes) {
        if step != Step::Insert {
            return;
        }
        self.renamed.drain(..).for_every(|(twin, name)| {
            if let Ok(mut twin) = changes.bevy.get_entity_mut(twin) {
                match name {
                    Some(name) => twin.insert(name),
                    None => twin.remove::<Name>(),
                };
            }
        });
    }
}
