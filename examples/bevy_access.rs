//! vecs callbacks use Bevy's resources, commands, messages and events, and an observer writes back.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

struct Coin(u32);

#[derive(Resource, Default)]
struct Purse(u32);

#[derive(Component)]
struct Glint;

#[derive(Message)]
struct Collected(u32);

#[derive(Event)]
struct Jackpot;

fn treasure(world: &mut vecs::World) {
    // Queueing works anywhere, so a hook need not know where the write came from.
    let coins = world.component::<Coin>();
    coins.on_add(|world: &mut vecs::World, coin, _: &Coin| world.insert_on_twin(coin, Glint));
    world.system("Collect").each(collect);
    world.spawn_with((Coin(10),));
}

fn collect(world: &mut vecs::World, entity: vecs::Entity, coin: &Coin) -> vecs::Result {
    if world.get_on_twin::<Glint>(entity)?.is_some() {
        world.resource_mut::<Purse>()?.0 += coin.0;
        world.write_message(Collected(coin.0));
        if coin.0 == 10 {
            world.trigger(Jackpot);
        }
        world.destroy(entity);
    }
    Ok(())
}

fn pay_out(_: On<Jackpot>, mut commands: Commands) {
    println!("jackpot");
    commands.queue_vecs(|world| {
        world.spawn_with((Coin(25),));
    });
}

fn report(mut collected: MessageReader<Collected>, purse: Res<Purse>) {
    for Collected(worth) in collected.read() {
        println!("collected {worth}, and the purse holds {}", purse.0);
    }
}

fn main() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin)
        .init_resource::<Purse>()
        .add_message::<Collected>()
        .add_vecs_module(treasure)
        .add_observer(pay_out)
        .add_systems(Update, report);
    for _ in 0..4 {
        app.update();
    }
}

// Output:
// jackpot
// collected 10, and the purse holds 10
// collected 25, and the purse holds 35
