//! A user's Bevy relationships, and lists of many targets.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Debug, Default, PartialEq)]
struct Chases {
    speed: u32,
}
impl vecs::Relationship for Chases {}

#[derive(Component, Clone, Debug, PartialEq)]
#[relationship(relationship_target = Pursuers)]
struct Pursues {
    #[relationship]
    quarry: Entity,
    highlighted: bool,
}

#[derive(Component)]
#[relationship_target(relationship = Pursues)]
struct Pursuers(Vec<Entity>);

fn chase(flow: Flow) -> (App, [vecs::Entity; 3]) {
    let mut app = app();
    app.mirror_relationship::<Chases, Pursues>(flow);
    let entities = [(); 3].map(|()| app.adopt(()).0);
    app.update();
    (app, entities)
}

fn pursue(app: &mut App, hunter: vecs::Entity, quarry: vecs::Entity) {
    let (quarry, highlighted) = (app.twin(quarry), true);
    app.twin_mut(hunter).insert(Pursues {
        quarry,
        highlighted,
    });
}

fn quarry(app: &App, hunter: vecs::Entity) -> Option<Entity> {
    app.on_twin::<Pursues>(hunter).map(|edge| edge.quarry)
}

/// BRG-22
#[test]
fn an_edge_crosses_both_ways_and_each_side_keeps_its_data() {
    let (mut app, [cat, mouse, bird]) = chase(Flow::BothWays);
    app.vecs().relate(cat, Chases { speed: 3 }, mouse);
    app.update();
    assert_eq!(app.on_twin::<Pursuers>(mouse).unwrap().0, [app.twin(cat)]);

    pursue(&mut app, cat, bird);
    app.update();
    assert_eq!(app.vecs().target::<Chases>(cat), Some(bird));
    assert_eq!(app.vecs().get(cat), Some(&Chases { speed: 3 }));

    app.vecs().set_target::<Chases>(cat, mouse);
    app.update();
    assert_eq!(quarry(&app, cat), Some(app.twin(mouse)));
    assert!(app.on_twin::<Pursues>(cat).unwrap().highlighted);
    assert!(app.on_twin::<Pursuers>(bird).is_none());
}

/// BRG-22
#[test]
fn a_one_way_relationship_carries_nothing_the_other_way() {
    for flow in [Flow::ToBevy, Flow::FromBevy] {
        let (mut app, [cat, dog, mouse]) = chase(flow);
        app.vecs().set_target::<Chases>(cat, mouse);
        pursue(&mut app, dog, mouse);
        app.update();
        assert_eq!(quarry(&app, cat).is_some(), flow == Flow::ToBevy);
        assert_eq!(app.vecs().has::<Chases>(dog), flow == Flow::FromBevy);
    }
}

/// BRG-21, BRG-22. Bevy only drops this edge with its target, which must not save the source.
#[test]
fn vecss_cascade_follows_a_despawn() {
    let (mut app, [cat, mouse, _]) = chase(Flow::BothWays);
    (app.vecs().relationship::<Chases>()).on_delete_target(vecs::OnDeleteTarget::Delete);
    pursue(&mut app, cat, mouse);
    app.update();
    let twin = app.twin(cat);
    app.twin_mut(mouse).despawn();
    app.update();
    assert!(!app.vecs().is_alive(cat) && !app.exists(twin));
}

/// BRG-22
#[test]
fn an_edge_that_bevy_cannot_show_stays_in_vecs() {
    let (mut app, [cat, dog, mouse]) = chase(Flow::BothWays);
    app.vecs().cut_twin(mouse);
    app.vecs().set_target::<Chases>(cat, cat);
    app.vecs().set_target::<Chases>(dog, mouse);
    (0..2).for_each(|_| app.update());
    assert_eq!([quarry(&app, cat), quarry(&app, dog)], [None; 2]);
    assert_eq!(app.vecs().target::<Chases>(cat), Some(cat));

    app.vecs().request_twin(mouse);
    app.update();
    assert_eq!(quarry(&app, dog), Some(app.twin(mouse)));
}

/// BRG-22, BRG-35
#[test]
fn two_new_entities_can_chase_each_other() {
    let (mut app, _) = chase(Flow::BothWays);
    let [cat, dog] = [(); 2].map(|()| app.vecs().spawn());
    app.vecs().set_target::<Chases>(cat, dog);
    app.vecs().set_target::<Chases>(dog, cat);
    app.update();
    for (hunter, prey) in [(cat, dog), (dog, cat)] {
        assert_eq!(quarry(&app, hunter), Some(app.twin(prey)));
        assert_eq!(app.on_twin::<Pursuers>(prey).unwrap().0, [app.twin(hunter)]);
    }
}

