//! A trait is a component on a component's entity, and governs every use of that type.

use bevy_vecs::vecs::{Entity, Errors, Hook, World};

#[derive(Default)]
struct Score(u32);
#[derive(Default)]
struct Ammo(u32);
struct Cannon;
struct Laser;

trait Weapon {
    fn sound(&self) -> &str;
}

impl Weapon for Cannon {
    fn sound(&self) -> &str {
        "boom"
    }
}

impl Weapon for Laser {
    fn sound(&self) -> &str {
        "zap"
    }
}

/// A trait of our own: it reports whoever loses the component that it is put on.
#[derive(Default)]
struct Missed;

fn report_losses(world: &mut World, component: Entity) {
    let name = world.component_name(component).unwrap_or_default();
    let report = move |world: &mut World, loser| println!("{} lost {name}", world.label(loser));
    world.component_by_key(component).on(Hook::Remove, report);
}

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    world.component::<Missed>().on_add(report_losses);
    world.component::<Score>().singleton();
    world.component::<Ammo>().add::<Missed>();
    world
        .component::<Cannon>()
        .requires::<Ammo>()
        .implements::<dyn Weapon>(|it| it, |it| it);
    world
        .component::<Laser>()
        .implements::<dyn Weapon>(|it| it, |it| it);

    let describe = |world: &World, tank| {
        let sound = world.get_dyn::<dyn Weapon>(tank).map(Weapon::sound);
        let ammo = world.get::<Ammo>(tank).map(|ammo| ammo.0);
        println!("weapon: {sound:?}, ammo: {ammo:?}");
    };
    let tank = world.entity().name("tank").set(Cannon).id();
    describe(&world, tank);

    // An entity has one `Weapon` at a time. The cannon goes, and takes its ammo along.
    world.set(tank, Laser);
    describe(&world, tank);

    world.modify_global(|score: &mut Score| score.0 += 50);
    println!("score: {:?}", world.global::<Score>().map(|score| score.0));
    if let Err(error) = world.try_set(tank, Score(1)) {
        println!("refused: {}", error.kind());
    }
    world.flush()
}

// Output:
// weapon: Some("boom"), ammo: Some(0)
// tank lost Ammo
// weapon: Some("zap"), ammo: None
// score: Some(50)
// refused: a singleton can only be on its own component entity
