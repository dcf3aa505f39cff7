//! Whole `App` frames of one game, written once for the plugin and once for Bevy alone. This file
//! holds the rules, which the two share.
//!
//! There are 50,000 entities of 12 kinds, and in each frame 1% are born and 1% die of age. Ships,
//! their two kinds of part and bullets are on screen: that fifth reaches `Transform`, with the parts
//! as children of their ship. Neither side propagates transforms. The systems run in this order:
//!
//! | Systems | Count | Work |
//! |---|--:|---|
//! | age, spawn | 2 | the deaths and births |
//! | afflict | 1 | tries a status tag on a random 1%, and takes off those of ten frames ago |
//! | hit | 1 | tries to damage a random 1%, and to promote one |
//! | burn, mend | 2 | change the health of the burning and of the shielded |
//! | move | 2 | move all but the stunned, on screen and off |
//! | think, follow | 12 | update the state of each kind; a part reads its ship's |
//! | wound, bar | 2 | react to a change of health, with a tag and with a value |
//! | armor, bounty | 2 | react to a change of level |
//! | statuses | 4 | react to each tag as it comes and goes |
//! | census | 12 | react to the births and deaths of each kind |

/// An array with an instance of a generic function for each of some kinds.
macro_rules! for_kinds {
    ($function:ident: $($kind:literal)*) => { [$($function::<$kind>),*] };
}

mod in_bevy;
mod in_vecs;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use bevy_ecs::component::Component;
use fastrand::Rng;

use crate::case::{Case, Library, Round};
use crate::checksum::SharedTally;
use crate::components::{Health, Position, Velocity};
use crate::inputs::{ENTITIES, position, rng, velocity};

pub const GAME_FRAME: Case = Case {
    name: "game_frame",
    work: "a whole `App` frame of [a game](#the-game) with 50,000 entities",
    unit: "frame",
    units_per_step: 1,
    round: Round::Repeated(10),
    sides: &[
        (Library::Vecs, in_vecs::side),
        (Library::Bevy, in_bevy::with_table_tags),
        (Library::Bevy, in_bevy::with_sparse_tags),
        (Library::Bevy, in_bevy::with_mixed_tags),
    ],
};

const POPULATION: usize = ENTITIES / 2;
/// How many are born, afflicted and hit in a frame.
const TURNOVER: usize = POPULATION / 100;
/// Lives are spread evenly up to this many frames, so the mean is 100.
const LONGEST_LIFE: u32 = 199;
const STATUS_FRAMES: usize = 10;

const SHIP: usize = 0;
const BULLET: usize = 1;
const TURRET: usize = 10;
const ENGINE: usize = 11;
/// The kinds that are born, in their proportions. With a ship's two parts, that makes 20 entities.
const DECK: [usize; 18] = [SHIP, BULLET, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9];
const PART_OFFSET: Position = Position { x: 0.0, y: 1.0 };

/// What one kind keeps for itself.
#[derive(Component, Clone, Copy, Hash)]
struct State<const KIND: usize>(u32);

/// The position of an entity that is not drawn.
#[derive(Component, Clone, Copy, Hash)]
struct OffScreen(Position);

/// The frames left to live.
#[derive(Component, Clone, Copy, Hash)]
struct Life(u32);

/// It seldom changes, so a summary tick spares Bevy most of the search.
#[derive(Component, Clone, Copy, Hash)]
#[component(summary_tick)]
struct Level(u32);

#[derive(Component, Clone, Copy, Hash)]
struct Armor(u32);

#[derive(Component, Clone, Copy, Hash)]
struct Bounty(u32);

#[derive(Component, Clone, Copy, Hash)]
struct HealthBar(u32);

#[derive(Component, Default)]
struct Status<const STATUS: usize>;

const BURNING: usize = 0;
const STUNNED: usize = 1;
const SHIELDED: usize = 2;
const WOUNDED: usize = 3;

const FULL_HEALTH: u32 = 100;

impl<const KIND: usize> State<KIND> {
    fn think(&mut self, life: &Life) {
        self.0 = (self.0 >> 1) + life.0;
    }

    fn follow(&mut self, ship: &State<SHIP>, offset: &mut Position) {
        self.0 = (self.0 >> 1) + ship.0;
        offset.x = self.0 as f32;
    }
}

/// Nothing dies of wounds, which keeps the population level.
fn hurt(health: &mut Health, damage: u32) {
    health.0 = health.0.checked_sub(damage).unwrap_or(FULL_HEALTH);
}

fn hit(health: &mut Health, armor: Armor) {
    hurt(health, 12 / (1 + armor.0));
}

fn mend(health: &mut Health) {
    health.0 = (health.0 + 1).min(FULL_HEALTH);
}

fn is_wounded(health: &Health) -> bool {
    health.0 < FULL_HEALTH - 10
}

fn bar(health: &Health) -> HealthBar {
    HealthBar(health.0 / 4)
}

