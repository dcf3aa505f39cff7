//! A *mention* is what one file says of one component. A component's value is the result of all its
//! mentions, in order.

use std::{
    any::{Any, TypeId},
    path::Path,
    sync::{Arc, OnceLock},
};

use bevy_reflect::{PartialReflect, Reflect};

use super::patch::Patch;
use crate::{
    ecs::{self, World, host::NewEdge},
    prefab::part::{Part, Value, Whole},
    storage::Entity,
};

pub(in crate::prefab) struct Mention {
    pub(super) patch: Patch,
    /// The `#[reflect(default)]` values of the fields that `patch` leaves out.
    pub(super) field_defaults: Option<Patch>,
    pub(super) notes: Notes,
    pub(super) file: Arc<Path>,
    pub(super) offset: usize,
}

/// What reading a value found out besides the value.
#[derive(Default)]
pub(super) struct Notes {
    /// Whether a type with its own `Deserialize` was given field by field, so that its checks have
    /// yet to run.
    pub needs_validation: bool,
    /// The text that gave each value which reflection cannot compare, with that value's type.
    pub incomparable: Vec<(TypeId, Box<str>)>,
}

/// Lays mentions over a default value. What any of them gives wins over every field's default.
pub(super) fn apply_all(mentions: &[Arc<Mention>], default: &mut dyn PartialReflect) {
    let field_defaults = mentions.iter().filter_map(|m| m.field_defaults.as_ref());
    let patches = mentions.iter().map(|mention| &mention.patch);
    (field_defaults.chain(patches)).for_each(|patch| patch.apply(default));
}

/// A vecs component as files give it: a base's mention, then each bundle's, then the file's own.
pub(super) struct Mentioned<T> {
    mentions: Arc<[Arc<Mention>]>,
    /// Made on demand, because most lists of mentions are only the start of a longer one.
    value: OnceLock<Whole<T>>,
}

impl<T: Reflect + Clone + Default> Mentioned<T> {
    pub fn part(mention: Mention) -> Part {
        Part::new::<T>(Self::new([Arc::new(mention)].into()))
    }

    fn new(mentions: Arc<[Arc<Mention>]>) -> Self {
        let value = OnceLock::new();
        Self { mentions, value }
    }

    #[inline]
    fn value(&self) -> &Whole<T> {
        self.value.get_or_init(|| {
            let mut value = T::default();
            apply_all(&self.mentions, &mut value);
            Whole(value)
        })
    }

    /// Writes the fields that the files give, and no default.
    fn edit(&self) -> impl Fn(&mut T) + Send + Sync + 'static {
        let mentions = self.mentions.clone();
        move |value| mentions.iter().for_each(|m| m.patch.apply(value))
    }
}

impl<T: Reflect + Clone + Default> Value for Mentioned<T> {
    fn data(&self) -> Option<&dyn Any> {
        self.value().data()
    }

    fn mentions(&self) -> &[Arc<Mention>] {
        &self.mentions
    }

    fn after(self: Arc<Self>, earlier: &Arc<dyn Value>) -> Arc<dyn Value> {
        if !earlier.mentions().is_empty() {
            let all = earlier.mentions().iter().chain(&*self.mentions);
            return Arc::new(Self::new(all.cloned().collect()));
        }
        match earlier.data() {
            Some(_) => Part::patch(self.edit()).value.after(earlier),
            None => self,
        }
    }

    fn write(&self, world: &mut World, entity: Entity) {
        self.value().write(world, entity);
    }

    fn overlay(&self, world: &mut World, entity: Entity) {
        match world.has::<T>(entity) {
            true => world.patch(entity, self.edit()),
            false => self.write(world, entity),
        }
    }

    fn link(&self, world: &mut World, edge: NewEdge) -> ecs::Result {
        self.value().link(world, edge)
    }
}