/// BRG-42
#[test]
fn an_edges_data_crosses_both_ways_and_keeps_its_place() {
    let mut app = app();
    app.mirror_edges(
        EdgeMirror::<Chases, Pursues>::new(Flow::BothWays)
            .data_to_bevy(|chases, pursues| pursues.highlighted = chases.speed > 5)
            .data_from_bevy(|pursues| Chases {
                speed: if pursues.highlighted { 10 } else { 0 },
            }),
    );
    let [cat, dog, mouse] = [(); 3].map(|()| app.vecs().spawn());
    let is_highlighted = |app: &App| app.on_twin::<Pursues>(cat).unwrap().highlighted;
    app.vecs().relate(cat, Chases { speed: 7 }, mouse);
    app.vecs().relate(dog, Chases { speed: 1 }, mouse);
    app.update();
    assert!(is_highlighted(&app));
    assert_eq!(app.vecs().get(cat), Some(&Chases { speed: 7 }));

    app.vecs().set(cat, Chases { speed: 2 });
    app.update();
    assert!(!is_highlighted(&app));
    assert_eq!(
        app.on_twin::<Pursuers>(mouse).unwrap().0,
        [cat, dog].map(|e| app.twin(e))
    );

    pursue(&mut app, cat, mouse);
    app.update();
    assert_eq!(app.vecs().get(cat), Some(&Chases { speed: 10 }));

    app.vecs().relate(cat, Chases { speed: 3 }, dog);
    app.update();
    assert_eq!(
        (quarry(&app, cat), is_highlighted(&app)),
        (Some(app.twin(dog)), false)
    );
}

/// BRG-43
#[test]
fn only_the_edges_that_match_a_predicate_are_mirrored() {
    struct Hungry;
    struct Tasty;

    let mut app = app();
    app.mirror_edges(
        EdgeMirror::<Chases, Pursues>::new(Flow::BothWays)
            .with(has::<Hungry>())
            .with(vecs::target::<Chases>(has::<Tasty>())),
    );
    let (cat, mouse) = (app.vecs().spawn_with((Hungry,)), app.vecs().spawn());
    app.vecs().set_target::<Chases>(cat, mouse);
    app.update();
    assert_eq!(app.vecs().twin_count(), 0);

    app.vecs().set(mouse, Tasty);
    app.update();
    assert_eq!(quarry(&app, cat), Some(app.twin(mouse)));

    app.vecs().remove::<Hungry>(cat);
    app.update();
    assert_eq!(quarry(&app, cat), None);
    pursue(&mut app, mouse, cat);
    app.update();
    assert_eq!(
        [cat, mouse].map(|e| app.vecs().target::<Chases>(e)),
        [Some(mouse), None]
    );
    assert_eq!(quarry(&app, mouse), Some(app.twin(cat)));
}

#[derive(Default)]
struct Likes;
impl vecs::Relationship for Likes {}

#[track_caller]
fn assert_lists(app: &App, of: vecs::Entity, targets: &[vecs::Entity], sources: &[vecs::Entity]) {
    let twins =
        |list: &[_]| (!list.is_empty()).then(|| list.iter().map(|&e| app.twin(e)).collect());
    assert_eq!(
        app.on_twin::<TwinTargets<Likes>>(of)
            .map(|list| list.to_vec()),
        twins(targets)
    );
    assert_eq!(
        app.on_twin::<TwinSources<Likes>>(of)
            .map(|list| list.to_vec()),
        twins(sources)
    );
}

/// BRG-22
#[test]
fn many_targets_appear_as_lists_at_both_ends() {
    let mut app = app();
    app.mirror_targets::<Likes>();
    let world = app.vecs();
    world.relationship::<Likes>().add::<vecs::MultiTarget>();
    let [ada, bo, tea, jam] = [(); 4].map(|()| world.spawn());
    for (source, target) in [(bo, tea), (ada, jam), (ada, tea), (ada, bo)] {
        world.add_target::<Likes>(source, target);
    }
    app.update();
    assert_lists(&app, ada, &[bo, tea, jam], &[]);
    assert_lists(&app, bo, &[tea], &[ada]);
    assert_lists(&app, tea, &[], &[ada, bo]);

    let untouched = app.changed_at::<TwinSources<Likes>>(tea);
    app.vecs().remove_target::<Likes>(ada, jam);
    app.update();
    assert_lists(&app, jam, &[], &[]);
    assert_eq!(app.changed_at::<TwinSources<Likes>>(tea), untouched);

    app.vecs().cut_twin(bo);
    app.update();
    assert_lists(&app, ada, &[tea], &[]);
    assert_lists(&app, tea, &[], &[ada]);
    app.vecs().request_twin(bo);
    app.twin_mut(ada).despawn();
    app.update();
    assert_lists(&app, bo, &[tea], &[]);
    assert_lists(&app, tea, &[], &[bo]);
}
