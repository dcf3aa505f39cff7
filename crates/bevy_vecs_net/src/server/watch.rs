//! The queries and the system by which the server learns what happens in its vecs world.

use std::{
    mem,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use bevy_vecs::vecs::{Bitset, DontSave, Entity, Key, Predicate, Query, Scene, World, has, phase};

use crate::{
    NetworkClient, Networked, View, components::networking, listed::Protocol, payload::Epoch,
};

#[derive(Default)]
struct Frames {
    /// How many have begun since the last were taken.
    count: u32,
    /// A running mean of their deltas.
    len: Option<Duration>,
}

pub(super) struct Watch {
    /// Owns the queries. It is marked `DontSave`, so a save does not depend on who is connected.
    scene: Scene,
    frames: Arc<Mutex<Frames>>,
    /// The epoch of the last send.
    pub epoch: Epoch,
    views: Query,
    /// The slots of the connections whose `View` has been set. A resume adds none.
    set_views: Arc<Mutex<Bitset>>,
    /// For each listed type, the networked entities that have it.
    values: Vec<Query>,
}

impl Watch {
    pub fn new(world: &mut World, protocol: &Protocol) -> Self {
        world.module(networking);
        let scene = world.scene("net::Server");
        world.add::<DontSave>(scene.entity());

        let frames = Arc::<Mutex<Frames>>::default();
        let counted = frames.clone();
        let count = move |world: &mut World| {
            let mut frames = counted.lock().unwrap_or_else(PoisonError::into_inner);
            let delta = world.delta();
            frames.count += 1;
            if !delta.is_zero() {
                frames.len = Some(frames.len.map_or(delta, |len| (len * 7 + delta) / 8));
            }
        };
        in_scene(world, scene, |world| {
            let system = world.system("net::CountFrames").phase(phase::OnLoad);
            system.run(count).build()
        });

        let set_views = Arc::<Mutex<Bitset>>::default();
        let noted = set_views.clone();
        let note = move |connection: Entity, _: &View| {
            let mut slots = noted.lock().unwrap_or_else(PoisonError::into_inner);
            slots.insert(connection.slot());
        };
        in_scene(world, scene, |world| {
            let query = world.query("").shared().with(has::<NetworkClient>());
            query.update(note).build()
        });

        let mut record = |members, key| recording_query(world, scene, members, key);
        let values = protocol.types.iter().map(|listed| {
            let members = has::<Networked>() & Predicate::from(listed.key);
            record(members, Some(listed.key))
        });
        Self {
            values: values.collect(),
            views: record(has::<NetworkClient>(), Some(Key::of::<View>())),
            epoch: world.restart_count(),
            set_views,
            scene,
            frames,
        }
    }

    /// How many vecs frames have begun since the last call, and how long one takes.
    pub fn take_frames(&self) -> (u32, Duration) {
        let mut frames = self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        (mem::take(&mut frames.count), frames.len.unwrap_or_default())
    }

    /// Whether the world has been resumed or cleared since the last call.
    pub fn take_restart(&mut self, world: &mut World, protocol: &Protocol) -> bool {
        if world.is_alive(self.scene.entity()) {
            return mem::replace(&mut self.epoch, world.restart_count()) != self.epoch;
        }
        *self = Self::new(world, protocol);
        true
    }

    /// The slots of the connections whose `View` may have changed.
    pub fn take_changed_views(&self, world: &mut World) -> Bitset {
        self.views.take_changes(world)
    }

    /// The slots of the connections whose `View` the game has set, if only to an equal one.
    pub fn take_set_views(&self) -> Bitset {
        mem::take(
            &mut self
                .set_views
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// The slots in which the listed type with this index may have changed.
    pub fn take_changed_values(&self, world: &mut World, index: usize) -> Bitset {
        self.values[index].take_changes(world)
    }

    /// A query for the networked entities in a view, which records their enters and exits.
    pub fn view_query(&self, world: &mut World, view: &View) -> Query {
        let members = has::<Networked>() & view.0.clone();
        recording_query(world, self.scene, members, None)
    }
}

fn recording_query(world: &mut World, scene: Scene, members: Predicate, key: Option<Key>) -> Query {
    in_scene(world, scene, |world| {
        let query = world.query("").shared().with(members).allow_dead_tags();
        query.record_changes(key).build()
    })
}

fn in_scene<R>(world: &mut World, scene: Scene, body: impl FnOnce(&mut World) -> R) -> R {
    (scene.enter(world, body)).expect("the server should have made its scene anew if it had ended")
}
