//! Relationships that are mirrored with Bevy's `ChildOf`.

use approx::assert_relative_eq;
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

/// Its sources outlive their target.
#[derive(Default)]
struct DrawnIn;
impl vecs::Relationship for DrawnIn {}

/// An app that mirrors `R`, with entities that have twins and no edges.
fn scene<R: vecs::Relationship + Default, const N: usize>() -> (App, [vecs::Entity; N]) {
    let mut app = app_with(VecsPlugin);
    app.mirror_hierarchy::<R>();
    let entities = [(); N].map(|()| app.adopt(()).0);
    app.update();
    (app, entities)
}

fn bevy_parent(app: &App, child: vecs::Entity) -> Option<Entity> {
    app.on_twin(child).map(ChildOf::parent)
}

fn adopt_in_bevy(app: &mut App, child: vecs::Entity, parent: vecs::Entity) {
    let parent = app.twin(parent);
    app.twin_mut(child).insert(ChildOf(parent));
}

/// BRG-21, PAT-14
#[test]
fn owning_is_not_drawing() {
    let mut app = app();
    app.add_plugins(TransformPlugin)
        .project(write_x)
        .mirror_hierarchy::<DrawnIn>();
    let world = app.vecs();
    let hull = world.spawn_with((X(10.0),));
    let bullet = world.spawn_child(hull, (X(1.0),));
    let turret = world.spawn_with((X(1.0),));
    world.set_target::<DrawnIn>(turret, hull);
    let x = |app: &App, e| app.on_twin::<GlobalTransform>(e).unwrap().translation().x;
    app.update();
    assert_relative_eq!(x(&app, bullet), 1.0);
    assert_relative_eq!(x(&app, turret), 11.0);

    let twin = app.twin(turret);
    app.vecs().destroy(hull);
    app.update();
    assert_eq!(app.twin(turret), twin);
    assert_relative_eq!(x(&app, turret), 1.0);
    assert_eq!(app.vecs().twin_count(), 1);
}

/// BRG-21
#[test]
fn edges_cross_both_ways_and_once() {
    let (mut app, [child, a, b]) = scene::<vecs::ChildOf, 3>();
    let log = Log::default();
    log_vecs_events::<vecs::ChildOf>(&mut app, &log);
    let inserted = log.clone();
    app.add_observer(move |_: On<Insert<ChildOf>>| inserted.push("Bevy"));

    app.vecs().set_parent(child, a);
    app.update();
    assert_eq!(bevy_parent(&app, child), Some(app.twin(a)));
    adopt_in_bevy(&mut app, child, b);
    app.update();
    assert_eq!(app.vecs().parent(child), Some(b));
    assert_eq!(
        log.take(),
        ["add", "set ChildOf", "Bevy", "Bevy", "set ChildOf"]
    );

    app.vecs().remove_parent(child);
    app.update();
    assert_eq!(bevy_parent(&app, child), None);
    adopt_in_bevy(&mut app, child, a);
    app.update();
    app.twin_mut(a).detach_all_children();
    app.update();
    assert_eq!(app.vecs().parent(child), None);
}

/// BRG-10, BRG-21
#[test]
fn edges_that_are_older_than_the_mirror_or_the_link_are_picked_up() {
    let mut app = app();
    let root = app.world_mut().spawn_empty().id();
    let (middle, middle_twin) = app.adopt(ChildOf(root));
    let (leaf, _) = app.adopt(ChildOf(middle_twin));
    let owned = app.vecs().spawn_child(leaf, ());
    app.update();
    app.mirror_hierarchy::<vecs::ChildOf>().update();
    assert_eq!(app.vecs().parent(leaf), Some(middle));
    assert_eq!(bevy_parent(&app, owned), Some(app.twin(leaf)));

    app.world_mut().entity_mut(root).insert(Adopt);
    app.update();
    let parent = app.vecs().parent(middle).unwrap();
    assert_eq!(app.twin(parent), root);
}

