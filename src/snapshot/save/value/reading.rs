//! The state of one pass over an encoded value.

use std::cell::{Cell, RefCell};

use super::{
    Encoded,
    outline::Outline,
    trace::{MAX_DEPTH, TOO_DEEP},
};

/// What the parts of a [`Watch`](super::watch::Watch) share.
#[derive(Default)]
pub(super) struct Reading {
    pub human_readable: bool,
    pub is_ron: bool,
    depth: Cell<u32>,
    may_have_lost_data: Cell<bool>,
    /// Only the passes that look into a doubt or an error keep one.
    outline: Option<Box<RefCell<Outline>>>,
}

impl Reading {
    #[inline]
    pub fn new(encoded: Encoded<'_>) -> Self {
        Self {
            human_readable: encoded.style().is_human_readable(encoded.format()),
            is_ron: matches!(encoded, Encoded::Ron(_)),
            ..Self::default()
        }
    }

    pub fn outlined(encoded: Encoded<'_>, outline: Outline) -> Self {
        Self {
            outline: Some(Box::new(RefCell::new(outline))),
            ..Self::new(encoded)
        }
    }

    pub fn into_outline(self) -> Outline {
        (self.outline.map(|outline| outline.into_inner())).unwrap_or_default()
    }

    /// Whether the type ignored part of the value, or took it into serde's buffer, where what
    /// becomes of it cannot be seen.
    pub fn may_have_lost_data(&self) -> bool {
        self.may_have_lost_data.get()
    }

    pub fn doubt(&self) {
        self.may_have_lost_data.set(true);
    }

    /// Updates the outline, if this pass keeps one.
    #[inline]
    pub fn note<R>(&self, update: impl FnOnce(&mut Outline) -> R) -> Option<R> {
        Some(update(&mut self.outline.as_ref()?.borrow_mut()))
    }

    /// Goes into an option, a newtype or a container.
    #[inline]
    pub fn descend(&self) -> Result<(), &'static str> {
        if self.depth.get() == MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        self.depth.update(|depth| depth + 1);
        Ok(())
    }

    #[inline]
    pub fn ascend(&self) {
        self.depth.update(|depth| depth - 1);
    }
}
