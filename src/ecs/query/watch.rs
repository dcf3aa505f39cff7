use crate::ecs::Key;

/// Options for an `update` callback. The watched component is the first one that it injects.
///
/// ```
/// use bevy_vecs::vecs::{Watch, World};
///
/// struct Health(i32);
///
/// let mut world = World::new();
/// world
///     .system("HealthBar")
///     .update_with(Watch::new().on_enter(), |health: &Health| println!("{}", health.0));
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Watch {
    pub(super) key: Option<Key>,
    pub(super) on_enter: bool,
    pub(super) optional: bool,
    pub(super) on_remove: bool,
}

impl Watch {
    /// Fires when a member's value is set or marked modified, and at no other time.
    pub fn new() -> Self {
        Self::default()
    }

    /// Watches this component or tag, whatever the callback injects.
    pub fn key(key: impl Into<Key>) -> Self {
        Self {
            key: Some(key.into()),
            ..Self::default()
        }
    }

    /// Also fires on entry, after `enter`; if optional, also when the component arrives on a member.
    pub fn on_enter(mut self) -> Self {
        self.on_enter = true;
        self
    }

    /// Keeps the component out of the predicate.
    pub fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    /// Also fires, with the last value, when the component leaves an entity that stays a member.
    /// This needs [`optional`](Self::optional).
    pub fn on_remove(mut self) -> Self {
        self.on_remove = true;
        self
    }
}