/// BRG-9, BRG-21
#[test]
fn systems_and_components_in_a_scope_get_no_twins() {
    let (mut app, [owner]) = scene::<vecs::ChildOf, 1>();
    let set_up = |world: &mut vecs::World| {
        world.component::<X>();
        world.system("Idle").run(|_| {});
    };
    app.vecs().scope(owner, set_up).unwrap();
    app.update();
    assert_eq!(app.vecs().child_count(owner), 2);
    assert_eq!(app.vecs().twin_count(), 1);
}

/// BRG-21, PAT-13
#[test]
fn vecss_policy_decides_who_dies_whichever_side_ends_the_parent() {
    fn survivors<R: vecs::Relationship + Default>(in_bevy: bool) -> usize {
        let (mut app, [parent, child, grandchild]) = scene::<R, 3>();
        app.vecs().set_target::<R>(child, parent);
        app.vecs().set_target::<R>(grandchild, child);
        app.update();
        let twins = [child, grandchild].map(|entity| app.twin(entity));
        let late = app.vecs().spawn();
        app.vecs().set_target::<R>(late, parent);
        match in_bevy {
            true => app.twin_mut(parent).despawn(),
            false => app.vecs().destroy(parent),
        }
        app.update();
        for (entity, twin) in [child, grandchild].into_iter().zip(twins) {
            assert_eq!(app.vecs().is_alive(entity), app.exists(twin));
        }
        assert!(app.world().get::<ChildOf>(twins[0]).is_none());
        let alive = [child, grandchild, late].map(|entity| app.vecs().is_alive(entity));
        alive.into_iter().filter(|&alive| alive).count()
    }
    for in_bevy in [false, true] {
        assert_eq!(survivors::<vecs::ChildOf>(in_bevy), 0);
        assert_eq!(survivors::<DrawnIn>(in_bevy), 3);
    }
}

/// BRG-21
#[test]
fn a_child_that_either_side_has_just_moved_escapes_its_old_parents_end() {
    let (mut app, [old, new, a, b, c]) = scene::<vecs::ChildOf, 5>();
    for child in [a, b, c] {
        app.vecs().set_parent(child, old);
    }
    app.update();
    app.vecs().set_parent(a, new);
    adopt_in_bevy(&mut app, b, new);
    app.twin_mut(c).remove::<ChildOf>();
    app.twin_mut(old).despawn();
    app.update();
    let new = Some(app.twin(new));
    assert_eq!(
        [a, b, c].map(|child| bevy_parent(&app, child)),
        [new, new, None]
    );
}

/// BRG-13
#[test]
fn children_that_only_bevy_has_keep_their_places() {
    let (mut app, [parent, a, b]) = scene::<vecs::ChildOf, 3>();
    let (parent_twin, a_twin, b_twin) = (app.twin(parent), app.twin(a), app.twin(b));
    let first = app.world_mut().spawn(ChildOf(parent_twin)).id();
    app.vecs().set_parent(a, parent);
    app.update();
    let last = app.world_mut().spawn(ChildOf(parent_twin)).id();
    app.vecs().set_parent(a, parent);
    app.vecs().set_parent(b, parent);
    app.update();
    assert_eq!(
        **app.on_twin::<Children>(parent).unwrap(),
        [first, a_twin, last, b_twin]
    );
    app.vecs().destroy(a);
    app.vecs().remove_parent(b);
    app.update();
    assert_eq!(**app.on_twin::<Children>(parent).unwrap(), [first, last]);
}

/// BRG-19
#[test]
fn a_conflict_over_an_edge_has_one_winner() {
    for bevy_wins in [false, true] {
        let (mut app, [child, a, b]) = scene::<vecs::ChildOf, 3>();
        if bevy_wins {
            app.bevy_wins::<vecs::ChildOf>();
        }
        app.vecs().set_parent(child, a);
        adopt_in_bevy(&mut app, child, b);
        app.update();
        let winner = if bevy_wins { b } else { a };
        assert_eq!(app.vecs().parent(child), Some(winner));
        assert_eq!(bevy_parent(&app, child), Some(app.twin(winner)));
    }
}

