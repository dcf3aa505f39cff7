//! A sync: a [`pull`] of Bevy's writes into vecs, and later a [`push`] of vecs's into Bevy.
//!
//! Each half first gathers, with both worlds in hand and no callback of either running. It then
//! writes, with the other world where the callbacks that this sets off can reach it.
//! [`Syncer::pull_once`] and [`Syncer::push_once`] list the steps. What is particular to one kind
//! of value is a [`Mirror`]'s.

mod claims;
mod command_run;
mod import;
mod removals;
mod watches;

use std::any::{Any, type_name};

use bevy_ecs::{change_detection::Tick, prelude::*, world::CommandQueue};

pub(crate) use self::{
    claims::{Claims, Share},
    command_run::CommandRun,
    removals::{Removal, Removals, Withdrawals},
    watches::{Route, Watch, WatchId, Watches},
};
use super::{
    log,
    metrics::Metrics,
    panics::FirstPanic,
    twin::{self, Insertions, Journal, Loss, Restarts},
    world::{Borrowable, Host, VecsWorld, borrow, resource_mut},
};
use crate::{storage::ColumnId, vecs};

/// How many rounds a push takes at most, while each side answers the other. The rest waits.
const MAX_ROUNDS: usize = 8;

/// Keeps one kind of thing in step. A pull calls the first two methods and a push the next five,
/// each on every mirror before the next. The last three of those run with `VecsWorld` in place, and
/// can set off Bevy's observers.
pub(crate) trait Mirror: Any + Send + Sync {
    /// Gathers what Bevy has written. Returns whether there is anything to import.
    fn read(&mut self, _: &mut Sides) -> bool {
        false
    }

    /// Writes that to the vecs world, which has been lent the Bevy one. Returns how many values.
    fn import(&mut self, _: &mut vecs::World, _: &mut Watches) -> usize {
        0
    }

    /// Takes in the events of a vecs query, with `VecsWorld` in place.
    fn prepare(&mut self, _: &mut World) {}

    /// Overwrites the values that twins have, hands those that they lack to
    /// [`Sides::insertions`], and gathers the rest. Returns how many values there are in all.
    fn export(&mut self, _: &mut Sides) -> usize {
        0
    }

    /// Runs before the inserts, so that a component which passes from one mirror to another stays.
    fn remove(&mut self, _: &mut Changes) {}

    /// Runs after the inserts, when every twin exists.
    fn amend(&mut self, _: &mut Changes) {}

    /// Runs when the twins are up to date, but before those of destroyed entities are despawned.
    fn announce(&mut self, _: &mut Changes) {}

    /// Mirrors take their turns in the order of this, so that the order of set-up does not matter.
    fn order(&self) -> &'static str {
        type_name::<Self>()
    }
}

/// Both worlds, for gathering.
pub(crate) struct Sides<'a> {
    pub bevy: &'a mut World,
    pub world: &'a mut vecs::World,
    pub watches: &'a mut Watches,
    pub insertions: &'a mut Insertions,
    pub withdrawals: &'a mut Withdrawals,
    /// In a pull, the entities that were just linked to an older Bevy entity, in ascending order.
    /// In a push, those that are asked for a twin.
    pub joined: &'a [vecs::Entity],
    /// In a pull, the only twins that may hold a write by Bevy, if that is known.
    pub suspects: Option<&'a [Entity]>,
    /// In a pull, whether `clear_all` or a resume has come since the last. What Bevy has written
    /// meanwhile then belongs to a game that is over.
    pub has_restarted: bool,
    /// The change tick of the last push's own writes, which nothing else was written at.
    pub own_tick: Tick,
}

/// The Bevy world, for structural changes.
pub(crate) struct Changes<'a> {
    pub bevy: &'a mut World,
    pub watches: &'a mut Watches,
    pub own_tick: Tick,
}

type Step = fn(&mut dyn Mirror, &mut Changes);
type Task = Box<dyn FnMut(&mut World) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Syncer {
    pub watches: Watches,
    pub claims: Claims,
    mirrors: Vec<Box<dyn Mirror>>,
    tasks: Vec<Task>,
    own_tick: Tick,
    restarts: Restarts,
    /// See [`Sides::suspects`].
    suspects: Option<Vec<Entity>>,
    // What one step leaves for a later one. These are kept for their capacity.
    joined: Vec<vecs::Entity>,
    losses: Vec<Loss>,
    insertions: Insertions,
    withdrawals: Withdrawals,
    commands: CommandQueue,
    despawns: Vec<(vecs::Entity, Entity)>,
}

