//! The writes that the property test makes, and its record of those that must not be lost.

use std::sync::{Arc, Mutex, MutexGuard};

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;
use proptest::{prelude::*, sample::select};

use crate::support::*;

#[derive(Debug, Default)]
pub struct Likes;
impl vecs::Relationship for Likes {}

/// Mirrored as it is. Each write sets a bit of its own, so the value shows which were lost.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Marks(pub u64);

/// As [`Marks`], but projected to and from [`Gauge`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally(pub u64);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Gauge(pub u64);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[require(Transform, Gauge)]
pub struct Body;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verb {
    Spawn,
    SetHealth,
    RemoveHealth,
    SetX,
    RemoveX,
    Reparent,
    Orphan,
    End,
    Cut,
    /// Sets the next bit of both [`Marks`] and [`Tally`].
    Mark,
    /// Takes `&mut` of some values, and changes nothing.
    Borrow,
    AddBody,
    /// vecs likes another entity. Bevy disables the twin.
    Extra,
    /// vecs stops liking another entity. Bevy gives the twin a parent of its own.
    OtherExtra,
    /// vecs asks for a twin. Bevy does nothing.
    Request,
}

/// Where in the frame a write is made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    BeforeFrame,
    First,
    PreUpdate,
    VecsSystem,
    PhaseSchedule,
    FixedFirst,
    FixedPreUpdate,
    FixedUpdate,
    FixedPostUpdate,
    FixedLast,
    Update,
    SpawnScene,
    PostUpdate,
    Last,
}

