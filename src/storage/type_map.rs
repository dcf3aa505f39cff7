#![forbid(unsafe_code)]

use std::{
    any::TypeId,
    hash::{Hash, Hasher},
};

use foldhash::HashMap;

const FRONT_LEN: usize = 512;

/// A map from types that mostly answers with one comparison at an address known at compile time.
pub(crate) struct TypeMap<V> {
    /// For each place, the first type that hashed to it. A look-up here does no probing, so the
    /// optimiser can move it out of a hot loop.
    front: [(TypeId, V); FRONT_LEN],
    all: HashMap<TypeId, V>,
}

/// Marks an unclaimed place. No other module can name it.
struct Vacant;

impl<V: Copy + Default> TypeMap<V> {
    pub fn get(&self, key: TypeId) -> Option<V> {
        self.get_in_front(key)
            .or_else(|| self.all.get(&key).copied())
    }

    #[inline(always)]
    pub fn of<T: 'static>(&self) -> Option<V> {
        #[cold]
        #[inline(never)]
        fn behind<T: 'static, V: Copy>(map: &TypeMap<V>) -> Option<V> {
            map.all.get(&TypeId::of::<T>()).copied()
        }
        match self.get_in_front(TypeId::of::<T>()) {
            None => behind::<T, V>(self),
            found => found,
        }
    }

    #[inline(always)]
    fn get_in_front(&self, key: TypeId) -> Option<V> {
        let (claimant, value) = self.front[place(key)];
        (claimant == key).then_some(value)
    }

    pub fn insert(&mut self, key: TypeId, value: V) {
        let entry = &mut self.front[place(key)];
        if entry.0 == TypeId::of::<Vacant>() {
            *entry = (key, value);
        }
        self.all.insert(key, value);
    }
}

impl<V: Copy + Default> Default for TypeMap<V> {
    fn default() -> Self {
        Self {
            front: [(TypeId::of::<Vacant>(), V::default()); FRONT_LEN],
            all: HashMap::default(),
        }
    }
}

#[inline(always)]
fn place(key: TypeId) -> usize {
    /// A `TypeId` is a hash already.
    struct PassThrough(u64);
    impl Hasher for PassThrough {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |h, &b| h << 8 | u64::from(b));
        }
        #[inline]
        fn write_u64(&mut self, value: u64) {
            self.0 = value;
        }
        #[inline]
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut hasher = PassThrough(0);
    key.hash(&mut hasher);
    hasher.finish() as usize % FRONT_LEN
}
