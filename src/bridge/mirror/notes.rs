//! What a Bevy observer has seen, kept for a mirror's next pull.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;

use crate::bridge::world::resource_mut;

/// The notes of kind `N` about the Bevy component `B`, oldest first.
#[derive(Resource)]
pub(super) struct Notes<B: Component, N: Send + Sync + 'static> {
    notes: Vec<N>,
    /// The twin on which the bridge is about to change `B`.
    own_change: Option<Entity>,
    component: PhantomData<B>,
}

impl<B: Component, N: Send + Sync + 'static> Notes<B, N> {
    pub fn new() -> Self {
        Self {
            notes: Vec::new(),
            own_change: None,
            component: PhantomData,
        }
    }

    pub fn of(bevy: &mut World) -> &mut Vec<N> {
        let notes = resource_mut::<Self>(bevy).expect("the mirror should have made its notes");
        &mut notes.notes
    }

    /// Takes a note about `twin`, unless it is of the bridge's own change.
    pub fn take(&mut self, twin: Entity, note: N) {
        if self.own_change.take_if(|own| *own == twin).is_none() {
            self.notes.push(note);
        }
    }

    /// Makes a change to `twin` that is not noted. What observers do in answer to it is.
    pub fn unnoted(bevy: &mut World, twin: Entity, change: impl FnOnce(&mut EntityWorldMut)) {
        let expect = |bevy: &mut World, twin| {
            if let Some(notes) = resource_mut::<Self>(bevy) {
                notes.own_change = twin;
            }
        };
        expect(bevy, Some(twin));
        if let Ok(mut twin) = bevy.get_entity_mut(twin) {
            change(&mut twin);
        }
        expect(bevy, None);
    }
}
