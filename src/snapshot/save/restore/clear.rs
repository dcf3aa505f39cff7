//! Taking from a world all that a save is about to replace.

use std::collections::BTreeSet;

use crate::{
    ecs::{
        Key, Scene, Singleton, World,
        host::{CHILD_OF, DEPENDS_ON, IDENTITY, IS_A, Kind, SILENCE_SOURCE},
    },
    snapshot::save::{
        contents::Placed,
        document::{Role, SetUpGroup},
        fixtures::Fixtures,
        matching::{Match, Pair},
        resume::Plan,
        types::{OWN_PREFIX, Types},
    },
    storage::{Bitset, ColumnId, Entity, Flag},
};

struct Clearing<'a> {
    placed: &'a Placed<'a>,
    fixtures: &'a Fixtures,
    types: &'a Types,
    /// The slots of the entities that live through the resume.
    survivors: &'a Bitset,
    differences: BTreeSet<String>,
}

impl World {
    /// Returns how the values that set-up gave now differ from those of the saved world.
    pub(super) fn clear_for(&mut self, plan: &Plan<'_>, survivors: &Bitset) -> BTreeSet<String> {
        let spared = &plan.placed.matches.spared;
        self.discard_events(spared);
        let mut clearing = Clearing {
            placed: &plan.placed,
            fixtures: &plan.fixtures,
            types: &plan.placed.handles.types,
            survivors,
            differences: BTreeSet::new(),
        };
        clearing.clear_fixtures(self);
        clearing.clear_scenes(self);
        let paired = clearing.clear_paired(self);
        let ordinary = self.entities().filter(|&e| !plan.fixtures.contains(e));
        for entity in ordinary.collect::<Vec<_>>() {
            let slot = entity.slot();
            if spared.contains(slot) {
                self.drop_values(slot, |world, column| !world.values().owns(column, slot));
            } else if !paired.contains(slot) {
                clearing.clear_entity(self, entity, |_| false);
            }
        }
        clearing.differences
    }
}

impl<'a> Clearing<'a> {
    /// Takes from the fixtures what a save would hold for them.
    fn clear_fixtures(&mut self, world: &mut World) {
        let entries = self.placed.entries();
        let listed = entries.filter(|entry| matches!(entry.2, Match::Fixture(_)));
        let listed: Bitset = listed.map(|(_, entity, _)| entity.slot()).collect();
        let program = self.placed.save.program();
        for &(entity, role) in &self.fixtures.list {
            let (slot, own) = (entity.slot(), world.lookup(entity.into()));
            // A save lists a saved type's entity only if that holds something.
            let is_saved_type =
                role == Role::Component && own.and_then(|c| self.types.at(c)).is_some();
            world.drop_values(slot, |world, column| {
                let info = world.info(column);
                if !world.values().owns(column, slot) {
                    return true;
                } else if !listed.contains(slot) && !is_saved_type {
                    return false;
                } else if info.kind == Kind::Tag {
                    return !self.placed.matches.spared.contains(info.entity.slot());
                }
                let Some(saved) = self.types.at(column).filter(|_| !info.builtin) else {
                    return false;
                };
                let name = &*saved.codec.name;
                let is_new_type =
                    program.is_some_and(|p| p.types.iter().all(|known| known != name));
                // A global that was set after the save goes, unless an update's set-up may have set it.
                let may_be_new = program.is_none() || is_new_type || self.placed.matches.is_update;
                let is_new_singleton = own == Some(column)
                    && !listed.contains(slot)
                    && (may_be_new || world.has::<Singleton>(entity));
                let is_own = name.starts_with(OWN_PREFIX);
                if !is_own && (is_new_type || is_new_singleton) {
                    let whose = world.label(entity);
                    (self.differences).insert(format!("the save lacks the `{name}` of {whose}"));
                }
                !(is_new_singleton || (is_new_type && !is_own))
            });
        }
    }

    /// Forgets the scenes that end, and moves the spared entities out of them.
    fn clear_scenes(&self, world: &mut World) {
        let (entries, spared) = (self.placed.entries(), &self.placed.matches.spared);
        let saved = entries.filter(|(entry, ..)| entry.role() == Role::Scene);
        let saved: Bitset = saved.map(|(_, entity, _)| entity.slot()).collect();
        let lasts = |scene: Entity| {
            let slot = scene.slot();
            let is_kept = self.fixtures.contains(scene) || spared.contains(slot);
            is_kept || (self.survivors.contains(slot) && saved.contains(slot))
        };
        world.discard_scenes(spared, lasts);
    }

