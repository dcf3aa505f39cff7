//! Apps to test with, and ways to see what happens in them.

use std::{
    cell::RefCell,
    fmt::Debug,
    io,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, Once},
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::{change_detection::Tick, prelude::*};
use bevy_log::{tracing, tracing_subscriber};
use bevy_time::{Fixed, Real, Time, TimePlugin, TimeUpdateStrategy, Virtual};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

/// The length of a frame, unless a test says otherwise.
pub const FRAME: Duration = Duration::from_millis(50);
/// The length of a fixed step: 4 Hz, or five frames.
pub const STEP: Duration = Duration::from_millis(250);

/// A component on both sides.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Health(pub i32);

/// A vecs component, for projecting.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct X(pub f32);

pub fn write_x(x: &X, transform: &mut Transform) {
    transform.translation.x = x.0;
}

/// An app that runs a vecs frame for each update, and panics on a vecs error.
pub fn app() -> App {
    app_with(VecsPlugin.panic_on_error())
}

/// As [`app`], with a vecs frame for each [`STEP`].
pub fn fixed_app() -> App {
    app_with(VecsPlugin.fixed_step().panic_on_error())
}

/// Each update takes a [`FRAME`], the first one too, and no delta is capped.
pub fn app_with(plugin: VecsPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .insert_resource(Time::<Fixed>::from_duration(STEP))
        .insert_resource(Time::<Virtual>::from_max_delta(Duration::MAX));
    let mut clock = app.world_mut().resource_mut::<Time<Real>>();
    clock.update_with_duration(Duration::ZERO);
    app
}

pub trait TestApp {
    fn vecs(&mut self) -> &mut vecs::World;

    /// The twin of an entity that must have one.
    fn twin(&self, entity: vecs::Entity) -> Entity;

    /// A component of the twin of an entity that must have one.
    fn on_twin<C: Component>(&self, entity: vecs::Entity) -> Option<&C>;

    fn twin_mut(&mut self, entity: vecs::Entity) -> EntityWorldMut<'_>;

    /// When a component of the entity's twin was last marked changed.
    fn changed_at<C: Component>(&self, entity: vecs::Entity) -> Tick;

    /// Spawns a Bevy entity and adopts it.
    fn adopt(&mut self, bundle: impl Bundle) -> (vecs::Entity, Entity);

    fn exists(&self, entity: Entity) -> bool;

    /// Runs one frame of this length.
    fn update_by(&mut self, delta: Duration);
}

impl TestApp for App {
    fn vecs(&mut self) -> &mut vecs::World {
        self.world_mut().resource_mut::<VecsWorld>().into_inner()
    }

    #[track_caller]
    fn twin(&self, entity: vecs::Entity) -> Entity {
        let twin = self.world().resource::<VecsWorld>().twin(entity);
        twin.expect("the entity should have a twin")
    }

    #[track_caller]
    fn on_twin<C: Component>(&self, entity: vecs::Entity) -> Option<&C> {
        self.world().entity(self.twin(entity)).get()
    }

    #[track_caller]
    fn twin_mut(&mut self, entity: vecs::Entity) -> EntityWorldMut<'_> {
        let twin = self.twin(entity);
        self.world_mut().entity_mut(twin)
    }

    #[track_caller]
    fn changed_at<C: Component>(&self, entity: vecs::Entity) -> Tick {
        let twin = self.world().entity(self.twin(entity));
        twin.get_change_ticks::<C>().unwrap().changed
    }

    fn adopt(&mut self, bundle: impl Bundle) -> (vecs::Entity, Entity) {
        let twin = self.world_mut().spawn((bundle, Adopt));
        (twin.get::<Twin>().unwrap().entity(), twin.id())
    }

    fn exists(&self, entity: Entity) -> bool {
        self.world().get_entity(entity).is_ok()
    }

    fn update_by(&mut self, delta: Duration) {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(delta));
        self.update();
        self.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    }
}

/// Lines that callbacks on either side write, in order.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn push(&self, line: impl ToString) {
        self.0.lock().unwrap().push(line.to_string());
    }

    /// The lines since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// A Bevy system that writes one line.
    pub fn says(&self, line: &'static str) -> impl Fn() + Send + Sync + use<> {
        let log = self.clone();
        move || log.push(line)
    }
}

/// Logs `add`, `set VALUE` and `remove` from `C`'s vecs hooks.
pub fn log_vecs_events<C: vecs::Component + Debug>(app: &mut App, log: &Log) {
    let [add, set, remove] = [(); 3].map(|()| log.clone());
    (app.vecs().component::<C>())
        .on_add(move |_: &C| add.push("add"))
        .on_set(move |value: &C| set.push(format!("set {value:?}")))
        .on_remove(move |_: &C| remove.push("remove"));
}

/// What `Log::take` gives when nothing happened.
pub const NOTHING: [&str; 0] = [];

/// The lines that `body` sends to Bevy's log from this thread.
pub fn logged(body: impl FnOnce()) -> Vec<String> {
    thread_local!(static TEXT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    struct Sink;
    impl io::Write for Sink {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            TEXT.with_borrow_mut(|text| text.write(bytes))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let subscriber = tracing_subscriber::fmt().with_writer(|| Sink);
        subscriber.without_time().with_ansi(false).init();
        // A line that another test first reached during `init` is cached as having no listener.
        tracing::callsite::rebuild_interest_cache();
    });
    TEXT.take();
    body();
    let text = String::from_utf8(TEXT.take()).unwrap();
    text.lines().map(Into::into).collect()
}

/// The message that `body` must panic with.
#[track_caller]
pub fn panic_message<R>(body: impl FnOnce() -> R) -> String {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| drop(body())));
    let payload = outcome.expect_err("it should have panicked");
    let literal = payload.downcast_ref::<&str>().map(|&text| text.into());
    literal.or(payload.downcast_ref().cloned()).unwrap()
}
