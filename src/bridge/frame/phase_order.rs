//! The phases in order, each with its Bevy schedule and its place in Bevy's frame.

use std::borrow::Cow;

use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};

use crate::vecs::{self, BuiltinPhase, Key, Phase};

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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

/// A phase, and where it runs.
pub(super) struct Entry {
    pub phase: vecs::Entity,
    pub name: Option<String>,
    /// A phase with no name has no schedule.
    pub label: Option<InternedScheduleLabel>,
    /// A custom phase is in the stage of the built-in one before it.
    pub stage: Stage,
    /// Whether it runs once for each rendered frame, outside the fixed step.
    pub is_per_frame: bool,
    /// Whether it ends its frame, and so also runs the systems that are in no phase.
    pub is_last: bool,
}

#[derive(Default)]
pub(super) struct PhaseOrder {
    per_frame_from: Option<Cow<'static, str>>,
    pub entries: Vec<Entry>,
    per_frame: Vec<vecs::Entity>,
    /// The version of `DependsOn` that the entries were made for.
    version: u64,
}

impl PhaseOrder {
    pub fn new(per_frame_from: Option<Cow<'static, str>>) -> Self {
        Self {
            per_frame_from,
            ..Self::default()
        }
    }

    pub fn has_per_frame_part(&self) -> bool {
        self.per_frame_from.is_some()
    }

    pub fn is_per_frame(&self, phase: vecs::Entity) -> bool {
        self.per_frame.contains(&phase)
    }

    pub fn refresh(&mut self, world: &mut vecs::World) {
        if !self.is_current(world) {
            self.rebuild(world);
        }
    }

    fn is_current(&self, world: &vecs::World) -> bool {
        let is_unchanged = |entry: &Entry| {
            world.has::<Phase>(entry.phase)
                && world.indexed_name(entry.phase) == entry.name.as_deref()
        };
        self.version == world.phase_order_version()
            && self.entries.len() == world.usage_count(Key::of::<Phase>())
            && self.entries.iter().all(is_unchanged)
    }

    fn rebuild(&mut self, world: &mut vecs::World) {
        self.version = world.phase_order_version();
        self.entries.clear();
        let (mut stage, mut is_per_frame) = (Stage::Load, false);
        for phase in world.phases() {
            let name = world.indexed_name(phase);
            let builtin = BuiltinPhase::ALL
                .into_iter()
                .find(|p| Some(p.name()) == name);
            stage = builtin.map_or(stage, |phase| Stage::of(phase).max(stage));
            is_per_frame |= name.is_some() && name == self.per_frame_from.as_deref();
            let custom = || Some(CustomPhase::new(name?.to_owned()).intern());
            self.entries.push(Entry {
                phase,
                name: name.map(Into::into),
                label: builtin.map(|phase| phase.intern()).or_else(custom),
                stage,
                is_per_frame,
                is_last: false,
            });
        }
        let is_same_part = |a: &Entry, b: &Entry| a.is_per_frame == b.is_per_frame;
        for part in self.entries.chunk_by_mut(is_same_part) {
            part[part.len() - 1].is_last = true;
        }
        let per_frame = self.entries.iter().filter(|entry| entry.is_per_frame);
        self.per_frame = per_frame.map(|entry| entry.phase).collect();
        if let Some(name) = self.per_frame_from.as_ref().filter(|_| !is_per_frame) {
            let missing = format!("phase named `{name}` for `per_frame_from`");
            world.warn(vecs::ErrorKind::NotFound(missing).into());
        }
    }
}