pub(super) fn install(bevy: &mut World) {
    twin::install(bevy);
    bevy.init_resource::<CommandRun>();
    bevy.insert_resource(Borrowable::new(Syncer::default()));
}

/// Runs `edit` on the syncer, to set up a mirror.
pub(crate) fn configure<R>(bevy: &mut World, edit: impl FnOnce(&mut World, &mut Syncer) -> R) -> R {
    borrow(bevy, edit).expect("the bridge cannot be set up during a sync")
}

/// Adds work to every round of every push. It runs with `VecsWorld` in place, after the queued
/// commands and before [`Mirror::announce`].
#[cfg(feature = "asset")]
pub(crate) fn add_task(bevy: &mut World, task: impl FnMut(&mut World) + Send + Sync + 'static) {
    configure(bevy, |_, syncer| syncer.tasks.push(Box::new(task)));
}

/// The watches, unless a sync is under way.
pub(crate) fn watches(bevy: &World) -> Option<&Watches> {
    Borrowable::<Syncer>::peek(bevy).map(|syncer| &syncer.watches)
}

/// Whether vecs has written the entity's value since the last push.
pub(crate) fn is_unsent(bevy: &World, world: &vecs::World, column: ColumnId, slot: u32) -> bool {
    world.values().is_written(column, slot)
        || watches(bevy).is_some_and(|w| w.is_dirty(column, slot))
}

/// Brings Bevy's writes into vecs. Inside a sync it does nothing.
pub(crate) fn pull(bevy: &mut World) {
    run(bevy, Syncer::pull);
}

/// A [`pull`] before a queued write to the vecs world, which may be meant for one `twin`. Returns
/// whether it pulled.
pub(crate) fn pull_for_command(bevy: &mut World, twin: Option<Entity>) -> bool {
    run(bevy, |syncer, bevy, panic| {
        syncer.suspects = CommandRun::next(bevy, twin);
        syncer.pull(bevy, panic);
    })
}

/// Brings vecs's writes into Bevy, and logs the world's errors. It must follow a [`pull`], with no
/// write to a Bevy component between the two. Inside a sync it does nothing.
pub(crate) fn push(bevy: &mut World) {
    if run(bevy, Syncer::push) {
        log::drain(bevy);
    }
}

/// Runs one half of a sync, and then passes on its first panic. Returns false inside a sync.
fn run(bevy: &mut World, half: impl FnOnce(&mut Syncer, &mut World, &mut FirstPanic)) -> bool {
    let mut panic = FirstPanic::default();
    let ran = borrow(bevy, |bevy, syncer| half(syncer, bevy, &mut panic));
    panic.pass_to(bevy);
    ran.is_some()
}

impl Syncer {
    pub fn add(&mut self, mirror: impl Mirror) -> &mut dyn Mirror {
        let index = (self.mirrors).partition_point(|other| other.order() <= mirror.order());
        self.mirrors.insert(index, Box::new(mirror));
        &mut *self.mirrors[index]
    }

    /// The one mirror of type `M`.
    pub fn find_or_add<M: Mirror>(&mut self, make: impl FnOnce() -> M) -> &mut M {
        let mut mirrors = self.mirrors.iter();
        let mirror: &mut dyn Any = match mirrors.position(|m| (&**m as &dyn Any).is::<M>()) {
            Some(index) => &mut *self.mirrors[index],
            None => self.add(make()),
        };
        mirror.downcast_mut().expect("the mirror should be an `M`")
    }

    fn pull(&mut self, bevy: &mut World, panic: &mut FirstPanic) {
        self.pull_once(bevy, panic);
        // Queued writes run after the pull so that they see Bevy's. They may link new twins, whose
        // values need a second pull.
        if Journal::replay_writes(bevy) {
            self.pull_once(bevy, panic);
        }
    }

