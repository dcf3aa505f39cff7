//! What twins need to know of saves.

use bevy_ecs::{entity::EntityHashSet, prelude::*};

use super::Twin;
use crate::{
    bridge::{VecsWorld, panics::FinishDespitePanics},
    vecs,
};

/// The name that saves know the type by, if they hold it.
#[cfg(feature = "save")]
pub(crate) fn saved_name<T: vecs::Component>(world: &vecs::World) -> Option<&str> {
    world.saved_type_name::<T>()
}

#[cfg(not(feature = "save"))]
#[allow(clippy::extra_unused_type_parameters)]
pub(crate) fn saved_name<T: vecs::Component>(_: &vecs::World) -> Option<&str> {
    None
}

pub(crate) fn is_saved<T: vecs::Component>(world: &vecs::World) -> bool {
    saved_name::<T>(world).is_some()
}

/// Takes the twins that live on out of the hierarchy below the twins that a resume has ended, which
/// would otherwise take them along.
pub(super) fn detach_survivors(bevy: &mut World, ended: &[(vecs::Entity, Entity)]) {
    let Some(world) = VecsWorld::peek(bevy) else {
        return;
    };
    let lives_on = |twin| {
        let entity = bevy.get::<Twin>(twin).map(Twin::entity);
        entity.is_some_and(|e| world.is_alive(e) && super::get(world, e) == Some(twin))
    };
    let is_still_twin = |&&(entity, twin): &&_| bevy.get(twin) == Some(&Twin(entity));
    let mut pending: Vec<_> = ended
        .iter()
        .filter(is_still_twin)
        .map(|&(_, twin)| twin)
        .collect();
    let (mut seen, mut survivors) = (EntityHashSet::from_iter(pending.clone()), Vec::new());
    while let Some(parent) = pending.pop() {
        let children = bevy.get::<Children>(parent).into_iter().flatten();
        for &child in children.filter(|&&child| seen.insert(child)) {
            match lives_on(child) {
                true => survivors.push(child),
                false => pending.push(child),
            }
        }
    }
    survivors.into_iter().for_each_despite_panics(|twin| {
        if let Ok(mut twin) = bevy.get_entity_mut(twin) {
            twin.remove::<ChildOf>();
        }
    });
}
