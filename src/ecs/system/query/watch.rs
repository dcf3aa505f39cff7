use crate::ecs::{Component, Key};

/// Options for an `update` callback. The watched component is the one that [`of`](Self::of)
/// names, or else the first that the callback injects.
///
/// ```
/// use bevy_vecs::vecs::{Watch, World};
///
/// struct Health(i32);
/// struct Bar(i32);
///
/// let mut world = World::new();
/// world.system("HealthBar").update_with(
///     Watch::of::<Health>().on_enter(),
///     |(bar, health): (&mut Bar, &Health)| bar.0 = health.0,
/// );
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Watch {
    pub(in crate::ecs) key: Option<Key>,
    pub(in crate::ecs) on_enter: bool,
    pub(in crate::ecs) optional: bool,
    pub(in crate::ecs) on_remove: bool,
}

impl Watch {
    /// Fires when a member's value is set or marked modified, and at no other time.
    pub fn new() -> Self {
        Self::default()
    }

    /// Watches `T`, whatever the callback injects and in whichever order.
    pub fn of<T: Component>() -> Self {
        Self::key(Key::of::<T>())
    }

    /// [`of`](Self::of) for a tag entity, or a component named at run time.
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
