//! Twins: making, linking, cutting and despawning them.
//!
//! The functions that take the Bevy world need `VecsWorld` in place, because they set off observers.

mod batch;
mod table;

use bevy_ecs::{
    lifecycle::HookContext,
    prelude::*,
    world::{CommandQueue, DeferredWorld},
};

pub(crate) use self::{
    batch::{despawn_batch, insert_batch},
    table::{Link, Twins},
};
use super::{
    VecsWorld,
    world::{Host, NEEDS_PLUGIN, resource_mut},
};
use crate::vecs;

/// Marks a Bevy entity as the twin of a vecs entity, and says which.
///
/// Despawning a twin destroys its entity. Removing this component first cuts the link, and both
/// live on apart. A clone of a twin does not get it.
///
/// ```
/// use bevy_app::App;
/// use bevy_vecs::prelude::*;
///
/// let mut app = App::new();
/// let twin = app.add_plugins(VecsPlugin).world_mut().spawn(Adopt);
/// let (entity, twin) = (twin.get::<Twin>().unwrap().entity(), twin.id());
/// assert_eq!(app.world().resource::<VecsWorld>().twin(entity), Some(twin));
///
/// app.world_mut().despawn(twin);
/// app.update();
/// assert!(!app.world().resource::<VecsWorld>().is_alive(entity));
/// ```
#[derive(Component, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore)]
#[component(on_despawn = record_loss::<true>, on_remove = record_loss::<false>)]
pub struct Twin(vecs::Entity);

impl Twin {
    /// The vecs entity.
    #[inline]
    pub fn entity(&self) -> vecs::Entity {
        self.0
    }
}

/// Makes a Bevy entity the twin of a new vecs entity, and is replaced by [`Twin`] at once.
///
/// The new entity takes the Bevy entity's [`Name`]. What is mirrored from Bevy crosses in the next
/// sync. On an entity that is a twin already, it does nothing.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(storage = "SparseSet", on_add = record_adoption)]
pub struct Adopt;

/// What Bevy has done to twins since the last sync. It is a resource of its own because hooks run
/// even while `VecsWorld` is scoped out.
#[derive(Resource)]
pub(super) struct Journal {
    /// Queued writes to the vecs world whose turn came while it was scoped out.
    pub writes: CommandQueue,
    adoptions: Vec<Entity>,
    losses: Vec<Loss>,
}

struct Loss {
    entity: vecs::Entity,
    twin: Entity,
    despawned: bool,
    /// The world's count of restarts at the time, unless the world was out of reach.
    restarts: Option<u64>,
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            writes: CommandQueue::silent(),
            adoptions: Vec::new(),
            losses: Vec::new(),
        }
    }
}

impl Journal {
    pub fn of(bevy: &mut World) -> &mut Self {
        resource_mut(bevy).expect(NEEDS_PLUGIN)
    }

    pub fn is_empty(&self) -> bool {
        self.adoptions.is_empty() && self.losses.is_empty() && self.writes.is_empty()
    }

    pub fn replay_writes(bevy: &mut World) {
        let writes = &mut Self::of(bevy).writes;
        if !writes.is_empty() {
            std::mem::replace(writes, CommandQueue::silent()).apply(bevy);
        }
    }
}

fn record_loss<const DESPAWNED: bool>(mut bevy: DeferredWorld, context: HookContext) {
    let twin = context.entity;
    if !batch::is_own_despawn(twin)
        && let Some(&Twin(entity)) = bevy.get(twin)
        && let restarts = VecsWorld::peek(&bevy).map(|world| world.restarts)
        && let Some(mut journal) = bevy.get_resource_mut::<Journal>()
    {
        journal.losses.push(Loss {
            entity,
            twin,
            despawned: DESPAWNED,
            restarts,
        });
    }
}

fn record_adoption(mut bevy: DeferredWorld, context: HookContext) {
    if let Some(mut journal) = bevy.get_resource_mut::<Journal>() {
        journal.adoptions.push(context.entity);
        bevy.commands().queue(adopt_waiting);
    }
}

/// Adopts the entities that were given [`Adopt`], unless `VecsWorld` is out of reach.
pub(super) fn adopt_waiting(bevy: &mut World) {
    if Journal::of(bevy).adoptions.is_empty() || VecsWorld::peek(bevy).is_none() {
        return;
    }
    for twin in std::mem::take(&mut Journal::of(bevy).adoptions) {
        let Ok(mut candidate) = bevy.get_entity_mut(twin) else {
            continue;
        };
        if candidate.take::<Adopt>().is_none()
            || candidate.is_despawned()
            || candidate.contains::<Twin>()
        {
            continue;
        }
        let name = candidate.get::<Name>().map(Name::to_string);
        let entity = VecsWorld::lend(bevy, |world| {
            let entity = world.spawn();
            if let Some(name) = name {
                world.set_name(entity, name);
            }
            entity
        });
        link(bevy, entity, twin);
    }
}

