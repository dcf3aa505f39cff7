//! What a relationship's mirror must learn, or do, at the moment that Bevy changes an edge.

use std::marker::PhantomData;

use bevy_ecs::{
    entity::EntityHashMap,
    prelude::*,
    relationship::{Relationship, RelationshipSourceCollection, RelationshipTarget},
    world::DeferredWorld,
};

use crate::{
    bridge::{Flow, Twin, VecsWorld, twin},
    vecs::{self, OnDeleteTarget},
};

pub(super) fn install<R: vecs::Relationship, B: Relationship>(bevy: &mut World, flow: Flow) {
    bevy.insert_resource(Moves::<B> {
        former_targets: EntityHashMap::default(),
        own: None,
        relationship: PhantomData,
    });
    if flow.reaches_vecs() {
        bevy.add_observer(note_old_edge::<B>);
        bevy.add_observer(note_new_edge::<B>);
    }
    if B::RelationshipTarget::LINKED_SPAWN {
        bevy.add_observer(
            move |despawn: On<Despawn<B::RelationshipTarget>>, bevy: DeferredWorld| {
                spare_survivors::<R, B>(bevy, despawn.entity, flow);
            },
        );
    }
}

/// The twins whose `B` Bevy has written since the last pull.
#[derive(Resource)]
pub(super) struct Moves<B: Relationship> {
    former_targets: EntityHashMap<Option<Entity>>,
    /// The twin whose edge the bridge is writing.
    own: Option<Entity>,
    relationship: PhantomData<B>,
}

impl<B: Relationship> Moves<B> {
    /// Each twin that has moved, with what it pointed at before.
    pub fn take(bevy: &mut World) -> EntityHashMap<Option<Entity>> {
        std::mem::take(&mut bevy.resource_mut::<Self>().former_targets)
    }

    /// Gives back what [`Self::take`] gave, emptied, for its capacity.
    pub fn recycle(bevy: &mut World, emptied: EntityHashMap<Option<Entity>>) {
        bevy.resource_mut::<Self>().former_targets = emptied;
    }

    /// Points the twin at `target`, or at nothing, as the bridge's own write. If an observer
    /// answers with another edge, that is noted.
    pub fn point_unnoted(bevy: &mut World, twin: Entity, target: Option<Entity>) {
        bevy.resource_mut::<Self>().own = Some(twin);
        if let Ok(mut twin) = bevy.get_entity_mut(twin) {
            match target {
                // This keeps the relationship's other fields.
                Some(target) if twin.contains::<B>() => {
                    twin.modify_component(|edge: &mut B| edge.set_risky(target));
                }
                Some(target) => _ = twin.insert(<B as Relationship>::from(target)),
                None => _ = twin.remove::<B>(),
            }
        }
        let is_answered = bevy.get::<B>(twin).map(B::get) != target;
        let mut moves = bevy.resource_mut::<Self>();
        moves.own = None;
        if is_answered {
            moves.former_targets.insert(twin, target);
        }
    }

    fn note(bevy: &mut DeferredWorld, twin: Entity, former: Option<Entity>) {
        if bevy.get::<Twin>(twin).is_some() {
            let mut moves = bevy.resource_mut::<Self>();
            if moves.own != Some(twin) {
                moves.former_targets.entry(twin).or_insert(former);
            }
        }
    }
}

fn note_old_edge<B: Relationship>(discard: On<Discard<B>>, mut bevy: DeferredWorld) {
    let former = bevy.get::<B>(discard.entity).map(B::get);
    // An edge that goes because its target has gone is no write: vecs cleans up by its own policy.
    if discard.trigger().new_archetype.is_some()
        && former.is_some_and(|former| bevy.entities().contains_spawned(former))
    {
        Moves::<B>::note(&mut bevy, discard.entity, former);
    }
}

fn note_new_edge<B: Relationship>(insert: On<Insert<B>>, mut bevy: DeferredWorld) {
    Moves::<B>::note(&mut bevy, insert.entity, None);
}

/// Takes the twins whose entities will outlive `parent` out of Bevy's recursive despawn. That is
/// the work of a hook, which runs after this.
fn spare_survivors<R, B>(mut bevy: DeferredWorld, parent: Entity, flow: Flow)
where
    R: vecs::Relationship,
    B: Relationship,
{
    let (Some(lost), Some(children)) = (
        bevy.get::<Twin>(parent).map(Twin::entity),
        bevy.get::<B::RelationshipTarget>(parent),
    ) else {
        return;
    };
    let world = VecsWorld::peek(&bevy);
    let is_spared = |&twin: &Entity| match world {
        Some(world) => twin::entity_of(&bevy, world, twin)
            .is_some_and(|child| survives::<R>(world, child, lost, flow)),
        // With the world scoped out every twin is spared, and the next sync does the cascade.
        None => bevy.get::<Twin>(twin).is_some(),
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

/// Whether `child` will outlive `lost`, whose twin is its own twin's parent.
fn survives<R: vecs::Relationship>(
    world: &vecs::World,
    child: vecs::Entity,
    lost: vecs::Entity,
    flow: Flow,
) -> bool {
    let column = world.declared::<R>();
    let cascades =
        column.is_some_and(|c| world.edges(c).on_delete_target == OnDeleteTarget::Delete);
    match world.target::<R>(child) {
        _ if !world.is_alive(child) => false,
        Some(target) if target == lost => !cascades,
        // The two worlds differ. Either vecs has moved the child away, or Bevy has made the edge.
        _ if column.is_some_and(|column| world.values.is_written(column, child.slot())) => true,
        _ => flow.reaches_vecs() && !cascades,
    }
}
