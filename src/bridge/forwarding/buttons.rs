use std::hash::Hash;

use bevy_ecs::prelude::*;
use bevy_input::ButtonInput;
use disqualified::ShortName;

use crate::{
    bridge::event_log::{Kind, Poll},
    vecs,
};

/// A type that Bevy's `ButtonInput` can hold, such as `KeyCode` or `MouseButton`.
pub trait InputButton: Clone + Eq + Hash + Send + Sync + 'static {}

impl<B: Clone + Eq + Hash + Send + Sync + 'static> InputButton for B {}

#[derive(PartialEq)]
pub(crate) enum Edge<B> {
    Pressed(B),
    Released(B),
}

pub(crate) fn forward_input<B: InputButton>(bevy: &mut World) {
    let name = format!("`{}` presses", ShortName::of::<B>());
    let poll: Poll<Edge<B>> = Box::new(|bevy, is_new_frame, events| {
        if is_new_frame && let Some(input) = bevy.get_resource::<ButtonInput<B>>() {
            events.extend(input.get_just_pressed().cloned().map(Edge::Pressed));
            events.extend(input.get_just_released().cloned().map(Edge::Released));
        }
    });
    super::add(bevy, name, Kind::Press, poll);
}

/// Whether this has happened since the running system's last turn.
pub(crate) fn saw<B: InputButton>(world: &vecs::World, edge: Edge<B>) -> vecs::Result<bool> {
    let set_up = || format!("forward_input::<{}>", ShortName::of::<B>());
    Ok(super::events::<Edge<B>>(world, set_up)?.any(|seen| *seen == edge))
}
