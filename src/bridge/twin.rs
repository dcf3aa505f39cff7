//! Twins: linking, cutting and despawning them.
//!
//! The functions that take the Bevy world need `VecsWorld` in place, because they set off observers.

mod adoption;
mod buffer;
#[expect(
    unsafe_code,
    reason = "Bevy has no safe way to merge bundles at run time"
)]
mod bundle_builder;
mod insertions;
mod journal;
mod restart;
mod saving;

use bevy_ecs::{change_detection::Tick, component::ComponentId, prelude::*};

pub(crate) use self::{
    adoption::spawn_entity_for,
    insertions::{EdgeKind, Insertions},
    journal::{Journal, Loss, adopt_waiting, finish_loss, take_losses},
    restart::Restarts,
    saving::{is_saved, saved_name},
};
use super::{
    panics::FinishDespitePanics,
    world::{Host, VecsWorld},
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
#[cfg_attr(
    feature = "asset",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_vecs"
)]
#[component(immutable, clone_behavior = Ignore)]
#[component(on_despawn = journal::on_loss::<true>, on_remove = journal::on_loss::<false>)]
pub struct Twin(pub(super) vecs::Entity);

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
#[cfg_attr(
    feature = "asset",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_vecs"
)]
#[component(storage = "SparseSet", on_add = journal::note_adoption)]
pub struct Adopt;

/// On an entity whose link is cut. It is a vecs component so that saved games keep the cut.
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
struct NoTwin;

pub(super) fn install(bevy: &mut World) {
    bevy.init_resource::<Journal>();
    let allocator = bevy.entity_allocator().build_remote_allocator();
    let world = VecsWorld::of(bevy);
    Host::of_mut(world).twins.set_allocator(allocator);
    world.declare_for_good(declare);
}

fn declare(world: &mut vecs::World) {
    // Instances and copies of a template whose link is cut still get twins.
    let _no_twin = (world.component::<NoTwin>())
        .set(vecs::OnInstantiate::DontInherit)
        .dont_snapshot();
    #[cfg(feature = "save")]
    _no_twin.saveable("vecs.NoTwin");
}

/// Lets the table forget the twins that were despawned long ago. It ends each Bevy frame.
pub(super) fn end_frame(bevy: &mut World) {
    let world = VecsWorld::of(bevy);
    let frame = world.frame();
    Host::of_mut(world).twins.forget_despawned(frame);
}

/// The entity's twin, if it has one.
#[inline]
pub(crate) fn get(world: &vecs::World, entity: vecs::Entity) -> Option<Entity> {
    Host::of(world).twins.get(entity)
}

/// Whether the entity is to have no twin until it is asked for one.
#[inline(always)]
pub(crate) fn is_cut(world: &vecs::World, entity: vecs::Entity) -> bool {
    // Few worlds have any cut, and this is asked for each new twin.
    let values = world.values();
    let is_used = |column| values.owner_count(column) > 0;
    values.column_for::<NoTwin>().is_some_and(is_used) && world.has::<NoTwin>(entity)
}

/// Whether an entity that has no twin can be given one.
#[inline]
fn may_have_twin(world: &vecs::World, entity: vecs::Entity) -> bool {
    world.is_alive(entity) && !is_cut(world, entity)
}

/// For an export: the entity's twin, or the id of the one that this push will then give it.
#[inline]
pub(crate) fn get_or_reserve(world: &vecs::World, entity: vecs::Entity) -> Option<Entity> {
    let twins = &Host::of(world).twins;
    let reserve = || may_have_twin(world, entity).then(|| twins.reserve(entity));
    twins.get(entity).or_else(reserve)
}

/// The entity's twin, if it has one that is spawned.
#[inline]
pub(crate) fn get_mut(bevy: &mut World, entity: vecs::Entity) -> Option<EntityWorldMut<'_>> {
    let twin = get(VecsWorld::of(bevy), entity)?;
    bevy.get_entity_mut(twin).ok()
}

/// The entity's twin, which is spawned now if it needs one. `None` if the entity is dead and has
/// none, if its link was cut, or if Bevy has despawned the twin.
pub(crate) fn ensure(bevy: &mut World, entity: vecs::Entity) -> Option<Entity> {
    let world = VecsWorld::of(bevy);
    let twin = match get(world, entity) {
        Some(twin) => twin,
        None if may_have_twin(world, entity) => {
            let twin = bevy.spawn_empty().id();
            attach(bevy, entity, twin);
            twin
        }
        None => return None,
    };
    bevy.entities().contains_spawned(twin).then_some(twin)
}

/// Inserts `bundle` on the entity's twin, which is spawned first if it needs one. Projections then
/// write their fields into the bundle's components again.
pub(crate) fn insert<B: Bundle>(bevy: &mut World, entity: vecs::Entity, bundle: B) {
    if let Some(twin) = ensure(bevy, entity) {
        let inserted = (entity, bevy.register_bundle::<B>().id());
        (Host::of_mut(VecsWorld::of(bevy)).twins.inserted).push(inserted);
        bevy.entity_mut(twin).insert(bundle);
    }
}

