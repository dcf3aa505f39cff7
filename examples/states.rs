//! A scene's entities and systems last as long as a Bevy state.

use bevy_app::App;
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_vecs::prelude::*;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Playing,
}

struct Rock(u32);

fn level(world: &mut vecs::World) {
    world
        .system("Rocks")
        .enter(|rock: &Rock| println!("rock {} appears", rock.0))
        .exit(|rock: &Rock| println!("rock {} is gone", rock.0));
    world.spawn_with((Rock(1),));
    world.spawn_with((Rock(2),));
}

fn main() {
    let mut app = App::new();
    app.add_plugins((StatesPlugin, VecsPlugin))
        .init_state::<Screen>()
        .add_vecs_scene(Screen::Playing, level);

    for screen in [Screen::Playing, Screen::Menu] {
        println!("-- {screen:?}");
        app.world_mut().resource_mut::<NextState<_>>().set(screen);
        app.update();
        let systems = app.world().resource::<VecsWorld>().pipeline();
        println!("systems: {}", systems.len());
    }
}

// Output:
// -- Playing
// rock 1 appears
// rock 2 appears
// systems: 1
// -- Menu
// rock 1 is gone
// rock 2 is gone
// systems: 0
