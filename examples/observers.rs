//! Bevy observers follow vecs predicates, through entity events or through a marker component.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

#[derive(Clone)]
struct Cargo(u32);
struct Burning;

/// On whatever is aboard something that burns.
#[derive(Component, Default)]
struct InDanger;

fn loaded(on: On<Entered<Cargo>>, names: Query<&Name>) -> Result {
    println!("{} tons of {} loaded", on.value.0, names.get(on.twin)?);
    Ok(())
}

/// The twin of a destroyed entity is still there for this.
fn lost(on: On<Exited<Cargo>>, names: Query<&Name>) -> Result {
    println!("{} tons of {} lost", on.value.0, names.get(on.twin)?);
    Ok(())
}

fn alarm(on: On<Add<InDanger>>, names: Query<&Name>) -> Result {
    println!("the {} is in danger", names.get(on.entity)?);
    Ok(())
}

fn world(app: &mut App) -> Mut<'_, VecsWorld> {
    app.world_mut().resource_mut()
}

fn main() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin)
        .add_inbox_events::<Cargo, ()>()
        .mirror_predicate::<InDanger>(vecs::parent(has::<Burning>()))
        .add_observer(loaded)
        .add_observer(lost)
        .add_observer(alarm);

    let ship = world(&mut app).spawn();
    let tea = world(&mut app).spawn_child(ship, (Cargo(40),));
    world(&mut app).set_name(tea, "tea");
    app.update();

    world(&mut app).set(ship, Burning);
    app.update();

    world(&mut app).destroy(ship);
    app.update();
}

// Output:
// 40 tons of tea loaded
// the tea is in danger
// 40 tons of tea lost
