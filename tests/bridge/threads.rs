//! `par_each` on Bevy's task pool.

use std::time::Duration;

use bevy_transform::prelude::*;
use bevy_vecs::{prelude::*, vecs::Worker};

use crate::support::*;

const MEMBERS: usize = 5000;

#[derive(Debug, Default, PartialEq)]
struct Order(Vec<vecs::Entity>);

fn game(world: &mut vecs::World) {
    world.set_global(Order::default());
    world.spawn_batch((0..MEMBERS).map(|n| (X(n as f32),)));
    world
        .system("Step")
        .par_each(|worker: &mut Worker, entity, x: &mut X| {
            x.0 += 1.0;
            if x.0 % 7.0 == 0.0 {
                worker.queue(move |world| {
                    world.destroy(entity);
                    let heir = world.spawn_with((X(0.0),));
                    world.modify_global(|order: &mut Order| order.0.extend([entity, heir]));
                });
            }
        });
}

/// SYS-34, ENT-9, BRG-16
#[test]
fn threads_give_the_result_of_one_and_their_writes_are_mirrored() {
    let state = |world: &vecs::World| {
        let order = world
            .global::<Order>()
            .unwrap()
            .0
            .iter()
            .map(|e| e.to_bits());
        let values = world
            .entities()
            .filter_map(|e| Some((e.to_bits(), *world.get::<X>(e)?)));
        (Vec::from_iter(order), Vec::from_iter(values))
    };
    let mut app = app();
    app.add_vecs_module(game).project(write_x);
    let mut alone = vecs::World::new();
    alone.module(game);
    for _ in 0..4 {
        app.update();
        alone.progress(Duration::ZERO, FRAME).unwrap();
    }
    assert_eq!(state(app.vecs()), state(&alone));

    let world = app.world().resource::<VecsWorld>();
    let members: Vec<_> = world.entities().filter(|&e| world.has::<X>(e)).collect();
    assert_eq!(members.len(), MEMBERS);
    for member in members {
        let shown = app.on_twin::<Transform>(member).unwrap().translation.x;
        assert_eq!(shown, world.get::<X>(member).unwrap().0);
    }
}

/// SYS-34
#[test]
#[cfg(feature = "multi_threaded")]
fn members_are_visited_on_several_threads() {
    use std::{
        collections::HashSet,
        sync::{Arc, Condvar, Mutex},
        thread,
    };
    let seen = Arc::new((Mutex::new(HashSet::new()), Condvar::new()));
    let shared = seen.clone();
    let mut app = app();
    app.vecs().spawn_batch((0..MEMBERS).map(|_| (X(0.0),)));
    app.vecs().system("Meet").par_each(move |_: &X| {
        let (threads, arrival) = &*shared;
        let mut threads = threads.lock().unwrap();
        // The first thread waits for company, so that it cannot do all the work alone.
        if threads.insert(thread::current().id()) {
            arrival.notify_all();
            drop(arrival.wait_timeout_while(threads, Duration::from_secs(60), |t| t.len() < 2));
        }
    });
    app.update();
    assert!(seen.0.lock().unwrap().len() >= 2);
}
