//! The components that a push adds to twins. Each twin gets all of its own in one insert, and
//! parents get theirs before their children, so that no observer sees a twin half built.

use std::{
    any::{Any, TypeId},
    ops::Range,
};

use bevy_ecs::{change_detection::Tick, component::ComponentId, prelude::*};
use smallvec::SmallVec;

use super::{
    Twin,
    buffer::{AnyBuffer, Batch, Buffer, SpawnBatch, spawn_batch},
    bundle_builder::{BundleBuilder, Scratch},
    journal, may_have_twin, name_of, record_link, record_links,
};
use crate::{
    bridge::{
        panics::finish_despite_panics,
        world::{Host, VecsWorld},
    },
    ecs::host::IDENTITY,
    storage::{Depths, Store, TypeMap},
    vecs,
};

/// The order of the inserts follows the hierarchy first, and other relationships within that.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EdgeKind {
    Hierarchy,
    Other,
}

type Base = (ComponentId, Box<dyn Any + Send + Sync>);

#[derive(Default)]
pub(crate) struct Insertions {
    parts: Vec<Part>,
    /// One for each type of bundle.
    buffers: Vec<Box<dyn AnyBuffer>>,
    buffer_indices: TypeMap<u32>,
    bases: Store<SmallVec<[Base; 2]>>,
    /// For each kind of edge, the slot of the target that a slot's twin waits for.
    targets: [Store<u32>; 2],
    /// The twins that are spawned and linked, but still empty.
    empty_twins: Store<Entity>,
    /// Whether an insert may have brought a required component that a mirror from Bevy reads.
    pub needs_pull: bool,
    // These are kept for their capacity.
    depths: Depths,
    batch: Batch,
    scratch: Scratch,
}

/// One value that an entity's twin is to get. Parts are inserted in the order of their fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    /// The entity's depth along each kind of edge.
    depths: [u32; 2],
    entity: vecs::Entity,
    /// How many parts were added before. Of two values of one type, the later is kept.
    sequence: u32,
    /// The index of a buffer, and of the value in it. `None` only asks for the twin.
    value: Option<(u32, u32)>,
}

/// Adding.
impl Insertions {
    /// Gives the entity a twin, unless it has one or may have none.
    pub fn add_twin(&mut self, entity: vecs::Entity) {
        Self::add_part(&mut self.parts, entity, None);
    }

    /// Adds a component to the entity's twin, which is made if need be.
    #[inline]
    pub fn add<C: Component>(&mut self, entity: vecs::Entity, component: C) {
        self.add_all([(entity, component)]);
    }

    /// As [`Self::add`], for each of several entities.
    #[inline]
    pub fn add_all<C: Component>(
        &mut self,
        components: impl IntoIterator<Item = (vecs::Entity, C)>,
    ) {
        self.add_values(components, Some(spawn_batch::<C>));
    }

    /// As [`Self::add`], for a bundle.
    pub fn add_bundle<B: Bundle>(&mut self, entity: vecs::Entity, bundle: B) {
        self.add_values([(entity, bundle)], None);
    }

    /// As [`Self::add`], for a component that points at the twin of `target`, whose turn comes first.
    pub fn add_edge<C: Component>(
        &mut self,
        source: vecs::Entity,
        edge: C,
        target: vecs::Entity,
        kind: EdgeKind,
    ) {
        self.targets[kind as usize].insert(source.slot(), target.slot());
        self.add(source, edge);
    }

    /// As [`Self::add`], for a value that mirrors may replace and projections write into.
    #[cfg_attr(not(feature = "asset"), expect(dead_code))]
    pub fn add_base(
        &mut self,
        entity: vecs::Entity,
        component: ComponentId,
        value: Box<dyn Any + Send + Sync>,
    ) {
        (self.bases.get_or_default(entity.slot())).push((component, value));
        self.add_twin(entity);
    }

