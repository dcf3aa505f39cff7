//! Sorting the entities of a finished stretch of set-up into groups that are alike.

use std::{iter, mem, sync::Arc};

use foldhash::HashMap;

use super::{Description, Group, Members, Pending, Record};
use crate::{
    ecs::{
        Scene, World,
        schema::{Kind, predicate::mix},
        world::builtins::{CHILD_OF, IDENTITY, IS_A},
    },
    storage::Entity,
};

/// A larger group is told apart by order alone, so that a large level costs little to describe
/// and adds little to a save.
const MAX_DIGESTS: usize = 256;
/// The first few of a larger group still show whether it is generated anew in each run.
const SAMPLED_DIGESTS: usize = 8;

pub(super) fn pending_entities(world: &World, record: &mut Record) {
    let pending = mem::take(&mut record.pending);
    let is_first = !mem::replace(&mut record.has_started, true);
    let mut earlier = mem::take(&mut record.groups);
    let mut describer = Describer::new(world, record, &pending);
    for (owner, module, made) in &pending.calls {
        describer.add_all(Some(*owner), module.as_ref(), made.iter().copied());
    }
    for &scene in &pending.scenes {
        describer.add_all(Some(scene.0), None, entities_within(world, scene));
    }
    if is_first {
        let outside_scenes = |&entity: &Entity| !lies_in_set_up_scene(world, entity);
        describer.add_all(None, None, world.entities().filter(outside_scenes));
    }
    let mut adopted: Vec<_> = pending.adopted.keys().copied().collect();
    adopted.sort_unstable();
    describer.add_all(None, None, adopted);
    for &(tag, query) in &pending.tags {
        // The scene may have been marked after the query was defined.
        if !world.lies_in_unsaved_scene(query) {
            describer.add_all(Some(query), None, [tag]);
        }
    }
    describer.take_digests();

    for group in &mut earlier {
        let is_alike = |newer: &Group| newer.description == group.description;
        if group.description.is_adopted && record.groups.iter().any(is_alike) {
            forget_dead_members(world, group);
        }
    }
    earlier.retain(|group| !group.members.runs().is_empty() && !has_died_with_owner(world, group));
    record.groups.splice(0..0, earlier);
}

/// For a group whose set-up has run again, as a state's does, so that the new members take over.
fn forget_dead_members(world: &World, group: &mut Group) {
    let is_alive = |&bits: &u64| world.is_alive(world.entities.with_bits(bits));
    let mut members = group.members.iter();
    group
        .digests
        .retain(|_| members.next().is_some_and(|bits| is_alive(&bits)));
    drop(members);
    group.members = group.members.iter().filter(is_alive).collect();
}

fn has_died_with_owner(world: &World, group: &Group) -> bool {
    group.owner.is_some_and(|owner| !world.is_alive(owner))
        && !group.entities(&world.entities).any(|e| world.is_alive(e))
}

/// The scene's entities, and those of the scenes in it that have no set-up of their own.
fn entities_within(world: &World, scene: Scene) -> Vec<Entity> {
    let mut entities: Vec<_> = scene.entities(world).collect();
    let mut next = 0;
    while let Some(&entity) = entities.get(next) {
        let inner = world.scenes.states.get(&Scene(entity));
        if inner.is_some_and(|state| !state.has_set_up) {
            entities.extend(Scene(entity).entities(world));
        }
        next += 1;
    }
    entities
}

/// A scene counts only if it was set up with code.
fn stands_for_code(world: &World, entity: Entity) -> bool {
    let scene = world.scenes.states.get(&Scene(entity));
    scene.map_or_else(|| world.is_infrastructure(entity), |scene| scene.has_set_up)
}

fn lies_in_set_up_scene(world: &World, entity: Entity) -> bool {
    let mut scenes = world.scenes_around(entity);
    scenes.any(|scene| world.scenes.states[&Scene(scene)].has_set_up)
}

struct Describer<'a> {
    world: &'a World,
    record: &'a mut Record,
    pending: &'a Pending,
    /// For each tag that queries name: how, and its place among the tags of that query.
    uses: HashMap<Entity, Vec<(String, usize)>>,
}

impl<'a> Describer<'a> {
    fn new(world: &'a World, record: &'a mut Record, pending: &'a Pending) -> Self {
        let mut uses = HashMap::<_, Vec<_>>::default();
        let queries = world.queries.iter();
        for query in queries.filter(|query| !world.lies_in_unsaved_scene(query.entity)) {
            let name = world.indexed_name(query.entity).unwrap_or_default();
            let tags = (query.terms.iter()).filter_map(|(key, how)| Some((key.entity()?, how)));
            for (place, (tag, how)) in tags.enumerate() {
                let list = uses.entry(tag).or_default();
                list.push((format!("{how} {name}"), place));
                list.sort_unstable();
            }
        }
        Self {
            world,
            record,
            pending,
            uses,
        }
    }

