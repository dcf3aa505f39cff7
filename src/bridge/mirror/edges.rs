//! Mirroring a one-target vecs relationship with a Bevy one.
//!
//! An edge is *shown* when both of its ends have twins, and Bevy's joins them. Both directions
//! compare the two worlds before they write, so nothing can echo.

mod observers;

use std::marker::PhantomData;

use bevy_ecs::{
    prelude::*,
    relationship::{Relationship, RelationshipTarget},
};
use disqualified::ShortName;

use self::observers::Moves;
use super::{Flow, claims::Share, is_machinery, query_all};
use crate::{
    bridge::{
        Twin, VecsWorld,
        panics::Persevere,
        sync::{self, Changes, Mirror, Route, Sides, Step, WatchId, Watches},
        twin::{self, Link},
        world::Host,
    },
    vecs::{self, ErrorKind},
};

pub(crate) fn edges<R, B>(bevy: &mut World, flow: Flow)
where
    R: vecs::Relationship + Default,
    B: Relationship,
{
    let from = bevy.register_component::<B>();
    sync::configure(bevy, |bevy, syncer| {
        let world = VecsWorld::of(bevy);
        assert!(
            !(world.declared::<R>()).is_some_and(|column| world.edges(column).many),
            "vecs's `{}` has many targets, and Bevy's `{}` has one; use `mirror_targets`",
            ShortName::of::<R>(),
            ShortName::of::<B>(),
        );
        // Whichever way edges flow, a refused one is undone in Bevy.
        syncer.claims.write_bevy::<R, B>(&[from], Share::Whole);
        if flow.reaches_vecs() {
            syncer.claims.write_vecs::<B, R>(from);
        }
        let to = world.column_without_entity::<R>();
        let watch = (flow.reaches_bevy()).then(|| syncer.watches.add(world, to, vec![from]));
        observers::install::<R, B>(bevy, flow);
        let mut present = query_all::<(&Twin, &B)>(bevy);
        syncer.mirrors.push(Box::new(Edges::<R, B> {
            route: Route { from, to },
            watch,
            reaches_vecs: flow.reaches_vecs(),
            unseen: (present.iter(bevy).map(|(twin, _)| twin.entity())).collect(),
            inbound: Vec::new(),
            outbound: Vec::new(),
            types: PhantomData,
        }));
    });
}

/// An edge as Bevy now has it.
struct Inbound {
    source: vecs::Entity,
    target: Option<vecs::Entity>,
    /// What the source's twin pointed at before.
    former: Option<Entity>,
}

/// An edge as Bevy is to have it.
struct Outbound {
    source: vecs::Entity,
    target: Option<vecs::Entity>,
    /// What the source's twin goes back to, in place of an edge that vecs has refused.
    undo_to: Option<Option<Entity>>,
}

struct Edges<R, B> {
    route: Route,
    /// `None` if nothing flows to Bevy.
    watch: Option<WatchId>,
    reaches_vecs: bool,
    /// Entities whose twins may have an edge that no observer has noted.
    unseen: Vec<vecs::Entity>,
    inbound: Vec<Inbound>,
    outbound: Vec<Outbound>,
    types: PhantomData<fn(R, B)>,
}

