use std::{fmt, marker::PhantomData};

use super::{
    raw_store::RawStore,
    words::{Bits, WORD_BITS},
};

/// At most one value for each slot, with constant-time access and iteration by ascending slot.
///
/// This is the storage that a world keeps its components in. It knows nothing of generations:
/// despawning an entity leaves its value here.
///
/// ```
/// use bevy_vecs::vecs::{Entities, Store, join};
///
/// let mut entities = Entities::new();
/// let (ship, rock) = (entities.spawn(), entities.spawn());
/// let names = Store::from_iter([(ship.slot(), "ship"), (rock.slot(), "rock")]);
/// let fuel = Store::from_iter([(ship.slot(), 40)]);
/// assert!(join(&names, &fuel).eq([(ship.slot(), &"ship", &40)]));
/// ```
pub struct Store<T> {
    raw: RawStore,
    owns: PhantomData<T>,
    /// `raw` drops values as the type it was made for, so `T` must not change by subtyping.
    invariant: PhantomData<fn(T) -> T>,
}

impl<T> Store<T> {
    /// An empty store. It allocates nothing.
    pub fn new() -> Self {
        Self {
            raw: RawStore::of::<T>(),
            owns: PhantomData,
            invariant: PhantomData,
        }
    }

    /// The number of values.
    #[inline]
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether there are no values.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `slot` has a value.
    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        self.raw.contains(slot)
    }

    /// The value at `slot`.
    #[inline]
    pub fn get(&self, slot: u32) -> Option<&T> {
        // SAFETY: a present slot holds a `T`, which `&self` keeps unchanged.
        unsafe { Some(self.raw.get_as::<T>(slot)?.as_ref()) }
    }

    /// The value at `slot`, for writing.
    #[inline]
    pub fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        // SAFETY: a present slot holds a `T`, which `&mut self` keeps exclusive.
        unsafe { Some(self.raw.get_as::<T>(slot)?.as_mut()) }
    }

    /// Stores `value` at `slot`, and returns the value that was there.
    #[inline]
    pub fn insert(&mut self, slot: u32, value: T) -> Option<T> {
        // SAFETY: the store was made for `T`, and `&mut self` excludes references into it.
        unsafe { self.raw.insert(slot, value) }
    }

    /// Takes the value at `slot` out.
    #[inline]
    pub fn remove(&mut self, slot: u32) -> Option<T> {
        // SAFETY: `vacate` hands over the `T` that the slot held.
        self.raw.vacate(slot).map(|v| unsafe { v.cast().read() })
    }

    /// Drops every value. Their memory is reused or freed as new values come.
    pub fn clear(&mut self) {
        self.raw.clear();
    }

    /// Each slot with its value, ascending.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.raw
            .slots()
            .filter_map(|slot| Some((slot, self.get(slot)?)))
    }

    /// Each slot with its value for writing, ascending.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (u32, &mut T)> {
        let raw = &self.raw;
        raw.slots().filter_map(move |slot| {
            // SAFETY: `&mut self` excludes other references, and each slot comes once.
            Some((slot, unsafe { raw.get_as::<T>(slot)?.as_mut() }))
        })
    }

    /// Frees the memory that no value uses.
    pub(crate) fn compact(&mut self) {
        self.raw.compact();
    }

    #[inline]
    pub(crate) fn get_or_default(&mut self, slot: u32) -> &mut T
    where
        T: Default,
    {
        if !self.contains(slot) {
            self.insert(slot, T::default());
        }
        self.get_mut(slot).expect("the slot should be filled")
    }

    /// The values at two slots, if those differ.
    #[inline]
    pub(crate) fn get_pair_mut(&mut self, a: u32, b: u32) -> Option<(&mut T, &mut T)> {
        if a == b {
            return None;
        }
        // SAFETY: present slots hold `T`s, in different places, which `&mut self` keeps exclusive.
        unsafe { Some((self.raw.get_as(a)?.as_mut(), self.raw.get_as(b)?.as_mut())) }
    }

    #[inline]
    pub(crate) fn word(&self, word: u32) -> u64 {
        self.raw.page(word).0
    }
}

/// The slots that have a value in both stores, ascending, each with the two values.
///
/// The cost follows the smaller store, and nothing is allocated.
pub fn join<'a, A, B>(
    a: &'a Store<A>,
    b: &'a Store<B>,
) -> impl Iterator<Item = (u32, &'a A, &'a B)> {
    let (small, large) = if a.len() <= b.len() {
        (&a.raw, &b.raw)
    } else {
        (&b.raw, &a.raw)
    };
    small
        .words()
        .flat_map(|(word, bits)| Bits(bits & large.page(word).0).map(move |b| word * WORD_BITS + b))
        .filter_map(|slot| Some((slot, a.get(slot)?, b.get(slot)?)))
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> FromIterator<(u32, T)> for Store<T> {
    fn from_iter<I: IntoIterator<Item = (u32, T)>>(entries: I) -> Self {
        let mut store = Self::new();
        for (slot, value) in entries {
            store.insert(slot, value);
        }
        store
    }
}

impl<T: fmt::Debug> fmt::Debug for Store<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
