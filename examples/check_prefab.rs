//! Reads one prefab file and prints the tree that it spawns, or else what is wrong with it.
//!
//! ```sh
//! cargo run --example check_prefab -- assets/fleet/escort.prefab.ron
//! ```
//!
//! To check your own files, copy this and list your types in `known_types`.

use std::{
    collections::HashMap, env, error::Error, fmt::Debug, mem, path::Path, process::ExitCode,
};

use bevy_reflect::{GetTypeRegistration, TypeRegistry};
use bevy_vecs::vecs::{Component, Entity, Prefab, Relationship, World};

const DEFAULT_FILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/assets/fleet/convoy.prefab.ron"
);

/// The types that the files in `assets/` use, in the order in which they are printed.
fn known_types() -> Types {
    let mut types = Types::default()
        .component::<fleet::Offset>()
        .component::<fleet::Faction>()
        .component::<fleet::Transponder>()
        .component::<fleet::Armour>()
        .component::<fleet::Thrust>()
        .component::<fleet::Turret>()
        .component::<fleet::Cargo>()
        .relationship::<fleet::Guards>();
    asteroids::register(&mut types);
    types
}

#[path = "shared/asteroids_components.rs"]
mod asteroids;

impl asteroids::Registry for Types {
    fn component<T: asteroids::Data>(&mut self) {
        *self = mem::take(self).component::<T>();
    }

    fn relationship<R: asteroids::Data + Relationship>(&mut self) {
        *self = mem::take(self).relationship::<R>();
    }
}

mod fleet {
    use bevy_math::Vec2;
    use bevy_reflect::Reflect;
    use bevy_vecs::vecs::{ReflectVecsComponent, ReflectVecsRelationship, Relationship};

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    pub struct Offset(Vec2);

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    pub enum Faction {
        #[default]
        Neutral,
        Merchants,
        Pirates,
    }

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    pub struct Transponder;

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    pub struct Armour {
        points: u32,
        regeneration: f32,
    }

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    pub struct Thrust(f32);

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    pub struct Turret {
        damage: u32,
        range: f32,
        shot: Shot,
    }

    #[derive(Clone, Debug, Default, Reflect)]
    enum Shot {
        #[default]
        Bolt,
        Burst {
            shells: u8,
            spread: f32,
        },
    }

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    pub struct Cargo(Vec<String>);

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsRelationship)]
    pub struct Guards {
        distance: f32,
    }

    impl Relationship for Guards {}
}

/// Gives the line for one component of an entity, if it has that.
type Describe = fn(&Tree, Entity) -> Option<String>;

#[derive(Default)]
struct Types {
    registry: TypeRegistry,
    describers: Vec<Describe>,
    declarations: Vec<fn(&mut World)>,
}

impl Types {
    fn component<T: Component + Debug + GetTypeRegistration>(mut self) -> Self {
        self.registry.register::<T>();
        self.describers
            .push(|tree, entity| Some(format!("{:?}", tree.world.get::<T>(entity)?)));
        self
    }

    fn relationship<R: Relationship + Debug + GetTypeRegistration>(mut self) -> Self {
        self.registry.register::<R>();
        self.declarations.push(|world| {
            world.relationship::<R>();
        });
        self.describers.push(|tree, entity| {
            let target = tree.label(tree.world.target::<R>(entity)?);
            Some(format!("{:?} -> {target}", tree.world.get::<R>(entity)?))
        });
        self
    }
}

struct Tree {
    world: Box<World>,
    root: Entity,
    slots: HashMap<Entity, String>,
}

impl Tree {
    fn spawn(path: &Path, types: &Types) -> Result<Self, Box<dyn Error>> {
        let prefab = Prefab::read(path, &types.registry)?;
        let mut world = World::new();
        types.declarations.iter().for_each(|f| f(&mut world));
        let spawned = world.spawn_prefab(&prefab);
        (world.flush()).map_err(|errors| format!("{}: {errors}", path.display()))?;
        let slots = (spawned.nodes()).filter_map(|(entity, slot)| Some((entity, slot?.into())));
        Ok(Self {
            world,
            root: spawned.root(),
            slots: slots.collect(),
        })
    }

    fn label(&self, entity: Entity) -> &str {
        match self.slots.get(&entity) {
            Some(slot) => slot,
            None if entity == self.root => "(root)",
            None => "(child)",
        }
    }

    fn print(&self, entity: Entity, indent: usize, types: &Types) {
        let name = self.world.name(entity).map(|name| format!(" {name:?}"));
        println!(
            "{:indent$}{}{}",
            "",
            self.label(entity),
            name.unwrap_or_default()
        );
        for line in types.describers.iter().filter_map(|f| f(self, entity)) {
            println!("{:indent$}  - {line}", "");
        }
        for child in self.world.children(entity) {
            self.print(child, indent + 2, types);
        }
    }
}

fn main() -> ExitCode {
    let path = env::args_os().nth(1).unwrap_or(DEFAULT_FILE.into());
    let types = known_types();
    match Tree::spawn(path.as_ref(), &types) {
        Ok(tree) => {
            tree.print(tree.root, 0, &types);
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

// Output:
// (root) "Convoy"
//   freighter "Frachter Größe II"
//     - Merchants
//     - Transponder
//     - Armour { points: 200, regeneration: 0.5 }
//     - Thrust(60.5)
//     hold
//       - Offset(Vec2(0.0, -12.5))
//       - Cargo(["ore", "ice"])
//     (child)
//       - Turret { damage: 1, range: 0.0, shot: Burst { shells: 3, spread: 0.1 } }
//       - Guards { distance: 0.0 } -> hold
//   escort "Escort"
//     - Offset(Vec2(40.0, 25.0))
//     - Merchants
//     - Transponder
//     - Armour { points: 40, regeneration: 0.5 }
//     - Thrust(320.0)
//     - Guards { distance: 50.0 } -> freighter
//     port
//       - Offset(Vec2(-8.0, 0.0))
//       - Turret { damage: 4, range: 250.0, shot: Bolt }
//       muzzle
//         - Offset(Vec2(0.0, 6.0))
//     starboard
//       - Offset(Vec2(8.0, 0.0))
//       - Turret { damage: 4, range: 120.0, shot: Burst { shells: 5, spread: 0.3 } }
//       muzzle
//         - Offset(Vec2(0.0, 6.0))
