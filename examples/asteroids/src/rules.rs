//! The gameplay, as vecs modules. None of it knows of Bevy's world.
//!
//! | Phase | What happens |
//! |---|---|
//! | `OnLoad` | pilots set their controls |
//! | `PreUpdate` | engines and weapons obey them |
//! | `OnUpdate` | things move and age |
//! | `OnValidate` | contacts are found |
//! | `PostUpdate` | contacts hurt, and wrecks have their effects |
//! | `PreStore` | contacts and wrecks are cleared away |
//! | `OnStore` | the next ship or wave arrives |
//!
//! All state is in saved components, never in a closure, so a save can be resumed exactly.

pub mod arena;
pub mod autopilot;
pub mod collision;
mod countdown;
pub mod damage;
pub mod dice;
pub mod effects;
pub mod flight;
pub mod homing;
pub mod inventory;
pub mod motion;
pub mod session;
pub mod waves;
pub mod weapons;

use bevy_vecs::vecs::{Relationship, World};

use crate::{
    blueprints::Blueprints,
    components::{self, Data, Registry},
};

/// Loads every rule. Within a phase, systems run in this order.
pub fn all(world: &mut World) {
    components::register(world);
    world.component::<Blueprints>().dont_snapshot();
    world.module(dice::module);
    world.module(homing::module);
    world.module(flight::module);
    world.module(weapons::module);
    world.module(motion::module);
    world.module(collision::module);
    world.module(inventory::module);
    world.module(damage::module);
    world.module(effects::module);
    world.module(session::module);
    world.module(waves::module);
}

impl Registry for World {
    fn component<T: Data>(&mut self) {
        self.component::<T>().saveable(T::short_type_path());
    }

    fn relationship<R: Data + Relationship>(&mut self) {
        self.relationship::<R>().saveable(R::short_type_path());
    }
}
