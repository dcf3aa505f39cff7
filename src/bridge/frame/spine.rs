//! The phases in order, each with its Bevy schedule and its place in Bevy's frame.

use std::borrow::Cow;

use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};

use crate::{
    ecs::builtins::DEPENDS_ON,
    vecs::{self, BuiltinPhase, Key, Phase},
};

/// A built-in phase is the label of its own Bevy schedule, which runs after its vecs systems.
impl ScheduleLabel for BuiltinPhase {
    fn dyn_clone(&self) -> Box<dyn ScheduleLabel> {
        Box::new(*self)
    }
}

impl From<BuiltinPhase> for Cow<'static, str> {
    /// The phase's [name](BuiltinPhase::name).
    fn from(phase: BuiltinPhase) -> Self {
        phase.name().into()
    }
}

/// The Bevy schedule of the custom phase with this name. It runs after that phase's vecs systems.
///
/// A built-in phase is its own label.
///
/// ```
/// use bevy_app::App;
/// use bevy_vecs::prelude::*;
///
/// App::new()
///     .add_plugins(VecsPlugin)
///     .add_vecs_module(|world: &mut vecs::World| {
///         world.insert_phase_after("Physics", phase::OnUpdate);
///     })
///     .add_systems(phase::OnUpdate, || println!("first"))
///     .add_systems(CustomPhase::new("Physics"), || println!("second"));
/// ```
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct CustomPhase(Cow<'static, str>);

impl CustomPhase {
    /// The label for the phase with this name, which need not exist yet.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }
}

/// A run of phases with none of Bevy's main schedules between them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Stage {
    Load,
    Simulate,
    Store,
}

impl Stage {
    fn of(phase: BuiltinPhase) -> Self {
        use BuiltinPhase::*;
        match phase {
            OnLoad | PostLoad | PreUpdate => Self::Load,
            OnUpdate | OnValidate | PostUpdate => Self::Simulate,
            PreStore | OnStore => Self::Store,
        }
    }
}

pub(super) struct Stop {
    pub phase: vecs::Entity,
    pub name: Option<String>,
    /// A phase with no name has no schedule.
    pub label: Option<InternedScheduleLabel>,
    /// A custom phase is in the stage of the built-in one before it.
    pub stage: Stage,
    /// Whether a fixed step leaves it out.
    pub trails: bool,
    /// Whether it ends its frame, and so also runs the systems that are in no phase.
    pub is_last: bool,
}

pub(super) struct Spine {
    per_frame_from: Option<Cow<'static, str>>,
    stops: Vec<Stop>,
    trailing: Vec<vecs::Entity>,
    /// The version of `DependsOn` that the stops were made for.
    version: u64,
}

impl Spine {
    pub fn new(per_frame_from: Option<Cow<'static, str>>) -> Self {
        Self {
            per_frame_from,
            stops: Vec::new(),
            trailing: Vec::new(),
            version: 0,
        }
    }

    pub fn stops(&self) -> impl Iterator<Item = &Stop> {
        self.stops.iter()
    }

    pub fn may_trail(&self) -> bool {
        self.per_frame_from.is_some()
    }

    pub fn trails(&self, phase: vecs::Entity) -> bool {
        self.trailing.contains(&phase)
    }

    pub fn refresh(&mut self, world: &mut vecs::World) {
        if !self.is_current(world) {
            self.rebuild(world);
        }
    }

    fn is_current(&self, world: &vecs::World) -> bool {
        let stands = |stop: &Stop| {
            world.has::<Phase>(stop.phase) && world.indexed_name(stop.phase) == stop.name.as_deref()
        };
        self.version == world.edges(DEPENDS_ON).version
            && self.stops.len() == world.usage_count(Key::of::<Phase>())
            && self.stops.iter().all(stands)
    }

    fn rebuild(&mut self, world: &mut vecs::World) {
        self.version = world.edges(DEPENDS_ON).version;
        self.stops.clear();
        let (mut stage, mut trails) = (Stage::Load, false);
        for phase in world.phases() {
            let name = world.indexed_name(phase);
            let builtin = BuiltinPhase::ALL
                .into_iter()
                .find(|p| Some(p.name()) == name);
            stage = builtin
                .map(Stage::of)
                .filter(|&s| s > stage)
                .unwrap_or(stage);
            trails |= name.is_some() && name == self.per_frame_from.as_deref();
            let custom = || Some(CustomPhase::new(name?.to_owned()).intern());
            self.stops.push(Stop {
                phase,
                name: name.map(Into::into),
                label: builtin.map(|phase| phase.intern()).or_else(custom),
                stage,
                trails,
                is_last: false,
            });
        }
        for part in self.stops.chunk_by_mut(|a, b| a.trails == b.trails) {
            part[part.len() - 1].is_last = true;
        }
        let trailing = self.stops.iter().filter(|stop| stop.trails);
        self.trailing = trailing.map(|stop| stop.phase).collect();
        if let Some(name) = self.per_frame_from.as_ref().filter(|_| !trails) {
            let missing = format!("phase named `{name}` for `per_frame_from`");
            world.warn(vecs::ErrorKind::NotFound(missing).into());
        }
    }
}