/// Makes `twin`, which is spawned or merely allocated, the twin of `entity`. The two exchange their
/// mirrored values in the next sync.
///
/// Returns false, and does nothing, if either is dead or linked already.
pub(crate) fn link(bevy: &mut World, entity: vecs::Entity, twin: Entity) -> bool {
    let is_free = bevy.entities().contains(twin) && bevy.get::<Twin>(twin).is_none();
    let world = VecsWorld::of(bevy);
    restart::orphan_stale_twin(world, entity);
    if !is_free || !world.is_alive(entity) || get(world, entity).is_some() {
        return false;
    }
    Host::of_mut(world).twins.joined.push(entity);
    // This fails, and does no harm, if the twin is spawned already.
    _ = bevy.spawn_empty_at(twin);
    attach(bevy, entity, twin);
    true
}

/// Links the two, and then gives the twin its `Twin` and its name. The link comes first so that
/// observers can follow it both ways.
fn attach(bevy: &mut World, entity: vecs::Entity, twin: Entity) {
    let world = VecsWorld::of(bevy);
    record_link(world, entity, twin);
    match name_of(world, entity) {
        Some(name) => _ = bevy.entity_mut(twin).insert((Twin(entity), name)),
        None => _ = bevy.entity_mut(twin).insert(Twin(entity)),
    }
}

fn record_link(world: &mut vecs::World, entity: vecs::Entity, twin: Entity) {
    record_links(world, std::iter::once((entity, twin)));
}

#[inline]
fn record_links(
    world: &mut vecs::World,
    links: impl Iterator<Item = (vecs::Entity, Entity)> + Clone,
) {
    links.clone().for_each(|(entity, _)| world.follow(entity));
    let twins = &mut Host::of_mut(world).twins;
    links.for_each(|(entity, twin)| twins.insert(entity, twin));
}

/// The `Name` that the entity's twin is to have.
#[inline]
pub(crate) fn name_of(world: &vecs::World, entity: vecs::Entity) -> Option<Name> {
    world.name(entity).map(|name| Name::new(name.to_owned()))
}

/// Has the next sync give the entity a twin, even if its link was cut.
pub(crate) fn request(world: &mut vecs::World, entity: vecs::Entity) {
    if !world.is_alive(entity) {
        return;
    }
    let twins = &mut Host::of_mut(world).twins;
    if twins.get(entity).is_none() {
        twins.requested.push(entity);
        Host::of_mut(world).twins.has_relinked |= is_cut(world, entity);
        // `is_cut` does not know of a cut that the running system has queued.
        world.remove::<NoTwin>(entity);
    }
}

/// Cuts the link, and returns the former twin. An entity that has none is kept from getting one.
pub(super) fn cut(world: &mut vecs::World, entity: vecs::Entity) -> Option<Entity> {
    let twin = unlink(world, entity);
    if let Some(twin) = twin {
        Host::of_mut(world).commands.push(move |bevy: &mut World| {
            // By now the Bevy entity may have been adopted anew.
            if bevy.get(twin) == Some(&Twin(entity)) {
                bevy.entity_mut(twin).remove::<Twin>();
            }
        });
    }
    mark_cut(world, entity);
    twin
}

/// Takes the link out of the table, and records the cut for the mirrors.
fn unlink(world: &mut vecs::World, entity: vecs::Entity) -> Option<Entity> {
    let twins = &mut Host::of_mut(world).twins;
    let twin = twins.remove(entity)?;
    twins.cut.push(entity);
    twins.former.insert(twin, entity);
    twins.has_relinked = true;
    Some(twin)
}

fn mark_cut(world: &mut vecs::World, entity: vecs::Entity) {
    if world.is_alive(entity) {
        world.set(entity, NoTwin);
    }
}

/// Despawns the twins of destroyed entities, except where Bevy has cut the link meanwhile. The
/// buffer is empty before and after.
pub(crate) fn despawn_all(
    bevy: &mut World,
    destroyed: &mut Vec<vecs::Entity>,
    buffer: &mut Vec<(vecs::Entity, Entity)>,
    restarts: &Restarts,
) {
    let world = VecsWorld::of(bevy);
    // A resume may have given the handle to another entity.
    destroyed.retain(|&entity| {
        let is_alive = world.is_alive(entity);
        if is_alive {
            restart::orphan_stale_twin(world, entity);
        }
        !is_alive
    });
    let twins = &mut Host::of_mut(world).twins;
    let retire = |entity| Some((entity, twins.retire(entity)?));
    buffer.extend(destroyed.drain(..).filter_map(retire));
    buffer.append(&mut twins.orphans);
    if restarts.has_stale_twins() {
        saving::detach_survivors(bevy, buffer);
    }
    buffer.drain(..).for_each_despite_panics(|(entity, twin)| {
        if let Ok(twin) = bevy.get_entity_mut(twin)
            && twin.get() == Some(&Twin(entity))
        {
            journal::despawn_unnoted(twin);
        }
    });
}

/// Marks a twin's component as written by the bridge, so that it does not cross back.
pub(crate) fn mark_own_write(
    bevy: &mut World,
    twin: Entity,
    component: ComponentId,
    own_tick: Tick,
) {
    if let Some(mut value) = bevy.get_mut_by_id(twin, component) {
        value.set_last_changed(own_tick);
    }
}

/// Whether one of the twin's components, other than those that are `leaving`, requires this one.
pub(crate) fn is_required(
    bevy: &World,
    twin: Entity,
    component: ComponentId,
    leaving: &[ComponentId],
) -> bool {
    bevy.inspect_entity(twin).is_ok_and(|mut present| {
        present.any(|(id, info)| {
            let mut required = info.required_components().iter_ids();
            !leaving.contains(&id) && required.any(|required| required == component)
        })
    })
}
