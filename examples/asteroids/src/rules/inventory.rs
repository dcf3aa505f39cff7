//! The hold that a ship owns, and the pick-ups that fill it.

use bevy_vecs::vecs::{Entity, OwnedTarget, World, has, phase};

use super::{collision::Touches, damage::Wrecked};
use crate::components::{Inventory, Item, Pickup, Stock};

pub(super) fn module(world: &mut World) {
    world.relationship::<Inventory>().add::<OwnedTarget>();

    world
        .system("Collect")
        .phase(phase::PostUpdate)
        .with(has::<Touches>())
        .each(collect);
}

/// The entity in the owner's hold that keeps this item.
pub fn stock_of(world: &World, owner: Entity, item: Item) -> Option<Entity> {
    let mut stocks = world.children(world.target::<Inventory>(owner)?);
    stocks.find(|&stock| world.get::<Stock>(stock).is_some_and(|it| it.item == item))
}

/// Returns whether there was one to take. The count falls at once, so two weapons that fire in one
/// tick cannot both have the last round.
pub fn take_one(world: &mut World, stock: Entity) -> bool {
    let has_one = world.get::<Stock>(stock).is_some_and(|it| it.count > 0);
    if has_one {
        world.modify(stock, |stock: &mut Stock| stock.count -= 1);
    }
    has_one
}

fn collect(world: &mut World, entity: Entity, pickup: &Pickup) {
    let stock = world
        .targets::<Touches>(entity)
        .find_map(|it| stock_of(world, it, pickup.item));
    if let Some(stock) = stock {
        world.modify(stock, |stock: &mut Stock| {
            stock.count = stock.count.saturating_add(pickup.count).min(stock.capacity);
        });
        world.add::<Wrecked>(entity);
    }
}
