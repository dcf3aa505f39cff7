//! The game in Bevy alone. Loops are contiguous where the storage allows it, exclusive systems spare
//! it most commands, observers hear of enters and exits, and change ticks find the updates.

use bevy_app::{App, PostUpdate, Update};
use bevy_ecs::change_detection::ContiguousRef;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use super::*;
use crate::cases::{with_app, with_bevy};
use crate::checksum::Checksum;
use crate::side::{Fixture, Side};

#[derive(Component, Default)]
#[component(storage = "SparseSet")]
struct Sparse<const STATUS: usize>;

trait Tag: Component + Default {}

impl<T: Component + Default> Tag for T {}

pub fn with_table_tags() -> Side {
    side::<Status<BURNING>, Status<STUNNED>, Status<SHIELDED>, Status<WOUNDED>>()
}

pub fn with_sparse_tags() -> Side {
    side::<Sparse<BURNING>, Sparse<STUNNED>, Sparse<SHIELDED>, Sparse<WOUNDED>>()
}

/// Only the tag that the longest loops ask about is in the tables.
pub fn with_mixed_tags() -> Side {
    side::<Sparse<BURNING>, Status<STUNNED>, Sparse<SHIELDED>, Sparse<WOUNDED>>()
}

fn side<Burning: Tag, Stunned: Tag, Shielded: Tag, Wounded: Tag>() -> Side {
    let mut app = with_app::native();
    let director = SharedDirector::new();
    let [births, afflictions, hits] = [(); 3].map(|()| director.clone());
    let setters = [
        set_status::<Burning>,
        set_status::<Stunned>,
        set_status::<Shielded>,
    ];
    let systems = (
        age,
        move |world: &mut World| births.lock().spawn(|birth| spawn(world, birth)),
        move |world: &mut World| {
            (afflictions.lock())
                .afflict(|entity, status, is_on| setters[status](world, entity, is_on));
        },
        move |victims: Query<(&mut Health, &Armor)>, levels: Query<&mut Level>| {
            hit_some(&mut hits.lock(), victims, levels);
        },
        |mut burning: Query<&mut Health, With<Burning>>| {
            burning
                .iter_mut()
                .for_each(|mut health| hurt(&mut health, 2));
        },
        |mut shielded: Query<&mut Health, With<Shielded>>| {
            shielded.iter_mut().for_each(|mut health| mend(&mut health));
        },
        |movers: Movers<Position, Stunned>| advance(movers, |at| at),
        |movers: Movers<OffScreen, Stunned>| advance(movers, |at| &mut at.0),
        (think::<0>, think::<1>, think::<2>, think::<3>, think::<4>),
        (think::<5>, think::<6>, think::<7>, think::<8>, think::<9>),
        (follow::<TURRET>, follow::<ENGINE>),
        wound::<Wounded>,
        show_health,
        |levels: Query<(Ref<Level>, &mut Armor)>| follow_level(levels, armor),
        |levels: Query<(Ref<Level>, &mut Bounty)>| follow_level(levels, bounty),
    );
    app.add_systems(Update, systems.chain())
        .add_systems(PostUpdate, copy_positions);

    let mut records = Records::default();
    for add in [
        status::<Burning>,
        status::<Stunned>,
        status::<Shielded>,
        status::<Wounded>,
    ] {
        add(&mut app, &mut records);
    }
    for add in for_kinds!(census: 0 1 2 3 4 5 6 7 8 9 10 11) {
        add(&mut app, &mut records);
    }
    (director.lock()).populate(|birth| spawn(app.world_mut(), birth));
    frames(app, records)
}

fn frames(app: App, records: Records) -> Side {
    Fixture::new(with_app::started(app))
        .step(|app, _| app.update())
        .checksum(move |app| {
            let shown = (with_app::transforms(app), with_app::families(app));
            checksum(app.world_mut()).and((shown, records.totals()))
        })
}

fn spawn(world: &mut World, birth: Birth) -> Entity {
    fn off_screen<const KIND: usize>(world: &mut World, birth: Birth) -> Entity {
        world.spawn(birth.components::<_, KIND>(OffScreen)).id()
    }

    match birth.kind {
        SHIP => {
            let part = with_bevy::placed(PART_OFFSET);
            let parts = children![(part, State::<TURRET>(0)), (part, State::<ENGINE>(0))];
            let ship = birth.components::<_, SHIP>(with_bevy::placed);
            world.spawn((ship, parts)).id()
        }
        BULLET => (world.spawn(birth.components::<_, BULLET>(with_bevy::placed))).id(),
        kind => for_kinds!(off_screen: 2 3 4 5 6 7 8 9)[kind - 2](world, birth),
    }
}

fn set_status<T: Tag>(world: &mut World, entity: Entity, is_on: bool) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        if is_on {
            entity.insert(T::default());
        } else {
            entity.remove::<T>();
        }
    }
}

