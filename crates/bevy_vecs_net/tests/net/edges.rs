//! Relationships on the client.

use bevy_vecs::vecs::{EdgeChange, Hook, OwnedTarget, Relationship};

use crate::support::*;

fn log_hooks<R: Relationship>(world: &mut World) -> Log<Hook> {
    let log = Log::new();
    use Hook::*;
    for hook in [Add, Set, Remove, Retarget, TargetAdd, TargetRemove] {
        let log = log.clone();
        (world.relationship::<R>()).on(hook, move |_: &mut World, _| log.push(hook));
    }
    log
}

/// NET-15
#[test]
fn only_the_edges_that_differ_change() {
    let mut game = Game::pair();
    let [fan, a, b, c] = [0, 1, 2, 3].map(|label| game.spawn(label));
    game.world().add_target::<Likes>(fan, a);
    game.world().add_target::<Likes>(fan, b);
    game.world().set(fan, Likes(7));
    game.step();
    let [fan_copy, _, b_copy, c_copy] = [0, 1, 2, 3].map(|label| game.client().copy(label));
    assert_eq!(game.client().get(0), Some(Likes(7)));

    let hooks = log_hooks::<Likes>(game.client().world());
    game.world().remove_target::<Likes>(fan, a);
    game.world().add_target::<Likes>(fan, c);
    game.step();
    assert_eq!(hooks.take(), [Hook::TargetAdd, Hook::TargetRemove]);
    assert!((game.client().world().targets::<Likes>(fan_copy)).eq([b_copy, c_copy]));

    game.world().set(fan, Likes(8));
    game.step();
    assert_eq!(hooks.take(), [Hook::Set]);

    game.world().destroy(b);
    game.world().destroy(c);
    game.step();
    assert_eq!(game.client().get::<Likes>(0), None);
}

/// NET-15
#[test]
fn a_new_target_is_a_retarget_even_if_the_old_one_dies() {
    let mut game = Game::pair();
    let [wingman, old, new] = [0, 1, 2].map(|label| game.spawn(label));
    game.world().relate(wingman, Follows { distance: 4 }, old);
    game.step();
    let (copy, log) = (game.client().copy(0), Log::new());
    let retargets = log.clone();
    (game.client().world().relationship::<Follows>())
        .on_retarget(move |_: EdgeChange| retargets.push(()));

    game.world().relate(wingman, Follows { distance: 5 }, new);
    game.world().destroy(old);
    game.step();
    let target = game.client().copy(2);
    assert_eq!(game.client().world().target::<Follows>(copy), Some(target));
    assert_eq!(game.client().get(0), Some(Follows { distance: 5 }));
    assert_eq!(log.take().len(), 1);
}

/// NET-15
#[test]
fn a_chain_can_be_turned_round_in_one_frame() {
    let mut game = Game::pair();
    let chain = [0, 1, 2, 3].map(|label| game.spawn(label));
    for order in [[3, 2, 1, 0], [0, 1, 2, 3], [3, 2, 1, 0]] {
        let world = game.world();
        chain.into_iter().for_each(|e| world.remove_parent(e));
        for pair in order.windows(2) {
            world.set_parent(chain[pair[1]], chain[pair[0]]);
        }
        game.step();
        let copies = order.map(|label| game.client().copy(label as u32));
        let parents = copies.map(|copy| game.client().world().parent(copy));
        assert_eq!(
            parents,
            [None, Some(copies[0]), Some(copies[1]), Some(copies[2])]
        );
    }
}

/// NET-16
#[test]
fn a_source_survives_its_targets_absence_and_gets_its_edges_back() {
    let mut game = Game::new(|_| {});
    game.join(!has::<Secret>(), |_| {});
    let (gun, ship) = (game.spawn(1), game.spawn(2));
    game.world().set_parent(gun, ship);
    game.world().relate(gun, Follows { distance: 3 }, ship);
    game.world().set(ship, Secret(0));
    game.step();
    let copy = game.client().copy(1);

    for _ in 0..2 {
        let world = game.client().world();
        assert!(world.is_alive(copy) && !world.has::<Follows>(copy));
        game.world().remove::<Secret>(ship);
        game.step();
        let (target, world) = (game.client().copy(2), game.client().world());
        assert_eq!(world.parent(copy), Some(target));
        assert_eq!(world.target::<Follows>(copy), Some(target));
        assert_eq!(world.get(copy), Some(&Follows { distance: 3 }));
        game.world().set(ship, Secret(0));
        game.step();
    }
    game.world().destroy(ship);
    game.step();
    assert_eq!(game.client().copies(), []);
}

/// NET-16
#[test]
fn an_owned_target_stays_in_view_without_its_owner() {
    #[derive(Default, Serialize, Deserialize)]
    struct Wields;
    impl Relationship for Wields {}
    let owned = |app: &mut App| {
        world_of(app).relationship::<Wields>().add::<OwnedTarget>();
        app.networked_relationship::<Wields>();
    };
    let mut game = Game::new(owned);
    game.join(!has::<Secret>(), owned);
    let (knight, sword) = (game.spawn(1), game.spawn(2));
    game.world().set_target::<Wields>(knight, sword);
    game.step();
    game.world().set(knight, Secret(0));
    game.step();
    assert_eq!(game.client().labels(), [2]);
}
