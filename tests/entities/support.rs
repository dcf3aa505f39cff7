//! Components, an event log, and the two modes that a write can be made in.

use std::{
    cell::RefCell,
    fmt::Debug,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

pub use bevy_vecs::vecs::*;

macro_rules! numbers {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name(pub i32);
    )*};
}
numbers!(A, B, C);

/// A relationship with one target, whose sources outlive it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Likes;
impl Relationship for Likes {}

/// Has neither `Default` nor `Clone`, and notes its own drop.
#[derive(Debug)]
pub struct Unique(pub i32);

impl Drop for Unique {
    fn drop(&mut self) {
        note(format!("drop {}", self.0));
    }
}

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn note(event: impl Into<String>) {
    LOG.with_borrow_mut(|log| log.push(event.into()));
}

/// Takes the events so far, as one line.
pub fn log() -> String {
    LOG.take().join(", ")
}

/// A new world and an empty log.
pub fn world() -> Box<World> {
    log();
    World::new()
}

/// Notes `T`'s hooks, as `add A(1)`, `set A(1)` and `remove A(1)`.
pub fn note_hooks<T: Component + Debug>(world: &mut World) {
    let mut component = world.component::<T>();
    component.on(Hook::Add, |value: &T| note(format!("add {value:?}")));
    component.on(Hook::Set, |value: &T| note(format!("set {value:?}")));
    component.on(Hook::Remove, |value: &T| note(format!("remove {value:?}")));
}

/// Notes the events of a query for `T`, as `enter A(1)`, `update A(1)` and `exit A(1)`.
pub fn note_query<T: Component + Debug>(world: &mut World) -> Query {
    (world.query("").with(has::<T>()))
        .enter(|value: &T| note(format!("enter {value:?}")))
        .update(|value: &T| note(format!("update {value:?}")))
        .exit(|value: &T| note(format!("exit {value:?}")))
        .build()
}

pub fn note_all<T: Component + Debug>(world: &mut World) {
    note_hooks::<T>(world);
    note_query::<T>(world);
}

/// Notes only `T`'s `on_remove`, as `A(1)`.
pub fn note_removals<T: Component + Debug>(world: &mut World) {
    let noted = |value: &T| note(format!("{value:?}"));
    world.component::<T>().on(Hook::Remove, noted);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Immediate,
    Deferred,
}

impl Mode {
    /// Makes the writes in this mode, and returns the errors that were kept.
    pub fn attempt<R>(
        self,
        world: &mut World,
        writes: impl FnOnce(&mut World) -> R,
    ) -> Result<R, Errors> {
        match self {
            Self::Immediate => {
                let value = writes(world);
                world.flush().map(|()| value)
            }
            Self::Deferred => world.defer(writes),
        }
    }

    #[track_caller]
    pub fn apply<R>(self, world: &mut World, writes: impl FnOnce(&mut World) -> R) -> R {
        self.attempt(world, writes).unwrap()
    }

    /// Makes writes that must cause exactly one error, of this kind.
    #[track_caller]
    pub fn refuse<R: Debug>(
        self,
        world: &mut World,
        kind: ErrorKind,
        writes: impl FnOnce(&mut World) -> R,
    ) -> Error {
        let error = sole(self.attempt(world, writes));
        assert_eq!(error.kind(), &kind, "{error}");
        error
    }
}

/// Runs a case once in each mode, on a new world that must still work afterwards.
pub fn in_each_mode(case: impl Fn(&mut World, Mode)) {
    for mode in [Mode::Immediate, Mode::Deferred] {
        println!("mode: {mode:?}");
        let mut world = world();
        case(&mut world, mode);
        assert_works(&mut world);
    }
}

#[track_caller]
pub fn sole<T: Debug>(result: Result<T, Errors>) -> Error {
    let errors = result.unwrap_err();
    assert_eq!(errors.total(), 1, "{errors}");
    errors.into_iter().next().unwrap()
}

#[track_caller]
pub fn kind<T: Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind().clone()
}

#[track_caller]
pub fn frame(world: &mut World) {
    (world.progress(Duration::ZERO, Duration::from_millis(16))).unwrap();
}

/// No error is waiting, and a new system gets to work on a new entity.
#[track_caller]
pub fn assert_works(world: &mut World) {
    struct Probe(u8);
    world.flush().unwrap();
    let system = world.system("").each(|probe: &mut Probe| probe.0 += 1).id();
    let entity = world.spawn_with((Probe(0),));
    frame(world);
    assert_eq!(world.get::<Probe>(entity).unwrap().0, 1);
    world.destroy(entity);
    system.destroy(world);
}

pub fn panics<R>(code: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(code)).is_err()
}
