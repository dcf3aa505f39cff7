//! A bad network.

use std::collections::{BTreeMap, BTreeSet};

use bevy_vecs::vecs::{ChildOf, Key, Predicate, Relationship, SaveFormat, Saved};
use fastrand::Rng;

use crate::support::*;

/// NET-20
#[test]
fn a_value_that_overtakes_a_spawn_is_not_lost() {
    let mut game = Game::pair();
    let ship = (game.world()).spawn_with((Networked, Label(1), Health(0), Motto("old".into())));
    game.step();
    game.client().link().down.stalled = vec![channel::UPDATES];
    game.spawn(2);
    game.world().set(ship, Health(1));
    game.run(3);
    game.world().set(ship, Motto("new".into()));
    game.run(3);
    game.client().link().down.stalled.clear();
    game.run(3);
    assert_eq!(game.client().get(1), Some(Health(1)));
    assert_eq!(game.client().get(1), Some(Motto("new".into())));
    assert_eq!(game.step_tapped(), b"", "all should have been acknowledged");
}

/// NET-20
#[test]
fn a_repeat_of_a_value_is_no_event() {
    let mut game = Game::pair();
    let ship = game.world().spawn_with((Networked, Health(0)));
    game.step();
    let sets = log_sets::<Health>(game.client().world());
    game.weather.delay = 6;
    game.world().set(ship, Health(1));
    game.run(SECOND);
    assert_eq!(sets.take(), [Health(1)]);
}

/// A fifth of all packets are lost, and the rest take 200 ms or more.
const STORM: Weather = Weather {
    loss: 0.2,
    repeats: 0.2,
    delay: 6,
    jitter: 4,
};
const CLIENTS: usize = 3;

/// An entity's networked values, with labels in place of handles. Handles out of view are left out.
#[derive(Clone, Debug, PartialEq)]
struct State {
    health: Option<Health>,
    motto: Option<Motto>,
    height: Option<Height>,
    squad: Option<Vec<Option<u32>>>,
    follows: Option<(Follows, BTreeSet<u32>)>,
    likes: Option<(Likes, BTreeSet<u32>)>,
    parent: Option<(ChildOf, BTreeSet<u32>)>,
}

type Labels = BTreeMap<Entity, u32>;

fn edges<R: Relationship + Clone>(
    world: &World,
    source: Entity,
    labels: &Labels,
) -> Option<(R, BTreeSet<u32>)> {
    let targets = world.targets::<R>(source).filter_map(|e| labels.get(&e));
    let targets: BTreeSet<_> = targets.copied().collect();
    Some((world.get::<R>(source)?.clone(), targets)).filter(|(_, targets)| !targets.is_empty())
}

fn states(world: &mut World, view: Predicate) -> BTreeMap<u32, State> {
    let members = world.filter(has::<Networked>() & view).iter(world);
    let labels: Labels = (members.map(|e| (e, world.get::<Label>(e).unwrap().0))).collect();
    let label = |member: &(u8, Entity)| labels.get(&member.1).copied();
    let state = |e| State {
        health: world.get(e).cloned(),
        motto: world.get(e).cloned(),
        height: world.get(e).cloned(),
        squad: (world.get::<Squad>(e)).map(|s| s.members.iter().flatten().map(label).collect()),
        follows: edges(world, e, &labels),
        likes: edges(world, e, &labels),
        parent: edges(world, e, &labels),
    };
    let states: BTreeMap<_, _> = labels.iter().map(|(&e, &l)| (l, state(e))).collect();
    assert_eq!(states.len(), labels.len(), "a label should be there once");
    states
}

/// What a client holds of an entity, apart from handles and what is interpolated.
type Values = (Option<Health>, Option<Motto>);

/// All that one connection has been allowed to see, and how far through it the client is.
#[derive(Default)]
struct History {
    /// For each server frame.
    views: Vec<BTreeMap<u32, Values>>,
    /// The earliest of those whose entities the client's can be.
    frame: usize,
    /// The same for each entity's values.
    frames: BTreeMap<u32, usize>,
}

