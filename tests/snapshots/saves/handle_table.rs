//! Values that hold handles, outside a save.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_vecs::vecs::{Entity, World, with_handle_table};

use super::support::{harbour, text};

/// SNP-33
#[test]
fn handles_are_indices_only_while_a_table_is_in_use() {
    let mut world = World::new();
    let (a, b) = (world.spawn(), world.spawn());
    let mut table = Vec::new();
    let json = with_handle_table(&mut table, || serde_json::to_string(&(a, [Some(b)]))).unwrap();
    assert_eq!((json.as_str(), &table[..]), ("[0,[1]]", &[a, b][..]));

    let read = || serde_json::from_str::<(Entity, [Option<Entity>; 1])>(&json);
    let swapped = with_handle_table(&mut vec![b, a], read);
    assert_eq!(swapped.unwrap(), (b, [Some(a)]));
    let short = with_handle_table(&mut vec![b], read).unwrap_err();
    assert!(short.to_string().contains("not in the table"), "{short}");

    assert!(read().is_err());
    assert_eq!(serde_json::to_string(&a).unwrap(), format!("\"{a}\""));
}

/// SNP-33
#[test]
fn a_save_made_while_a_table_is_in_use_keeps_its_own_handles() {
    let (mut world, mut table) = (harbour(), Vec::new());
    let entity = world.spawn();
    let (saved, json) = with_handle_table(&mut table, || {
        (text(&world), serde_json::to_string(&entity).unwrap())
    });
    assert_eq!(saved, text(&world));
    assert_eq!((json.as_str(), &table[..]), ("0", &[entity][..]));
}

/// SNP-33
#[test]
fn a_panic_leaves_the_table_whole() {
    let entity = World::new().spawn();
    let mut table = vec![entity];
    let panics = || with_handle_table(&mut table, || panic!("this panic is meant"));
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    assert_eq!(table, [entity]);
}
