use bevy_ecs::{message::MessageCursor, prelude::*};
use disqualified::ShortName;

use crate::{
    bridge::event_log::{Kind, Source},
    vecs,
};

impl<M: Message + Clone> Source for MessageCursor<M> {
    type Event = M;

    const KIND: Kind = Kind::Message;

    fn name() -> String {
        format!("`{}` messages", ShortName::of::<M>())
    }

    fn poll(&mut self, bevy: &World, _: bool, found: impl FnMut(M)) {
        if let Some(messages) = bevy.get_resource() {
            self.read(messages).cloned().for_each(found);
        }
    }
}

pub(crate) fn forward_messages<M: Message + Clone>(app: &mut bevy_app::App) {
    super::add(app.world_mut(), MessageCursor::<M>::default());
    app.add_message::<M>();
}

pub(crate) fn read_messages<M: Message + Clone>(world: &vecs::World) -> vecs::Result<Vec<M>> {
    let set_up = || format!("forward_messages::<{}>", ShortName::of::<M>());
    let messages = super::events::<MessageCursor<M>>(world, set_up)?;
    Ok(messages.cloned().collect())
}
