//! A relationship on its way: its data, and all its targets.

use bevy_vecs::vecs::{Entity, Key, MultiTarget, Relationship, Result, World};
use serde::{Serialize, de::DeserializeOwned};

use super::decode;
use crate::payload::{Payload, Resolved, ServerId};

/// How the data of the relationship `R` is written and read.
pub(crate) trait EdgeData<R> {
    type Wire: Serialize + DeserializeOwned;

    fn to_wire(data: &R) -> &Self::Wire;
    fn from_wire(wire: Self::Wire) -> R;
}

/// For a relationship that implements serde's traits.
pub(crate) struct SerdeData;

impl<R: Serialize + DeserializeOwned> EdgeData<R> for SerdeData {
    type Wire = R;

    fn to_wire(data: &R) -> &R {
        data
    }

    fn from_wire(wire: R) -> R {
        wire
    }
}

/// For a built-in relationship, which has no data.
pub(crate) struct UnitData;

impl<R: Default> EdgeData<R> for UnitData {
    type Wire = ();

    fn to_wire(_: &R) -> &() {
        &()
    }

    fn from_wire((): ()) -> R {
        R::default()
    }
}

pub(super) fn encode<R: Relationship, D: EdgeData<R>>(
    world: &World,
    source: Entity,
) -> Option<postcard::Result<Payload>> {
    let data = D::to_wire(world.get::<R>(source)?);
    let targets: Vec<_> = world.targets::<R>(source).collect();
    Some(Payload::encode(&(data, targets), ServerId::of))
}

/// Changes only the edges that differ. Those whose targets the client lacks are left out.
pub(super) fn apply<R: Relationship + Default, D: EdgeData<R>>(
    world: &mut World,
    source: Entity,
    value: Resolved<'_>,
) -> Result {
    let (data, mut targets): (D::Wire, Vec<Entity>) = decode(value)?;
    targets.retain(|&target| world.is_alive(target));
    targets.sort_unstable();

    let relationship = world.component_entity(Key::relationship::<R>());
    let has_many = relationship.is_some_and(|entity| world.has::<MultiTarget>(entity));
    match targets[..] {
        [] if world.has::<R>(source) => return world.try_remove::<R>(source),
        [] => return Ok(()),
        _ if has_many => {
            // Adding comes first, so that the source keeps the component throughout.
            for &target in &targets {
                world.try_add_target::<R>(source, target)?;
            }
            let old = world.targets::<R>(source);
            let old: Vec<_> = old.filter(|t| targets.binary_search(t).is_err()).collect();
            for target in old {
                world.try_remove_target::<R>(source, target)?;
            }
        }
        [target] if world.has_target::<R>(source, target) => {}
        [target] => return world.try_relate(source, D::from_wire(data), target),
        _ => {
            let why = "a relationship has many targets on the server, and needs `MultiTarget` on \
                       the client too";
            return Err(bevy_vecs::vecs::Error::custom(why));
        }
    }

    let bytes = |data: &D::Wire| Payload::encode(data, ServerId::of);
    match world.get::<R>(source) {
        Some(old) if bytes(D::to_wire(old)) != bytes(&data) => {
            world.try_set(source, D::from_wire(data))
        }
        _ => Ok(()),
    }
}