/// BRG-23
#[test]
fn a_cycle_from_bevy_is_reported_and_undone() {
    let (mut app, [top, bottom]) = scene::<vecs::ChildOf, 2>();
    app.vecs().set_parent(bottom, top);
    let stage = app.world_mut().spawn_empty().id();
    app.twin_mut(top).insert(ChildOf(stage));
    app.update();
    adopt_in_bevy(&mut app, top, bottom);
    let lines = logged(|| app.update());
    assert!(lines[0].contains("cycle"), "{lines:?}");
    assert_eq!(app.vecs().parent(top), None);
    assert_eq!(bevy_parent(&app, top), Some(stage));
}

/// BRG-23
#[test]
fn a_target_that_is_not_allowed_is_reported_and_undone() {
    let (mut app, [layers, allowed, other, sprite]) = scene::<DrawnIn, 4>();
    app.vecs().set_parent(allowed, layers);
    app.vecs().relationship::<DrawnIn>().one_of(layers);
    app.vecs().set_target::<DrawnIn>(sprite, allowed);
    app.update();
    adopt_in_bevy(&mut app, sprite, other);
    let lines = logged(|| app.update());
    assert!(lines[0].contains("allowed targets"), "{lines:?}");
    assert_eq!(bevy_parent(&app, sprite), Some(app.twin(allowed)));
}

/// BRG-23
#[test]
fn turning_a_chain_over_in_bevy_is_no_cycle() {
    let (mut app, [a, b, c]) = scene::<vecs::ChildOf, 3>();
    app.vecs().set_parent(b, a);
    app.vecs().set_parent(c, b);
    app.update();
    app.twin_mut(c).remove::<ChildOf>();
    adopt_in_bevy(&mut app, b, c);
    adopt_in_bevy(&mut app, a, b);
    assert_eq!(logged(|| app.update()), NOTHING);
    assert_eq!(
        [a, b, c].map(|e| app.vecs().parent(e)),
        [Some(b), Some(c), None]
    );
}

/// BRG-23
#[test]
fn a_twin_may_have_a_parent_that_only_bevy_has() {
    let (mut app, [child, parent]) = scene::<vecs::ChildOf, 2>();
    app.vecs().set_parent(child, parent);
    app.update();
    let stage = app.world_mut().spawn_empty().id();
    app.twin_mut(child).insert(ChildOf(stage));
    (0..2).for_each(|_| app.update());
    assert_eq!(app.vecs().parent(child), None);
    assert_eq!(bevy_parent(&app, child), Some(stage));
    assert_eq!(app.vecs().twin_count(), 2);
}

/// BRG-21, BRG-22
#[test]
fn what_rides_on_an_entity_whose_link_is_cut_outlives_the_former_twin() {
    for (in_bevy, syncs_between) in [(false, false), (false, true), (true, false), (true, true)] {
        let (mut app, [train, wagon, cargo]) = scene::<DrawnIn, 3>();
        app.vecs().set_target::<DrawnIn>(wagon, train);
        app.vecs().set_target::<DrawnIn>(cargo, wagon);
        app.update();
        let twin = app.twin(cargo);
        match in_bevy {
            true => _ = app.twin_mut(wagon).remove::<Twin>(),
            false => _ = app.vecs().cut_twin(wagon),
        }
        if syncs_between {
            app.update();
            assert_eq!(bevy_parent(&app, cargo), None);
        }
        match in_bevy {
            true => app.twin_mut(train).despawn(),
            false => app.vecs().destroy(train),
        }
        app.update();
        assert_eq!(app.vecs().target::<DrawnIn>(cargo), Some(wagon));
        assert_eq!((app.twin(cargo), bevy_parent(&app, cargo)), (twin, None));
    }
}