    fn add_all(
        &mut self,
        owner: Option<Entity>,
        module: Option<&Arc<str>>,
        entities: impl IntoIterator<Item = Entity>,
    ) {
        let mut indices = HashMap::<Description, usize>::default();
        let mut description = Description {
            module: module.cloned(),
            ..Description::default()
        };
        for entity in entities {
            let is_game_entity = self.world.is_alive(entity)
                && !stands_for_code(self.world, entity)
                && !self.comes_from_asset(entity);
            let recorded = self.record.recorded.get_mut(entity.slot());
            if !is_game_entity || mem::replace(recorded, entity.generation()) == entity.generation()
            {
                continue;
            }
            self.describe(entity, &mut description);
            let groups = &mut self.record.groups;
            let index = indices.get(&description).copied().unwrap_or_else(|| {
                indices.insert(description.clone(), groups.len());
                groups.push(Group {
                    description: description.clone(),
                    owner,
                    members: Members::default(),
                    digests: Vec::new(),
                    // A module's state is where it keeps the handles that it needs.
                    may_be_captured: module.is_some(),
                });
                groups.len() - 1
            });
            groups[index].members.push(entity.to_bits());
            groups[index].may_be_captured |= entity.slot() < self.pending.captured_below;
        }
    }

    fn comes_from_asset(&self, entity: Entity) -> bool {
        let (world, pending) = (self.world, self.pending);
        let ancestors = || iter::successors(world.parent(entity), |&child| world.parent(child));
        !pending.instances.is_empty()
            && !pending.adopted.contains_key(&entity)
            && ancestors().any(|ancestor| pending.instances.contains_key(&ancestor))
    }

    /// Overwrites `description`, whose lists are reused from one entity to the next.
    fn describe(&self, entity: Entity, description: &mut Description) {
        let (world, slot) = (self.world, entity.slot());
        description.scene = world.scene_of(entity);
        description.name = world.indexed_name(entity).map(Into::into);
        description.uid = world.chosen_uid(entity).map(Into::into);
        description.is_adopted = self.pending.adopted.contains_key(&entity);
        description.uses.clear();
        let uses = self.uses.get(&entity).into_iter().flatten();
        description.uses.extend(uses.map(|(how, _)| how.clone()));
        description.columns.clear();
        description.tags.clear();
        if let Some(instance) = self.pending.instances.get(&entity) {
            description.name.take_if(|_| instance.is_named_by_asset);
            let asset = (Entity::DEAD, instance.asset.clone());
            return description.tags.push(asset);
        }
        for column in world.values.columns_at(slot) {
            let info = &world.registry[column];
            match info.kind {
                Kind::Tag => {
                    let name = world.name(info.entity);
                    (description.tags).extend(name.map(|name| (info.entity, name.into())));
                }
                Kind::Value(_) if column != IDENTITY && world.values.owns(column, slot) => {
                    description.columns.push(column);
                }
                _ => {}
            }
        }
    }

    fn take_digests(&mut self) {
        let mut groups = mem::take(&mut self.record.groups);
        for group in &mut groups {
            let count = Some(group.members.len()).filter(|&count| count <= MAX_DIGESTS);
            let members = group
                .entities(&self.world.entities)
                .take(count.unwrap_or(SAMPLED_DIGESTS));
            group.digests = members.map(|entity| self.digest(entity)).collect();
        }
        self.record.groups = groups;
    }

    /// Saves hold these, so what goes into one must stay as it is.
    fn digest(&self, entity: Entity) -> u32 {
        if self.pending.instances.contains_key(&entity) {
            return 0;
        }
        let (world, slot) = (self.world, entity.slot());
        let value = |column| {
            let place = world.values.locate(column, slot)?;
            let value = world.values.any_at(column, place);
            Some(u64::from((world.registry[column].digest?)(value.ok()?)))
        };
        // A sum does not depend on the order in which the types were registered.
        let values = world.values.columns_at(slot).filter_map(value);
        let mut digest = values.fold(0, |sum: u64, value| sum.wrapping_add(mix(0, value)));
        for link in [CHILD_OF, IS_A] {
            let target = world.target_in(link, entity);
            let name = target.and_then(|target| world.indexed_name(target));
            let bytes = name.unwrap_or_default().bytes();
            digest = bytes.map(u64::from).fold(digest, mix);
        }
        let places = self.uses.get(&entity).into_iter().flatten();
        digest = places.map(|&(_, place)| place as u64).fold(digest, mix);
        let adopted = self.pending.adopted.get(&entity).copied();
        mix(digest, adopted.unwrap_or_default().into()) as u32
    }
}
