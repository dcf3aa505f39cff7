//! The states of the Bevy system parameters that vecs callbacks ask for.

use std::{
    any::{Any, TypeId},
    panic::Location,
};

use bevy_ecs::{
    prelude::*,
    system::{ReadOnlySystemParam, SystemParamItem, SystemState},
};
use disqualified::ShortName;
use foldhash::HashMap;

use crate::vecs;

/// Who asks. Each caller has a state of its own, as each Bevy system has, so that one's reading of
/// changes or messages does not hide them from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub system: Option<vecs::System>,
    pub location: &'static Location<'static>,
}

#[derive(Default)]
pub(crate) struct ParamStates(HashMap<(Caller, TypeId), Box<dyn Any + Send + Sync>>);

impl ParamStates {
    pub fn contains<P: 'static>(&self, caller: Caller) -> bool {
        self.0.contains_key(&(caller, TypeId::of::<P>()))
    }

    /// The systems that have a state.
    pub fn systems(&self) -> impl Iterator<Item = vecs::System> {
        self.0.keys().filter_map(|(caller, _)| caller.system)
    }

    pub fn forget(&mut self, systems: &[vecs::System]) {
        (self.0).retain(|(caller, _), _| caller.system.is_none_or(|s| !systems.contains(&s)));
    }

    pub fn get<'a, P: ReadOnlySystemParam + 'static>(
        &'a mut self,
        bevy: &'a mut World,
        caller: Caller,
    ) -> vecs::Result<SystemParamItem<'a, 'a, P>> {
        let refuse = |why: &str| {
            let what = format!("the Bevy parameter `{}` {why}", ShortName::of::<P>());
            vecs::Error::custom(what).at(caller.location)
        };
        let state = (self.0.entry((caller, TypeId::of::<P>())))
            .or_insert_with(|| Box::new(SystemState::<P>::new(bevy)))
            .downcast_mut::<SystemState<P>>()
            .expect("a state should be of the type in its key");
        // Bevy counts `Commands` and `Gizmos` as read-only, but nothing here would apply them.
        if state.meta().has_deferred() {
            return Err(refuse("defers writes; use `commands` or `queue_command`"));
        }
        (state.get(bevy)).map_err(|cause| refuse(&format!("is not available: {}", cause.message)))
    }
}
