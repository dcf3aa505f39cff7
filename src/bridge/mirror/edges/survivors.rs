//! Keeping Bevy's recursive despawn from the twins whose entities are to live on.

use bevy_ecs::{
    prelude::*,
    relationship::{Relationship, RelationshipSourceCollection, RelationshipTarget},
    world::DeferredWorld,
};

use crate::{
    bridge::{
        mirror::Flow,
        sync,
        twin::{self, Twin},
        world::{Host, VecsWorld},
    },
    vecs::{self},
};

pub(super) fn install<R: vecs::Relationship, B: Relationship>(bevy: &mut World, flow: Flow) {
    if B::RelationshipTarget::LINKED_SPAWN {
        bevy.add_observer(
            move |despawn: On<Despawn<B::RelationshipTarget>>, bevy: DeferredWorld| {
                spare_survivors::<R, B>(bevy, despawn.entity, flow);
            },
        );
    }
}

/// Takes the survivors out of `parent`'s list. The hook that despawns the list runs after this.
fn spare_survivors<R, B>(mut bevy: DeferredWorld, parent: Entity, flow: Flow)
where
    R: vecs::Relationship,
    B: Relationship,
{
    let Some(children) = bevy.get::<B::RelationshipTarget>(parent) else {
        return;
    };
    let is_spared = |&twin: &Entity| match (bevy.get::<Twin>(twin), VecsWorld::peek(&bevy)) {
        (None, _) => false,
        (Some(child), Some(world)) => survives::<R>(&bevy, world, child.entity(), parent, flow),
        // With the world scoped out a twin's children are spared, and the next sync does the cascade.
        (Some(_), None) => bevy.get::<Twin>(parent).is_some(),
    };
    let spared: Vec<_> = children.iter().filter(is_spared).collect();

    // From the back, where Bevy's lists look first.
    for twin in spared.into_iter().rev() {
        if let Some(mut children) = bevy.get_mut::<B::RelationshipTarget>(parent) {
            children.collection_mut_risky().remove(twin);
        }
        bevy.commands().entity(twin).try_remove::<B>();
    }
}

/// Whether `child` will outlive the despawn of `parent`, which its twin points at.
fn survives<R: vecs::Relationship>(
    bevy: &World,
    world: &vecs::World,
    child: vecs::Entity,
    parent: Entity,
    flow: Flow,
) -> bool {
    let twins = &Host::of(world).twins;
    if !world.is_alive(child) || twins.get(child).is_none() {
        return false;
    }
    let target = world.target::<R>(child);
    let is_cut = twins.former.contains_key(&parent);
    let Some(lost) = bevy.get(parent).map(Twin::entity).filter(|_| !is_cut) else {
        // The parent's end does not reach vecs. If it was a twin, the edge is one that is left over.
        let was_twin = is_cut || twins.entity(parent).is_some();
        return was_twin || target.is_some_and(|target| twin::is_cut(world, target));
    };
    let column = world.declared::<R>();
    let cascades = column.is_some_and(|column| world.info(column).cascades());
    if target == Some(lost) {
        return !cascades;
    }
    // The two worlds differ. Either vecs has moved the child away, or Bevy has made the edge.
    column.is_some_and(|column| sync::is_unsent(bevy, world, column, child.slot()))
        || (flow.reaches_vecs() && !cascades)
}
