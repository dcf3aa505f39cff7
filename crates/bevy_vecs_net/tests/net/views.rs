//! Which entities a client gets.

use bevy_vecs::vecs::{Key, any, target};

use crate::support::*;

/// NET-6
#[test]
fn no_byte_of_an_entity_out_of_view_is_sent() {
    let mut game = Game::new(|_| {});
    game.add_client(|_| {});
    // Another client sees everything, so all of it is there to be sent by mistake.
    game.join(true, |_| {});
    let hide = |game: &mut Game| (game.world()).spawn_with((Networked, Motto("hidden".into())));
    let hidden = hide(&mut game);
    let shown = (Networked, Health(1), Motto("public".into()));
    game.world().spawn_with(shown);
    game.step();

    game.connect(0);
    let mut sent = [game.step_tapped(), game.step_tapped()].concat();
    assert_eq!(game.client().status(), ConnectionStatus::Ready);
    assert_eq!(sent, b"");

    let connection = game.connection(0).unwrap();
    game.world().set(connection, View::new(has::<Health>()));
    hide(&mut game);
    sent.extend(game.step_tapped());
    game.world().set(hidden, Motto("hidden again".into()));
    sent.extend(game.step_tapped());
    let text = String::from_utf8_lossy(&sent);
    assert!(
        text.contains("public") && !text.contains("hidden"),
        "{text}"
    );
}

/// NET-6
#[test]
fn equal_predicates_share_a_query_which_goes_with_its_last_user() {
    let mut game = Game::new(|_| {});
    let queries = |game: &mut Game| game.world().usage_count(Key::of::<vecs::Query>());
    let before = queries(&mut game);
    game.join(has::<Health>() & has::<Label>(), |_| {});
    let second = game.join(has::<Label>() & has::<Health>(), |_| {});
    assert_eq!(queries(&mut game), before + 1);
    game.world().set(second, View::new(true));
    game.step();
    assert_eq!(queries(&mut game), before + 2);
    game.cut(0);
    game.cut(1);
    game.step();
    assert_eq!(queries(&mut game), before);
}

/// NET-6
#[test]
fn a_view_that_no_query_can_follow_is_an_error_and_shows_nothing() {
    let server = app(VecsPlugin, NetServerPlugin::default(), |app| {
        log_errors(app.add_plugins(protocol));
    });
    let mut game = Game::of(server);
    let (ship, gun) = (game.spawn(1), game.spawn(2));
    game.world().set_parent(gun, ship);
    let connection = game.join(true, |_| {});
    (game.world()).set(connection, View::new(vecs::children(has::<Label>())));
    game.run(2);
    assert_eq!(game.client().copies(), []);
    assert!(take_errors().contains("`View` shows nothing"));
}

/// NET-6
#[test]
fn a_view_follows_a_value_that_is_edited_in_place() {
    let mut game = Game::new(|_| {});
    let is_well = |world: &World, e| world.get::<Health>(e).is_some_and(|health| health.0 > 0);
    game.join(vecs::test([Key::of::<Health>()], is_well), |_| {});
    let ship = game.world().spawn_with((Networked, Label(1), Health(1)));
    game.step();
    assert_eq!(game.client().labels(), [1]);
    // This comes after the last of the vecs phases.
    game.server
        .add_systems(phase::OnStore, move |bevy: &mut bevy::prelude::World| {
            bevy.with_vecs(|world| world.modify_quietly(ship, |health: &mut Health| health.0 = -1));
        });
    game.step();
    assert_eq!(game.client().labels(), [0; 0]);
}

/// NET-7
#[test]
fn an_entity_arrives_whole_and_every_way_of_going_looks_the_same() {
    let ends: [fn(&mut World, Entity); 3] = [
        World::remove::<Secret>,
        World::remove::<Networked>,
        World::destroy,
    ];
    let sent = ends.map(|end| {
        let mut game = Game::new(|_| {});
        game.join(has::<Secret>(), |_| {});
        let ship = game.world().spawn_with((Networked, Label(1), Health(3)));
        game.run(2);
        game.world().set(ship, Secret(0));
        game.step();
        assert_eq!(game.client().get(1), Some(Health(3)));

        let copy = game.client().copy(1);
        end(game.world(), ship);
        let sent = game.step_tapped();
        assert!(!game.client().world().is_alive(copy));
        sent
    });
    assert!(sent[0] == sent[1] && sent[1] == sent[2]);
}

