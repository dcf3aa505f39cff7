//! A steady frame allocates nothing, which a counting allocator shows.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    collections::VecDeque,
};

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_log::tracing::subscriber::{self, NoSubscriber};
use bevy_vecs::prelude::*;

use crate::support::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got the pointer from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Clone, Copy, Default)]
struct Burning;

#[derive(Resource, Default)]
struct Heard(usize);

/// Every frame moves, announces, tags, re-parents, spawns and destroys.
fn game(world: &mut vecs::World) {
    let parents = [(); 2].map(|()| world.spawn());
    let spawn = move |world: &mut vecs::World| world.spawn_child(parents[0], (X(0.0), Health(0)));
    let mut living: VecDeque<_> = (0..200).map(|_| spawn(world)).collect();
    world
        .component::<Burning>()
        .on_add(|_: &mut vecs::World, _| ());
    world.system("Move").each(|x: &mut X| x.0 += 1.0);
    world.system("Churn").run(move |world| {
        for _ in 0..10 {
            world.destroy(living.pop_front().unwrap());
            living.push_back(spawn(world));
        }
        world.add::<Burning>(living[50]);
        world.remove::<Burning>(living[40]);
        world.set_parent(living[60], parents[1]);
        world.set(living[70], Health(1));
        world.modify(living[80], |health: &mut Health| health.0 += 1);
    });
    let watcher = world.system("Watch").without(has::<Burning>());
    watcher
        .enter(|_: &X| ())
        .update(|_: &Health| ())
        .exit(|_: &Health| ());
    let ranks = world
        .system("Rank")
        .order_by(|a: &Health, b: &Health| a.0.cmp(&b.0));
    ranks.each(|_: &Health| ());
    let burning = world.query("Burning").with(has::<Burning>()).build();
    world
        .system("Search")
        .run(move |world| burning.for_each(world, |_: &X| ()));
}

fn allocations_in_frames(app: &mut App, frames: usize) -> usize {
    // Other tests install a subscriber, which would allocate for the spans of the `trace` feature.
    subscriber::with_default(NoSubscriber::new(), || {
        let before = ALLOCATIONS.get();
        (0..frames).for_each(|_| app.update());
        ALLOCATIONS.get() - before
    })
}

/// BRG-16, BRG-27, EXE-20
#[test]
fn a_steady_frame_allocates_nothing_mirrors_and_inboxes_included() {
    for mut app in [app(), fixed_app()] {
        app.add_vecs_module(game)
            .project(write_x)
            .mirror::<Health>(Flow::BothWays)
            .init_resource::<Heard>()
            .add_systems(
                Update,
                |mut inbox: Inbox<Health>, mut heard: ResMut<Heard>| {
                    heard.0 += inbox.read().count();
                },
            )
            .add_systems(Update, |mut healths: Query<&mut Health>| {
                healths
                    .iter_mut()
                    .take(3)
                    .for_each(|mut health| health.0 += 1);
            });
        assert!(allocations_in_frames(&mut app, 1000) > 0);
        let heard = app.world().resource::<Heard>().0;
        assert_eq!(allocations_in_frames(&mut app, 200), 0);
        assert!(app.world().resource::<Heard>().0 > heard);
    }
}
