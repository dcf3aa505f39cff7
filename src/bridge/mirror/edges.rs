//! Mirroring a one-target vecs relationship with a Bevy one.
//!
//! An edge is *shown* when both of its ends have twins, and Bevy's edge joins them. Both directions
//! compare the two worlds before they write, so nothing can echo.

mod cycles;
mod inbound;
mod moves;
mod options;
mod outbound;
mod survivors;

use std::{any::TypeId, collections::VecDeque};

use bevy_ecs::{prelude::*, relationship::Relationship};
use disqualified::ShortName;

pub use self::options::EdgeMirror;
use self::{
    cycles::CycleFinder,
    inbound::Inbound,
    options::{DataFromBevy, DataToBevy},
    outbound::Outbound,
};
use super::{query_all, transforms};
use crate::{
    bridge::{
        inbox::Feed,
        sync::{self, Changes, Mirror, Route, Share, Sides, WatchId, Watches},
        twin::{EdgeKind, Twin},
        world::VecsWorld,
    },
    storage::Bitset,
    vecs,
};

pub(crate) fn edges<R, B>(bevy: &mut World, options: EdgeMirror<R, B>)
where
    R: vecs::Relationship + Default,
    B: Relationship,
{
    let (from, flow) = (bevy.register_component::<B>(), options.flow);
    sync::configure(bevy, |bevy, syncer| {
        let world = VecsWorld::of(bevy);
        assert!(
            !(world.declared::<R>()).is_some_and(|column| world.info(column).has_many_targets()),
            "vecs's `{}` has many targets, and Bevy's `{}` has one; use `mirror_targets`",
            ShortName::of::<R>(),
            ShortName::of::<B>(),
        );
        let route = Route {
            from,
            to: world.column_without_entity::<R>(),
        };
        // Whichever way edges flow, a refused one is undone in Bevy.
        syncer.claims.write_bevy::<R, B>(&[from], Share::Whole);
        let watch = (flow.reaches_bevy()).then(|| syncer.watches.add::<R>(bevy, vec![from]));
        if flow.reaches_vecs() {
            syncer.claims.write_vecs::<B, R>(from);
            syncer.watches.add_route(route);
            moves::install::<R, B>(bevy, options.from_bevy.clone());
        }
        survivors::install::<R, B>(bevy, flow);
        if flow.reaches_bevy() && Edges::<R, B>::kind() == EdgeKind::Hierarchy {
            transforms::install(bevy, syncer);
        }

        let name = format!("Edges<{}>", ShortName::of::<B>());
        let mut present = query_all::<(&Twin, &B)>(bevy);
        syncer.add(Edges::<R, B> {
            route,
            watch,
            reaches_vecs: flow.reaches_vecs(),
            filter: options.filter.map(|predicate| Feed::new(name, predicate)),
            to_bevy: options.to_bevy,
            from_bevy: options.from_bevy,
            unseen: (present.iter(bevy).map(|(twin, _)| twin.entity())).collect(),
            inbound: VecDeque::new(),
            refused: Vec::new(),
            outbound: Vec::new(),
            changes: Vec::new(),
            on_cycles: Bitset::new(),
            cycles: CycleFinder::default(),
        });
    });
}

struct Edges<R, B> {
    route: Route,
    /// `None` if nothing flows to Bevy.
    watch: Option<WatchId>,
    reaches_vecs: bool,
    /// The query that the sources of mirrored edges must match, if not all are mirrored.
    filter: Option<Feed<()>>,
    to_bevy: Option<DataToBevy<R, B>>,
    from_bevy: Option<DataFromBevy<R, B>>,
    /// Entities whose twins may have an edge that no observer has noted.
    unseen: Vec<vecs::Entity>,
    inbound: VecDeque<Inbound<R>>,
    /// The sources whose edge from Bevy vecs has refused, with what their twins pointed at before.
    refused: Vec<(vecs::Entity, Option<Entity>)>,
    outbound: Vec<Outbound>,
    /// The edges that twins have and that are to change, each with its new data, if any.
    changes: Vec<(Outbound, Option<B>)>,
    /// The slots whose edge is not shown because it would close a cycle in Bevy's hierarchy.
    on_cycles: Bitset,
    cycles: CycleFinder,
}

impl<R: vecs::Relationship + Default, B: Relationship> Mirror for Edges<R, B> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        if self.reaches_vecs {
            self.gather_inbound(sides);
        }
        !self.inbound.is_empty()
    }

    fn import(&mut self, world: &mut vecs::World, _: &mut Watches) -> usize {
        self.import_inbound(world)
    }

    fn prepare(&mut self, bevy: &mut World) {
        if let Some(filter) = &mut self.filter {
            filter.fetch(bevy);
        }
    }

    fn export(&mut self, sides: &mut Sides) -> usize {
        self.gather_outbound(sides);
        self.withhold_cycles(sides);
        self.insert_new_edges(sides)
    }

    fn amend(&mut self, changes: &mut Changes) {
        self.change_old_edges(changes.bevy);
    }
}

impl<R, B: 'static> Edges<R, B> {
    fn kind() -> EdgeKind {
        match TypeId::of::<B>() == TypeId::of::<ChildOf>() {
            true => EdgeKind::Hierarchy,
            false => EdgeKind::Other,
        }
    }

    /// Whether the entity's edge passes the filter.
    fn is_mirrored(&self, world: &vecs::World, source: vecs::Entity) -> bool {
        let contains =
            |filter: &Feed<()>| filter.query().is_some_and(|q| q.contains(world, source));
        self.filter.as_ref().is_none_or(contains)
    }
}
