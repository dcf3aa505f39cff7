//! Test components, and a log of events that reads as one line: `"add ship, enter ship"`.
//!
//! Callbacks run on the thread that writes, so the log is that thread's own.

use std::{cell::RefCell, collections::HashMap};

pub use bevy_vecs::vecs::*;

macro_rules! numbers {
    ($($Name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $Name(pub i32);
    )*};
}
numbers!(A, B, C, Follows, Likes, Owns);

impl Relationship for Follows {}
impl Relationship for Likes {}
impl Relationship for Owns {}

pub const POLICIES: [OnDeleteTarget; 2] = [OnDeleteTarget::Remove, OnDeleteTarget::Delete];

#[derive(Default)]
struct Run {
    deferred: bool,
    names: HashMap<Entity, &'static str>,
    events: Vec<String>,
}

thread_local!(static RUN: RefCell<Run> = RefCell::default());

/// Runs `test` on a new world, in which [`Likes`] has many targets and [`Owns`] owns its target.
pub fn immediately(test: impl FnOnce(&mut World)) {
    run(false, test);
}

/// [`immediately`], and then again with the writes of each [`Script`] call deferred.
pub fn in_both_modes(test: impl Fn(&mut World)) {
    run(false, &test);
    run(true, &test);
}

fn run(deferred: bool, test: impl FnOnce(&mut World)) {
    println!("deferred: {deferred}");
    RUN.set(Run {
        deferred,
        ..Run::default()
    });
    let mut world = World::new();
    world.relationship::<Follows>();
    world.relationship::<Likes>().add::<MultiTarget>();
    world.relationship::<Owns>().add::<OwnedTarget>();
    test(&mut world);

    // Whatever the test provoked, the world still works and has no error left to tell.
    let child = world.spawn();
    let parent = world.entity().add_child(child).id();
    world.destroy(parent);
    assert!(!world.is_alive(child));
    world.flush().unwrap();
}

/// Whether [`Script`] calls defer their writes.
pub fn deferring() -> bool {
    RUN.with_borrow(|run| run.deferred)
}

/// The name from [`Script::cast`], which outlasts the entity.
pub fn name(entity: Entity) -> &'static str {
    RUN.with_borrow(|run| run.names.get(&entity).copied().unwrap_or("?"))
}

pub fn names(entities: impl IntoIterator<Item = Entity>) -> String {
    entities.into_iter().map(name).collect::<Vec<_>>().join(" ")
}

pub fn log(event: impl Into<String>) {
    let event = event.into();
    RUN.with_borrow_mut(|run| run.events.push(event));
}

/// A callback that logs `event` and its entity.
pub fn note(event: &str) -> impl Fn(&mut World, Entity) + Send + Sync + use<> {
    let event = event.to_owned();
    move |_, entity| log(format!("{event} {}", name(entity)))
}

/// A callback that logs `event`, its entity and the entity's [`A`].
pub fn note_a(event: &'static str) -> impl Fn(&mut World, Entity, &A) + Send + Sync {
    move |_, entity, a| log(format!("{event} {} {}", name(entity), a.0))
}

/// Empties the log, and returns what it held.
pub fn take_log() -> String {
    RUN.with_borrow_mut(|run| std::mem::take(&mut run.events).join(", "))
}

#[track_caller]
pub fn assert_log(events: &str) {
    assert_eq!(take_log(), events);
}

#[track_caller]
pub fn assert_blames(error: &Error, kind: ErrorKind, entity: Entity, component: &str) {
    let found = (error.kind(), error.entity(), error.component());
    assert_eq!(found, (&kind, Some(entity), Some(component)));
}

