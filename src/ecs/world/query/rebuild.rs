//! Bringing every query up to date after the world's contents were replaced behind its back.

use super::QueryId;
use crate::{
    ecs::{World, schema::predicate::Expr},
    storage::Bitset,
};

impl World {
    /// Has every member but those in the slots `spared` exit the queries that announce a resume.
    /// A panic is held.
    pub(in crate::ecs) fn dismiss_members(&mut self, spared: &Bitset) {
        let mut ids = self.built_queries();
        ids.retain(|&id| self.queries[id].announces_resume);
        // Without their predicates, what the callbacks write cannot make a member join again.
        let take = |id| self.replace_predicate(id, Expr::NOTHING);
        let predicates: Vec<_> = ids.iter().copied().map(take).collect();
        self.as_resume(|world| ids.iter().for_each(|&id| world.empty_query(id, spared)));
        for (id, predicate) in ids.into_iter().zip(predicates) {
            if self.queries.get(id).is_some() {
                self.replace_predicate(id, predicate);
            }
        }
    }

    fn replace_predicate(&mut self, id: QueryId, expr: Expr) -> Expr {
        self.registry.outdate_plans();
        std::mem::replace(&mut self.queries[id].expr, expr)
    }

    /// Works out every query's members anew. Only the queries that announce a resume, and those
    /// in `told`, hear of their entries. The entities in the slots `spared` have lived through the
    /// resume, so every query hears if one of them enters or exits. A panic is held.
    pub(in crate::ecs) fn rebuild_queries(&mut self, told: &[QueryId], spared: &Bitset) {
        let ids = self.built_queries();
        let is_told = |id: &QueryId| self.queries[*id].announces_resume || told.contains(id);
        let (announced, quiet): (Vec<_>, Vec<_>) = ids.iter().copied().partition(is_told);
        self.as_resume(|world| {
            for &id in &ids {
                world.muted(id, |world| world.empty_query(id, spared));
            }
            for id in quiet {
                world.muted(id, |world| world.fill_query_but(id, spared));
            }
            for id in announced {
                world.fill_query_but(id, spared);
            }
            for id in ids {
                for slot in spared.iter() {
                    world.retest(id, world.entities.handle(slot));
                    world.rekey(id, world.entities.handle(slot));
                }
            }
        });
    }

    fn as_resume(&mut self, route: impl FnOnce(&mut Self)) {
        self.in_scope(|world| {
            world.queries.resuming = true;
            route(world);
            world.queries.resuming = false;
        });
    }

    /// In the order of building.
    pub(super) fn built_queries(&self) -> Vec<QueryId> {
        let mut ids = self.queries.ids();
        ids.retain(|&id| self.queries[id].built.is_some());
        ids.sort_by_key(|&id| self.queries[id].built);
        ids
    }

    fn empty_query(&mut self, id: QueryId, spared: &Bitset) {
        let members = self.queries[id]
            .members
            .iter()
            .filter(|&slot| !spared.contains(slot));
        let members: Vec<_> = members.map(|slot| self.entities.handle(slot)).collect();
        for member in members {
            self.set_member(id, member, false);
        }
    }

    /// A query that has ended keeps its members and groups, but routes no event.
    fn muted(&mut self, id: QueryId, change: impl FnOnce(&mut Self)) {
        let ended = std::mem::replace(&mut self.queries[id].ended, true);
        change(self);
        self.queries[id].ended = ended;
    }
}
