//! Replacing a world's contents with a save's, as if nothing had happened in between.

use std::rc::Rc;

use super::{
    LoadOptions,
    contents::{Contents, Member, Run},
    document::{Role, WorldState},
    fixtures::Fixtures,
    invalid,
    outline::Outline,
    seating,
    types::Types,
};
use crate::{
    ecs::{
        Builder, Identity, Key, Query, Result, Scene, World,
        builtins::{CHILD_OF, IDENTITY, IS_A},
        component::Kind,
        query::QueryId,
    },
    snapshot::batch::Part,
    storage::{Bitset, ColumnId, Entities, Entity, Flag},
};

/// Counters below this cannot overflow in any game.
const MAX_COUNT: u64 = 1 << 62;

/// How a [resume](World::resume) went.
#[derive(Clone, Debug)]
pub struct Resumed {
    differences: Vec<String>,
    skipped: Vec<String>,
}

impl Resumed {
    /// Whether the world has the modules, systems and queries of the one that was saved, under the
    /// same handles, and nothing was skipped.
    pub fn is_exact(&self) -> bool {
        self.differences.is_empty() && self.skipped.is_empty()
    }

    /// Each module, phase, query, system or scene that only one of the two worlds has or that has
    /// another handle here, and each entity that had to give up its slot to one.
    pub fn differences(&self) -> &[String] {
        &self.differences
    }

    /// What [`LoadOptions::skip_unknown`] passed over, such as `Mana` or `Health.armour`.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

impl<H> Builder<'_, H> {
    /// Has a [resume](World::resume) give an `exit` for every member and then an `enter` for every
    /// new one. This is for callbacks that keep something which no save holds, such as a sprite.
    #[track_caller]
    pub fn announce_resume(self) -> Self {
        self.edit(|query| query.announces_resume = true)
    }
}

/// A save that has been read and checked in full.
struct Plan {
    types: Rc<Types>,
    fixtures: Fixtures,
    state: WorldState,
    contents: Contents,
    differences: Vec<String>,
}

impl Plan {
    fn new(world: &World, save: &[u8], options: LoadOptions) -> Result<Self> {
        let mut outline = Outline::read(world, save)?;
        let not_whole = || invalid("it holds a subtree, which can be loaded but not resumed");
        let state = outline.state.take().ok_or_else(not_whole)?;
        let generated = state.uids.as_ref().map_or(0, |uids| uids.generated);
        if state.frame.max(generated) > MAX_COUNT {
            return Err(invalid("its count of frames or of UIDs is out of range"));
        }
        let (handles, differences) = seating::plan(world, &outline, &state)?;
        Ok(Self {
            contents: Contents::read(world, &outline, handles, options, None)?,
            types: outline.types,
            fixtures: outline.fixtures,
            state,
            differences,
        })
    }
}

impl World {
    /// Replaces the world's entities with those of a whole-world [save](Self::save), and goes on
    /// from there: with the same handles now and later, the same waiting events, the same progress
    /// of tick sources, and the same frame count. No hook or query callback runs, except for
    /// queries that [ask](Builder::announce_resume). What is left of an open frame is skipped.
    ///
    /// The world can be a new one or the one that was saved. It keeps its components, modules,
    /// queries and systems, and the scenes that own any; the save's are found among them by name.
    ///
    /// Time goes back: a handle to an entity that was destroyed after the save is alive again, and
    /// one to an entity made after the save will be given out again.
    ///
    /// # Errors
    /// While deferred or from a hook; if the save is damaged, is of a newer version or a subtree,
    /// or holds an unknown type or field; or if the world lacks a scene that had systems. The world
    /// is then as it was.
    pub fn resume(&mut self, save: &[u8]) -> Result<Resumed> {
        self.resume_with(save, LoadOptions::default())
    }

