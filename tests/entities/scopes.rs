//! A parent for everything that is made.

use crate::support::*;

fn plain_module(world: &mut World) {
    world.named("made by init");
}

/// MOD-9
#[test]
fn every_new_entity_gets_the_parent() {
    let mut world = world();
    let parent = world.spawn();
    let made = world.scope(parent, |w| {
        [
            w.spawn(),
            w.spawn_in("module"),
            w.named("new"),
            w.get_or_spawn_at(5000, |_, _| ()),
            w.component::<A>().id(),
            w.component_at::<B>(500).id(),
            w.relationship::<Likes>().id(),
            w.module(plain_module),
            w.named("made by init"),
            w.query("").with(false).build().entity(),
            w.system("").id().entity(),
            w.add_phase("Late"),
        ]
    });
    let made = made.unwrap();
    assert_eq!(made.map(|entity| world.parent(entity)), [Some(parent); 12]);
    world.destroy(parent);
    assert!(made.iter().all(|&entity| !world.is_alive(entity)));
    assert_works(&mut world);
}

/// MOD-9
#[test]
fn an_interface_registered_by_name_gets_the_parent() {
    let mut world = world();
    let parent = world.spawn();
    let id = world
        .scope(parent, |w| w.interface::<dyn Send>().id())
        .unwrap();
    assert_eq!(world.parent(id), Some(parent));
}

/// MOD-9
#[test]
fn nothing_observes_the_entity_without_its_parent() {
    let mut world = world();
    let parent = world.spawn();
    let see = move |w: &mut World, e| note(format!("{}", w.parent(e) == Some(parent)));
    world.component::<Identity>().on_add(see);
    world.query("").without(has::<ChildOf>()).enter(see).build();
    world.query("").with(true).enter(see).build();
    log();
    world.scope(parent, |w| w.named("new")).unwrap();
    assert_eq!(log(), "true, true");
}

/// MOD-9
#[test]
fn what_is_looked_up_deferred_or_first_used_gets_no_parent() {
    let mut world = world();
    let (parent, old) = (world.spawn(), world.named("old"));
    world
        .component::<A>()
        .on_add(|w: &mut World, _| _ = w.named("made in the drain"));
    world.module(plain_module);
    let body = |w: &mut World| {
        w.named("old");
        w.get_or_spawn_at(old.slot(), |_, _| ());
        w.component::<A>();
        w.module(plain_module);
        w.set(old, B(0));
        w.defer(|w| (w.spawn_with((A(0),)), w.component::<C>().id()))
            .unwrap();
    };
    world.scope(parent, body).unwrap();
    assert!(world.find("made in the drain").is_some());
    assert_eq!(world.child_count(parent), 0);
}

/// MOD-10
#[test]
fn scopes_nest_and_survive_failure() {
    let mut world = world();
    let (outer, inner) = (world.spawn(), world.spawn());
    let made = world.scope(outer, |w| {
        let nested = w.scope(inner, World::spawn).unwrap();
        let after = w.spawn();
        assert!(panics(|| w.scope(inner, |_| panic!("in a scope"))));
        [nested, after, w.spawn()]
    });
    let parents = made.unwrap().map(|entity| world.parent(entity).unwrap());
    assert_eq!(parents, [inner, outer, outer]);
    let outside = world.spawn();
    assert_eq!(world.parent(outside), None);
}

/// MOD-10
#[test]
fn a_dead_parent_or_a_deferred_world_is_an_error() {
    let mut world = world();
    let (live, dead) = (world.spawn(), world.spawn());
    world.destroy(dead);
    let error = world.scope(dead, |_| note("ran")).unwrap_err();
    assert_eq!(
        (error.kind(), error.entity()),
        (&ErrorKind::Dead, Some(dead))
    );
    let deferred = world.defer(|w| w.scope(live, |_| note("ran"))).unwrap();
    assert_eq!((kind(deferred), log().as_str()), (ErrorKind::Deferred, ""));
    assert_works(&mut world);
}
