//! A sync: a [`pull`] of Bevy's writes into vecs, and later a [`push`] of vecs's into Bevy.
//!
//! Each half first gathers, with both worlds in hand and no callback of either running. It then
//! writes, with the other world where the callbacks that this sets off can reach it.

mod watches;

use std::{any::Any, mem};

use bevy_ecs::{change_detection::Tick, prelude::*, world::CommandQueue};

pub(crate) use self::watches::{Route, WatchId, Watches};
use super::{
    VecsWorld, inbox, log,
    measures::Measures,
    mirror::{self, Claims},
    panics::Persevere,
    twin::{self, Journal},
    world::{Host, Shelf, borrow, resource_mut},
};
use crate::vecs;

/// How many rounds a push takes at most, while each side answers the other. The rest waits.
const MAX_ROUNDS: usize = 8;

/// Keeps one kind of thing in step. Its methods are called in this order.
pub(crate) trait Mirror: Any + Send + Sync {
    /// Gathers what Bevy has written. Returns whether there is anything to import.
    fn read(&mut self, _: &mut Sides) -> bool {
        false
    }

    /// Writes that to the vecs world, which has been lent the Bevy one. Returns how many values.
    fn import(&mut self, _: &mut vecs::World, _: &mut Watches) -> usize {
        0
    }

    /// Writes to Bevy what needs no structural change, and gathers the rest. Returns how many
    /// values there are of both kinds.
    fn export(&mut self, _: &mut Sides) -> usize {
        0
    }

    /// Makes the structural changes of one step, with `VecsWorld` in place.
    fn apply(&mut self, _: Step, _: &mut Changes) {}
}

/// Every mirror takes a step before any takes the next.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    /// First, so that a component which passes from one mirror to another is left in place.
    Remove,
    Insert,
    /// Last, so that twins are spawned with their components.
    Relate,
}

/// Both worlds, for gathering.
pub(crate) struct Sides<'a> {
    pub bevy: &'a mut World,
    pub world: &'a mut vecs::World,
    pub watches: &'a mut Watches,
    /// In a pull, the entities that have a new link to a Bevy entity with a history.
    pub joined: &'a [vecs::Entity],
    /// In a pull, whether `clear_all` or a resume has come since the last. vecs may then have lost
    /// what only Bevy can give it.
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

type Task = Box<dyn FnMut(&mut World) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Syncer {
    pub mirrors: Vec<Box<dyn Mirror>>,
    pub watches: Watches,
    pub claims: Claims,
    tasks: Vec<Task>,
    own_tick: Tick,
    /// The world's count of restarts at the last pull.
    restarts: u64,
    /// The entities whose twins Bevy has despawned. A panic leaves them for the next pull.
    doomed: Vec<vecs::Entity>,
    // Buffers that are kept for their capacity.
    joined: Vec<vecs::Entity>,
    requested: Vec<vecs::Entity>,
    commands: CommandQueue,
}

pub(super) fn install(bevy: &mut World) {
    bevy.init_resource::<Journal>();
    bevy.insert_resource(Shelf::new(Syncer::default()));
    mirror::names(bevy);
}

/// For setting up.
pub(crate) fn configure<R>(bevy: &mut World, edit: impl FnOnce(&mut World, &mut Syncer) -> R) -> R {
    borrow(bevy, edit).expect("the bridge cannot be set up during a sync")
}

/// Adds work to every round of every push. It runs with `VecsWorld` in place, after twins are made,
/// values written and queued commands applied, and before the twins of destroyed entities are
/// despawned. It can make more twins with [`twin::ensure`] and [`twin::insert`].
pub(crate) fn add_task(bevy: &mut World, task: impl FnMut(&mut World) + Send + Sync + 'static) {
    configure(bevy, |_, syncer| syncer.tasks.push(Box::new(task)));
}

/// Whether the next push is to give one of these entities a twin for its mirrored values.
pub(crate) fn is_twin_due(
    bevy: &mut World,
    mut entities: impl Iterator<Item = vecs::Entity>,
) -> bool {
    let is_due = borrow(bevy, |bevy, syncer: &mut Syncer| {
        let world = VecsWorld::of(bevy);
        entities.any(|entity| syncer.watches.is_twin_due(world, entity))
    });
    is_due.unwrap_or(true)
}

/// Brings Bevy's writes into vecs. Inside a sync it does nothing.
pub(crate) fn pull(bevy: &mut World) {
    borrow(bevy, |bevy, syncer: &mut Syncer| syncer.pull(bevy));
}

/// Brings vecs's writes into Bevy, and logs the world's errors. It must follow a [`pull`], with no
/// write to a Bevy component between the two. Inside a sync it does nothing.
pub(crate) fn push(bevy: &mut World) {
    borrow(bevy, |bevy, syncer: &mut Syncer| {
        syncer.push(bevy);
        for _ in 1..MAX_ROUNDS {
            if syncer.is_settled(bevy) {
                break;
            }
            syncer.pull(bevy);
            syncer.push(bevy);
        }
        log::drain(bevy);
    });
}

