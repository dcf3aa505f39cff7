#![forbid(unsafe_code)]

use std::{
    any::TypeId,
    hash::{Hash, Hasher},
};

use foldhash::HashMap;

const FRONT_LEN: usize = 1024;
/// After this many moves to make room, a type is left to the slower map.
const MAX_MOVES: usize = 64;

/// A map from types that mostly answers with one comparison at an address known at compile time.
pub(crate) struct TypeMap<V> {
    /// Each type lies at one of its two [`places`], unless there are too many. A look-up here does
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

    /// Adds a type that the map does not have yet.
    pub fn insert(&mut self, key: TypeId, value: V) {
        self.all.insert(key, value);
        // Cuckoo hashing: a type that finds both places claimed moves a claimant to its other one.
        let (mut entry, mut last) = ((key, value), FRONT_LEN);
        for _ in 0..MAX_MOVES {
            let is_claimed = |place: usize| self.front[place].0 != TypeId::of::<Vacant>();
            let [first, second] = places(entry.0);
            let takes_second = is_claimed(first) && (first == last || !is_claimed(second));
            last = if takes_second { second } else { first };
            entry = std::mem::replace(&mut self.front[last], entry);
            if entry.0 == TypeId::of::<Vacant>() {
                return;
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hundreds_of_types_all_get_a_place_in_front() {
        /// Adds the types of a binary tree of tuples, `2 ^ depth` of them.
        macro_rules! add {
            ($keys:ident, $T:ty;) => { $keys.push(TypeId::of::<$T>()) };
            ($keys:ident, $T:ty; x $($depth:tt)*) => {
                add!($keys, ($T, u8); $($depth)*);
                add!($keys, ($T, i8); $($depth)*);
            };
        }
        let (mut keys, mut map) = (Vec::new(), TypeMap::default());
        add!(keys, (); x x x x x x x x);
        (keys.iter().zip(0..)).for_each(|(&key, value)| map.insert(key, value));
        map.all.clear();
        assert!((keys.iter().zip(0..)).all(|(&key, value)| map.get(key) == Some(value)));
    }
}