    /// Pushes and pulls by turns, for as long as the callbacks on one side answer the other.
    fn push(&mut self, bevy: &mut World, panic: &mut FirstPanic) {
        for name in self.claims.take_unmet() {
            let why = format!("`bevy_wins` needs `{name}` to be mirrored both ways");
            VecsWorld::of(bevy).report(vecs::Error::custom(why));
        }
        for _ in 0..MAX_ROUNDS {
            self.push_once(bevy, panic);
            if self.is_settled(bevy) {
                break;
            }
            self.pull(bevy, panic);
            if self.is_settled(bevy) {
                break;
            }
        }
        self.watches.retry_failed();
    }

    fn pull_once(&mut self, bevy: &mut World, panic: &mut FirstPanic) {
        panic.catch(|| close_forgotten_scopes(bevy));
        panic.catch(|| twin::adopt_waiting(bevy));
        let has_restarted = self.restarts.take(VecsWorld::of(bevy));
        let has_imports = VecsWorld::beside(bevy, |bevy, world| {
            self.collect(world);
            twin::take_losses(bevy, world, &mut self.losses);
            self.read(bevy, world, has_restarted, panic)
        });
        if has_imports || has_restarted || !self.losses.is_empty() {
            let imported = VecsWorld::lend(bevy, |world| self.import(world, has_restarted, panic));
            count(bevy, imported);
        }
    }

    fn push_once(&mut self, bevy: &mut World, panic: &mut FirstPanic) {
        for mirror in &mut self.mirrors {
            panic.catch(|| mirror.prepare(bevy));
        }
        bevy.increment_change_tick();
        self.own_tick = bevy.change_tick();
        let exported = VecsWorld::beside(bevy, |bevy, world| self.export(bevy, world, panic));
        bevy.increment_change_tick();
        count(bevy, exported);

        panic.catch(|| self.withdrawals.apply(bevy));
        self.apply(Mirror::remove, bevy, panic);
        panic.catch(|| (self.insertions).apply(bevy, &self.watches.read_back, self.own_tick));
        self.apply(Mirror::amend, bevy, panic);
        panic.catch(|| self.commands.apply(bevy));
        for task in &mut self.tasks {
            panic.catch(|| task(bevy));
        }
        self.restore_projected_fields(bevy);
        self.apply(Mirror::announce, bevy, panic);
        let destroyed = &mut self.watches.destroyed;
        panic.catch(|| twin::despawn_all(bevy, destroyed, &mut self.despawns, &self.restarts));
        self.restarts.note_despawned();
    }

    /// Takes in what the vecs world has recorded.
    fn collect(&mut self, world: &mut vecs::World) {
        self.watches.collect(world);
        (self.restarts).orphan_stale_twins(world, &self.watches.destroyed);
    }

    /// Has every mirror gather Bevy's writes, and returns whether there are any.
    fn read(
        &mut self,
        bevy: &mut World,
        world: &mut vecs::World,
        has_restarted: bool,
        panic: &mut FirstPanic,
    ) -> bool {
        self.joined.clear();
        self.joined.append(&mut Host::of_mut(world).twins.joined);
        self.joined.sort_unstable();
        for &entity in &self.joined {
            self.watches.offer(world, entity);
        }
        let mut has_imports = false;
        self.gather(bevy, world, has_restarted, |mirror, sides| {
            // A mirror that panics over one entity may have gathered the others.
            has_imports |= panic.catch(|| mirror.read(sides)).unwrap_or(true);
        });
        self.watches.forget_sent();
        self.insertions.needs_pull = false;
        has_imports
    }

    /// Writes what was gathered to vecs, and returns how many values.
    fn import(
        &mut self,
        world: &mut vecs::World,
        has_restarted: bool,
        panic: &mut FirstPanic,
    ) -> usize {
        if has_restarted {
            panic.catch(|| Restarts::restore_cuts(world));
        }
        let mut imported = 0;
        world.set_importing(true);
        for mirror in &mut self.mirrors {
            panic.catch(|| imported += mirror.import(world, &mut self.watches));
        }
        // Last, so that a child which Bevy has moved elsewhere escapes its old parent's cascade.
        for loss in self.losses.drain(..) {
            panic.catch(|| twin::finish_loss(world, loss));
        }
        world.set_importing(false);
        imported
    }

