//! A predicate's key: a hash of its normal form over component ids.

use std::sync::Arc;

use super::{Node, Predicate, Set};
use crate::ecs::{Key, Result, World};

impl Predicate {
    /// A number that is the same for equal predicates, on every run and platform for the same
    /// component ids, however the components were named. One with a [`test`](super::test()) keeps
    /// it for one run only. Different predicates may share one.
    ///
    /// # Errors
    /// If it names a component that is dead or cannot be registered.
    #[doc(alias("getDSLKey"))]
    pub fn fingerprint(&self, world: &mut World) -> Result<u64> {
        Ok(hash(&by_id(&self.0, world)?, world))
    }
}

/// The same predicate with every component named by id, so that repeats fold away.
fn by_id(node: &Node, world: &mut World) -> Result<Node> {
    fn id(key: Key, world: &mut World) -> Result<Key> {
        let column = world.resolve(key)?;
        Ok(Key::id(world.registry.id(column)))
    }
    fn ids(keys: &Set<Key>, world: &mut World) -> Result<Set<Key>> {
        keys.0.iter().map(|&key| id(key, world)).collect()
    }
    Ok(match node {
        Node::Has(key) => Node::Has(id(*key, world)?),
        Node::Only(keys) => Node::Only(ids(keys, world)?),
        Node::All(operands) | Node::Any(operands) => {
            let operands = operands.0.iter().map(|operand| by_id(operand, world));
            Node::join(
                matches!(node, Node::All(_)),
                operands.collect::<Result<Vec<_>>>()?,
            )
        }
        Node::Not(inner) => by_id(inner, world)?.negate(),
        Node::Target(key, inner) => Node::Target(id(*key, world)?, by_id(inner, world)?.into()),
        Node::Source(key, inner) => Node::Source(id(*key, world)?, by_id(inner, world)?.into()),
        Node::Test(test, watch) => Node::Test(test.clone(), ids(watch, world)?),
    })
}

fn hash(node: &Node, world: &World) -> u64 {
    let id = |&key: &Key| {
        mix(
            0,
            world.lookup(key).map_or(0, |c| world.registry.id(c)).into(),
        )
    };
    let of = |node: &Node| hash(node, world);
    match node {
        Node::Has(key) => mix(1, id(key)),
        Node::Only(keys) => mix(2, unordered(keys, id)),
        Node::All(operands) => mix(3, unordered(operands, of)),
        Node::Any(operands) => mix(4, unordered(operands, of)),
        Node::Not(inner) => mix(5, of(inner)),
        Node::Target(key, inner) => mix(mix(6, id(key)), of(inner)),
        Node::Source(key, inner) => mix(mix(7, id(key)), of(inner)),
        Node::Test(test, watch) => mix(
            mix(8, Arc::as_ptr(&test.0).addr() as u64),
            unordered(watch, id),
        ),
    }
}

fn unordered<T>(set: &Set<T>, hash: impl Fn(&T) -> u64) -> u64 {
    set.0.iter().map(hash).fold(0, u64::wrapping_add)
}

/// Spelled out here because the standard hashers promise no stable output.
pub(crate) fn mix(seed: u64, value: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = (seed.wrapping_add(1).wrapping_mul(ODD) ^ value).wrapping_mul(ODD);
    (product ^ product >> 29).wrapping_mul(ODD).rotate_left(31)
}
