//! Derives one ship from another, and finds the parts of each spawn by their slots.

use bevy_vecs::vecs::{Bundle, Prefab, Relationship, World};

#[derive(Clone, Default)]
struct Gun {
    damage: u32,
    range: u32,
}

#[derive(Clone, Default)]
struct Armour(u32);

#[derive(Default)]
struct Mans;

impl Relationship for Mans {}

fn main() {
    let gun = Prefab::new().set(Gun {
        damage: 1,
        range: 300,
    });
    let scout = Prefab::new()
        .name("Scout")
        .set(Armour(10))
        .with_child("nose", &gun)
        .with_child("pilot", Prefab::new().add_target::<Mans>("nose"));

    let heavy = Bundle::new().patch(|armour: &mut Armour| armour.0 *= 3);
    let gunship = scout
        .name("Gunship")
        .with(&heavy)
        .with_child("nose", gun.patch(|gun: &mut Gun| gun.damage = 5));

    let mut world = World::new();
    for prefab in [scout, gunship] {
        let ship = world.spawn_prefab(&prefab);
        let manned = ship
            .get("pilot")
            .and_then(|pilot| world.target::<Mans>(pilot));
        let Gun { damage, range } = world.get(manned.unwrap()).unwrap();
        println!(
            "{}: armour {}, the pilot's gun deals {damage} at {range}",
            world.name(ship.root()).unwrap(),
            world.get::<Armour>(ship.root()).unwrap().0,
        );
    }
}

// Output:
// Scout: armour 10, the pilot's gun deals 1 at 300
// Gunship: armour 30, the pilot's gun deals 5 at 300
