//! The game as vecs systems, with positions and the hierarchy mirrored to Bevy.

use bevy_vecs::vecs::{ChildOf, Entity, Parent, World, has};
use bevy_vecs::{VecsAppExt, VecsWorld};

use super::*;
use crate::cases::with_app;
use crate::checksum::Checksum;
use crate::side::{Fixture, Side};

pub fn side() -> Side {
    let mut app = with_app::with_plugin();
    app.project(with_app::project).mirror_hierarchy::<ChildOf>();
    let world = &mut **app.world_mut().resource_mut::<VecsWorld>().into_inner();
    let director = SharedDirector::new();
    let mut records = Records::default();
    add_actions(world, &director);
    add_reactions(world, &mut records);
    director.lock().populate(|birth| spawn(world, birth));

    Fixture::new(with_app::started(app))
        .step(|app, _| app.update())
        .checksum(move |app| {
            let shown = (with_app::transforms(app), with_app::families(app));
            checksum(app.world().resource::<VecsWorld>()).and((shown, records.totals()))
        })
}

fn spawn(world: &mut World, birth: Birth) -> Entity {
    fn off_screen<const KIND: usize>(world: &mut World, birth: Birth) -> Entity {
        world.spawn_with(birth.components::<_, KIND>(OffScreen))
    }

    match birth.kind {
        SHIP => {
            let ship = world.spawn_with(birth.components::<_, SHIP>(|at| at));
            world.spawn_child(ship, (PART_OFFSET, State::<TURRET>(0)));
            world.spawn_child(ship, (PART_OFFSET, State::<ENGINE>(0)));
            ship
        }
        BULLET => world.spawn_with(birth.components::<_, BULLET>(|at| at)),
        kind => for_kinds!(off_screen: 2 3 4 5 6 7 8 9)[kind - 2](world, birth),
    }
}

fn set_status<const STATUS: usize>(world: &mut World, entity: Entity, is_on: bool) {
    if is_on {
        world.add::<Status<STATUS>>(entity);
    } else {
        world.remove::<Status<STATUS>>(entity);
    }
}

fn add_actions(world: &mut World, director: &SharedDirector<Entity>) {
    fn think<const KIND: usize>(world: &mut World) {
        (world.system("Think")).each(|(state, life): (&mut State<KIND>, &Life)| state.think(life));
    }

    fn follow<const KIND: usize>(world: &mut World) {
        world.system("Follow").each(
            |(state, offset, ship): (&mut State<KIND>, &mut Position, Parent<&State<SHIP>>)| {
                state.follow(ship.expect("a part should have a ship"), offset);
            },
        );
    }

    world
        .system("Age")
        .each(|world: &mut World, entity, life: &mut Life| {
            life.0 -= 1;
            if life.0 == 0 {
                world.destroy(entity);
            }
        });

    let [births, afflictions, hits] = [(); 3].map(|()| director.clone());
    (world.system("Spawn")).run(move |world| births.lock().spawn(|birth| spawn(world, birth)));
    world.system("Afflict").run(move |world| {
        afflictions.lock().afflict(|entity, status, is_on| {
            for_kinds!(set_status: 0 1 2)[status](world, entity, is_on);
        });
    });
    world.system("Hit").run(move |world| {
        let mut director = hits.lock();
        for _ in 0..TURNOVER {
            let victim = director.someone();
            if let Some(&armor) = world.get::<Armor>(victim) {
                world.modify(victim, |health| hit(health, armor));
            }
        }
        world.modify(director.someone(), |level: &mut Level| level.0 += 1);
    });

    let burning = world.system("Burn").with(has::<Status<BURNING>>());
    burning.each(|world: &mut World, entity, health: &mut Health| {
        hurt(health, 2);
        world.modified::<Health>(entity);
    });
    let shielded = world.system("Mend").with(has::<Status<SHIELDED>>());
    shielded.each(|world: &mut World, entity, health: &mut Health| {
        mend(health);
        world.modified::<Health>(entity);
    });

    let stunned = has::<Status<STUNNED>>;
    (world.system("Move").without(stunned()))
        .each(|(at, velocity): (&mut Position, &Velocity)| at.advance(velocity));
    (world.system("Move off screen").without(stunned()))
        .each(|(at, velocity): (&mut OffScreen, &Velocity)| at.0.advance(velocity));

    for add in for_kinds!(think: 0 1 2 3 4 5 6 7 8 9) {
        add(world);
    }
    follow::<TURRET>(world);
    follow::<ENGINE>(world);
}

fn add_reactions(world: &mut World, records: &mut Records) {
    fn status<const STATUS: usize>(world: &mut World, records: &mut Records) {
        let (began, ended) = (records.open(), records.open());
        (world.system("Status").with(has::<Status<STATUS>>()))
            .enter(move |_: Entity| began(1))
            .exit(move |_: Entity| ended(1));
    }

    fn census<const KIND: usize>(world: &mut World, records: &mut Records) {
        let (born, died) = (records.open(), records.open());
        (world.system("Census").with(has::<State<KIND>>()))
            .enter(move |_: Entity| born(1))
            .exit(move |state: &State<KIND>| died(state.0));
    }

    world
        .system("Wound")
        .update(|world: &mut World, entity, health: &Health| {
            if is_wounded(health) != world.has::<Status<WOUNDED>>(entity) {
                set_status::<WOUNDED>(world, entity, is_wounded(health));
            }
        });
    (world.system("Bar")).update(|(health, shown): (&Health, &mut HealthBar)| *shown = bar(health));
    (world.system("Armor")).update(|(level, worn): (&Level, &mut Armor)| *worn = armor(level));
    (world.system("Bounty")).update(|(level, due): (&Level, &mut Bounty)| *due = bounty(level));
    for add in for_kinds!(status: 0 1 2 3) {
        add(world, records);
    }
    for add in for_kinds!(census: 0 1 2 3 4 5 6 7 8 9 10 11) {
        add(world, records);
    }
}

fn checksum(world: &World) -> Checksum {
    fn states<const KIND: usize>(world: &World) -> Checksum {
        Checksum::of(world.entities().filter_map(|e| world.get::<State<KIND>>(e)))
    }

    let values = |entity| {
        let place = (
            world.get::<Position>(entity),
            world.get::<OffScreen>(entity),
        );
        let stats: (&Life, &Health, &HealthBar, &Armor, &Bounty) = (
            world.get(entity)?,
            world.get(entity)?,
            world.get(entity)?,
            world.get(entity)?,
            world.get(entity)?,
        );
        Some((place, stats))
    };
    let states = for_kinds!(states: 0 1 2 3 4 5 6 7 8 9 10 11).map(|states| states(world));
    Checksum::of(world.entities().filter_map(values)).and(states)
}
