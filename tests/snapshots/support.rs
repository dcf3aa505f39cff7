use std::sync::{Arc, Mutex};

use bevy_vecs::vecs::{
    Component, Entity, Error, MultiTarget, Relationship, Snapshot, SnapshotOptions, World,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hull(pub i32);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cargo(pub Vec<u8>);

/// One target, and no default.
#[derive(Clone, Debug, PartialEq)]
pub struct Tows(pub u32);
impl Relationship for Tows {}

/// Many targets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sees;
impl Relationship for Sees {}

pub fn harbour() -> Box<World> {
    let mut world = World::new();
    world.component::<Hull>().cloneable();
    world.component::<Cargo>().cloneable();
    world.relationship::<Tows>().cloneable();
    world
        .relationship::<Sees>()
        .cloneable()
        .add::<MultiTarget>();
    world
}

pub fn all() -> SnapshotOptions {
    SnapshotOptions::default()
}

pub fn snap(world: &World, root: Entity) -> Snapshot {
    world.snapshot_subtree([root], &all()).unwrap()
}

/// Makes every write of a `C` fail with "no room".
pub fn refuse<C: Component>(world: &mut World) {
    world
        .component::<C>()
        .guard::<()>(|_, _| Err(Error::custom("no room")));
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// A callback that logs `what` and its entity.
    pub fn note(&self, what: &'static str) -> impl Fn(&mut World, Entity) + Send + Sync + use<> {
        let log = self.clone();
        move |_, entity| log.0.lock().unwrap().push(format!("{what} {entity}"))
    }

    #[cfg(feature = "save")]
    pub fn push(&self, line: String) {
        self.0.lock().unwrap().push(line);
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