    /// [`resume`](Self::resume), with options.
    pub fn resume_with(&mut self, save: &[u8], options: LoadOptions) -> Result<Resumed> {
        self.require_at_rest()?;
        let plan = Plan::new(self, save, options)?;
        self.settle();
        self.resume_panic();
        self.dismiss_members();
        // A callback may have used a new type, or made a query.
        let plan = match plan.fixtures == Fixtures::of(self) {
            true => Ok(plan),
            false => Plan::new(self, save, options),
        };
        let mut unbuilt = Vec::new();
        let resumed = plan.map(|plan| self.replace_contents(plan, &mut unbuilt));
        self.restarts += 1;
        self.resumes += 1;
        self.rebuild_queries(&unbuilt);
        self.resume_panic();
        resumed
    }

    /// Adds to `unbuilt` the queries that had yet to hear of their first members.
    fn replace_contents(&mut self, plan: Plan, unbuilt: &mut Vec<QueryId>) -> Resumed {
        let mut contents = plan.contents;
        let seating = contents.handles.seating.take();
        let seating = seating.expect("a resume should have a seating");
        for query in self.queries.iter_mut().filter(|q| !q.announces_resume) {
            if let Some(system) = &mut query.system {
                system.inbox.clear(&mut self.values);
            }
        }
        // The inboxes that are left keep the values of their updates.
        self.prepare_for_removal(u64::MAX);
        self.clear_fixtures(&plan.fixtures, &contents.members, &plan.types);
        self.clear_others(&plan.fixtures, &seating);
        self.entities.replace_with(seating);
        self.restore_time(plan.state);

        for member in contents.members {
            self.restore_member(member);
        }
        for part in contents.parts {
            self.restore_part(part);
        }
        for (carrier, tag) in contents.tags {
            if let Ok(column) = self.resolve(tag.into()) {
                self.values.put(column, carrier.slot(), ());
            }
        }
        self.restore_inheritance(contents.hidden);
        self.restore_runs(contents.runs, unbuilt);
        self.restore_scene(self.scenes.current);
        Resumed {
            differences: plan.differences,
            skipped: contents.skipped,
        }
    }

    /// Takes from the fixtures what a save would hold for them.
    fn clear_fixtures(&mut self, fixtures: &Fixtures, members: &[Member], types: &Types) {
        let listed = members.iter().filter(|member| !member.is_new);
        let listed: Bitset = listed.map(|member| member.entity.slot()).collect();
        for &(entity, role) in &fixtures.list {
            let (slot, own) = (entity.slot(), self.lookup(entity.into()));
            // A save lists a saved type's entity only if that holds something.
            let is_saved_type = role == Role::Component && own.and_then(|c| types.at(c)).is_some();
            self.drop_values(entity, |world, column| match world.registry[column].kind {
                _ if !world.values.owns(column, slot) => true,
                // A singleton that is newer than the save keeps its value.
                _ if !listed.contains(slot) && (!is_saved_type || own == Some(column)) => false,
                kind => kind == Kind::Tag || types.at(column).is_some(),
            });
        }
    }

    /// Empties every other entity, and takes away what refers to those that `seating` lacks.
    fn clear_others(&mut self, fixtures: &Fixtures, seating: &Entities) {
        let others: Vec<_> = self.entities().filter(|&e| !fixtures.contains(e)).collect();
        for &entity in &others {
            let is_lasting_tag = seating.is_alive(entity) && self.lookup(entity.into()).is_some();
            let scene = self.lookup(Key::of::<Scene>());
            // Taking the name records a removal, which is what makes a twin give up its own.
            if let Some(name) = self.values.take(IDENTITY, entity.slot()) {
                self.values.release(IDENTITY, name);
            }
            self.drop_values(entity, |world, column| {
                // A tag's traits are part of the program's set-up.
                let is_state = [CHILD_OF, IS_A].contains(&column) || Some(column) == scene;
                !is_lasting_tag || !world.registry[column].builtin || is_state
            });
            self.unlabel(entity.slot());
        }
        self.scenes.states.retain(|s, _| fixtures.contains(s.0));
        for entity in others.into_iter().filter(|&e| !seating.is_alive(e)) {
            self.cut_references_to(entity);
            self.record_destruction(entity);
        }
        for column in self.registry.columns() {
            self.registry[column].hidden.clear();
        }
    }