impl Syncer {
    /// The one mirror of type `M`.
    pub fn find_or_add<M: Mirror>(&mut self, make: impl FnOnce() -> M) -> &mut M {
        let mut mirrors = self.mirrors.iter();
        let known = mirrors.position(|mirror| (&**mirror as &dyn Any).is::<M>());
        let index = known.unwrap_or_else(|| {
            self.mirrors.push(Box::new(make()));
            self.mirrors.len() - 1
        });
        let mirror: &mut dyn Any = &mut *self.mirrors[index];
        mirror.downcast_mut().expect("the mirror should be an `M`")
    }

    fn pull(&mut self, bevy: &mut World) {
        twin::adopt_waiting(bevy);
        Journal::replay_writes(bevy);
        close_forgotten_scopes(bevy);
        let doomed = &mut self.doomed;
        let mut has_imports = false;
        VecsWorld::beside(bevy, |bevy, world| {
            twin::take_losses(bevy, world, doomed);
            self.watches.collect(world);
            self.joined.clear();
            self.joined.append(&mut Host::of_mut(world).twins.joined);
            for &entity in &self.joined {
                self.watches.offer(world, entity);
            }
            let mut sides = Sides {
                has_restarted: mem::replace(&mut self.restarts, world.restarts) != world.restarts,
                bevy,
                world,
                watches: &mut self.watches,
                joined: &self.joined,
                own_tick: self.own_tick,
            };
            (self.mirrors.iter_mut()).for_every(|mirror| has_imports |= mirror.read(&mut sides));
        });
        if !has_imports && doomed.is_empty() {
            return;
        }
        let imported = VecsWorld::lend(bevy, |world| {
            let mirrors = self.mirrors.iter_mut();
            let imported = mirrors.map(|m| m.import(world, &mut self.watches)).sum();
            // Last, so that a child which Bevy has moved elsewhere escapes its old parent's cascade.
            doomed.drain(..).for_every(|entity| world.destroy(entity));
            imported
        });
        count(bevy, imported);
    }

    fn push(&mut self, bevy: &mut World) {
        bevy.increment_change_tick();
        self.own_tick = bevy.change_tick();
        let exported = VecsWorld::beside(bevy, |bevy, world| {
            Host::of_mut(world).has_events = false;
            self.watches.collect(world);
            for &entity in &self.watches.destroyed {
                twin::orphan_stale_twin(world, entity);
            }
            let mut sides = Sides {
                bevy,
                world,
                watches: &mut self.watches,
                joined: &[],
                has_restarted: false,
                own_tick: self.own_tick,
            };
            self.mirrors.iter_mut().map(|m| m.export(&mut sides)).sum()
        });
        bevy.increment_change_tick();
        self.watches.cut.clear();
        count(bevy, exported);

        let mut changes = Changes {
            bevy,
            watches: &mut self.watches,
            own_tick: self.own_tick,
        };
        let steps = [Step::Remove, Step::Insert, Step::Relate];
        steps.into_iter().for_every(|step| {
            (self.mirrors.iter_mut()).for_every(|mirror| mirror.apply(step, &mut changes));
        });
        let host = Host::of_mut(VecsWorld::of(bevy));
        self.commands.append(&mut host.commands);
        self.requested.append(&mut host.twins.requested);
        (self.requested.drain(..)).for_every(|entity| _ = twin::ensure(bevy, entity));
        self.commands.apply(bevy);
        for task in &mut self.tasks {
            task(bevy);
        }
        inbox::deliver(bevy);
        twin::despawn_batch(bevy, self.watches.destroyed.drain(..));
    }

    /// Whether the last push set off nothing that is known to need another.
    fn is_settled(&mut self, bevy: &mut World) -> bool {
        let world = VecsWorld::of(bevy);
        self.watches.collect(world);
        let Host {
            commands,
            twins,
            has_events,
            ..
        } = Host::of(world);
        self.watches.is_clean()
            && !has_events
            && commands.is_empty()
            && twins.requested.is_empty()
            && twins.joined.is_empty()
            && Journal::of(bevy).is_empty()
    }
}

/// A scope that a Bevy system left open would hold back every write from then on.
fn close_forgotten_scopes(bevy: &mut World) {
    if VecsWorld::of(bevy).queue.manual_scopes > 0 {
        VecsWorld::lend(bevy, |world| {
            let unclosed = "a Bevy system's `begin_defer` was never ended";
            world.report(vecs::ErrorKind::Custom(unclosed.into()).into());
            world.queue.abandon_manual_scopes(0);
            world.settle();
            world.resume_panic();
        });
    }
}

fn count(bevy: &mut World, values: usize) {
    if values > 0
        && let Some(measures) = resource_mut::<Measures>(bevy)
    {
        measures.values_synced += values;
    }
}