    /// Empties the entities that set-up made in both worlds, but for what it gave them that the
    /// save knows nothing of. Returns their slots.
    fn clear_paired(&mut self, world: &mut World) -> Bitset {
        let program = self.placed.save.program();
        let mut paired = Bitset::new();
        let pairs = &self.placed.matches.pairs;
        let groups =
            pairs.chunk_by(|a, b| (a.member.0, a.saved_group) == (b.member.0, b.saved_group));
        // Tags are known by their names, so this comes before any entity loses its own.
        let with_kept = |pairs: &'a [Pair]| {
            let saved = program.zip(pairs[0].saved_group);
            let saved = saved.map(|(program, index)| &program.entities[index]);
            (pairs, self.columns_to_keep(world, pairs[0].member.0, saved))
        };
        for (pairs, kept) in groups.map(with_kept).collect::<Vec<_>>() {
            let group = &world.set_up_record_mut().groups[pairs[0].member.0];
            let is_adopted = group.description.is_adopted;
            for pair in pairs {
                let entity = self.placed.handles.entities[pair.entry];
                if self.placed.matches.entries[pair.entry] == Match::SetUp(entity)
                    && world.is_alive(entity)
                {
                    paired.insert(entity.slot());
                    self.clear_entity(world, entity, |column| kept.contains(&column));
                } else {
                    // It has died since set-up, and those values with it.
                    let whose = self.placed.save.entries[pair.entry].describe();
                    let lost = kept
                        .iter()
                        .map(|&column| format!("`{}`", world.column_name(column)));
                    let lost = lost.chain(is_adopted.then(|| "old twin".into()));
                    (self.differences)
                        .extend(lost.map(|name| format!("{whose} is back without its {name}")));
                }
            }
        }
        paired
    }

    /// The components that set-up gave a group and that the save cannot restore: their type is not
    /// saved, or the saved program's set-up did not give them.
    fn columns_to_keep(
        &mut self,
        world: &mut World,
        group: usize,
        saved: Option<&SetUpGroup>,
    ) -> Vec<ColumnId> {
        let description = world.set_up_record_mut().groups[group].description.clone();
        let tags = description.tags.iter();
        let tags = tags.filter_map(|&(tag, _)| world.lookup(tag.into()));
        let mut columns: Vec<_> = description.columns.iter().copied().chain(tags).collect();
        columns.retain(|&column| {
            let (info, label) = (world.info(column), self.types.label(world, column));
            if !info.builtin && info.kind != Kind::Tag && self.types.at(column).is_none() {
                return true;
            }
            let is_new = saved.is_some_and(|saved| !saved.has.contains(&label));
            if is_new {
                let whose = Role::Entity.describe(description.name.as_deref().unwrap_or_default());
                self.differences
                    .insert(format!("the save lacks the `{label}` of {whose}"));
            }
            is_new
        });
        let is_newly_named =
            description.name.is_some() && saved.is_some_and(|saved| saved.name.is_none());
        columns.extend(is_newly_named.then_some(IDENTITY));
        columns
    }

    fn clear_entity(&self, world: &mut World, entity: Entity, keeps: impl Fn(ColumnId) -> bool) {
        let slot = entity.slot();

        let is_lasting_tag =
            self.survivors.contains(slot) && world.allocator().has_flag(slot, Flag::Key);
        world.empty_slot(slot, keeps(IDENTITY), |world, column| {
            let info = world.info(column);
            // A tag's traits are part of the program's set-up.
            let is_trait = is_lasting_tag
                && info.builtin
                && ![CHILD_OF, IS_A, DEPENDS_ON, SILENCE_SOURCE].contains(&column)
                && Some(column) != world.lookup(Key::of::<Scene>());
            // An alias goes with the component that it stands for.
            let is_alias = matches!(info.kind, Kind::Interface(_));
            !(is_trait || is_alias || (keeps(column) && world.values().owns(column, slot)))
        });
    }
}
