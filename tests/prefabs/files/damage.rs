//! Damaged files are refused with a place, or else spawn whole.

use bevy_vecs::vecs::World;
use proptest::{collection::vec, prelude::*, sample::Index};

use super::{support::*, writing::seeded};

const FILES: [(&str, &str); 2] = [
    ("a.prefab.ron", FIXTURE_RON),
    ("a.prefab.json", FIXTURE_JSON),
];

/// Returns whether the file was read.
fn check(name: &str, bytes: &[u8]) -> bool {
    match read(&[(name, bytes)]) {
        Ok(prefab) => {
            let mut world = World::new();
            let spawned = world.try_spawn_prefab(&prefab).unwrap();
            world.flush().unwrap();
            let alive = spawned.entities().iter().filter(|&&e| world.is_alive(e));
            assert_eq!(alive.count(), prefab.entity_count());
            true
        }
        Err(error) => {
            let (line, _) = error.position().unwrap();
            let ends = bytes.iter().filter(|byte| b"\r\n".contains(byte));
            assert!(line <= ends.count() + 1, "{error}");
            false
        }
    }
}

/// FIL-7
#[test]
fn a_file_cut_short_anywhere_is_refused() {
    for (name, text) in FILES {
        let bytes = text.trim_end().as_bytes();
        for len in 0..bytes.len() {
            assert!(!check(name, &bytes[..len]), "{name} at {len}");
        }
        assert!(check(name, bytes));
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    /// FIL-7
    #[test]
    fn flipped_bits_never_panic(flips in vec((any::<Index>(), 0..8u8), 1..4)) {
        for (name, text) in FILES {
            let mut bytes = text.as_bytes().to_vec();
            for (place, bit) in &flips {
                *place.get_mut(&mut bytes) ^= 1 << bit;
            }
            check(name, &bytes);
        }
    }

    /// FIL-7
    #[test]
    fn shuffled_lines_and_words_never_panic(
        swaps in vec(any::<(Index, Index)>(), 1..4),
        separator in prop_oneof![Just('\n'), Just(' '), Just('"')],
    ) {
        for (name, text) in FILES {
            let mut pieces: Vec<_> = text.split_inclusive(separator).collect();
            let len = pieces.len();
            for (a, b) in &swaps {
                pieces.swap(a.index(len), b.index(len));
            }
            check(name, pieces.concat().as_bytes());
        }
    }
}