/// NET-8
#[test]
fn a_new_predicate_counts_at_once_and_spares_what_matches_both() {
    let mut game = Game::new(|_| {});
    let connection = game.join(has::<Health>(), |_| {});
    let log = log_labels(game.client().world());
    let world = game.world();
    world.spawn_with((Networked, Label(1), Health(0)));
    world.spawn_with((Networked, Label(2), Health(0), Secret(0)));
    world.spawn_with((Networked, Label(3), Secret(0)));
    game.step();
    assert_eq!(log.take(), ["+1", "+2"]);
    let first = game.client().copy(1);

    game.world().set(connection, View::new(has::<Secret>()));
    game.step();
    assert_eq!(log.take(), ["-1", "+3"]);

    (game.world()).modify_quietly(connection, |view: &mut View| *view = View::new(true));
    game.step();
    assert_eq!(log.take(), ["+1"]);
    assert_ne!(game.client().copy(1), first);
}

/// NET-9
#[test]
fn edges_to_cells_make_a_grid() {
    #[derive(Default)]
    struct InCell;
    impl vecs::Relationship for InCell {}

    let mut game = Game::new(|_| {});
    let world = game.world();
    let cells: Vec<_> = (0..25).map(|_| world.spawn()).collect();
    let mut rocks = Vec::new();
    for (label, &cell) in (0..).zip(&cells) {
        world.add_key(cell, cell);
        rocks.push(world.spawn_with((Networked, Label(label))));
        world.set_target::<InCell>(rocks[label as usize], cell);
    }
    let around = |middle: usize| {
        let rows = [middle - 5, middle, middle + 5];
        let near = rows.into_iter().flat_map(|row| &cells[row - 1..=row + 1]);
        target::<InCell>(any(near.copied()))
    };
    let connection = game.join(around(6), |_| {});
    assert_eq!(game.client().labels(), [0, 1, 2, 5, 6, 7, 10, 11, 12]);

    game.world().set(connection, View::new(around(7)));
    game.world().set_target::<InCell>(rocks[24], cells[8]);
    game.world().set_target::<InCell>(rocks[1], cells[20]);
    game.step();
    assert_eq!(game.client().labels(), [2, 3, 6, 7, 8, 11, 12, 13, 24]);
    assert_eq!(game.client().world().usage_count(Key::of::<InCell>()), 0);
}

/// NET-6
#[test]
fn a_view_lets_go_of_the_carriers_of_a_tag_that_is_destroyed() {
    let mut game = Game::new(|_| {});
    let (ship, team) = (game.spawn(1), game.world().spawn());
    let world = game.world();
    world
        .component_by_key(team)
        .on_delete(vecs::OnDelete::Remove);
    world.add_key(ship, team);
    world.spawn_with((Networked, Label(2), Health(0)));
    game.join(has::<Health>() | team, |_| {});
    assert_eq!(game.client().labels(), [1, 2]);
    game.world().destroy(team);
    game.step();
    assert_eq!(game.client().labels(), [2]);
}

/// NET-6
#[test]
fn the_rest_of_a_view_holds_if_it_is_set_with_dead_tags() {
    let mut game = Game::new(|_| {});
    let world = game.world();
    let cells = [1, 2].map(|label| {
        let (cell, rock) = (world.spawn(), world.spawn_with((Networked, Label(label))));
        world.add_key(cell, cell);
        world.add_target::<Likes>(rock, cell);
        cell
    });
    world.remove_key(cells[0], cells[0]);
    world.destroy(cells[0]);
    let left = game.join(false, |_| {});
    game.cut(0);
    game.step();

    let connection = game.join(target::<Likes>(any(cells)) | left, |_| {});
    assert_eq!(game.clients[1].labels(), [2]);
    game.world().set(connection, View::new(vecs::not(left)));
    game.step();
    assert_eq!(game.clients[1].labels(), [1, 2]);
}

/// NET-10
#[test]
fn a_client_is_told_when_the_whole_of_a_large_view_has_arrived() {
    let mut game = Game::new(|app| {
        app.add_vecs_module(|world: &mut World| {
            let join = world.system("Join").with(has::<NetworkClient>());
            join.enter(|world: &mut World, connection| world.set(connection, View::new(true)));
            world.spawn_batch((0..5000).map(|label| (Networked, Label(label))));
        });
    });
    game.add_client(|_| {});
    game.connect(0);
    game.client().link().down.stalled = vec![channel::UPDATES];
    game.run(5);
    assert_eq!(game.client().status(), ConnectionStatus::Connecting);

    game.client().link().down.stalled.clear();
    game.step();
    assert_eq!(game.client().status(), ConnectionStatus::Ready);
    assert!(game.client().labels().into_iter().eq(0..5000));
}
