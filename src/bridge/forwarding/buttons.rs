use std::{hash::Hash, marker::PhantomData};

use bevy_ecs::prelude::*;
use bevy_input::ButtonInput;
use disqualified::ShortName;

use crate::{
    bridge::event_log::{Kind, Source},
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

struct Buttons<B>(PhantomData<B>);

impl<B: InputButton> Source for Buttons<B> {
    type Event = Edge<B>;

    const KIND: Kind = Kind::Press;

    fn name() -> String {
        format!("`{}` presses", ShortName::of::<B>())
    }

    fn poll(&mut self, bevy: &World, is_new_frame: bool, found: impl FnMut(Edge<B>)) {
        if is_new_frame && let Some(input) = bevy.get_resource::<ButtonInput<B>>() {
            let pressed = input.get_just_pressed().cloned().map(Edge::Pressed);
            let released = input.get_just_released().cloned().map(Edge::Released);
            pressed.chain(released).for_each(found);
        }
    }
}

pub(crate) fn forward_input<B: InputButton>(bevy: &mut World) {
    super::add(bevy, Buttons::<B>(PhantomData));
}

/// Whether this has happened since the running system's last turn.
pub(crate) fn saw<B: InputButton>(world: &vecs::World, edge: Edge<B>) -> vecs::Result<bool> {
    let set_up = || format!("forward_input::<{}>", ShortName::of::<B>());
    Ok(super::events::<Buttons<B>>(world, set_up)?.any(|seen| *seen == edge))
}
