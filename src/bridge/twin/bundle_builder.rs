//! Merges bundles whose types are only known at run time into one insert.
//!
//! This is all the `unsafe` code in the bridge. Bevy's own `BundleWriter` is unsafe too, takes no
//! bundles, and refuses a component that comes twice.

use std::{alloc, any::Any, mem::MaybeUninit, ptr::NonNull};

use bevy_ecs::{
    component::{ComponentId, Components},
    prelude::*,
    ptr::{MovingPtr, OwningPtr},
};
use bevy_platform::cell::SyncCell;
use bumpalo::Bump;
use smallvec::SmallVec;

use crate::bridge::panics::{attempt, resume};

/// A function that finishes the insertion of a bundle, with what is left of that bundle.
type Effect = (unsafe fn(NonNull<u8>, &mut EntityWorldMut), NonNull<u8>);

/// What one [`BundleBuilder`] leaves for the next. Each Bevy world has one.
pub(super) struct Scratch {
    arena: SyncCell<Bump>,
    /// The lists of components during whose insertion a hook or an observer has panicked. Bevy then
    /// loses its record of their storage types, and would leave the next values uninitialised.
    spoiled: Vec<Box<[ComponentId]>>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            arena: SyncCell::new(Bump::new()),
            spoiled: Vec::new(),
        }
    }
}

pub(super) struct BundleBuilder<'a> {
    bevy: &'a mut World,
    arena: &'a Bump,
    spoiled: &'a mut Vec<Box<[ComponentId]>>,
    values: Values,
    effects: SmallVec<[Effect; 8]>,
}

/// `pointers[i]` lies in the arena, and owns a value of the type of `ids[i]` in the builder's world.
/// No id comes twice. The values leak if the builder is dropped unused.
#[derive(Default)]
struct Values {
    ids: SmallVec<[ComponentId; 16]>,
    pointers: SmallVec<[NonNull<u8>; 16]>,
}

impl Values {
    /// Moves a value into the arena, and drops any earlier one of its type.
    ///
    /// # Safety
    /// `value` must point to a value of the type of `id`, which the caller gives up.
    unsafe fn put(&mut self, arena: &Bump, types: &Components, id: ComponentId, value: *const u8) {
        let info = types.get_info(id).expect("it should be registered");
        let place = arena.alloc_layout(info.layout());
        // SAFETY: `place` is new, and has the layout of the value.
        unsafe { value.copy_to_nonoverlapping(place.as_ptr(), info.layout().size()) };
        let Some(index) = self.ids.iter().position(|&known| known == id) else {
            self.ids.push(id);
            return self.pointers.push(place);
        };
        let earlier = std::mem::replace(&mut self.pointers[index], place);
        if let Some(drop) = info.drop() {
            // SAFETY: `earlier` owned a value of this type, and nothing refers to it any more.
            unsafe { drop(OwningPtr::new(earlier)) };
        }
    }
}

impl<'a> BundleBuilder<'a> {
    pub fn new(bevy: &'a mut World, scratch: &'a mut Scratch) -> Self {
        let arena = scratch.arena.get();
        arena.reset();
        Self {
            bevy,
            arena,
            spoiled: &mut scratch.spoiled,
            values: Values::default(),
            effects: SmallVec::new(),
        }
    }

    /// The components so far.
    pub fn components(&self) -> &[ComponentId] {
        &self.values.ids
    }

    /// Adds a bundle, whose components replace any earlier ones of their types.
    pub fn push<B: Bundle>(&mut self, bundle: B) {
        let ids = self.bevy.register_bundle::<B>().explicit_components();
        let mut ids = SmallVec::<[_; 16]>::from_slice(ids).into_iter();
        let (arena, types) = (self.arena, self.bevy.components());
        let bundle = NonNull::from(arena.alloc(bundle));
        let mut put = |_, value: OwningPtr<'_>| {
            let id = ids.next().expect("each value should have an id");
            // SAFETY: a bundle hands over its values in the order of its explicit components.
            unsafe { self.values.put(arena, types, id, value.as_ptr()) };
        };
        // SAFETY: the arena never drops the bundle, so the pointer owns it. This is the one call
        // of `get_components`, and the effect below makes the one call of `apply_effect`.
        unsafe { B::get_components(MovingPtr::new(bundle), &mut put) };
        self.effects.push((apply_effect::<B>, bundle.cast()));
    }

    /// Adds one component, which replaces any earlier one of its type.
    ///
    /// # Panics
    /// If `value` is not of the type of `id`.
    pub fn push_boxed(&mut self, id: ComponentId, value: Box<dyn Any + Send + Sync>) {
        let types = self.bevy.components();
        let expected = types.get_info(id).and_then(|info| info.type_id());
        assert_eq!(
            expected,
            Some((*value).type_id()),
            "it should be of the id's type"
        );
        let layout = alloc::Layout::for_value(&*value);
        let value = Box::into_raw(value).cast::<u8>();
        // SAFETY: the type is checked above. Once the value has moved out, only the box's memory is
        // left, which the global allocator gave with this layout unless it has no size.
        unsafe {
            self.values.put(self.arena, types, id, value);
            if layout.size() > 0 {
                alloc::dealloc(value, layout);
            }
        }
    }

    /// Inserts everything on a spawned entity.
    pub fn insert(self, entity: Entity) {
        let Values {
            mut ids,
            mut pointers,
        } = self.values;
        // To Bevy, the same components in another order are another list.
        let mut orders_left = ids.len();
        while orders_left > 0 && self.spoiled.iter().any(|list| **list == *ids) {
            ids.rotate_left(1);
            pointers.rotate_left(1);
            orders_left -= 1;
        }

        // SAFETY: each pointer owns its value, and is used once. The arena outlives this call.
        let values = (pointers.into_iter()).map(|value| unsafe { OwningPtr::new(value) });
        let mut entity = self.bevy.entity_mut(entity);
        if orders_left > 0 && ids.len() > 1 {
            // SAFETY: the ids are of this world and match the values, and the list is not spoiled.
            let outcome = attempt(|| _ = unsafe { entity.insert_by_ids(&ids, values) });
            if outcome.is_err() {
                self.spoiled.push(ids.into_boxed_slice());
            }
            resume(outcome);
        } else {
            for (id, value) in ids.into_iter().zip(values) {
                if entity.is_spawned() {
                    // SAFETY: the id is of this world, and matches the value.
                    unsafe { entity.insert_by_id(id, value) };
                }
            }
        }
        for (apply, rest) in self.effects {
            // SAFETY: `push` paired the function with the rest of a bundle of its type.
            unsafe { apply(rest, &mut entity) };
        }
    }
}

/// # Safety
/// `rest` must point to a `B` on which `get_components` has been called, and nothing else.
unsafe fn apply_effect<B: Bundle>(rest: NonNull<u8>, entity: &mut EntityWorldMut) {
    // SAFETY: the caller promises what Bevy asks for.
    unsafe { B::apply_effect(MovingPtr::new(rest.cast::<MaybeUninit<B>>()), entity) };
}