impl<R: vecs::Relationship + Default, B: Relationship> Mirror for Edges<R, B> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        if !self.reaches_vecs {
            return false;
        }
        let mut moves = Moves::<B>::take(sides.bevy);
        let (bevy, world) = (&*sides.bevy, &*sides.world);
        let twins = &Host::of(world).twins;
        for &joined in sides.joined {
            let sources = twins.get(joined).and_then(|twin| bevy.get(twin));
            let sources = sources.into_iter().flat_map(B::RelationshipTarget::iter);
            (self.unseen).extend(sources.filter_map(|twin| twin::entity_of(bevy, world, twin)));
            self.unseen.push(joined);
        }
        let target_of = |twin| twin::entity_of(bevy, world, bevy.get::<B>(twin)?.get());

        for (twin, former) in moves.drain() {
            if let Some(source) = twin::entity_of(bevy, world, twin) {
                self.inbound.push(Inbound {
                    source,
                    target: target_of(twin),
                    former,
                });
            }
        }
        let unseen = self.unseen.drain(..).filter_map(|source| {
            Some(Inbound {
                source,
                target: Some(target_of(twins.get(source)?)?),
                former: None,
            })
        });
        self.inbound.extend(unseen);
        // vecs hears of edges in slot order. Of two for one source, the noted one knows more.
        (self.inbound).sort_unstable_by_key(|edge| (edge.source, edge.former.is_none()));
        self.inbound.dedup_by_key(|edge| edge.source);
        sides.watches.cut.sort_unstable();
        let watches = &mut *sides.watches;
        self.inbound.retain(|edge| {
            let (slot, current) = (edge.source.slot(), world.target::<R>(edge.source));
            let is_overruled = watches.overrules(world, self.route, slot);
            if edge.target.is_some() && world.is_alive(edge.source) {
                watches.note_shown(self.route, slot);
            }
            // Bevy cannot take away an edge that it does not show, since the target has no twin.
            let is_hidden = |target| {
                twins.link(target) == Link::Cut && watches.cut.binary_search(&target).is_err()
            };
            !is_overruled
                && edge.target != current
                && (edge.target.is_some() || !current.is_some_and(is_hidden))
        });
        Moves::<B>::recycle(sides.bevy, moves);
        !self.inbound.is_empty()
    }

    fn import(&mut self, world: &mut vecs::World, _: &mut Watches) -> usize {
        let count = self.inbound.len();
        // An edge may close a cycle only until another has moved, so such a one is tried again.
        let mut is_stuck = false;
        while !self.inbound.is_empty() {
            let waiting = self.inbound.len();
            self.inbound.retain(|edge| {
                let written = match edge.target {
                    Some(target) => world.try_set_target::<R>(edge.source, target),
                    None => world.try_remove::<R>(edge.source),
                };
                match written {
                    Err(error) if *error.kind() == ErrorKind::Cycle && !is_stuck => return true,
                    Err(error) => world.report_unless_dead(error),
                    Ok(()) => {}
                }
                if world.is_alive(edge.source) && world.target::<R>(edge.source) != edge.target {
                    self.outbound.push(Outbound {
                        source: edge.source,
                        target: None,
                        undo_to: Some(edge.former),
                    });
                }
                false
            });
            is_stuck = self.inbound.len() == waiting;
        }
        count
    }

    fn export(&mut self, sides: &mut Sides) -> usize {
        let world = &*sides.world;
        let target_of = |source| {
            let target = world.target::<R>(source);
            target.filter(|&target| target != source || B::ALLOW_SELF_REFERENTIAL)
        };
        for refused in &mut self.outbound {
            refused.target = target_of(refused.source);
        }
        let Some(watch) = self.watch else {
            return self.outbound.len();
        };
        let watch = &mut sides.watches[watch];
        let twins = &Host::of(world).twins;
        for source in watch.dirty.iter().filter_map(|slot| world.entity_at(slot)) {
            if twins.link(source) == Link::Cut || is_machinery(world, source) {
                continue;
            }
            let target = target_of(source);
            let was_shown = watch.shown.remove(source.slot());
            if target.is_some() {
                watch.shown.insert(source.slot());
            } else if !was_shown {
                continue;
            }
            self.outbound.push(Outbound {
                source,
                target,
                undo_to: None,
            });
        }
        watch.clean();
        self.outbound.len()
    }

    fn apply(&mut self, step: Step, changes: &mut Changes) {
        if step == Step::Relate {
            self.outbound.drain(..).for_every(|edge| {
                edge.show::<B>(changes.bevy);
            });
        }
    }
}

impl Outbound {
    fn show<B: Relationship>(self, bevy: &mut World) {
        let Some(twin) = twin::ensure(bevy, self.source) else {
            return;
        };
        let shown = self.target.and_then(|target| twin::ensure(bevy, target));
        let is_bevy_only = |&other: &Entity| {
            let world = VecsWorld::peek(bevy).expect("a push should have the vecs world in place");
            bevy.entities().contains_spawned(other) && twin::entity_of(bevy, world, other).is_none()
        };
        let current = bevy.get::<B>(twin).map(B::get);
        let wanted = shown.or_else(|| self.undo_to.unwrap_or(current).filter(is_bevy_only));
        // Inserting the same edge again would move the twin to the end of Bevy's list.
        if wanted != current {
            Moves::<B>::point_unnoted(bevy, twin, wanted);
        }
    }
}
