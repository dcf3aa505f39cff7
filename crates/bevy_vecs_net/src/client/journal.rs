//! A record of what Replicon receives, in order.
//!
//! Replicon would write each value to a Bevy entity, where the next one would replace it. These
//! functions take its place, so that the vecs world can be given the server's frames one by one.

use std::{
    mem,
    sync::{Mutex, PoisonError},
};

use bevy::{ecs::component::ComponentId, prelude::*};
use bevy_replicon::{
    client::ServerUpdateTick,
    prelude::*,
    shared::replication::{
        deferred_entity::DeferredEntity,
        registry::ctx::{RemoveCtx, WriteCtx},
    },
};
use bytes::Bytes;

use crate::{
    listed::{Carrier, ReplicaOf},
    payload::{Epoch, Payload, ServerId},
};

pub(super) struct Entry {
    pub tick: RepliconTick,
    /// The Bevy entity that Replicon has made for the server's replica.
    pub replica: Entity,
    pub change: Change,
}

pub(super) enum Change {
    Departure,
    Arrival(ServerId, Epoch),
    /// A value for the listed type that this component carries, or its removal.
    Value(ComponentId, Option<Payload>),
}

/// Replicon's functions get no more than a shared reference to the world, hence the lock.
#[derive(Resource, Default)]
pub(super) struct Journal(Mutex<Vec<Entry>>);

impl Journal {
    pub fn take(bevy: &mut World) -> Vec<Entry> {
        let journal = bevy.resource_mut::<Self>().into_inner();
        mem::take(journal.0.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    fn push(&self, tick: RepliconTick, replica: Entity, change: Change) {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.push(Entry {
            tick,
            replica,
            change,
        });
    }
}

/// Tells this crate's entities from those that the app itself has Replicon send.
#[derive(Component)]
pub(super) struct Journaled;

fn record(replica: &DeferredEntity<'_>, tick: RepliconTick, change: Change) {
    (replica.world().resource::<Journal>()).push(tick, replica.id(), change);
}

pub(crate) fn record_arrival(
    ctx: &mut WriteCtx<'_>,
    fns: &RuleFns<ReplicaOf>,
    replica: &mut DeferredEntity<'_>,
    message: &mut Bytes,
) -> Result {
    let ReplicaOf(id, epoch) = fns.deserialize(ctx, message)?;
    record(replica, ctx.message_tick, Change::Arrival(id, epoch));
    replica.insert(Journaled);
    Ok(())
}

pub(crate) fn record_value<T: 'static>(
    ctx: &mut WriteCtx<'_>,
    fns: &RuleFns<Carrier<T>>,
    replica: &mut DeferredEntity<'_>,
    message: &mut Bytes,
) -> Result {
    let change = Change::Value(ctx.component_id, Some(fns.deserialize(ctx, message)?.0));
    record(replica, ctx.message_tick, change);
    Ok(())
}

pub(crate) fn record_removal(ctx: &mut RemoveCtx, replica: &mut DeferredEntity<'_>) {
    let change = Change::Value(ctx.component_id, None);
    record(replica, ctx.message_tick, change);
}

pub(super) fn record_departure(
    despawn: On<Despawn<Journaled>>,
    journal: Res<Journal>,
    tick: Res<ServerUpdateTick>,
) {
    journal.push(**tick, despawn.entity, Change::Departure);
}
