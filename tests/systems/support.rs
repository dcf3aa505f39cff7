//! Components, logs and frame helpers that the tests share.

use std::{
    cell::RefCell,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy_vecs::vecs::{Entity, Error, ErrorKind, Errors, Relationship, World, WorldOptions};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Num(pub i32);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Other(pub i32);

#[derive(Clone, Copy, Default)]
pub struct Tag;

#[derive(Clone, Copy, Default)]
pub struct Link;
impl Relationship for Link {}

thread_local! {
    static LOG: RefCell<Vec<String>> = RefCell::default();
}

/// A new world, and an empty log.
pub fn new_world() -> Box<World> {
    world_with(WorldOptions::default())
}

pub fn world_with(options: WorldOptions) -> Box<World> {
    LOG.take();
    World::with_options(options).unwrap()
}

pub fn log(line: impl ToString) {
    LOG.with_borrow_mut(|log| log.push(line.to_string()));
}

/// Takes the lines that were logged since the last call, joined by commas.
pub fn logged() -> String {
    LOG.take().join(", ")
}

/// A `run` callback that logs `word`.
pub fn says(word: &'static str) -> impl Fn(&mut World) + Copy {
    move |_| log(word)
}

/// An entity callback that logs `word`.
pub fn notes(word: &'static str) -> impl Fn(&mut World, Entity) + Copy {
    move |_, _| log(word)
}

/// An entity callback that logs `word` and the entity's [`Num`].
pub fn shows(word: &'static str) -> impl Fn(&Num) + Copy {
    move |num| log(format!("{word} {}", num.0))
}

pub fn num(world: &World, entity: Entity) -> Option<i32> {
    world.get::<Num>(entity).map(|num| num.0)
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn try_frame(world: &mut World) -> Result<(), Errors> {
    world.progress(Duration::ZERO, ms(10))
}

/// Runs a frame of 10 ms, and takes the log.
#[track_caller]
pub fn frame(world: &mut World) -> String {
    try_frame(world).unwrap();
    logged()
}

#[track_caller]
pub fn only_error<T>(result: Result<T, Errors>) -> Error {
    let errors = result.err().expect("there should be an error");
    assert_eq!(errors.total(), 1, "{errors}");
    errors.into_iter().next().unwrap()
}

#[track_caller]
pub fn only_kind<T>(result: Result<T, Errors>) -> ErrorKind {
    only_error(result).kind().clone()
}

/// The message that `code` panics with.
#[track_caller]
pub fn panic_of<R>(code: impl FnOnce() -> R) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(code)).err();
    let payload = payload.expect("the code should panic");
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal.unwrap_or_else(|| *payload.downcast().unwrap())
}

/// Fails unless no scope or frame is open, nothing is left to report, and new work gets done.
#[track_caller]
pub fn assert_usable(world: &mut World) {
    #[derive(Debug, PartialEq)]
    struct Canary(i32);

    assert!(!world.is_deferred());
    assert_eq!(world.running_system(), None);
    let system = world
        .system("")
        .each(|canary: &mut Canary| canary.0 += 1)
        .id();
    let entity = world.spawn_with((Canary(0),));
    frame(world);
    assert_eq!(world.get(entity), Some(&Canary(1)));
    world.destroy(entity);
    system.destroy(world);
}

/// Counts how often each of its tokens has been dropped.
#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Vec<u32>>>);

impl Ledger {
    pub fn token(&self, value: i32) -> Token {
        let mut drops = self.0.lock().unwrap();
        drops.push(0);
        Token {
            ledger: self.clone(),
            id: drops.len() - 1,
            value,
        }
    }

    /// The number of drops of each token, in the order they were made.
    pub fn drops(&self) -> Vec<u32> {
        self.0.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn assert_all_dropped_once(&self) {
        let drops = self.drops();
        assert!(drops.iter().all(|&count| count == 1), "drops: {drops:?}");
    }
}

/// A value that knows whether it has been dropped.
pub struct Token {
    ledger: Ledger,
    id: usize,
    pub value: i32,
}

impl Token {
    /// The value, which must not have been dropped.
    #[track_caller]
    pub fn read(&self) -> i32 {
        let drops = self.ledger.0.lock().unwrap()[self.id];
        assert_eq!(drops, 0, "a dropped value was read");
        self.value
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        self.ledger.token(self.read())
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.ledger.0.lock().unwrap()[self.id] += 1;
    }
}
