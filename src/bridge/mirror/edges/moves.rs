//! The edges that Bevy has changed since the last pull. Only an observer can see what they were.

use bevy_ecs::{
    entity::EntityHashMap, prelude::*, relationship::Relationship, world::DeferredWorld,
};

use super::options::DataFromBevy;
use crate::{bridge::twin::Twin, vecs};

pub(super) fn install<R: vecs::Relationship, B: Relationship>(
    bevy: &mut World,
    from_bevy: Option<DataFromBevy<R, B>>,
) {
    let baselines = EntityHashMap::default();
    bevy.insert_resource(Moves {
        baselines,
        from_bevy,
    });
    bevy.add_observer(note_old_edge::<R, B>);
    bevy.add_observer(note_new_edge::<R, B>);
}

/// A twin's edge as the last sync left it.
pub(super) struct Baseline<R> {
    pub target: Option<Entity>,
    /// `None` if there was no edge, or if data does not cross from Bevy.
    pub data: Option<R>,
    /// Whether the bridge was about to write the edge, so that Bevy may have done nothing.
    pub is_own: bool,
}

impl<R> Baseline<R> {
    pub const NO_EDGE: Self = Self {
        target: None,
        data: None,
        is_own: false,
    };
}

#[derive(Resource)]
pub(super) struct Moves<R: vecs::Relationship, B: Relationship> {
    pub baselines: EntityHashMap<Baseline<R>>,
    from_bevy: Option<DataFromBevy<R, B>>,
}

impl<R: vecs::Relationship, B: Relationship> Moves<R, B> {
    /// Records the edge that the bridge is about to write. The next pull then finds a change only
    /// if an observer has answered with another edge.
    pub fn expect(bevy: &mut World, twin: Entity, target: Option<Entity>, data: Option<R>) {
        if let Some(mut moves) = bevy.get_resource_mut::<Self>() {
            let baseline = Baseline {
                target,
                data,
                is_own: true,
            };
            moves.baselines.insert(twin, baseline);
        }
    }

    /// The edge's data as an `R`, if data crosses from Bevy.
    pub fn data_of(bevy: &World, edge: &B) -> Option<R> {
        let (read, _) = bevy.get_resource::<Self>()?.from_bevy.as_ref()?;
        Some(read(edge))
    }

    fn note(bevy: &mut DeferredWorld, twin: Entity, baseline: Baseline<R>) {
        if bevy.get::<Twin>(twin).is_some() {
            (bevy.resource_mut::<Self>().baselines.entry(twin)).or_insert(baseline);
        }
    }
}

fn note_old_edge<R, B>(discard: On<Discard<B>>, mut bevy: DeferredWorld)
where
    R: vecs::Relationship,
    B: Relationship,
{
    let edge = bevy.get::<B>(discard.entity);
    let target = edge.map(B::get);
    // An edge that goes because its target has gone is no write: vecs cleans up by its own policy.
    if discard.trigger().new_archetype.is_some()
        && target.is_some_and(|target| bevy.entities().contains_spawned(target))
    {
        let data = edge.and_then(|edge| Moves::<R, B>::data_of(&bevy, edge));
        let baseline = Baseline {
            target,
            data,
            is_own: false,
        };
        Moves::<R, B>::note(&mut bevy, discard.entity, baseline);
    }
}

fn note_new_edge<R, B>(insert: On<Insert<B>>, mut bevy: DeferredWorld)
where
    R: vecs::Relationship,
    B: Relationship,
{
    Moves::<R, B>::note(&mut bevy, insert.entity, Baseline::NO_EDGE);
}
