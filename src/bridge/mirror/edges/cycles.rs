//! Finding the cycles that a batch of changed edges would make among Bevy's entities.

use bevy_ecs::entity::{Entity, EntityHashMap};

/// Its maps are kept for their capacity.
#[derive(Default)]
pub(super) struct CycleFinder {
    /// Each source in the batch, with its index and its new target.
    changes: EntityHashMap<(usize, Option<Entity>)>,
    /// Each entity that a walk has passed, with the index of the change that the walk began at.
    walked: EntityHashMap<usize>,
}

impl CycleFinder {
    /// Takes pairs of a source and its new target, and gives the index of one pair on each cycle.
    /// Every entity is walked over once, however many of its descendants are in the batch.
    pub fn find(
        &mut self,
        changes: impl Iterator<Item = (Entity, Option<Entity>)> + Clone,
        old_target: impl Fn(Entity) -> Option<Entity>,
    ) -> Vec<usize> {
        self.changes.clear();
        self.walked.clear();
        let indexed = changes.clone().enumerate();
        (self.changes).extend(indexed.map(|(index, (source, target))| (source, (index, target))));
        let new_target = |&entity: &Entity| match self.changes.get(&entity) {
            Some(&(_, target)) => target,
            None => old_target(entity),
        };

        let mut closing = Vec::new();
        for (walk, (source, _)) in changes.enumerate() {
            let mut ancestors = std::iter::successors(Some(source), new_target);
            let is_known = |&entity: &Entity| self.walked.try_insert(entity, walk).is_err();
            let Some(start) = ancestors
                .find(is_known)
                .filter(|met| self.walked[met] == walk)
            else {
                continue;
            };
            let rest = std::iter::successors(new_target(&start), new_target);
            let cycle = rest.take_while(|&entity| entity != start).chain([start]);
            // An edge that Bevy has already is dropped only if no new one is to blame.
            let on_cycle = cycle.filter_map(|entity| {
                let &(index, target) = self.changes.get(&entity)?;
                Some((target != old_target(entity), index))
            });
            closing.extend(on_cycle.max().map(|(_, index)| index));
        }
        closing
    }
}