fn armor(level: &Level) -> Armor {
    Armor(level.0)
}

fn bounty(level: &Level) -> Bounty {
    Bounty(10 + level.0 * 5)
}

/// An entity that is to be spawned.
#[derive(Clone, Copy)]
struct Birth {
    kind: usize,
    serial: usize,
    life: u32,
}

impl Birth {
    /// Its components. `place` is a [`Position`] on screen, and an [`OffScreen`] elsewhere.
    fn components<Place, const KIND: usize>(
        self,
        place: impl FnOnce(Position) -> Place,
    ) -> (
        Place,
        Velocity,
        Life,
        Health,
        HealthBar,
        Level,
        Armor,
        Bounty,
        State<KIND>,
    ) {
        let (health, level) = (Health(FULL_HEALTH), Level(0));
        (
            place(position(self.serial)),
            velocity(self.serial),
            Life(self.life),
            health,
            bar(&health),
            level,
            armor(&level),
            bounty(&level),
            State(0),
        )
    }
}

/// Makes the game's random choices, the same on each side. `E` is the side's handle.
struct Director<E> {
    rng: Rng,
    born: usize,
    /// The latest births, oldest first. Some have died since.
    recent: VecDeque<E>,
    /// The statuses that are in force, with the oldest first.
    afflictions: VecDeque<(E, usize)>,
}

impl<E: Copy> Director<E> {
    fn new() -> Self {
        Self {
            rng: rng(),
            born: 0,
            recent: VecDeque::new(),
            afflictions: VecDeque::new(),
        }
    }

    /// Spawns the survivors of earlier frames, so that the game starts in its steady state.
    fn populate(&mut self, mut spawn: impl FnMut(Birth) -> E) {
        for age in (0..LONGEST_LIFE).rev() {
            self.spawn_aged(age, &mut spawn);
        }
    }

    fn spawn(&mut self, spawn: impl FnMut(Birth) -> E) {
        let known = self.recent.len();
        self.spawn_aged(0, spawn);
        self.recent.drain(..self.recent.len() - known);
    }

    fn spawn_aged(&mut self, age: u32, mut spawn: impl FnMut(Birth) -> E) {
        for _ in 0..TURNOVER * DECK.len() / (DECK.len() + 2) {
            let kind = DECK[self.rng.usize(..DECK.len())];
            let life = self.rng.u32(1..=LONGEST_LIFE).saturating_sub(age);
            if life > 0 {
                let serial = self.born;
                self.born += 1;
                self.recent.push_back(spawn(Birth { kind, serial, life }));
            }
        }
    }

    fn someone(&mut self) -> E {
        self.recent[self.rng.usize(..self.recent.len())]
    }

    /// Calls `set` with an entity, a status, and whether the entity is to have it from now on.
    fn afflict(&mut self, mut set: impl FnMut(E, usize, bool)) {
        if self.afflictions.len() == STATUS_FRAMES * TURNOVER {
            for (entity, status) in self.afflictions.drain(..TURNOVER) {
                set(entity, status, false);
            }
        }
        for _ in 0..TURNOVER {
            let (entity, status) = (self.someone(), self.rng.usize(BURNING..=SHIELDED));
            self.afflictions.push_back((entity, status));
            set(entity, status, true);
        }
    }
}

/// A [`Director`] that several systems hold.
#[derive(Clone)]
struct SharedDirector<E>(Arc<Mutex<Director<E>>>);

impl<E: Copy> SharedDirector<E> {
    fn new() -> Self {
        Self(Arc::new(Mutex::new(Director::new())))
    }

    fn lock(&self) -> MutexGuard<'_, Director<E>> {
        self.0.lock().expect("no system should have panicked")
    }
}

/// What the systems that react to enters and exits have seen.
#[derive(Default)]
struct Records(Vec<SharedTally>);

impl Records {
    /// Returns a function that adds to a new total.
    fn open(&mut self) -> impl Fn(u32) + Send + Sync + use<> {
        let total = SharedTally::default();
        self.0.push(total.clone());
        move |amount| total.update(|total| total.add(amount))
    }

    fn totals(&self) -> Vec<crate::checksum::Tally> {
        self.0.iter().map(SharedTally::get).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_population_is_level_and_a_fifth_is_on_screen() {
        let mut births = Vec::new();
        Director::new().populate(|birth| births.push(birth));
        let size = |birth: &Birth| if birth.kind == SHIP { 3.0 } else { 1.0 };
        let share = |keep: fn(&&Birth) -> bool| {
            births.iter().filter(keep).map(size).sum::<f64>() / POPULATION as f64
        };
        approx::assert_relative_eq!(share(|_| true), 1.0, max_relative = 0.05);
        approx::assert_relative_eq!(share(|b| b.kind <= BULLET), 0.2, max_relative = 0.1);
        approx::assert_relative_eq!(share(|b| b.life <= 10), 0.1, max_relative = 0.2);
    }
}