    /// The slots that have a [base](Self::add_base) for this component.
    pub fn slots_with_base(&self, component: ComponentId) -> impl Iterator<Item = u32> {
        let has_it = move |bases: &[Base]| bases.iter().any(|base| base.0 == component);
        (self.bases.iter()).filter_map(move |(slot, bases)| has_it(bases).then_some(slot))
    }

    #[inline]
    pub fn take_base<C: Component>(&mut self, slot: u32) -> Option<C> {
        let bases = self.bases.get_mut(slot)?;
        let index = bases.iter().position(|base| base.1.is::<C>())?;
        bases.remove(index).1.downcast().ok().map(|value| *value)
    }

    /// Spawns the twins whose ids the export has given out. They stay empty until their turn, so
    /// this sets off no observer.
    pub fn spawn_reserved(&mut self, bevy: &mut World, world: &mut vecs::World) {
        while let Some((entity, twin)) = Host::of_mut(world).twins.pop_reserved() {
            (bevy.spawn_empty_at(twin)).expect("a reserved id should be free");
            record_link(world, entity, twin);
            self.empty_twins.insert(entity.slot(), twin);
            self.add_twin(entity);
        }
    }

    #[inline]
    fn add_values<B: Bundle>(
        &mut self,
        added: impl IntoIterator<Item = (vecs::Entity, B)>,
        spawn_batch: Option<SpawnBatch<B>>,
    ) {
        let index = self.buffer_indices.of::<B>().unwrap_or_else(|| {
            let index = self.buffers.len() as u32;
            self.buffer_indices.insert(TypeId::of::<B>(), index);
            self.buffers.push(Box::new(Buffer {
                values: Vec::new(),
                spawn_batch,
            }));
            index
        });
        let buffer: &mut dyn Any = &mut *self.buffers[index as usize];
        let Buffer::<B> { values, .. } = buffer.downcast_mut().expect("it should hold `B`s");
        for (entity, value) in added {
            Self::add_part(&mut self.parts, entity, Some((index, values.len() as u32)));
            values.push(Some(value));
        }
    }

    #[inline]
    fn add_part(parts: &mut Vec<Part>, entity: vecs::Entity, value: Option<(u32, u32)>) {
        parts.push(Part {
            depths: [0; 2],
            entity,
            sequence: parts.len() as u32,
            value,
        });
    }
}

/// Inserting.
impl Insertions {
    /// Makes the inserts. The components in `read_back` are marked with `own_tick`, so that the
    /// mirrors from Bevy know them for the bridge's own writes.
    pub fn apply(&mut self, bevy: &mut World, read_back: &[ComponentId], own_tick: Tick) {
        if self.parts.is_empty() {
            return;
        }
        self.sort();
        let mut next = 0;
        finish_despite_panics(|| {
            while let Some(&Part { entity, .. }) = self.parts.get(next) {
                let first = next;
                next += (self.parts[first..].iter())
                    .take_while(|p| p.entity == entity)
                    .count();
                if let Some(twin) = self.insert(bevy, first..next, read_back, own_tick) {
                    self.spawn_alike(bevy, twin, &mut next, read_back);
                }
            }
            self.parts.clear();
            self.bases.clear();
            self.buffers.iter_mut().for_each(|buffer| buffer.clear());
        });
    }

    fn sort(&mut self) {
        for (kind, targets) in self.targets.iter_mut().enumerate() {
            if !targets.is_empty() {
                for part in &mut self.parts {
                    part.depths[kind] = self.depths.of(part.entity.slot(), targets);
                }
                targets.clear();
                self.depths.clear();
            }
        }
        self.parts.sort_unstable();
    }

