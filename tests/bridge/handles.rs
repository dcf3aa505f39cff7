//! Turning handles into twins, and twins into handles.

use bevy_app::App;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Clone, Debug, PartialEq)]
struct Aim(Option<vecs::Entity>);
#[derive(Component, Clone, Debug, Default, PartialEq)]
struct LookAt(Option<Entity>);

fn aiming() -> App {
    let mut app = app();
    app.project_mapped(|aim: &Aim, look: &mut LookAt, twin_of| look.0 = aim.0.and_then(twin_of))
        .project_from_bevy_mapped(|look: &LookAt, entity_of| Aim(look.0.and_then(entity_of)));
    app
}

/// BRG-40
#[test]
fn a_despawned_twins_entity_is_known_for_two_vecs_frames_and_then_forgotten() {
    for mut app in [app(), fixed_app()] {
        let [despawned, destroyed, cut] = [(); 3].map(|()| app.adopt(()));
        assert_eq!(app.vecs().entity_of(cut.1), Some(cut.0));
        app.world_mut().despawn(despawned.1);
        app.vecs().destroy(destroyed.0);
        app.vecs().cut_twin(cut.0);
        let start = app.vecs().frame();
        while app.vecs().frame() < start + 2 {
            app.update();
            // These take the slots and the Bevy indices that have come free.
            (0..200).for_each(|_| _ = app.adopt(()));
            for (entity, twin) in [despawned, destroyed] {
                assert_eq!(app.vecs().entity_of(twin), Some(entity));
            }
            assert_eq!(app.vecs().entity_of(cut.1), None);
        }
        (0..4).for_each(|_| app.update_by(STEP));
        assert_eq!(app.vecs().entity_of(despawned.1), None);
    }
}

/// BRG-40
#[test]
fn a_twin_that_is_despawned_after_a_look_up_is_known_too() {
    let (mut app, mut gone) = (app(), Vec::new());
    for _ in 0..6 {
        let (entity, twin) = app.adopt(());
        app.vecs().destroy(entity);
        app.update();
        gone.push((entity, twin));
        for &(entity, twin) in gone.iter().rev().take(2) {
            assert_eq!(app.vecs().entity_of(twin), Some(entity));
        }
    }
}

/// BRG-41
#[test]
fn a_handle_becomes_a_twin_at_birth_and_follows_its_link() {
    let (mut app, log) = (aiming(), Log::default());
    let lines = log.clone();
    app.add_observer(move |add: On<Add<LookAt>>, all: Query<&LookAt>| {
        lines.push(all.get(add.entity).unwrap().0.is_some());
    });
    let gun = app.vecs().spawn();
    let prey = app.vecs().spawn();
    app.vecs().set(gun, Aim(Some(prey)));
    app.update();
    assert_eq!(log.take(), ["true"]);
    assert_eq!(app.on_twin(gun), Some(&LookAt(Some(app.twin(prey)))));
    assert_eq!(app.on_twin(prey).map(Twin::entity), Some(prey));

    app.vecs().cut_twin(prey);
    app.update();
    assert_eq!(app.on_twin(gun), Some(&LookAt(None)));
    assert_eq!(app.vecs().get(gun), Some(&Aim(Some(prey))));
    app.vecs().request_twin(prey);
    app.update();
    assert_eq!(app.on_twin(gun), Some(&LookAt(Some(app.twin(prey)))));
}

/// BRG-41
#[test]
fn a_bevy_entity_becomes_a_handle_once_it_is_a_twin() {
    let mut app = aiming();
    let stranger = app.world_mut().spawn_empty().id();
    let (gun, _) = app.adopt(LookAt(Some(stranger)));
    app.update();
    assert_eq!(app.vecs().get(gun), Some(&Aim(None)));
    app.world_mut().entity_mut(stranger).insert(Adopt);
    app.update();
    let prey = app.world().get(stranger).map(Twin::entity).unwrap();
    assert_eq!(app.vecs().get(gun), Some(&Aim(Some(prey))));
}

/// BRG-41
#[test]
fn two_new_entities_can_name_each_other_in_bundles() {
    let mut app = app();
    app.project_bundle_mapped(|aim: &Aim, _: &mut DeferredWorld, twin_of| {
        LookAt(aim.0.and_then(twin_of))
    });
    let [a, b] = [(); 2].map(|()| app.vecs().spawn());
    app.vecs().set(a, Aim(Some(b)));
    app.vecs().set(b, Aim(Some(a)));
    app.update();
    assert_eq!(app.on_twin(a), Some(&LookAt(Some(app.twin(b)))));
    assert_eq!(app.on_twin(b), Some(&LookAt(Some(app.twin(a)))));
}