/// BRG-21. The second `with_vecs` pulls, and no push comes before the despawn.
#[test]
fn a_child_that_a_command_has_just_moved_escapes_its_old_parents_end() {
    let (mut app, [old, new, child]) = scene::<vecs::ChildOf, 3>();
    app.vecs().set_parent(child, old);
    app.update();
    (app.world_mut()).with_vecs(|world| world.set_parent(child, new));
    app.world_mut().with_vecs(|_| ());
    app.twin_mut(old).despawn();
    app.update();
    assert_eq!(bevy_parent(&app, child), Some(app.twin(new)));
}

/// BRG-47
#[test]
fn a_cycle_in_vecs_is_reported_once_and_never_reaches_bevy() {
    let mut app = app_with(VecsPlugin);
    app.mirror_hierarchy::<DrawnIn>();
    let [a, b, c] = [(); 3].map(|()| app.vecs().spawn());
    app.vecs().set_target::<DrawnIn>(a, b);
    app.vecs().set_target::<DrawnIn>(b, c);
    app.update();
    app.vecs().set_target::<DrawnIn>(c, a);
    let lines = logged(|| app.update());
    assert!(
        lines[0].contains("cycle") && lines[0].contains("DrawnIn"),
        "{lines:?}"
    );
    let parents = |app: &App| [a, b, c].map(|entity| bevy_parent(app, entity));
    let [a_twin, b_twin, c_twin] = [a, b, c].map(|entity| Some(app.twin(entity)));
    assert_eq!(parents(&app), [b_twin, c_twin, None]);

    app.vecs().remove::<DrawnIn>(a);
    assert_eq!(logged(|| app.update()), NOTHING);
    assert_eq!(parents(&app), [None, c_twin, a_twin]);
}

/// BRG-47
#[test]
fn a_cycle_of_new_twins_or_through_a_bevy_entity_is_an_error() {
    for is_through_bevy in [false, true] {
        let mut app = app();
        app.mirror_hierarchy::<DrawnIn>();
        let (a, b) = if is_through_bevy {
            let (a, a_twin) = app.adopt(());
            let between = app.world_mut().spawn(ChildOf(a_twin)).id();
            (a, app.adopt(ChildOf(between)).0)
        } else {
            let [a, b] = [(); 2].map(|()| app.vecs().spawn());
            app.vecs().set_target::<DrawnIn>(b, a);
            (a, b)
        };
        app.vecs().set_target::<DrawnIn>(a, b);
        assert!(panic_message(|| app.update()).contains("cycle"));
    }
}

/// BRG-49
#[test]
fn transforms_pass_through_parents_that_have_no_position() {
    let mut app = app();
    app.add_plugins(TransformPlugin)
        .project(write_x)
        .project_from_bevy(|at: &Transform| X(at.translation.x))
        .mirror_hierarchy::<vecs::ChildOf>();
    let world = app.vecs();
    let sector = world.spawn_with((X(10.0),));
    let fleet = world.spawn_child(sector, ());
    let wing = world.spawn_child(fleet, ());
    let ship = world.spawn_child(wing, (X(1.0),));
    let x = |app: &App| {
        app.on_twin::<GlobalTransform>(ship)
            .unwrap()
            .translation()
            .x
    };
    app.update();
    approx::assert_relative_eq!(x(&app), 11.0);

    app.vecs().remove::<X>(sector);
    (0..2).for_each(|_| app.update());
    approx::assert_relative_eq!(x(&app), 1.0);
    assert_eq!(
        [sector, fleet, wing].map(|e| app.vecs().has::<X>(e)),
        [false; 3]
    );
}

/// BRG-10, BRG-21
#[test]
fn an_edge_that_is_inserted_again_just_after_an_adoption_crosses() {
    let (mut app, [parent]) = scene::<vecs::ChildOf, 1>();
    let (child, _) = app.adopt(ChildOf(app.twin(parent)));
    adopt_in_bevy(&mut app, child, parent);
    app.update();
    assert_eq!(app.vecs().parent(child), Some(parent));
}