pub trait Script {
    /// Spawns an empty entity for each word, in ascending slots.
    fn cast<const N: usize>(&mut self, words: &'static str) -> [Entity; N];
    /// Makes the writes, and returns their errors.
    fn attempt(&mut self, writes: impl FnOnce(&mut World)) -> Result<(), Errors>;
    /// Makes writes that must succeed.
    fn apply(&mut self, writes: impl FnOnce(&mut World));
    /// Makes writes that must succeed and log exactly `events`.
    fn step(&mut self, writes: impl FnOnce(&mut World), events: &str);
    /// Makes writes that must give exactly one error.
    fn refuse(&mut self, writes: impl FnOnce(&mut World)) -> Error;
    /// Logs `T`'s add, set and remove hooks.
    fn log_hooks<T: Component>(&mut self);
    /// Logs all six hooks of `R`, with the targets that they are told of.
    fn log_edges<R: Relationship>(&mut self);
    /// Builds a query that logs its enters and exits.
    fn observe(&mut self, predicate: impl Into<Predicate>) -> Query;
    /// Builds a query for `T` that logs its enters, updates and exits.
    fn observe_updates<T: Component>(&mut self) -> Query;
    /// Runs one frame.
    fn tick(&mut self);
}

impl Script for World {
    fn cast<const N: usize>(&mut self, words: &'static str) -> [Entity; N] {
        let words: [_; N] = words.split(' ').collect::<Vec<_>>().try_into().unwrap();
        words.map(|word| {
            let entity = self.spawn();
            RUN.with_borrow_mut(|run| run.names.insert(entity, word));
            entity
        })
    }

    #[track_caller]
    fn attempt(&mut self, writes: impl FnOnce(&mut World)) -> Result<(), Errors> {
        self.flush().unwrap();
        take_log();
        if deferring() {
            self.defer(writes)?;
        } else {
            writes(self);
        }
        self.flush()
    }

    #[track_caller]
    fn apply(&mut self, writes: impl FnOnce(&mut World)) {
        self.attempt(writes).unwrap();
    }

    #[track_caller]
    fn step(&mut self, writes: impl FnOnce(&mut World), events: &str) {
        self.apply(writes);
        assert_log(events);
    }

    #[track_caller]
    fn refuse(&mut self, writes: impl FnOnce(&mut World)) -> Error {
        let errors = self.attempt(writes).expect_err("it should be refused");
        assert_eq!(errors.total(), 1, "{errors}");
        errors.into()
    }

    fn log_hooks<T: Component>(&mut self) {
        let mut component = self.component::<T>();
        component.on_first(Hook::Add, note("add"));
        component.on_first(Hook::Set, note("set"));
        component.on_first(Hook::Remove, note("remove"));
    }

    fn log_edges<R: Relationship>(&mut self) {
        type Told = fn(EdgeChange) -> [Option<Entity>; 2];
        let hooks: [(_, _, Told); 6] = [
            (Hook::Add, "add", |_| [None, None]),
            (Hook::Set, "set", |_| [None, None]),
            (Hook::Remove, "remove", |edge| [edge.old, None]),
            (Hook::Retarget, "retarget", |edge| [edge.old, edge.new]),
            (Hook::TargetAdd, "link", |edge| [edge.new, None]),
            (Hook::TargetRemove, "unlink", |edge| [edge.old, None]),
        ];
        for (hook, event, told) in hooks {
            let listener = move |_: &mut World, source: Entity, edge: EdgeChange| {
                let targets = told(edge).into_iter().flatten();
                let entities = names([source].into_iter().chain(targets));
                log(format!("{event} {entities}"));
            };
            self.relationship::<R>().on_first(hook, listener);
        }
    }

    fn observe(&mut self, predicate: impl Into<Predicate>) -> Query {
        let query = self.query("").with(predicate);
        query.enter(note("enter")).exit(note("exit")).build()
    }

    fn observe_updates<T: Component>(&mut self) -> Query {
        let query = self.query("").enter(note("enter")).exit(note("exit"));
        (query.update_with(Watch::key(Key::of::<T>()), note("update"))).build()
    }

    #[track_caller]
    fn tick(&mut self) {
        self.progress(Default::default(), Default::default())
            .unwrap();
    }
}
