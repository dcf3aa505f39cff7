//! A world as plain maps, with the rules spelt out in the slowest and most obvious way.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bevy_vecs::vecs::{Entity, World};

use super::ops::{Cast, Link, Op, Stat, Tag};

#[derive(Debug, Default, PartialEq)]
pub struct Row {
    pub tags: BTreeSet<Tag>,
    pub stats: BTreeMap<Stat, i32>,
    edges: BTreeSet<(Link, Entity)>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Model(pub BTreeMap<Entity, Row>);

type Queue = VecDeque<(Op, Cast)>;

impl Model {
    /// Reads a real world, one value at a time.
    pub fn scan(world: &World, except: &BTreeSet<Entity>) -> Self {
        let row = |e| {
            let mut row = Row::default();
            row.tags
                .extend(Tag::ALL.iter().filter(|tag| tag.is_on(world, e)));
            for &stat in Stat::ALL {
                row.stats
                    .extend(stat.read(world, e).map(|value| (stat, value)));
            }
            for &link in Link::ALL {
                row.edges
                    .extend(link.targets(world, e).into_iter().map(|to| (link, to)));
            }
            (e, row)
        };
        Self(
            world
                .entities()
                .filter(|e| !except.contains(e))
                .map(row)
                .collect(),
        )
    }

    pub fn has(&self, entity: Entity, tag: Tag) -> bool {
        self.0[&entity].tags.contains(&tag)
    }

    pub fn stat(&self, entity: Entity, stat: Stat) -> Option<i32> {
        self.0[&entity].stats.get(&stat).copied()
    }

    pub fn targets(&self, source: Entity, link: Link) -> impl Iterator<Item = Entity> {
        let edges = self.0[&source].edges.iter();
        edges.filter(move |edge| edge.0 == link).map(|edge| edge.1)
    }

    fn sources(&self, target: Entity, link: Link) -> Vec<Entity> {
        let points_here = |source: &Entity| self.0[source].edges.contains(&(link, target));
        self.0.keys().copied().filter(points_here).collect()
    }

    /// The entity, its parent, and so on.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&e| self.targets(e, Link::ChildOf).next())
    }

    pub fn check_edges(&self, world: &World) {
        for &entity in self.0.keys() {
            for &link in Link::ALL {
                assert_eq!(link.sources(world, entity), self.sources(entity, link));
                let targets: Vec<_> = self.targets(entity, link).collect();
                assert!(targets.iter().all(|target| self.0.contains_key(target)));
                assert_eq!(link.is_on(world, entity), !targets.is_empty(), "{link:?}");
                assert!(link == Link::Likes || targets.len() <= 1);
            }
        }
    }

    /// Applies the operations and the hooks' answers. Returns how many would have closed a cycle.
    pub fn play(&mut self, ops: Vec<(Op, Cast)>, deferred: bool) -> usize {
        let batch = if deferred { ops.len() } else { 1 };
        let mut cycles = 0;
        for batch in ops.chunks(batch) {
            // What is written in place does not wait for the drain.
            for &(op, cast) in batch {
                self.edit_in_place(op, cast);
            }
            let mut queue: Queue = batch.iter().copied().collect();
            while let Some((op, cast)) = queue.pop_front() {
                cycles += usize::from(self.apply(op, cast, &mut queue) == Some(false));
            }
        }
        cycles
    }

    fn edit_in_place(&mut self, op: Op, cast: Cast) {
        for (&entity, row) in &mut self.0 {
            for (&stat, value) in &mut row.stats {
                match op {
                    Op::Poke(e, which, new) if (cast[e], which) == (entity, stat) => *value = new,
                    Op::Shift(which, by) if which == stat => *value = (*value + by) % 6,
                    _ => {}
                }
            }
        }
    }

    /// `None` if an entity is dead, and `false` if the operation is refused.
    fn apply(&mut self, op: Op, cast: Cast, queue: &mut Queue) -> Option<bool> {
        match op {
            Op::Spawn(e) => drop(self.0.insert(cast[e], Row::default())),
            Op::Destroy(e) => self.destroy(cast[e], queue),
            Op::Add(e, tag) => {
                let tags = &mut self.0.get_mut(&cast[e])?.tags;
                match (tags.insert(tag), tag) {
                    (true, Tag::Red) => tags.remove(&Tag::Blue),
                    (true, Tag::Blue) => tags.remove(&Tag::Red),
                    (true, Tag::Armed) => tags.insert(Tag::Ammo),
                    _ => false,
                };
            }
            Op::Remove(e, tag) => {
                let tags = &mut self.0.get_mut(&cast[e])?.tags;
                if tags.remove(&tag) && tag == Tag::Armed {
                    tags.remove(&Tag::Ammo);
                }
            }
            Op::Set(e, stat, value) => {
                self.0.get_mut(&cast[e])?.stats.insert(stat, value);
                match (stat, value, self.lineage(cast[e]).nth(1)) {
                    (Stat::Health, 0, _) => queue.push_back((Op::Destroy(e), cast)),
                    (Stat::Health, 1, Some(parent)) => {
                        queue.push_back((Op::Add(0, Tag::Red), cast.map(|_| parent)));
                    }
                    _ => {}
                }
            }
            Op::Unset(e, stat) => {
                if stat == Stat::Mana {
                    self.0.get(&cast[e])?.lose_mana(queue);
                }
                self.0.get_mut(&cast[e])?.stats.remove(&stat);
            }
            Op::Link(e, link, to) => return self.link(cast[e], link, cast[to], queue),
            Op::Unlink(e, link, to) => {
                self.0.get_mut(&cast[e])?.edges.remove(&(link, cast[to]));
            }
            Op::UnlinkAll(e, link) => self.0.get_mut(&cast[e])?.edges.retain(|x| x.0 != link),
            Op::Poke(..) | Op::Shift(..) => {}
            Op::Modify(..) | Op::Sweep(_) => unreachable!("{op:?} is not modelled"),
        }
        Some(true)
    }

    fn link(&mut self, from: Entity, link: Link, to: Entity, queue: &mut Queue) -> Option<bool> {
        if !self.0.contains_key(&to) {
            if matches!(link, Link::ChildOf | Link::BoundTo) {
                self.destroy(from, queue);
            }
            return None;
        }
        if link == Link::ChildOf && self.lineage(to).any(|ancestor| ancestor == from) {
            return Some(false);
        }
        let edges = &mut self.0.get_mut(&from)?.edges;
        edges.retain(|edge| edge.0 != link || link == Link::Likes);
        edges.insert((link, to));
        Some(true)
    }

    fn destroy(&mut self, entity: Entity, queue: &mut Queue) {
        let Some(row) = self.0.remove(&entity) else {
            return;
        };
        row.lose_mana(queue);
        let doomed = [Link::ChildOf, Link::BoundTo].map(|link| self.sources(entity, link));
        for row in self.0.values_mut() {
            row.edges.retain(|edge| edge.1 != entity);
        }
        for source in doomed.concat() {
            self.destroy(source, queue);
        }
    }
}

impl Row {
    /// The `on_remove` hook of `Mana`.
    fn lose_mana(&self, queue: &mut Queue) {
        let leader = self.edges.iter().find(|edge| edge.0 == Link::Follows);
        if let (Some(0), Some(&(_, leader))) = (self.stats.get(&Stat::Mana), leader) {
            queue.push_back((Op::Destroy(0), [leader; _]));
        }
    }
}
