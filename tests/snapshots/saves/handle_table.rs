//! Values that hold handles, outside a save.

use bevy_vecs::vecs::{Entity, World, with_handle_table};

/// SNP-33
#[test]
fn handles_are_indices_only_while_a_table_is_in_use() {
    let mut world = World::new();
    let (a, b) = (world.spawn(), world.spawn());
    let mut table = Vec::new();
    let text = with_handle_table(&mut table, || serde_json::to_string(&(a, [Some(b)]))).unwrap();
    assert_eq!((text.as_str(), &table[..]), ("[0,[1]]", &[a, b][..]));

    let read = || serde_json::from_str::<(Entity, [Option<Entity>; 1])>(&text);
    let swapped = with_handle_table(&mut vec![b, a], read);
    assert_eq!(swapped.unwrap(), (b, [Some(a)]));
    let short = with_handle_table(&mut vec![b], read).unwrap_err();
    assert!(short.to_string().contains("not in the table"), "{short}");

    assert!(read().is_err());
    assert_eq!(serde_json::to_string(&a).unwrap(), format!("\"{a}\""));
}