    /// Inserts these parts, which are all of one entity's, and returns its twin.
    fn insert(
        &mut self,
        bevy: &mut World,
        parts: Range<usize>,
        read_back: &[ComponentId],
        own_tick: Tick,
    ) -> Option<Entity> {
        let entity = self.parts[parts.start].entity;
        let (twin, is_new) = self.find_or_spawn(bevy, entity)?;
        let name = is_new.then(|| name_of(VecsWorld::of(bevy), entity));
        let mut bundle = BundleBuilder::new(bevy, &mut self.scratch);
        match name {
            Some(Some(name)) => bundle.push((Twin(entity), name)),
            Some(None) => bundle.push(Twin(entity)),
            None => {}
        }
        for (component, value) in self.bases.remove(entity.slot()).into_iter().flatten() {
            bundle.push_boxed(component, value);
        }
        let first_mirrored = bundle.components().len();
        for (buffer, index) in self.parts[parts].iter().filter_map(|part| part.value) {
            self.buffers[buffer as usize].move_into(index, &mut bundle);
        }
        let mirrored = bundle.components()[first_mirrored..].iter().copied();
        let own: SmallVec<[_; 8]> = mirrored.filter(|id| read_back.contains(id)).collect();
        bundle.insert(twin);
        for &component in read_back {
            if own.contains(&component) {
                super::mark_own_write(bevy, twin, component, own_tick);
            } else {
                self.needs_pull |= bevy.get_by_id(twin, component).is_some();
            }
        }
        Some(twin)
    }

    /// The entity's spawned twin, and whether that is still empty.
    fn find_or_spawn(&mut self, bevy: &mut World, entity: vecs::Entity) -> Option<(Entity, bool)> {
        let world = VecsWorld::of(bevy);
        let known = super::get(world, entity);
        if known.is_none() && may_have_twin(world, entity) {
            let twin = bevy.spawn_empty().id();
            record_link(VecsWorld::of(bevy), entity, twin);
            return Some((twin, true));
        }
        // A destroyed entity that was asked for a twin may share its slot with a live one.
        let twin = known?;
        let is_new = self.empty_twins.get(entity.slot()) == Some(&twin);
        if is_new {
            self.empty_twins.remove(entity.slot());
        }
        let is_spawned = bevy.entities().contains_spawned(twin);
        if is_new && !is_spawned {
            // An empty twin has no hook to tell that an observer has despawned it.
            journal::note_loss(bevy.into(), entity, twin, true);
        }
        is_spawned.then_some((twin, is_new))
    }

    /// Spawns in one batch the nameless twins, from `next` on, that get only the component that
    /// `model` got last. That is several times quicker than an insert for each.
    fn spawn_alike(
        &mut self,
        bevy: &mut World,
        model: Entity,
        next: &mut usize,
        read_back: &[ComponentId],
    ) {
        let Some((buffer, _)) = self.parts[*next - 1].value else {
            return;
        };
        let can_spawn = bevy.get_entity(model).is_ok_and(|model| {
            self.buffers[buffer as usize].can_spawn_like(model)
                && !read_back.iter().any(|&id| model.contains_id(id))
        });
        if !can_spawn {
            return;
        }
        let world = &*VecsWorld::of(bevy);
        let twins = &Host::of(world).twins;
        let is_plain = |entity| {
            twins.get(entity).is_none()
                && may_have_twin(world, entity)
                && !world.has_column(entity, IDENTITY)
        };
        let each_entity = self.parts[*next..].chunk_by(|a, b| a.entity == b.entity);
        let alike = each_entity.map_while(|parts| match *parts {
            [
                Part {
                    entity,
                    value: Some((other, index)),
                    ..
                },
            ] if other == buffer => is_plain(entity).then_some((entity, index)),
            _ => None,
        });
        self.batch.entities.clear();
        self.batch.entities.extend(alike);
        if self.batch.entities.is_empty() {
            return;
        }
        *next += self.batch.entities.len();
        self.batch.twins.clear();
        self.buffers[buffer as usize].spawn_batch(bevy, &mut self.batch);
        let entities = self.batch.entities.iter().map(|&(entity, _)| entity);
        let twins = self.batch.twins.iter().copied();
        record_links(VecsWorld::of(bevy), entities.zip(twins));
    }
}