fn age(mut lives: Query<(Entity, &mut Life)>, mut commands: Commands) {
    for (entities, mut lives) in lives.contiguous_iter_mut().expect("it should be in tables") {
        for (&entity, life) in entities.iter().zip(lives.iter_mut()) {
            life.0 -= 1;
            if life.0 == 0 {
                commands.entity(entity).despawn();
            }
        }
    }
}

fn hit_some(
    director: &mut Director<Entity>,
    mut victims: Query<(&mut Health, &Armor)>,
    mut levels: Query<&mut Level>,
) {
    for _ in 0..TURNOVER {
        if let Ok((mut health, &armor)) = victims.get_mut(director.someone()) {
            hit(&mut health, armor);
        }
    }
    if let Ok(mut level) = levels.get_mut(director.someone()) {
        level.0 += 1;
    }
}

type Movers<'w, 's, Place, Stunned> =
    Query<'w, 's, (&'static mut Place, &'static Velocity), Without<Stunned>>;

/// A filter on a sparse set rules out contiguous iteration.
fn advance<Place: Component<Mutability = Mutable>, Stunned: Tag>(
    mut movers: Movers<Place, Stunned>,
    position: impl Fn(&mut Place) -> &mut Position,
) {
    if let Ok(tables) = movers.contiguous_iter_mut() {
        for (mut places, velocities) in tables {
            for (place, velocity) in places.iter_mut().zip(velocities) {
                position(place).advance(velocity);
            }
        }
        return;
    }
    (movers.iter_mut()).for_each(|(mut place, velocity)| position(&mut place).advance(velocity));
}

fn think<const KIND: usize>(mut thinkers: Query<(&mut State<KIND>, &Life)>) {
    let tables = thinkers.contiguous_iter_mut();
    for (mut states, lives) in tables.expect("both components should be in tables") {
        for (state, life) in states.iter_mut().zip(lives) {
            state.think(life);
        }
    }
}

fn follow<const KIND: usize>(
    mut parts: Query<(&mut State<KIND>, &mut Position, &ChildOf)>,
    ships: Query<&State<SHIP>>,
) {
    parts.iter_mut().for_each(|(mut state, mut offset, ship)| {
        let ship = ships.get(ship.parent()).expect("a part should have a ship");
        state.follow(ship, &mut offset);
    });
}

fn wound<Wounded: Tag>(
    changed: Query<(Entity, &Health, Has<Wounded>), Changed<Health>>,
    mut commands: Commands,
) {
    changed.iter().for_each(|(entity, health, was_wounded)| {
        let is_on = is_wounded(health);
        if is_on != was_wounded {
            commands.queue(move |world: &mut World| set_status::<Wounded>(world, entity, is_on));
        }
    });
}

fn show_health(mut changed: Query<(&Health, &mut HealthBar), Changed<Health>>) {
    (changed.iter_mut()).for_each(|(health, mut shown)| *shown = bar(health));
}

fn follow_level<T: Component<Mutability = Mutable>>(
    mut rows: Query<(Ref<Level>, &mut T)>,
    derive: impl Fn(&Level) -> T,
) {
    let tables = rows.contiguous_iter_mut();
    for (levels, mut derived) in tables.expect("both components should be in tables") {
        let (levels, ticks) = ContiguousRef::split(levels);
        if ticks.summary_tick_is_changed() == Some(true) {
            // Writing the whole table is quicker than finding the rows, and gives the same values.
            for (level, derived) in levels.iter().zip(derived.iter_mut()) {
                *derived = derive(level);
            }
        }
    }
}

/// Nearly all that is on screen moves, so it does not pay to look for changes.
fn copy_positions(mut shown: Query<(&Position, &mut Transform)>) {
    let tables = shown.contiguous_iter_mut();
    for (positions, mut transforms) in tables.expect("both components should be in tables") {
        for (position, transform) in positions.iter().zip(transforms.iter_mut()) {
            with_app::project(position, transform);
        }
    }
}

fn status<T: Tag>(app: &mut App, records: &mut Records) {
    let (began, ended) = (records.open(), records.open());
    app.add_observer(move |_: On<Add<T>>| began(1))
        .add_observer(move |_: On<Remove<T>>| ended(1));
}

fn census<const KIND: usize>(app: &mut App, records: &mut Records) {
    let (born, died) = (records.open(), records.open());
    let exit = move |exit: On<Remove<State<KIND>>>, states: Query<&State<KIND>>| {
        died(states.get(exit.entity).expect("it is not yet removed").0);
    };
    app.add_observer(move |_: On<Add<State<KIND>>>| born(1))
        .add_observer(exit);
}

fn checksum(world: &mut World) -> Checksum {
    fn states<const KIND: usize>(world: &mut World) -> Checksum {
        Checksum::of(world.query::<&State<KIND>>().iter(world))
    }

    let states = for_kinds!(states: 0 1 2 3 4 5 6 7 8 9 10 11).map(|states| states(world));
    let mut values = world.query::<(
        (Option<&Position>, Option<&OffScreen>),
        (&Life, &Health, &HealthBar, &Armor, &Bounty),
    )>();
    Checksum::of(values.iter(world)).and(states)
}
