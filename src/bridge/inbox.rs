//! A vecs query's enter, update and exit events on the Bevy side: for systems, for observers, and
//! as a marker component.

mod delivery;
mod feed;
mod marker;
mod observers;
mod terms;

use bevy_ecs::{prelude::*, system::SystemParam};

use self::delivery::Receiver;
pub(super) use self::{
    delivery::install, feed::Feed, marker::mirror_predicate, observers::add_events,
};
pub use self::{
    observers::{Entered, Exited, Updated},
    terms::{InboxFilter, Several, Watched},
};
use crate::vecs;

/// A system parameter that tells when vecs entities start to match, change, and stop matching.
///
/// The members are the entities that carry the [watched](Watched) component `W` and pass the
/// [filter](InboxFilter) `F`. Each system has its own inbox, which keeps its events, in order, until
/// the system reads them. It opens when Bevy initialises the system, with an enter for each entity
/// that matches then.
///
/// Events arrive with each sync, so the twins they name are whole. An inbox accesses no part of the
/// Bevy world: it conflicts with no system, and can stand beside `ResMut<VecsWorld>`.
///
/// ```
/// use bevy_ecs::prelude::*;
/// use bevy_vecs::prelude::*;
///
/// #[derive(Clone)]
/// struct Bounty(u32);
/// struct Enemy;
/// #[derive(Resource)]
/// struct Score(u32);
///
/// fn score(mut inbox: Inbox<Bounty, With<Enemy>>, mut score: ResMut<Score>) {
///     for event in inbox.read().filter(InboxEvent::is_exit) {
///         score.0 += event.value.0;
///     }
/// }
/// ```
///
/// # Panics
/// When the system is initialised, if the app has no [`VecsPlugin`](struct@super::VecsPlugin).
#[derive(SystemParam, derive_more::Debug)]
#[debug("Inbox {{ len: {} }}", self.len())]
pub struct Inbox<'s, W: Watched, F: InboxFilter = ()> {
    reader: Local<'s, Receiver<W, F>>,
}

impl<W: Watched, F: InboxFilter> Inbox<'_, W, F> {
    /// Takes the events, oldest first. Those that the iterator does not get to stay in the inbox.
    pub fn read(&mut self) -> impl Iterator<Item = InboxEvent<W::Value>> {
        std::iter::from_fn(|| self.reader.pop())
    }

    /// The number of unread events.
    pub fn len(&self) -> usize {
        self.reader.len()
    }

    /// Whether there is no unread event.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Drops the unread events.
    pub fn clear(&mut self) {
        self.read().for_each(drop);
    }
}

/// What an [`Inbox`] yields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InboxEvent<V> {
    /// What happened.
    pub kind: InboxEventKind,
    /// The vecs entity. It may have died since.
    pub entity: vecs::Entity,
    /// Its twin when the event was delivered. The twin of a destroyed entity is despawned by the
    /// time that a system reads this.
    pub twin: Option<Entity>,
    /// A clone of what is watched, as it was when the event happened. An exit has the last value.
    pub value: V,
    /// Whether this is one of the exits and enters by which resuming a saved game replaces the
    /// members, and so nothing that happened in the game.
    pub from_resume: bool,
}

/// What happened to a member of an [`Inbox`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InboxEventKind {
    /// The entity started to match.
    Enter,
    /// A watched component was set, or [marked modified](vecs::World::modified).
    Update,
    /// The entity stopped matching, or was destroyed.
    Exit,
}

impl<V> InboxEvent<V> {
    /// Whether the entity started to match.
    pub fn is_enter(&self) -> bool {
        self.kind == InboxEventKind::Enter
    }

    /// Whether a watched component changed.
    pub fn is_update(&self) -> bool {
        self.kind == InboxEventKind::Update
    }

    /// Whether the entity stopped matching, or was destroyed.
    pub fn is_exit(&self) -> bool {
        self.kind == InboxEventKind::Exit
    }
}