    fn drop_values(&mut self, entity: Entity, picks: impl Fn(&Self, ColumnId) -> bool) {
        let columns = self.values.columns_at(entity.slot());
        let columns: smallvec::SmallVec<[_; 8]> = columns.filter(|&c| picks(self, c)).collect();
        for column in columns {
            self.drop_value(entity.slot(), column);
        }
    }

    fn drop_value(&mut self, slot: u32, column: ColumnId) {
        if let Some(edges) = &mut self.registry[column].edges {
            edges.unlink_all(slot);
        }
        for column in self.with_aliases(column, slot) {
            self.values.discard(column, slot);
        }
    }

    fn cut_references_to(&mut self, entity: Entity) {
        let slot = entity.slot();
        if self.entities.has_flag(slot, Flag::Target) {
            for index in 0..self.registry.relationships.len() {
                let column = self.registry.relationships[index];
                while let Some(source) = self.edges(column).first_source(slot) {
                    self.edges_mut(column).unlink(source, slot);
                    self.values.touch(column, source);
                    if self.edges(column).target_count(source) == 0 {
                        self.drop_value(source, column);
                    }
                }
            }
        }
        if let Some(column) = self.lookup(entity.into()) {
            for carrier in self.values.owners(column).collect::<Vec<_>>() {
                self.drop_value(carrier, column);
            }
            self.unregister(entity);
        }
    }

    fn restore_time(&mut self, state: WorldState) {
        self.pipeline.frame = state.frame;
        self.pipeline.now = state.now;
        self.pipeline.set_delta(state.delta);
        self.clocks.set_frame(state.frame);
        self.uids.generated = 0;
        if let Some(uids) = state.uids {
            (self.uids.namespace, self.uids.generated) = (uids.namespace, uids.generated);
        }
    }

    fn restore_member(&mut self, member: Member) {
        let (entity, slot) = (member.entity, member.entity.slot());
        if member.role == Role::Scene {
            self.scenes.open(Scene(entity)).paused = member.disabled;
            if let Some(column) = self.lookup(Key::of::<Scene>()) {
                self.values.put(column, slot, Scene(entity));
            }
        }
        if member.is_new {
            self.place_in_scene(entity, member.scene);
            if let Some(uid) = &member.uid {
                self.assign_uid(entity, member.scene, uid);
            }
            if let Some(name) = &member.name {
                self.values.put(IDENTITY, slot, Identity(name.to_string()));
            }
        }
        if let Some(name) = self.name(entity).map(Into::into) {
            self.names.forget(slot);
            self.names.record(entity, name, member.shadowed);
        }
    }

    fn restore_part(&mut self, part: Part) {
        let (column, slot) = (part.column, part.entity.slot());
        let cell = part.value.stage(&mut self.values, column);
        self.values.put_cell(column, slot, cell);
        self.attach_aliases(column, slot);
        for target in part.targets {
            self.edges_mut(column).link(slot, target.slot());
            self.entities.set_flag(target.slot(), Flag::Target);
        }
    }

    fn restore_inheritance(&mut self, hidden: Vec<(Entity, ColumnId)>) {
        for (entity, column) in hidden {
            self.registry[column].hidden.insert(entity.slot());
        }
        let mut instances: Vec<_> = self.values.owners(IS_A).collect();
        instances.sort_by_cached_key(|&slot| self.edges(IS_A).depth(slot));
        for slot in instances {
            self.inherit_silently(self.entities.handle(slot));
        }
    }

    fn restore_runs(&mut self, runs: Vec<Run>, unbuilt: &mut Vec<QueryId>) {
        for run in runs {
            let Some(id) = self.queries.id_of(Query(run.entity)) else {
                continue;
            };
            unbuilt.extend(run.unbuilt.then_some(id));
            let Some(system) = self.system_state_mut(id) else {
                continue;
            };
            (system.enabled, system.paused) = (true, false);
            let clock = system.clock;
            self.clocks.set_progress(clock, run.clocks.into_iter());
            if run.disabled {
                self.disable_system(id);
            } else if !self.queries[id].announces_resume {
                for event in run.inbox {
                    self.repost(id, event);
                }
            }
        }
        for id in self.queries.ids() {
            self.follow_scene_pause(id);
        }
    }
}
