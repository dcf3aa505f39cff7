//! What Bevy does while `resource_scope` has taken `VecsWorld` out of it.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

fn scoped_out<R>(app: &mut App, body: impl FnOnce(&mut World) -> R) -> R {
    (app.world_mut()).resource_scope(|bevy, _: Mut<VecsWorld>| body(bevy))
}

/// BRG-31
#[test]
fn a_prefab_waits_for_the_next_sync() {
    let mut app = app();
    app.mirror::<Health>(Flow::ToBevy);
    let twin = scoped_out(&mut app, |bevy| {
        let prefab = vecs::Prefab::new().set(Health(4));
        let twin = bevy.commands().spawn_prefab(prefab).id();
        bevy.flush();
        twin
    });
    app.update();
    assert_eq!(app.world().get(twin), Some(&Health(4)));
}

/// BRG-27
#[test]
fn an_inbox_opens_in_the_next_sync() {
    let mut app = app();
    app.vecs().spawn_with((Health(1),));
    let count = app.register_system(|inbox: Inbox<Health>| inbox.len());
    scoped_out(&mut app, |bevy| bevy.run_system(count).unwrap());
    app.update();
    assert_eq!(app.world_mut().run_system(count).unwrap(), 1);
}

/// BRG-21
#[test]
fn vecs_still_decides_who_dies_with_a_parent() {
    #[derive(Default)]
    struct Rides;
    impl vecs::Relationship for Rides {}

    fn survives<R: vecs::Relationship + Default>() -> (bool, bool) {
        let mut app = app();
        app.mirror_hierarchy::<R>();
        let [parent, child] = [(); 2].map(|()| app.vecs().spawn());
        app.vecs().set_target::<R>(child, parent);
        app.update();
        let twins = [parent, child].map(|entity| app.twin(entity));
        scoped_out(&mut app, |bevy| bevy.despawn(twins[0]));
        app.update();
        (app.vecs().is_alive(child), app.exists(twins[1]))
    }
    assert_eq!(survives::<Rides>(), (true, true));
    assert_eq!(survives::<vecs::ChildOf>(), (false, false));
}
