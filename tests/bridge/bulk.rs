//! Many values at once, which a sync writes by sweeping Bevy's tables or by looking rows up.

use std::fmt::Debug;

use bevy_ecs::{component::Mutable, prelude::*};
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(storage = "SparseSet")]
struct Sparse(i32);

#[derive(Component)]
struct Glow;

/// Writes every `stride`th of 500 entities, in each of several states of Bevy's tables.
fn check<C>(make: fn(i32) -> C, stride: usize)
where
    C: Component<Mutability = Mutable> + Clone + Debug + PartialEq,
{
    let mut app = app();
    app.mirror::<C>(Flow::ToBevy);
    let mut entities: Vec<_> = (0..500)
        .map(|_| app.vecs().spawn_with((make(0),)))
        .collect();
    app.update();
    for round in 1..=5 {
        match round {
            // Two tables, both out of slot order.
            2 => (entities.iter().rev().step_by(7)).for_each(|&e| _ = app.twin_mut(e).insert(Glow)),
            3 => _ = app.twin_mut(entities[stride]).remove::<C>(),
            4 => (entities.drain(100..200)).for_each(|e| app.vecs().destroy(e)),
            5 => entities.extend((0..150).map(|_| app.vecs().spawn_with((make(0),)))),
            _ => {}
        }
        app.update();
        let before: Vec<_> = (entities.iter())
            .map(|&e| {
                app.on_twin::<C>(e)
                    .cloned()
                    .map(|c| (c, app.changed_at::<C>(e)))
            })
            .collect();
        for (index, &entity) in (0..).zip(&entities).step_by(stride) {
            // Some of the writes leave the value as it is.
            let value = if index % 90 == 89 {
                0
            } else {
                round * 1000 + index
            };
            app.vecs().set(entity, make(value));
        }
        app.update();
        for (&entity, before) in entities.iter().zip(before) {
            let value = app.vecs().get::<C>(entity).unwrap().clone();
            assert_eq!(app.on_twin(entity), Some(&value));
            assert_eq!(app.on_twin(entity).map(Twin::entity), Some(entity));
            if let Some((old, tick)) = before {
                assert_eq!(app.changed_at::<C>(entity) != tick, old != value);
            }
        }
        assert_eq!(app.vecs().twin_count(), entities.len());
    }
}

/// BRG-14, BRG-18
#[test]
fn exactly_the_changed_values_are_written_and_marked() {
    for stride in [1, 2, 89] {
        check(Health, stride);
        check(Sparse, stride);
    }
}

/// BRG-9
#[test]
fn twins_that_are_spawned_together_get_their_own_names() {
    let mut app = app();
    app.mirror::<Health>(Flow::ToBevy);
    let entities: Vec<_> = (0..40)
        .map(|n| app.vecs().spawn_with((Health(n),)))
        .collect();
    app.vecs().set_name(entities[20], "Ada");
    app.update();
    for (&entity, n) in entities.iter().zip(0..) {
        assert_eq!(app.on_twin(entity), Some(&Health(n)));
        assert_eq!(app.on_twin::<Name>(entity).is_some(), n == 20);
    }
}