impl Moment {
    /// Of two moments that give different answers, a sync is sure to come between them.
    fn interval(self) -> Self {
        match self {
            Self::First | Self::PreUpdate | Self::FixedFirst | Self::FixedPreUpdate => {
                Self::BeforeFrame
            }
            Self::SpawnScene => Self::Update,
            Self::Last => Self::PostUpdate,
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    OnTwin,
    QueueVecs,
    ResMut,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    moment: Moment,
    way: Way,
    verb: Verb,
    subject: usize,
    object: usize,
}

/// A [`Verb::Mark`] that was carried out.
pub struct Mark {
    pub entity: vecs::Entity,
    pub bit: u64,
    in_bevy: bool,
    interval: Moment,
}

#[derive(Default)]
pub struct State {
    pub writes: Vec<Write>,
    pub entities: Vec<vecs::Entity>,
    /// The marks of this frame.
    pub marks: Vec<Mark>,
    /// The entities whose links were cut in this frame, which parts them from their twins' writes.
    pub cut: Vec<vecs::Entity>,
    next_bit: u32,
}

impl State {
    /// One of the latest entities, so that writes often collide.
    fn pick(&self, index: usize) -> vecs::Entity {
        self.entities[self.entities.len() - 1 - index % self.entities.len()]
    }

    /// Records a mark, and returns its bit. That is 0 once all are used up.
    fn mark(&mut self, entity: vecs::Entity, in_bevy: bool, moment: Moment) -> u64 {
        let bit = 1u64.checked_shl(self.next_bit).unwrap_or(0);
        self.next_bit += 1;
        self.marks.push(Mark {
            entity,
            bit,
            in_bevy,
            interval: moment.interval(),
        });
        bit
    }

    /// Whether the other side marked the same entity with no sync sure to come between.
    pub fn is_contested(&self, mark: &Mark) -> bool {
        self.marks.iter().any(|other| {
            (other.entity, other.interval) == (mark.entity, mark.interval)
                && other.in_bevy != mark.in_bevy
        })
    }
}

#[derive(Clone, Default)]
pub struct Script(Arc<Mutex<State>>);

impl Script {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn take(&self, moment: Moment) -> Vec<Write> {
        (self
            .state()
            .writes
            .extract_if(.., |write| write.moment == moment))
        .collect()
    }

    pub fn play_in_vecs<R: vecs::Relationship + Default>(&self, world: &mut vecs::World) {
        for write in self.take(Moment::VecsSystem) {
            self.write_vecs::<R>(world, write);
        }
    }

    pub fn play<R: vecs::Relationship + Default>(&self, bevy: &mut World, moment: Moment) {
        for write in self.take(moment) {
            match write.way {
                Way::OnTwin => self.write_bevy(bevy, write),
                Way::ResMut => self.write_vecs::<R>(&mut bevy.resource_mut::<VecsWorld>(), write),
                Way::QueueVecs => {
                    let script = self.clone();
                    (bevy.commands()).queue_vecs(move |world| script.write_vecs::<R>(world, write));
                    bevy.flush();
                }
            }
        }
    }

    fn write_vecs<R: vecs::Relationship + Default>(&self, world: &mut vecs::World, write: Write) {
        let mut state = self.state();
        let (subject, object) = (state.pick(write.subject), state.pick(write.object));
        match write.verb {
            Verb::Spawn => state.entities.push(spawn(world)),
            Verb::SetHealth => world.set(subject, Health(write.object as i32)),
            Verb::RemoveHealth => world.remove::<Health>(subject),
            Verb::SetX if world.has::<X>(subject) => {
                world.modify_quietly(subject, |x: &mut X| x.0 = write.object as f32);
            }
            Verb::SetX => world.set(subject, X(write.object as f32)),
            Verb::RemoveX => world.remove::<X>(subject),
            Verb::Reparent => world.set_target::<R>(subject, object),
            Verb::Orphan => world.remove::<R>(subject),
            Verb::End => world.destroy(subject),
            Verb::Cut => {
                world.cut_twin(subject);
                state.cut.push(subject);
            }
            Verb::Mark if world.has::<Marks>(subject) && world.has::<Tally>(subject) => {
                let bit = state.mark(subject, false, write.moment);
                world.modify(subject, |marks: &mut Marks| marks.0 |= bit);
                world.modify_quietly(subject, |tally: &mut Tally| tally.0 |= bit);
            }
            Verb::Mark => {}
            Verb::Borrow => {
                world.modify_quietly(subject, |_: &mut Marks| {});
                world.modify_quietly(subject, |_: &mut Tally| {});
                world.modify_quietly(subject, |_: &mut X| {});
            }
            Verb::AddBody => world.set(subject, Body),
            Verb::Extra => world.add_target::<Likes>(subject, object),
            Verb::OtherExtra => world.remove_target::<Likes>(subject, object),
            Verb::Request => world.request_twin(subject),
        }
    }

    fn write_bevy(&self, bevy: &mut World, write: Write) {
        let (mut state, world) = (self.state(), bevy.resource::<VecsWorld>());
        let is_twin = |&twin: &Entity| bevy.get::<Twin>(twin).is_some();
        let twin = |index| world.twin(state.pick(index)).filter(is_twin);
        let (Some(subject), object) = (twin(write.subject), twin(write.object)) else {
            return;
        };
        let entity = state.pick(write.subject);
        let mut twin = bevy.entity_mut(subject);
        match write.verb {
            Verb::Spawn => {
                let adopted = bevy.spawn((Adopt, Health(1), Marks(0), Gauge(0), ChildOf(subject)));
                state.entities.push(adopted.get::<Twin>().unwrap().entity());
            }
            Verb::SetHealth => _ = twin.insert(Health(write.object as i32)),
            Verb::RemoveHealth => _ = twin.remove::<Health>(),
            Verb::SetX => _ = twin.insert(Transform::from_xyz(write.object as f32, 0.0, 0.0)),
            Verb::RemoveX => _ = twin.remove::<Transform>(),
            Verb::Reparent => {
                _ = (object.filter(|&o| o != subject)).map(|o| twin.insert(ChildOf(o)))
            }
            Verb::Orphan => _ = twin.remove::<ChildOf>(),
            Verb::End => twin.despawn(),
            Verb::Cut => {
                twin.remove::<Twin>();
                state.cut.push(entity);
            }
            // An entity that was cut before its first sync never got these from its first twin.
            Verb::Mark | Verb::Borrow if !twin.contains::<Marks>() => {}
            Verb::Mark => {
                let bit = state.mark(entity, true, write.moment);
                twin.get_mut::<Marks>().unwrap().0 |= bit;
                twin.get_mut::<Gauge>().unwrap().0 |= bit;
            }
            Verb::Borrow => {
                twin.get_mut::<Marks>().unwrap().set_changed();
                twin.get_mut::<Gauge>().unwrap().set_changed();
            }
            Verb::AddBody => _ = twin.insert(Body),
            Verb::Extra => _ = twin.insert(Disabled),
            Verb::OtherExtra => _ = bevy.spawn_empty().add_child(subject),
            Verb::Request => {}
        }
    }
}

pub fn spawn(world: &mut vecs::World) -> vecs::Entity {
    world.spawn_with((Health(0), Marks(0), Tally(0)))
}

pub fn write() -> impl Strategy<Value = Write> {
    use {Moment::*, Verb::*};
    #[rustfmt::skip]
    let moments = &[
        BeforeFrame, BeforeFrame, BeforeFrame, First, PreUpdate, VecsSystem, VecsSystem, VecsSystem,
        PhaseSchedule, PhaseSchedule, FixedFirst, FixedPreUpdate, FixedUpdate, FixedPostUpdate,
        FixedLast, Update, Update, SpawnScene, PostUpdate, Last,
    ];
    #[rustfmt::skip]
    let verbs = &[
        Spawn, Spawn, SetHealth, RemoveHealth, SetX, RemoveX, Reparent, Reparent, Reparent, Orphan,
        End, Cut, Mark, Mark, Mark, Mark, Mark, Borrow, Borrow, Borrow, AddBody, Extra, OtherExtra,
        Request,
    ];
    let ways = &[Way::OnTwin, Way::OnTwin, Way::QueueVecs, Way::ResMut];
    (
        select(moments),
        select(ways),
        select(verbs),
        0..4usize,
        0..4usize,
    )
        .prop_map(|(moment, way, verb, subject, object)| Write {
            moment,
            way,
            verb,
            subject,
            object,
        })
}
