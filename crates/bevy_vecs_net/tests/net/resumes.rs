//! Views and handles across a resume.

use bevy_vecs::vecs::{DontSave, SaveFormat, Saved};

use crate::support::*;

fn save(game: &mut Game) -> Saved {
    game.world().save(SaveFormat::Binary).unwrap()
}

/// NET-14
#[test]
fn a_handle_from_before_a_resume_does_not_reach_a_hidden_entity() {
    let mut game = Game::pair();
    let saved = save(&mut game);
    let seen = game.spawn(1);
    game.step();
    let aim = game.client().copy(1);
    game.client().world().set_input(Stick { push: 0, aim });
    game.step();

    game.world().resume(saved.bytes()).unwrap();
    assert_eq!(game.world().spawn_with((Secret(1),)), seen);
    let inputs = log_sets::<NetworkInput<Stick>>(game.world());
    game.step();
    assert_eq!(inputs.take()[0].aim, Entity::DEAD);
}

/// Destroys a tag and fills its slot, which the query of a view would keep through a resume.
fn end_tag(world: &mut World, tag: Entity) {
    world.destroy(tag);
    assert!((0..4).any(|_| world.spawn().slot() == tag.slot()));
}

/// Goes back to a save, and gives the handle of a later entity to another that is labelled 2.
fn replace(game: &mut Game, saved: &Saved, old: Entity) {
    game.world().resume(saved.bytes()).unwrap();
    // Slots that the server's own queries have freed come first.
    assert!((0..4).any(|_| game.world().spawn() == old));
    game.world().edit(old).set(Networked).set(Label(2));
}

/// NET-14
#[test]
fn a_clients_handle_that_crosses_a_resume_reaches_its_own_entity_or_none() {
    let fetched = Log::new();
    let mut game = Game::new(|app| {
        let fetched = fetched.clone();
        app.on_client_call(move |_, _, Fetch(entity)| {
            fetched.push(entity);
            Ok(entity)
        });
    });
    let connection = game.join(true, |_| {});
    let ship = game.world().spawn_child(connection, (Networked, Label(0)));
    let saved = save(&mut game);
    let rock = game.spawn(1);
    game.run(2);
    let inputs = log_sets::<NetworkInput<Stick>>(game.world());
    let aim_at = |game: &mut Game, label| {
        let aim = game.client().copy(label);
        game.client().world().set_input(Stick { push: 0, aim });
        game.client().world().call_server(Fetch(aim), |_, _| {});
        game.step();
    };

    game.client().link().up.stalled = vec![channel::ORDERED, channel::INPUT];
    aim_at(&mut game, 0);
    aim_at(&mut game, 1);
    replace(&mut game, &saved, rock);
    game.step();
    aim_at(&mut game, 2);
    game.client().link().up.stalled.clear();
    game.step();

    let mut aims: Vec<_> = inputs.take().iter().map(|input| input.aim).collect();
    aims.dedup();
    assert_eq!(aims, [ship, Entity::DEAD, rock]);
    assert_eq!(fetched.take(), aims);
}

/// NET-14
#[test]
fn a_servers_handle_that_crosses_a_resume_reaches_no_other_copy() {
    let (mut game, fetched) = (Game::new(|_| {}), Log::new());
    let connection = game.join(true, |app| {
        let fetched = fetched.clone();
        app.on_server_call(move |_, Fetch(entity)| {
            fetched.push(entity);
            Ok(entity)
        });
    });
    let saved = save(&mut game);
    let rock = game.spawn(1);
    game.client().link().down.stalled = vec![channel::CALLS];
    game.world().call_client(connection, Fetch(rock), |_, _| {});
    game.step();
    replace(&mut game, &saved, rock);
    game.world().call_client(connection, Fetch(rock), |_, _| {});
    game.step();
    game.client().link().down.stalled.clear();
    game.step();
    assert_eq!(fetched.take(), [Entity::DEAD, game.client().copy(2)]);
}

/// NET-5, NET-14
#[test]
fn a_players_new_entity_is_not_taken_for_the_one_that_had_its_handle() {
    let mut game = Game::pair();
    let saved = save(&mut game);
    let rock = game.spawn(1);
    game.step();
    let old_copy = game.client().copy(1);

    replace(&mut game, &saved, rock);
    let connection = game.connection(0).unwrap();
    game.world().set_parent(rock, connection);
    game.step();
    assert_ne!(game.client().copy(2), old_copy);
}

