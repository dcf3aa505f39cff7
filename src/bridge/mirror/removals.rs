//! The components that Bevy has removed from twins, kept until the next pull.
//!
//! `RemovedComponents` would forget them after a frame.

use bevy_ecs::{component::ComponentId, prelude::*, world::DeferredWorld};

use crate::bridge::Twin;

#[derive(Resource, Default)]
pub(super) struct Removals {
    observed: Vec<ComponentId>,
    noted: Vec<(Entity, ComponentId)>,
}

impl Removals {
    /// Starts noting the removals of `B`.
    pub fn observe<B: Component>(bevy: &mut World) {
        let component = bevy.register_component::<B>();
        (bevy.get_resource_or_init::<Self>().observed).push(component);
        bevy.add_observer(move |removal: On<Remove<B>>, mut bevy: DeferredWorld| {
            let (twin, is_despawn) = (removal.entity, removal.trigger().new_archetype.is_none());
            if !is_despawn && bevy.get::<Twin>(twin).is_some() {
                bevy.resource_mut::<Self>().noted.push((twin, component));
            }
        });
    }

    /// Whether a mirror from Bevy reads this component.
    pub fn is_observed(bevy: &World, component: ComponentId) -> bool {
        (bevy.get_resource::<Self>()).is_some_and(|this| this.observed.contains(&component))
    }

    /// Moves the twins that have lost `component` to `into`.
    pub fn take(bevy: &mut World, component: ComponentId, into: &mut Vec<Entity>) {
        let mut this = bevy.resource_mut::<Self>();
        let lost = this.noted.extract_if(.., |&mut (_, id)| id == component);
        into.extend(lost.map(|(twin, _)| twin));
    }

    /// Removes `B`, whose components these are, as the bridge's own write. What observers do in
    /// answer is noted.
    pub fn remove_unnoted<B: Bundle>(bevy: &mut World, twin: Entity, components: &[ComponentId]) {
        let earlier = bevy.get_resource::<Self>().map(|this| this.noted.len());
        if let Ok(mut twin) = bevy.get_entity_mut(twin) {
            twin.remove::<B>();
        }
        if let Some(earlier) = earlier {
            let is_own = |&mut (from, id): &mut _| from == twin && components.contains(&id);
            let mut this = bevy.resource_mut::<Self>();
            this.noted.extract_if(earlier.., is_own).for_each(drop);
        }
    }
}
