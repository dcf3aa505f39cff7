//! What Bevy had not yet handed over when a save was resumed, and cuts in saves.
#![cfg(feature = "save")]

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fuel(u32);
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

fn saving(flow: Flow) -> App {
    let mut app = app();
    app.mirror::<Fuel>(flow).mirror_resource::<Score>(flow);
    app.mirror_relationship::<vecs::ChildOf, ChildOf>(flow);
    app.vecs()
        .component::<Fuel>()
        .inheritable()
        .saveable("Fuel");
    app.vecs().component::<Score>().saveable("Score");
    app
}

fn save(app: &mut App) -> vecs::Saved {
    app.vecs().save(vecs::SaveFormat::Ron).unwrap()
}

/// BRG-45
#[test]
fn bevys_pending_writes_do_not_outlive_a_resume() {
    for (flow, bevy_wins) in [
        (Flow::BothWays, false),
        (Flow::BothWays, true),
        (Flow::FromBevy, false),
    ] {
        let mut app = saving(flow);
        if bevy_wins {
            app.bevy_wins::<Fuel>()
                .bevy_wins::<Score>()
                .bevy_wins::<vecs::ChildOf>();
        }
        let [(ship, ship_twin), (tug, _), (pod, _)] = [(); 3].map(|()| app.adopt(Fuel(100)));
        app.twin_mut(pod).insert(ChildOf(ship_twin));
        app.insert_resource(Score(1)).update();
        let saved = save(&mut app);

        app.twin_mut(ship).insert(Fuel(49));
        app.twin_mut(tug)
            .remove::<Fuel>()
            .insert(ChildOf(ship_twin));
        app.twin_mut(pod).remove::<ChildOf>();
        app.insert_resource(Score(2));
        app.vecs().resume(saved.bytes()).unwrap();
        assert_eq!(logged(|| (0..2).for_each(|_| app.update())), NOTHING);
        let world = app.vecs();
        assert_eq!([ship, tug].map(|e| world.get(e)), [Some(&Fuel(100)); 2]);
        assert_eq!([tug, pod].map(|e| world.parent(e)), [None, Some(ship)]);
        assert_eq!(world.global(), Some(&Score(1)));
        if flow == Flow::BothWays {
            assert_eq!([ship, tug].map(|e| app.on_twin(e)), [Some(&Fuel(100)); 2]);
            assert_eq!(
                [tug, pod].map(|e| app.on_twin(e)),
                [None, Some(&ChildOf(app.twin(ship)))]
            );
            assert_eq!(app.world().resource::<Score>(), &Score(1));
        }
    }
}

/// BRG-45
#[test]
fn a_cut_that_bevy_made_just_before_a_resume_is_undone() {
    let mut app = saving(Flow::BothWays);
    let ship = app.vecs().spawn_with((Fuel(1),));
    app.update();
    let saved = save(&mut app);
    app.twin_mut(ship).remove::<Twin>();
    app.vecs().resume(saved.bytes()).unwrap();
    app.update();
    assert_eq!(app.on_twin(ship), Some(&Fuel(1)));
}

/// BRG-46
#[test]
fn a_save_keeps_the_cuts_of_its_time() {
    let mut app = saving(Flow::ToBevy);
    let [template, heir] = [app.vecs().spawn_with((Fuel(1),)), app.vecs().spawn()];
    app.vecs().cut_twin(template);
    app.vecs().set_target::<vecs::IsA>(heir, template);
    app.vecs().set_name(template, "Template");
    app.vecs().set_name(heir, "Heir");
    app.update();
    let saved = save(&mut app);
    app.vecs().request_twin(template);
    app.vecs().cut_twin(heir);
    app.update();

    for mut app in [app, saving(Flow::ToBevy)] {
        app.vecs().resume(saved.bytes()).unwrap();
        app.update();
        let [template, heir] = ["Template", "Heir"].map(|name| app.vecs().find(name).unwrap());
        assert_eq!(app.vecs().twin(template), None);
        assert_eq!(app.on_twin(heir), Some(&Fuel(1)));
    }
}
