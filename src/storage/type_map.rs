#![forbid(unsafe_code)]

use std::{
    any::TypeId,
    hash::{Hash, Hasher},
};

use foldhash::HashMap;

const FRONT_LEN: usize = 1024;

/// A map from types that mostly answers with one comparison at an address known at compile time.
pub(crate) struct TypeMap<V> {
    /// Each type lies at the first of its [`places`] that was unclaimed, if any. A look-up here does
    /// no probing, so the optimiser can move it out of a hot loop.
    front: [(TypeId, V); FRONT_LEN],
    all: HashMap<TypeId, V>,
}

/// Marks an unclaimed place. No other module can name it.
struct Vacant;

impl<V: Copy + Default> TypeMap<V> {
    #[inline(always)]
    pub fn get(&self, key: TypeId) -> Option<V> {
        for place in places(key) {
            if self.front[place].0 == key {
                return Some(self.front[place].1);
            }
        }
        self.all.get(&key).copied()
    }

    #[inline(always)]
    pub fn of<T: 'static>(&self) -> Option<V> {
        #[cold]
        #[inline(never)]
        fn elsewhere<T: 'static, V: Copy + Default>(map: &TypeMap<V>) -> Option<V> {
            map.get(TypeId::of::<T>())
        }
        match self.front[places(TypeId::of::<T>())[0]] {
            (claimant, value) if claimant == TypeId::of::<T>() => Some(value),
            _ => elsewhere::<T, V>(self),
        }
    }

    pub fn insert(&mut self, key: TypeId, value: V) {
        let is_unclaimed = |&place: &usize| self.front[place].0 == TypeId::of::<Vacant>();
        if let Some(place) = places(key).into_iter().find(is_unclaimed) {
            self.front[place] = (key, value);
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
fn places(key: TypeId) -> [usize; 2] {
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
    [0, 16].map(|shift| (hasher.finish() >> shift) as usize % FRONT_LEN)
}
