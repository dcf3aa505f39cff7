//! Scenes that last as long as a Bevy state.

use std::{any::Any, marker::PhantomData};

use bevy_app::App;
use bevy_ecs::{message::MessageCursor, prelude::*};
use bevy_state::state::{
    State, StateTransition, StateTransitionEvent, StateTransitionSystems, States,
    setup_state_transitions_in_world,
};
use disqualified::ShortName;

use super::{
    VecsWorld, VecsWorldExt,
    world::{Borrowable, NEEDS_PLUGIN, borrow},
};
use crate::vecs::{self, Outcome};

/// The [scene](vecs::Scene) of the present value of the state `S`, which this dereferences to. The
/// resource exists while that value [has one](super::VecsAppExt::add_vecs_scene), in `OnEnter` and
/// `OnExit` too.
#[derive(Resource, Debug, derive_more::Deref)]
pub struct StateScene<S: States> {
    #[deref]
    scene: vecs::Scene,
    state: PhantomData<S>,
}

type SetUp = Box<dyn FnMut(&mut vecs::World) -> vecs::Result + Send + Sync>;

/// The scenes of one type of state.
struct StateScenes<S: States> {
    set_ups: Vec<(S, SetUp)>,
    transitions: MessageCursor<StateTransitionEvent<S>>,
}

trait AnyStateScenes: Any + Send + Sync {
    /// A state is deeper than those that it is derived from.
    fn depth(&self) -> usize;
    fn leave(&mut self, bevy: &mut World);
    fn enter(&mut self, bevy: &mut World);
}

/// In the order of Bevy's `OnEnter`: a state comes before its sub-states and computed states.
/// Otherwise they are in the order in which their first scenes were added.
type AllScenes = Vec<Box<dyn AnyStateScenes>>;

pub(super) fn add<S: States, R: Outcome>(
    app: &mut App,
    state: S,
    mut set_up: impl FnMut(&mut vecs::World) -> R + Send + Sync + 'static,
) {
    assert!(
        app.world().contains_resource::<VecsWorld>(),
        "{NEEDS_PLUGIN}"
    );
    if !app.world().contains_resource::<Borrowable<AllScenes>>() {
        // Bevy would not order its sets in a schedule that it finds made.
        setup_state_transitions_in_world(app.world_mut());
        app.insert_resource(Borrowable::new(AllScenes::new()))
            .add_systems(
                StateTransition,
                follow_states
                    .after(StateTransitionSystems::TransitionSchedules)
                    .before(StateTransitionSystems::EnterSchedules)
                    .ambiguous_with_all(),
            );
    }
    let set_up: SetUp = Box::new(move |world| set_up(world).into_result());
    borrow(app.world_mut(), |_, all: &mut AllScenes| {
        let mut known = all.iter_mut().map(|scenes| &mut **scenes as &mut dyn Any);
        match known.find_map(|scenes| scenes.downcast_mut::<StateScenes<S>>()) {
            Some(scenes) => scenes.set_ups.push((state, set_up)),
            None => all.push(Box::new(StateScenes {
                set_ups: vec![(state, set_up)],
                transitions: MessageCursor::default(),
            })),
        }
        all.sort_by_key(|scenes| scenes.depth());
    });
}

fn follow_states(bevy: &mut World) {
    borrow(bevy, |bevy, all: &mut AllScenes| {
        all.iter_mut().rev().for_each(|scenes| scenes.leave(bevy));
        all.iter_mut().for_each(|scenes| scenes.enter(bevy));
    });
}

impl<S: States> AnyStateScenes for StateScenes<S> {
    fn depth(&self) -> usize {
        S::DEPENDENCY_DEPTH
    }

    fn leave(&mut self, bevy: &mut World) {
        // The same test as Bevy's for running `OnExit`.
        let has_left = (bevy.get_resource())
            .and_then(|messages| self.transitions.read(messages).last())
            .is_some_and(|last| last.exited != last.entered || last.allow_same_state_transitions);
        if has_left && let Some(left) = bevy.remove_resource::<StateScene<S>>() {
            bevy.with_vecs(|world| left.destroy(world));
        }
    }

    fn enter(&mut self, bevy: &mut World) {
        let state = bevy.get_resource::<State<S>>().map(State::get);
        let Some(state) = state.filter(|&state| {
            !bevy.contains_resource::<StateScene<S>>()
                && self.set_ups.iter().any(|entry| entry.0 == *state)
        }) else {
            return;
        };
        let state = state.clone();
        let name = format!("{}::{state:?}", ShortName::of::<S>());
        let scene = bevy.with_vecs(|world| world.scene(&name));
        bevy.insert_resource(StateScene::<S> {
            scene,
            state: PhantomData,
        });
        let set_up_all = |world: &mut vecs::World| {
            for (_, set_up) in self.set_ups.iter_mut().filter(|entry| entry.0 == state) {
                if let Err(error) = scene.enter(world, set_up).flatten() {
                    world.report(error);
                }
            }
        };
        VecsWorld::lend(bevy, |world| {
            world.run_set_up(scene.entity(), None, set_up_all)
        });
    }
}