/// NET-5, NET-6
#[test]
fn a_later_connection_does_not_get_the_secrets_of_a_saved_one() {
    let mut game = Game::new(|_| {});
    let (first, secret) = (game.join(false, |_| {}), game.spawn(1));
    game.world().add_key(secret, first);
    game.world().set(first, View::new(first));
    game.run(2);
    let saved = save(&mut game);
    game.cut(0);
    game.step();

    let second = game.join(false, |_| {});
    game.world().set(second, View::new(second));
    game.run(2);
    game.world().resume(saved.bytes()).unwrap();
    game.step();
    assert!(game.clients[1].labels().is_empty());
}

/// NET-5, NET-6
#[test]
fn a_view_keeps_no_tag_alive_through_a_resume_and_outlives_it() {
    let mut game = Game::new(|_| {});
    game.world().spawn_with((Networked, Label(1), Health(0)));
    let saved = save(&mut game);
    let team = game.world().spawn_with((Secret(1),));
    game.join(has::<Health>() | team, |_| {});
    game.step();
    game.world().resume(saved.bytes()).unwrap();
    game.step();
    assert!(!game.world().is_alive(team));
    assert_eq!(game.client().labels(), [1]);
}

/// NET-6
#[test]
fn a_resume_brings_back_a_tag_whether_it_died_before_or_after_the_view_was_set() {
    for dies_first in [false, true] {
        let mut game = Game::new(|_| {});
        let (connection, ship) = (game.join(false, |_| {}), game.spawn(1));
        let world = game.world();
        world.spawn_with((Networked, Label(2), Health(0)));
        let team = world.spawn_with((Secret(1),));
        world.add_key(ship, team);
        let saved = save(&mut game);

        game.world()
            .set(connection, View::new(has::<Health>() | team));
        game.run(u32::from(!dies_first));
        game.world().remove_key(ship, team);
        end_tag(game.world(), team);
        game.step();
        assert_eq!(game.client().labels(), [2]);
        game.world().resume(saved.bytes()).unwrap();
        game.step();
        assert_eq!(game.client().labels(), [1, 2]);
    }
}

/// NET-6
#[test]
fn a_new_holder_of_a_dead_tags_handle_counts_only_in_views_that_are_set_anew() {
    for dies_first in [false, true] {
        let mut game = Game::new(|_| {});
        let players = [(); 2].map(|()| game.join(false, |_| {}));
        game.world().spawn_with((Networked, Label(1), Health(0)));
        let saved = save(&mut game);
        let team = game.world().spawn();
        if dies_first {
            end_tag(game.world(), team);
        }
        let view = View::new(has::<Health>() | team);
        for player in players {
            game.world().set(player, view.clone());
        }
        game.step();

        replace(&mut game, &saved, team);
        game.world().add_key(team, team);
        game.world().set(players[1], view);
        game.step();
        assert_eq!(game.clients[0].labels(), [1]);
        assert_eq!(game.clients[1].labels(), [1, 2]);
    }
}

/// NET-5
#[test]
fn a_save_resumes_wherever_the_players_are_looking() {
    let looking_at = |count| {
        let mut game = Game::new(|_| {});
        let cells = [0, 1, 2].map(|n| game.world().spawn_with((Secret(n),)));
        game.join(vecs::any(cells.into_iter().take(count)), |_| {});
        game.step();
        game
    };
    let saved = save(&mut looking_at(2));
    let mut game = looking_at(1);
    game.world().resume(saved.bytes()).unwrap();
    game.step();
    assert_eq!(game.world().usage_count(vecs::Key::of::<Secret>()), 3);
}

/// NET-5
#[test]
fn clients_keep_their_copies_of_a_scene_that_is_no_part_of_saves() {
    let mut game = Game::pair();
    let lobby = game.world().scene("Lobby");
    game.world().add::<DontSave>(lobby.entity());
    let furnish = |world: &mut World| world.spawn_with((Networked, Label(1)));
    lobby.enter(game.world(), furnish).unwrap();
    game.spawn(2);
    game.step();
    let saved = save(&mut game);

    let log = log_labels(game.client().world());
    game.step();
    assert_eq!(log.take(), ["+1", "+2"]);
    game.world().resume(saved.bytes()).unwrap();
    game.step();
    assert_eq!(log.take(), ["-2", "+2"]);
}
