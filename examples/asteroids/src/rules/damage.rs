//! From a touch to a wreck.

use bevy_vecs::vecs::{Entity, Targets, World, has, phase};
use serde::{Deserialize, Serialize};

use super::{collision::Touches, countdown, inventory};
use crate::components::{Damage, Hull, Item, Shielded};

/// How long one shield from the hold lasts.
const SHIELD_TICKS: u32 = 100;

/// The entity has come to a violent end, and is destroyed in `PreStore`. Until then, any module can
/// react to that with an `enter`; one that merely expires or leaves with its scene sets off nothing.
#[derive(Default, Serialize, Deserialize)]
pub struct Wrecked;

pub(super) fn module(world: &mut World) {
    world.component::<Wrecked>().saveable("Wrecked");

    countdown::add(world, "Drain shield", |it: &mut Shielded| &mut it.0);
    world
        .system("Hurt")
        .phase(phase::PostUpdate)
        .with(has::<Hull>() & has::<Touches>() & !has::<Shielded>())
        .each(hurt);
    world.system("Wreck").phase(phase::PostUpdate).update(wreck);
    world
        .system("Clear wrecks")
        .phase(phase::PreStore)
        .with(has::<Wrecked>())
        .enter(|world: &mut World, wreck: Entity| world.destroy(wreck));
}

fn hurt(world: &mut World, entity: Entity, blows: Targets<Touches, &Damage>) {
    let damage: u32 = blows.iter().flatten().map(|damage| damage.0).sum();
    if damage == 0 {
        return;
    }
    let shields = inventory::stock_of(world, entity, Item::Shield);
    if shields.is_some_and(|stock| inventory::take_one(world, stock)) {
        world.set(entity, Shielded(SHIELD_TICKS));
    } else {
        world.modify(entity, |it: &mut Hull| it.0 = it.0.saturating_sub(damage));
    }
}

fn wreck(world: &mut World, entity: Entity, hull: &Hull) {
    if hull.0 == 0 {
        world.add::<Wrecked>(entity);
    }
}