    /// Has every mirror export vecs's writes, and returns how many values. What callbacks write or
    /// queue from here on waits for the next round, so that it cannot make a twin before its time.
    fn export(
        &mut self,
        bevy: &mut World,
        world: &mut vecs::World,
        panic: &mut FirstPanic,
    ) -> usize {
        self.collect(world);
        *world.has_recorded() = false;
        let host = Host::of_mut(world);
        self.commands.append(&mut host.commands);
        self.joined.clear();
        self.joined.append(&mut host.twins.requested);
        if std::mem::take(&mut host.twins.has_relinked) {
            self.watches.refresh_mapped();
        }
        for &entity in &self.joined {
            // If its link was cut, the mirrors have passed over its values so far.
            self.watches.offer(world, entity);
            self.insertions.add_twin(entity);
        }
        let mut exported = 0;
        self.gather(bevy, world, false, |mirror, sides| {
            panic.catch(|| exported += mirror.export(sides));
        });
        Host::of_mut(world).twins.former.clear();
        self.insertions.spawn_reserved(bevy, world);
        exported
    }

    /// Gives each mirror its turn with both worlds in hand.
    fn gather(
        &mut self,
        bevy: &mut World,
        world: &mut vecs::World,
        has_restarted: bool,
        mut turn: impl FnMut(&mut dyn Mirror, &mut Sides),
    ) {
        let suspects = self.suspects.take();
        let mut sides = Sides {
            bevy,
            world,
            watches: &mut self.watches,
            insertions: &mut self.insertions,
            withdrawals: &mut self.withdrawals,
            joined: &self.joined,
            suspects: suspects.as_deref(),
            has_restarted,
            own_tick: self.own_tick,
        };
        (self.mirrors.iter_mut()).for_each(|mirror| turn(&mut **mirror, &mut sides));
    }

    fn apply(&mut self, step: Step, bevy: &mut World, panic: &mut FirstPanic) {
        let mut changes = Changes {
            bevy,
            watches: &mut self.watches,
            own_tick: self.own_tick,
        };
        for mirror in &mut self.mirrors {
            panic.catch(|| step(&mut **mirror, &mut changes));
        }
    }

    /// Where `insert_on_twin` has replaced a projected component, has the next round project into
    /// the new one. A `Transform` that only sets the scale would otherwise lose the position.
    fn restore_projected_fields(&mut self, bevy: &mut World) {
        if Host::of(VecsWorld::of(bevy)).twins.inserted.is_empty() {
            return;
        }
        VecsWorld::beside(bevy, |bevy, world| {
            while let Some((entity, bundle)) = Host::of_mut(world).twins.inserted.pop() {
                let info = bevy.bundles().get(bundle);
                let components = info
                    .into_iter()
                    .flat_map(|info| info.iter_explicit_components());
                let projected = components.filter(|&id| self.watches.reproject(world, entity, id));
                for component in projected.collect::<smallvec::SmallVec<[_; 4]>>() {
                    if let Some(twin) = twin::get(world, entity) {
                        twin::mark_own_write(bevy, twin, component, self.own_tick);
                    }
                }
            }
        });
    }

    /// Whether nothing is known to need another pull or push.
    fn is_settled(&mut self, bevy: &mut World) -> bool {
        let world = VecsWorld::of(bevy);
        self.watches.collect(world);
        let has_recorded = *world.has_recorded();
        let host = Host::of(world);
        self.watches.is_clean()
            && !self.insertions.needs_pull
            && !self.restarts.is_pending(world)
            && !has_recorded
            && host.commands.is_empty()
            && host.twins.requested.is_empty()
            && host.twins.joined.is_empty()
            && !host.twins.has_relinked
            && Journal::of(bevy).is_empty()
    }
}

/// A scope that a Bevy system left open would hold back every write from then on.
fn close_forgotten_scopes(bevy: &mut World) {
    if VecsWorld::of(bevy).has_manual_scopes() {
        let why = "a Bevy system's `begin_defer` was never ended";
        VecsWorld::lend(bevy, |world| world.close_manual_scopes(why));
    }
}

fn count(bevy: &mut World, values: usize) {
    if values > 0
        && let Some(metrics) = resource_mut::<Metrics>(bevy)
    {
        metrics.values_synced += values;
    }
}
