//! The components that twins have lost, kept until the next pull.
//!
//! `RemovedComponents` would forget them after a frame.

use bevy_ecs::{component::ComponentId, prelude::*, world::DeferredWorld};

use crate::bridge::{panics::FinishDespitePanics, twin::Twin};

#[derive(Resource, Default)]
pub(crate) struct Removals {
    noted: Vec<Removal>,
}

pub(crate) struct Removal {
    pub twin: Entity,
    component: ComponentId,
    /// Whether a mirror to Bevy made it.
    pub is_own: bool,
}

/// The components that a push is to take off twins, for the mirrors that do no more than that.
#[derive(Default)]
pub(crate) struct Withdrawals(Vec<(Entity, Withdraw)>);

type Withdraw = fn(&mut World, Entity);

impl Withdrawals {
    pub fn add<C: Component>(&mut self, twin: Entity) {
        (self.0).push((twin, |bevy, twin| {
            Removals::remove_own::<C>(bevy, twin, &[])
        }));
    }

    pub(super) fn apply(&mut self, bevy: &mut World) {
        (self.0.drain(..)).for_each_despite_panics(|(twin, remove)| remove(bevy, twin));
    }
}

impl Removals {
    /// Starts noting the removals of `B`.
    pub fn observe<B: Component>(bevy: &mut World) {
        let component = bevy.register_component::<B>();
        bevy.init_resource::<Self>();
        bevy.add_observer(move |removal: On<Remove<B>>, mut bevy: DeferredWorld| {
            let (twin, is_despawn) = (removal.entity, removal.trigger().new_archetype.is_none());
            if !is_despawn && bevy.get::<Twin>(twin).is_some() {
                bevy.resource_mut::<Self>().noted.push(Removal {
                    twin,
                    component,
                    is_own: false,
                });
            }
        });
    }

    /// Moves the removals of `component` to `into`.
    pub fn take(bevy: &mut World, component: ComponentId, into: &mut Vec<Removal>) {
        let noted = &mut bevy.resource_mut::<Self>().noted;
        into.extend(noted.extract_if(.., |removal| removal.component == component));
    }

    /// Removes `B`, whose components these are, as the bridge's own write.
    pub fn remove_own<B: Bundle>(bevy: &mut World, twin: Entity, components: &[ComponentId]) {
        let earlier = bevy.get_resource::<Self>().map(|this| this.noted.len());
        if let Ok(mut twin) = bevy.get_entity_mut(twin) {
            twin.remove::<B>();
        }
        if let Some(earlier) = earlier {
            // Any other removal was made by an observer, and so counts as Bevy's.
            for removal in &mut bevy.resource_mut::<Self>().noted[earlier..] {
                removal.is_own |= removal.twin == twin && components.contains(&removal.component);
            }
        }
    }
}
