//! Giving Bevy back the saved values of a component that is mirrored only from Bevy.
//!
//! Bevy owns such a value, so without this its next write would carry on from the game that the
//! resume has replaced.

use bevy_ecs::{component::ComponentId, prelude::*};

use super::sink::Found;
use crate::{
    bridge::{
        mirror::sealed::Same,
        panics::FinishDespitePanics,
        sync::{Removals, Sides},
        twin,
    },
    vecs::{self, Filter, has},
};

pub(super) struct Restorer<T> {
    clone: fn(&T) -> T,
    same: Option<Same<T>>,
    /// The entities whose twins the next push brings in line with the save, in ascending order.
    waiting: Vec<vecs::Entity>,
    removals: Vec<Entity>,
}

impl<T: Component> Restorer<T> {
    pub fn new(clone: fn(&T) -> T, same: Option<Same<T>>) -> Self {
        Self {
            clone,
            same,
            waiting: Vec::new(),
            removals: Vec::new(),
        }
    }

    /// In the pull after a restart, finds the entities for which the save decides. `found` lists
    /// every twin that has the component.
    pub fn begin(&mut self, sides: &Sides, component: ComponentId, found: &[Found]) {
        let world = &*sides.world;
        self.waiting.clear();
        if !twin::is_saved::<T>(world) {
            return;
        }
        let holders = Filter::new(has::<T>());
        (self.waiting).extend(holders.iter(world).filter(|&e| world.owns::<T>(e)));
        // A new twin brings its own value, and a required component cannot be done without.
        let has_gained = |found: &&Found| {
            !world.has::<T>(found.entity)
                && sides.joined.binary_search(&found.entity).is_err()
                && !twin::is_required(sides.bevy, found.twin, component, &[])
        };
        (self.waiting).extend(found.iter().filter(has_gained).map(|found| found.entity));
        self.waiting.retain(|&e| !world.is_under_dont_save(e));
        self.waiting.sort_unstable();
    }

    /// Whether the entity's twin still shows the game from before the resume.
    pub fn is_waiting(&self, entity: vecs::Entity) -> bool {
        self.waiting.binary_search(&entity).is_ok()
    }

    /// Returns how many values cross.
    pub fn export(&mut self, sides: &mut Sides) -> usize {
        let mut count = 0;
        self.waiting.drain(..).for_each_despite_panics(|entity| {
            let twin = twin::get(sides.world, entity);
            let present = twin.and_then(|twin| sides.bevy.get::<T>(twin));
            match (sides.world.get::<T>(entity), present) {
                (None, None) => return,
                (None, Some(_)) => self.removals.extend(twin),
                (Some(a), Some(b)) if self.same.is_some_and(|same| same(a, b)) => return,
                (Some(saved), _) => sides.insertions.add(entity, (self.clone)(saved)),
            }
            count += 1;
        });
        count
    }

    pub fn remove(&mut self, bevy: &mut World, component: ComponentId) {
        (self.removals.drain(..))
            .for_each_despite_panics(|twin| Removals::remove_own::<T>(bevy, twin, &[component]));
    }
}
