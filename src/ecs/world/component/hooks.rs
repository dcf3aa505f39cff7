//! Callbacks that run as a write is applied.

use std::sync::Arc;

use crate::{
    ecs::{
        World,
        system::inject::{SharedCallback, Visit},
        world::reactions::Reactor,
    },
    storage::{ColumnId, Entity},
};

/// An event in the life of a component on an entity.
///
/// The callbacks of the last three, and of `Remove`, can inject an
/// [`EdgeChange`](crate::vecs::EdgeChange) to learn the targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display("on_{_variant}")]
#[display(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hook {
    /// The entity gained the component.
    Add,
    /// The value was set or marked modified.
    Set,
    /// The entity lost the component, or is being destroyed. The callback gets the last value.
    Remove,
    /// A one-target relationship moved to another target.
    Retarget,
    /// A relationship gained an edge.
    TargetAdd,
    /// A relationship lost an edge.
    TargetRemove,
}

impl Hook {
    const COUNT: usize = Self::TargetRemove as usize + 1;

    pub(super) fn needs_relationship(self) -> bool {
        matches!(self, Self::Retarget | Self::TargetAdd | Self::TargetRemove)
    }
}

/// A callback read back from a hook's slot, which can be put in a slot again.
#[derive(Clone, derive_more::Debug)]
#[debug("HookHandler {{ .. }}")]
pub struct HookHandler {
    pub(super) callback: SharedCallback,
    /// The callback's injection holds for one world only, which this entity tells.
    pub(super) origin: Entity,
}

/// Names a listener, for [`ComponentMut::off`](super::ComponentMut::off).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListenerId {
    pub(super) component: Entity,
    pub(super) serial: u64,
}

/// The handlers of one event. It is copied on write, so a change counts from the next event.
#[derive(Clone, Default)]
pub(super) struct Handlers {
    pub slot: Option<SharedCallback>,
    pub listeners: Vec<(u64, SharedCallback)>,
}

#[derive(Default)]
pub(crate) struct Hooks {
    next_serial: u64,
    /// `None` for an event with no handler.
    events: [Option<Arc<Handlers>>; Hook::COUNT],
}

impl Hooks {
    pub fn is_empty(&self) -> bool {
        self.events.iter().all(Option::is_none)
    }

    pub(super) fn next_serial(&mut self) -> u64 {
        self.next_serial += 1;
        self.next_serial
    }

    pub(super) fn slot(&self, hook: Hook) -> Option<&SharedCallback> {
        self.events[hook as usize].as_ref()?.slot.as_ref()
    }

    pub(super) fn edit(&mut self, hook: Hook, edit: impl FnOnce(&mut Handlers)) {
        edit_event(&mut self.events[hook as usize], edit);
    }

    pub(super) fn remove_listener(&mut self, serial: u64) {
        for event in &mut self.events {
            edit_event(event, |h| h.listeners.retain(|entry| entry.0 != serial));
        }
    }
}

fn edit_event(event: &mut Option<Arc<Handlers>>, edit: impl FnOnce(&mut Handlers)) {
    edit(Arc::make_mut(event.get_or_insert_default()));
    event.take_if(|handlers| handlers.slot.is_none() && handlers.listeners.is_empty());
}

impl World {
    /// Calls the event's handlers in turn, for as long as `stands` says that it still applies.
    #[inline]
    pub(in crate::ecs) fn fire(
        &mut self,
        column: ColumnId,
        hook: Hook,
        visit: &Visit<'_>,
        stands: impl Fn(&Self) -> bool,
    ) {
        if let Some(handlers) = self.registry[column].hooks.events[hook as usize].clone() {
            self.call_handlers(handlers, Reactor::Hook(column, hook), visit, &stands);
        }
    }

    fn call_handlers(
        &mut self,
        handlers: Arc<Handlers>,
        reactor: Reactor,
        visit: &Visit<'_>,
        stands: &dyn Fn(&Self) -> bool,
    ) {
        let listeners = handlers.listeners.iter().map(|entry| &entry.1);
        for callback in handlers.slot.iter().chain(listeners) {
            if !stands(self) {
                break;
            }
            self.react(reactor, |world| callback(world, visit));
        }
        // A handler that was removed meanwhile ends here.
        if let Some(handlers) = Arc::into_inner(handlers) {
            self.drop_guarded(handlers);
        }
    }
}
