//! Who writes what, so that a mirror which would fight another is refused when it is set up.

use std::any::{TypeId, type_name};

use bevy_ecs::component::ComponentId;
use disqualified::ShortName;

/// How much of a Bevy component a mirror writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Share {
    Whole,
    /// Some fields. Projections can share a component.
    Fields,
    /// All of it, for as long as the source is there. Bundles can take turns.
    InBundle,
}

/// The two types of a mirror.
#[derive(Clone, Copy)]
struct Ends {
    vecs: TypeId,
    vecs_name: ShortName<'static>,
    bevy_name: ShortName<'static>,
}

impl Ends {
    fn of<V: 'static, B>() -> Self {
        Self {
            vecs: TypeId::of::<V>(),
            vecs_name: ShortName(type_name::<V>()),
            bevy_name: ShortName(type_name::<B>()),
        }
    }
}

#[derive(Default)]
pub(crate) struct Claims {
    on_bevy: Vec<(Ends, ComponentId, Share)>,
    on_vecs: Vec<(Ends, ComponentId)>,
    /// The vecs types that must be mirrored both ways when set-up is over.
    expected: Vec<Ends>,
}

impl Claims {
    /// Records that vecs's `V` writes the components of Bevy's `B`.
    pub fn write_bevy<V: 'static, B>(&mut self, components: &[ComponentId], share: Share) {
        let new = Ends::of::<V, B>();
        let (vecs_name, bevy_name) = (new.vecs_name, new.bevy_name);
        for &(old, component, old_share) in &self.on_bevy {
            if !components.contains(&component) {
                continue;
            }
            assert!(
                old.vecs != new.vecs,
                "vecs's `{vecs_name}` is mirrored to Bevy's `{bevy_name}` twice"
            );
            assert!(
                share == old_share && share != Share::Whole,
                "Bevy's `{bevy_name}` would have two sources: vecs's `{vecs_name}`, and vecs's \
                 `{}`, which is mirrored to `{}`",
                old.vecs_name,
                old.bevy_name,
            );
        }
        (self.on_bevy).extend(components.iter().map(|&component| (new, component, share)));
    }

    /// Records that Bevy's `B` writes vecs's `V`.
    pub fn write_vecs<B, V: 'static>(&mut self, source: ComponentId) {
        let new = Ends::of::<V, B>();
        let (vecs_name, bevy_name) = (new.vecs_name, new.bevy_name);
        if let Some(&(old, old_source)) = self.on_vecs.iter().find(|c| c.0.vecs == new.vecs) {
            assert!(
                old_source != source,
                "Bevy's `{bevy_name}` is mirrored to vecs's `{vecs_name}` twice"
            );
            panic!(
                "vecs's `{vecs_name}` would have two sources: Bevy's `{}` and `{bevy_name}`",
                old.bevy_name,
            );
        }
        self.on_vecs.push((new, source));
    }

    pub fn expect_two_way<V: 'static>(&mut self) {
        self.expected.push(Ends::of::<V, V>());
    }

    /// Takes the expectations, and names the types that do not meet them.
    pub fn take_unmet(&mut self) -> impl Iterator<Item = ShortName<'static>> {
        let expected = std::mem::take(&mut self.expected).into_iter();
        (expected.filter(|ends| !self.is_two_way(ends.vecs))).map(|ends| ends.vecs_name)
    }

    /// Whether the vecs type is written by a Bevy component that it also writes.
    fn is_two_way(&self, vecs: TypeId) -> bool {
        let is_ours = |ends: &Ends| ends.vecs == vecs;
        self.on_vecs.iter().any(|(ends, source)| {
            is_ours(ends) && self.on_bevy.iter().any(|c| is_ours(&c.0) && c.1 == *source)
        })
    }
}