/// Makes `twin`, which is spawned or merely reserved, the twin of `entity`. The two exchange their
/// mirrored values in the next sync.
///
/// Returns false, and does nothing, if either is dead or linked already.
pub(crate) fn link(bevy: &mut World, entity: vecs::Entity, twin: Entity) -> bool {
    let is_free = bevy.entities().contains(twin) && bevy.get::<Twin>(twin).is_none();
    let world = VecsWorld::of(bevy);
    orphan_stale_twin(world, entity);
    if !is_free || !world.is_alive(entity) || Host::of(world).twins.get(entity).is_some() {
        return false;
    }
    Host::of_mut(world).twins.joined.push(entity);
    let name = record_link(world, entity, twin);
    match bevy.get_entity_mut(twin) {
        Ok(mut twin) => match name {
            Some(name) => drop(twin.insert((Twin(entity), name))),
            None => drop(twin.insert(Twin(entity))),
        },
        Err(_) => spawn(bevy, twin, Twin(entity), name),
    }
    true
}

/// The entity's twin, which is spawned now if it needs one. `None` if the entity is dead and has
/// none, or if its link was cut.
pub(crate) fn ensure(bevy: &mut World, entity: vecs::Entity) -> Option<Entity> {
    let known = Host::of(VecsWorld::of(bevy)).twins.get(entity);
    let twin = known.or_else(|| insert(bevy, entity, ()));
    twin.filter(|&twin| bevy.entities().contains_spawned(twin))
}

/// Inserts `bundle` on the entity's twin. If it needs one, that is spawned with the bundle in
/// place. Returns the twin, which an observer may have despawned.
#[inline]
pub(crate) fn insert(
    bevy: &mut World,
    entity: vecs::Entity,
    bundle: impl Bundle,
) -> Option<Entity> {
    let world = VecsWorld::of(bevy);
    match Host::of(world).twins.link(entity) {
        Link::To(twin) => Some(bevy.get_entity_mut(twin).ok()?.insert(bundle).id()),
        Link::Missing if world.is_alive(entity) => {
            // The link comes first, so that observers of the spawn can follow it both ways.
            let twin = bevy.entity_allocator().alloc();
            let name = record_link(VecsWorld::of(bevy), entity, twin);
            spawn(bevy, twin, (Twin(entity), bundle), name);
            Some(twin)
        }
        Link::Missing | Link::Cut => None,
    }
}

/// The vecs entity, alive or not, whose twin this is.
pub(crate) fn entity_of(bevy: &World, world: &vecs::World, twin: Entity) -> Option<vecs::Entity> {
    let entity = bevy.get::<Twin>(twin)?.0;
    (Host::of(world).twins.get(entity) == Some(twin)).then_some(entity)
}

/// The entity's twin, if it has one that is spawned.
#[inline]
pub(crate) fn get_mut(bevy: &mut World, entity: vecs::Entity) -> Option<EntityWorldMut<'_>> {
    let twin = Host::of(VecsWorld::of(bevy)).twins.get(entity)?;
    bevy.get_entity_mut(twin).ok()
}

/// Returns the name for the twin.
#[inline]
fn record_link(world: &mut vecs::World, entity: vecs::Entity, twin: Entity) -> Option<Name> {
    world.follow(entity);
    Host::of_mut(world).twins.set(entity, Link::To(twin));
    world.name(entity).map(|name| Name::new(name.to_owned()))
}

#[inline]
fn spawn(bevy: &mut World, twin: Entity, bundle: impl Bundle, name: Option<Name>) {
    let spawned = match name {
        Some(name) => bevy.spawn_at(twin, (bundle, name)),
        None => bevy.spawn_at(twin, bundle),
    };
    spawned.expect("a reserved entity should be free to spawn");
}

/// Has the next sync give the entity a twin, even if its link was cut.
pub(crate) fn request(world: &mut vecs::World, entity: vecs::Entity) {
    if !world.is_alive(entity) {
        return;
    }
    let twins = &mut Host::of_mut(world).twins;
    if twins.link(entity) == Link::Cut {
        twins.set(entity, Link::Missing);
        twins.joined.push(entity);
    }
    twins.requested.push(entity);
}

/// Cuts the link on the vecs side, and returns the former twin. An entity that has none is kept
/// from getting one.
pub(super) fn cut(world: &mut vecs::World, entity: vecs::Entity) -> Option<Entity> {
    if !world.is_present(entity) {
        return Host::of_mut(world).twins.remove(entity);
    }
    world.follow(entity);
    let twins = &mut Host::of_mut(world).twins;
    let twin = twins.get(entity);
    twins.set(entity, Link::Cut);
    twins.cut.push(entity);
    twin
}

/// Cuts the links of the twins that Bevy has lost, and lists the entities that must die for it.
pub(super) fn take_losses(
    bevy: &mut World,
    world: &mut vecs::World,
    doomed: &mut Vec<vecs::Entity>,
) {
    for loss in Journal::of(bevy).losses.drain(..) {
        orphan_stale_twin(world, loss.entity);
        if Host::of(world).twins.get(loss.entity) != Some(loss.twin) {
            continue;
        }
        cut(world, loss.entity);
        if !loss.despawned {
            continue;
        }
        if loss.restarts.is_none_or(|then| then == world.restarts) {
            doomed.push(loss.entity);
        } else {
            // The handle is now that of an entity from a save, which the despawn did not mean.
            request(world, loss.entity);
        }
    }
}

/// A resume can bring back a handle whose last holder's twin is still to be despawned. This parts
/// the two, so that the entity gets a twin of its own.
#[inline]
pub(super) fn orphan_stale_twin(world: &mut vecs::World, entity: vecs::Entity) {
    if world.is_alive(entity) && !world.is_followed(entity) {
        let twins = &mut Host::of_mut(world).twins;
        let stale = twins.remove(entity);
        twins.orphans.extend(stale.map(|twin| (entity, twin)));
    }
}
