//! Membership in a world of 200 tags, whose queries name columns that lie far apart, in scenes and
//! outside them.

use fastrand::Rng;

use crate::support::*;

/// Each predicate comes with the same question put to the four tags that an entity has or lacks.
type Case = (Predicate, fn([bool; 4]) -> bool);

/// The first two tags are neighbours. The others are over 64 columns from those and from each other.
fn scattered_tags(w: &mut World) -> [Entity; 4] {
    let tags: Vec<_> = (0..200).map(|_| w.spawn()).collect();
    let carrier = w.spawn();
    tags.iter().for_each(|&tag| w.add_key(carrier, tag));
    w.destroy(carrier);
    [0, 1, 100, 199].map(|index| tags[index])
}

fn cases([a, b, c, d]: [Entity; 4]) -> [Case; 7] {
    [
        (all([d]), |[.., d]| d),
        (all([a]) & not(b), |[a, b, ..]| a && !b),
        (all([a, c]), |[a, _, c, _]| a && c),
        (all([a, b]) & not(d), |[a, b, _, d]| a && b && !d),
        (not(c), |[_, _, c, _]| !c),
        (not(a) & not(d), |[a, .., d]| !a && !d),
        (all([c]) & any([a, d]), |[a, _, c, d]| c && (a || d)),
    ]
}

fn within<R>(w: &mut World, scene: Option<Scene>, body: impl FnOnce(&mut World) -> R) -> R {
    match scene {
        Some(scene) => scene.enter(w, body).unwrap(),
        None => body(w),
    }
}

fn play(w: &mut World, mut rng: Rng) {
    let tags = scattered_tags(w);
    let scenes = [None, Some(w.scene("Hall")), Some(w.scene("Yard"))];
    // An owned target moves to its owner's scene. This has that happen in the middle of a write.
    let adopt_into_yard = move |w: &mut World, e: Entity| {
        let owner = within(w, scenes[2], World::spawn);
        _ = w.try_set_target::<Owns>(owner, e);
    };
    w.component_by_key(tags[1]).on_add(adopt_into_yard);

    let mut queries = Vec::new();
    for (predicate, accepts) in cases(tags) {
        for scene in scenes {
            let own = within(w, scene, |w| w.query("").with(predicate.clone()).build());
            queries.push((own, scene, accepts));
        }
        let shared = within(w, scenes[1], |w| {
            w.query("").with(predicate).shared().build()
        });
        queries.push((shared, None, accepts));
    }

    let mut cast = [Entity::DEAD; 6];
    for turn in 0..400 {
        let (index, tag) = (rng.usize(..cast.len()), tags[rng.usize(..tags.len())]);
        let (e, scene) = (cast[index], scenes[rng.usize(..scenes.len())]);
        w.apply(|w| match rng.u8(..10) {
            _ if !w.is_alive(e) => cast[index] = within(w, scene, World::spawn),
            0..5 => w.add_key(e, tag),
            5..9 => w.remove_key(e, tag),
            _ => w.destroy(e),
        });
        for (number, &(query, scene, accepts)) in queries.iter().enumerate() {
            let belongs = |&e: &Entity| {
                (scene.is_none() || w.scene_of(e) == scene)
                    && accepts(tags.map(|tag| w.has_key(e, tag)))
            };
            for e in cast.into_iter().filter(|&e| w.is_alive(e)) {
                let context = format_args!("{e} in query {number}, turn {turn}");
                assert_eq!(query.contains(w, e), belongs(&e), "{context}");
            }
        }
    }
}

/// QRY-2, QRY-9, PRE-28
#[test]
fn members_follow_adds_removals_and_changes_of_scene() {
    in_both_modes(|w| play(w, Rng::with_seed(1)));
}