impl History {
    /// Checks that the client holds the entities of one frame, each with the values of one frame,
    /// and that none of those frames is earlier than at the last check.
    fn check(&mut self, held: &BTreeMap<u32, State>) {
        let mut frames = self.frame..self.views.len();
        let frame = frames.find(|&frame| self.views[frame].keys().eq(held.keys()));
        self.frame = frame.expect("the client should hold one of its views");
        for (&label, state) in held {
            let values = (state.health.clone(), state.motto.clone());
            let last = self.frames.entry(label).or_default();
            let frame =
                (*last..self.views.len()).find(|&f| self.views[f].get(&label) == Some(&values));
            *last = frame.unwrap_or_else(|| panic!("{label} should not have {values:?}"));
        }
    }
}

struct Trial {
    game: Game,
    rng: Rng,
    /// Every label and value is a number that is used once.
    counter: u32,
    saved: Option<Saved>,
    histories: [History; CLIENTS],
    /// The labels that each client's system has seen enter and not exit.
    entered: [BTreeSet<String>; CLIENTS],
    events: Vec<Log<String>>,
    /// How many entities the checks have looked at.
    checked: usize,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut game = Game::new(|_| {});
        (game.weather, game.rng) = (STORM, Rng::with_seed(!seed));
        let add_client = |_| {
            let index = game.add_client(|_| {});
            game.connect(index);
            log_labels(game.clients[index].world())
        };
        Self {
            events: (0..CLIENTS).map(add_client).collect(),
            game,
            rng: Rng::with_seed(seed),
            counter: 0,
            saved: None,
            histories: Default::default(),
            entered: Default::default(),
            checked: 0,
        }
    }

    fn random_view(&mut self) -> View {
        let zone = self.rng.u32(..3);
        let in_zone = move |world: &World, e| world.get::<Secret>(e).is_some_and(|s| s.0 == zone);
        View::new(match self.rng.u8(..6) {
            0 => true.into(),
            1 => has::<Health>(),
            2 => !has::<Secret>(),
            3 => vecs::parent(has::<Health>()) | has::<Motto>(),
            4 => !vecs::target::<Follows>(has::<Secret>()),
            _ => vecs::test([Key::of::<Secret>()], in_zone),
        })
    }

    fn write(&mut self) {
        self.counter += 1;
        let (n, rng, world) = (self.counter, &mut self.rng, self.game.world());
        let all: Vec<_> = world.filter(has::<Label>()).iter(world).collect();
        if all.len() < 4 || rng.usize(..150) >= 120 + all.len() {
            world.spawn_with((Networked, Label(n), Health(n as i32), Motto(n.to_string())));
            return;
        }
        let [a, b] = [(); 2].map(|()| all[rng.usize(..all.len())]);
        match rng.u8(..28) {
            0 => world.destroy(a),
            1 => world.remove::<Networked>(a),
            2..=4 => world.set(a, Networked),
            5..=7 => world.set(a, Health(n as i32)),
            8..=10 => _ = world.modify_quietly(a, |health: &mut Health| health.0 = n as i32),
            11..=14 => world.set(a, Motto(n.to_string())),
            15 => world.remove::<Health>(a),
            16 => world.set(a, Height(n as f32)),
            17 => world.set(a, Secret(n % 3)),
            18 => world.remove::<Secret>(a),
            19 => {
                let members = vec![Some((0, a)), Some((1, b))];
                world.set(a, Squad { members });
            }
            20 => world.relate(a, Follows { distance: n }, b),
            21 => world.remove::<Follows>(a),
            22 => world.add_target::<Likes>(a, b),
            23 if world.has::<Likes>(a) => world.set(a, Likes(n)),
            24 => world.remove_target::<Likes>(a, world.target::<Likes>(a).unwrap_or(b)),
            25 => world.remove_parent(a),
            // The world refuses a cycle.
            _ => _ = world.try_set_parent(a, b),
        }
    }

    /// Changes a client's view, or has it go or come back.
    fn disturb(&mut self, index: usize) {
        let (view, n) = (self.random_view(), self.counter + 1);
        let Some(connection) = self.game.connection(index) else {
            if self.game.clients[index].link.is_none() && self.rng.u8(..10) == 0 {
                self.reconnect(index);
            }
            return;
        };
        let world = self.game.world();
        match self.rng.u32(..600) {
            _ if world.get(connection) == Some(&View::default()) => world.set(connection, view),
            0 => self.game.cut(index),
            1 => world.close_connection(connection, "goodbye"),
            2 => self.game.clients[index].world().leave_server(),
            3..10 => _ = world.spawn_child(connection, (Networked, Label(n))),
            10..30 => world.set(connection, view),
            _ => {}
        }
        self.counter = n;
    }

    fn reconnect(&mut self, index: usize) {
        self.game.step_client(index);
        self.game.connect(index);
        self.histories[index] = History::default();
    }

    fn view_of(&mut self, index: usize) -> Option<BTreeMap<u32, State>> {
        let (connection, world) = (self.game.connection(index)?, self.game.world());
        let view = world.get::<View>(connection)?.0.clone();
        Some(states(world, view))
    }

    fn step(&mut self) {
        self.game.step();
        for index in 0..CLIENTS {
            if let Some(view) = self.view_of(index) {
                let values = view.into_iter().map(|(l, s)| (l, (s.health, s.motto)));
                self.histories[index].views.push(values.collect());
            }
            let client = &mut self.game.clients[index];
            let held = states(client.world(), true.into());
            if client.status() == ConnectionStatus::Ready {
                self.histories[index].check(&held);
                self.checked += held.len();
            }
            let entered = &mut self.entered[index];
            for event in self.events[index].take() {
                let is_paired = match event.split_at(1) {
                    ("+", label) => entered.insert(label.into()),
                    (_, label) => entered.remove(label),
                };
                assert!(is_paired, "{event} should not come twice in a row");
            }
            assert_eq!(*entered, held.keys().map(u32::to_string).collect());
        }
    }

    fn play(mut self) {
        for frame in 0..300 {
            (0..self.rng.u8(..8)).for_each(|_| self.write());
            (0..CLIENTS).for_each(|index| self.disturb(index));
            let world = self.game.world();
            match (frame, &self.saved) {
                (100, _) => self.saved = Some(world.save(SaveFormat::Binary).unwrap()),
                (200, Some(saved)) => _ = world.resume(saved.bytes()).unwrap(),
                _ => {}
            }
            self.step();
        }
        // The writes stop, but the storm does not.
        for _ in 0..8 * SECOND {
            for index in 0..CLIENTS {
                if self.game.clients[index].link.is_none() {
                    self.reconnect(index);
                }
                if let Some(connection) = self.game.connection(index)
                    && self.game.world().get(connection) == Some(&View::default())
                {
                    self.game.world().set(connection, View::new(true));
                }
            }
            self.step();
        }
        for index in 0..CLIENTS {
            let held = states(self.game.clients[index].world(), true.into());
            assert_eq!(Some(held), self.view_of(index));
        }
        assert!(self.checked > 1000, "the views should not have been empty");
        for reason in self.game.reasons() {
            use CloseReason::*;
            assert!(matches!(reason, Lost | Left | Server(_)), "{reason}");
        }
    }
}

/// NET-5, NET-6, NET-7, NET-12, NET-14, NET-15, NET-16, NET-20, NET-23
///
/// `NET_SEEDS=1000` plays more games.
#[test]
fn under_random_play_on_a_bad_network_each_client_follows_its_view() {
    let seeds = std::env::var("NET_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        Trial::new(seed).play();
    }
}
