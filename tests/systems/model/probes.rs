//! Queries and systems whose answers are compared with a fresh scan.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use bevy_vecs::vecs::{
    ChildOf, Entity, Filter, GroupKey, Key, Parent, Predicate, Query, World, has, only, parent,
    target, test,
};

use super::{naive::Model, ops::*};

type Oracle = fn(&Model, Entity) -> bool;

fn predicates() -> Vec<(Predicate, Oracle)> {
    let strong = |world: &World, e| Stat::Health.read(world, e) > Some(2);
    vec![
        (has::<Health>() & !has::<Red>(), |m, e| {
            m.stat(e, Stat::Health).is_some() && !m.has(e, Tag::Red)
        }),
        (has::<Blue>() | has::<Ammo>() | has::<Style>(), |m, e| {
            m.has(e, Tag::Blue) || m.has(e, Tag::Ammo) || m.stat(e, Stat::Style).is_some()
        }),
        (only::<(Red,)>(), |m, e| {
            let (row, unlinked) = (&m.0[&e], |&link| m.targets(e, link).count() == 0);
            row.tags == [Tag::Red].into() && row.stats.is_empty() && Link::ALL.iter().all(unlinked)
        }),
        (!parent(has::<Red>()), |m, e| {
            !m.targets(e, Link::ChildOf).any(|p| m.has(p, Tag::Red))
        }),
        (target::<Likes>(!has::<Mana>()), |m, e| {
            m.targets(e, Link::Likes)
                .any(|t| m.stat(t, Stat::Mana).is_none())
        }),
        (
            target::<Follows>(target::<Likes>(has::<Style>())),
            |m, e| {
                let mut liked = m
                    .targets(e, Link::Follows)
                    .flat_map(|t| m.targets(t, Link::Likes));
                liked.any(|t| m.stat(t, Stat::Style).is_some())
            },
        ),
        (test([Key::of::<Health>()], strong), |m, e| {
            m.stat(e, Stat::Health) > Some(2)
        }),
    ]
}

/// The entities that have had an `enter` and no `exit` since.
#[derive(Clone, Default)]
struct Inside(Arc<Mutex<BTreeSet<Entity>>>);

impl Inside {
    fn enter(&self, entity: Entity) {
        assert!(self.0.lock().unwrap().insert(entity), "a second enter");
    }

    fn exit(&self, entity: Entity) {
        assert!(self.0.lock().unwrap().remove(&entity), "an unpaired exit");
    }

    fn list(&self) -> Vec<Entity> {
        self.0.lock().unwrap().iter().copied().collect()
    }
}

struct Probe {
    query: Query,
    filter: Filter,
    oracle: Oracle,
    inside: Inside,
    has_inbox: bool,
}

pub struct Probes {
    probes: Vec<Probe>,
    by_mana: Query,
    by_depth: Query,
    by_parents_style: Query,
    by_liked: Query,
}

impl Probes {
    /// The standalone queries' callbacks end by calling `react`.
    pub fn new(
        world: &mut World,
        react: impl Fn(&mut World) + Clone + Send + Sync + 'static,
    ) -> Self {
        let mut probes = Vec::new();
        for (index, (predicate, oracle)) in predicates().into_iter().enumerate() {
            for has_inbox in [false, true] {
                let inside = Inside::default();
                let (entered, exited) = (inside.clone(), inside.clone());
                let query = if has_inbox {
                    let read = |(health, mana): (Option<&Health>, Option<&Mana>)| {
                        (health.map(|h| h.0.read()), mana.map(|m| m.0.read()))
                    };
                    let system = world.system("").with(predicate.clone()).track();
                    *system
                        .skip_stale_enter(index % 2 == 1)
                        .enter(
                            move |_: &mut World, e, held: (Option<&Health>, Option<&Mana>)| {
                                read(held);
                                entered.enter(e);
                            },
                        )
                        .exit(
                            move |_: &mut World, e, held: (Option<&Health>, Option<&Mana>)| {
                                read(held);
                                exited.exit(e);
                            },
                        )
                        .build()
                } else {
                    let (on_enter, on_exit) = (react.clone(), react.clone());
                    let query = world.query("").with(predicate.clone());
                    query
                        .enter(move |world: &mut World, e| {
                            entered.enter(e);
                            on_enter(world);
                        })
                        .exit(move |world: &mut World, e| {
                            exited.exit(e);
                            on_exit(world);
                        })
                        .build()
                };
                probes.push(Probe {
                    query,
                    filter: Filter::new(predicate.clone()),
                    oracle,
                    inside,
                    has_inbox,
                });
            }
        }
        let by_mana = |a: &Mana, b: &Mana| b.0.read().cmp(&a.0.read());
        let parents_style = |style: Parent<&Style>| style.map(|style| style.0.read() % 3);
        Self {
            probes,
            by_mana: world.query("").order_by(by_mana).build(),
            by_depth: (world.query("").cascade::<ChildOf>().order_by(by_mana)).build(),
            by_parents_style: (world.query("").with(has::<ChildOf>()))
                .group_by(parents_style)
                .build(),
            by_liked: world.query("").group_by_target::<Likes>().build(),
        }
    }

    pub fn check(&self, world: &World, model: &Model, inboxes_replayed: bool) {
        let all = || model.0.keys().copied();
        for (index, probe) in self.probes.iter().enumerate() {
            let members: Vec<_> = probe.query.iter(world).collect();
            let modelled = members.iter().copied().filter(|e| model.0.contains_key(e));
            let expected: Vec<_> = all().filter(|&e| (probe.oracle)(model, e)).collect();
            assert_eq!(modelled.collect::<Vec<_>>(), expected, "probe {index}");
            assert_eq!(probe.query.count(world), members.len(), "probe {index}");
            if !probe.has_inbox {
                assert!(
                    probe.filter.iter(world).eq(members.clone()),
                    "probe {index}"
                );
            }
            if inboxes_replayed || !probe.has_inbox {
                assert_eq!(probe.inside.list(), members, "probe {index}");
            }
        }

        let mut sorted: Vec<_> = all()
            .filter(|&e| model.stat(e, Stat::Mana).is_some())
            .collect();
        sorted.sort_by_key(|&e| std::cmp::Reverse(model.stat(e, Stat::Mana)));
        assert_eq!(self.by_mana.iter(world).collect::<Vec<_>>(), sorted);
        sorted.sort_by_key(|&e| model.lineage(e).count());
        assert_eq!(self.by_depth.iter(world).collect::<Vec<_>>(), sorted);

        let style = |e| Some((model.stat(model.lineage(e).nth(1)?, Stat::Style)? % 3, e));
        check_groups(world, self.by_parents_style, all().filter_map(style));
        let liked = |e| model.targets(e, Link::Likes).map(move |target| (target, e));
        check_groups(world, self.by_liked, all().flat_map(liked));
    }
}

fn check_groups<K: GroupKey + std::fmt::Debug>(
    world: &World,
    query: Query,
    placements: impl Iterator<Item = (K, Entity)>,
) {
    let mut expected = BTreeMap::<K, Vec<Entity>>::new();
    for (key, member) in placements {
        expected.entry(key).or_default().push(member);
    }
    let groups = query.groups::<K>(world);
    let actual: Vec<_> = groups
        .map(|g| (g.key().clone(), g.iter(world).collect()))
        .collect();
    assert_eq!(actual, Vec::from_iter(expected));
}
