//! A prefab's tree laid flat, with every slot looked up. It is made once, at the first spawn.

use std::{cmp::Reverse, iter, sync::Arc};

use foldhash::HashMap;

use super::{Bundle, Prefab, part::Part};
use crate::{
    ecs::{ChildOf, ErrorKind, Key},
    storage::{Entity, EntityKind},
};

pub(super) struct Plan {
    /// Parent first, children in declaration order.
    pub nodes: Vec<PlanNode>,
    pub edges: Vec<SlotEdge>,
    /// The node that holds each slot, sorted by name.
    pub slots: Vec<(Arc<str>, usize)>,
    /// Whether this came from a save, which holds the tree but none of its components.
    pub is_outline: bool,
}

pub(super) struct PlanNode {
    pub parent: Option<usize>,
    pub slot: Option<Arc<str>>,
    pub components: Bundle,
    pub depth: usize,
    /// The index that follows the node's last descendant.
    pub end: usize,
    /// Siblings have one kind between them, so that their slots ascend in their order.
    pub kind: EntityKind,
}

pub(super) struct SlotEdge {
    pub source: usize,
    pub target: usize,
    pub part: Part,
}

pub(super) enum Unspawnable {
    TooLarge,
    NoSuchSlot(Arc<str>),
}

impl Unspawnable {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::TooLarge => ErrorKind::PoolFull("entity".into()),
            Self::NoSuchSlot(name) => ErrorKind::NotFound(format!("slot `{name}` in the prefab")),
        }
    }
}

impl Plan {
    pub fn of(prefab: &Prefab) -> Result<Self, Unspawnable> {
        if prefab.entity_count() > Entity::MAX_SLOT as usize {
            return Err(Unspawnable::TooLarge);
        }
        let nodes = flatten(prefab);
        let mut finder = SlotFinder::new(&nodes);
        let mut edges = Vec::new();
        for (source, node) in nodes.iter().enumerate() {
            for part in &*node.components.parts {
                let Some(name) = part.slot() else { continue };
                let target = iter::successors(Some(source), |&scope| nodes[scope].parent)
                    .find_map(|scope| finder.holder(name, scope))
                    .ok_or_else(|| Unspawnable::NoSuchSlot(name.clone()))?;
                edges.push(SlotEdge {
                    source,
                    target,
                    part: part.clone(),
                });
            }
        }
        let mut slots: Vec<_> = (nodes.iter().enumerate())
            .filter_map(|(index, node)| Some((node.slot.clone()?, index)))
            .filter(|(name, index)| finder.holder(name, 0) == Some(*index))
            .collect();
        slots.sort_unstable();
        Ok(Self {
            nodes,
            edges,
            slots,
            is_outline: false,
        })
    }

    /// The plan with these depths and slots, parents first. `None` if they are not one tree.
    #[cfg(feature = "save")]
    pub fn outline(
        places: impl DoubleEndedIterator<Item = (usize, Option<Arc<str>>)>,
    ) -> Option<Self> {
        // From the last node back, each one adopts the finished subtrees that lie a level below it.
        let mut finished = Vec::<(usize, super::builder::Child)>::new();
        for (depth, slot) in places.rev() {
            let children =
                iter::from_fn(|| finished.pop_if(|last| last.0.checked_sub(1) == Some(depth)));
            let prefab = Prefab::new().adopting(children.map(|(_, child)| child));
            finished.push((depth, super::builder::Child { slot, prefab }));
        }
        let [(0, root)] = &finished[..] else {
            return None;
        };
        let plan = Self::of(&root.prefab).ok()?;
        Some(Self {
            is_outline: true,
            ..plan
        })
    }
}

fn flatten(prefab: &Prefab) -> Vec<PlanNode> {
    let mut nodes = Vec::<PlanNode>::with_capacity(prefab.entity_count());
    let mut waiting = vec![(None::<usize>, None, prefab, kind_of(prefab))];
    while let Some((parent, slot, prefab, kind)) = waiting.pop() {
        let index = nodes.len();
        nodes.push(PlanNode {
            parent,
            slot,
            components: prefab.components().clone(),
            depth: parent.map_or(0, |parent| nodes[parent].depth + 1),
            end: index + prefab.entity_count(),
            kind,
        });
        let children = prefab.children().iter().rev();
        let kinds = children.clone().map(|child| kind_of(&child.prefab));
        let kind = Key::of::<ChildOf>().entity_kind() + kinds.sum();
        waiting.extend(children.map(|c| (Some(index), c.slot.clone(), &c.prefab, kind)));
    }
    nodes
}

fn kind_of(prefab: &Prefab) -> EntityKind {
    let parts = prefab.components().parts.iter();
    parts.map(|part| part.key.entity_kind()).sum()
}

struct SlotFinder<'a> {
    nodes: &'a [PlanNode],
    /// The nodes with each name, in ascending order.
    bearers: HashMap<&'a Arc<str>, Vec<usize>>,
    /// Answers so far, without which many edges to a common name would take quadratic time.
    holders: HashMap<(&'a Arc<str>, usize), usize>,
}

impl<'a> SlotFinder<'a> {
    fn new(nodes: &'a [PlanNode]) -> Self {
        let mut bearers = HashMap::<_, Vec<_>>::default();
        for (index, node) in nodes.iter().enumerate() {
            if let Some(name) = &node.slot {
                bearers.entry(name).or_default().push(index);
            }
        }
        Self {
            nodes,
            bearers,
            holders: HashMap::default(),
        }
    }

    /// The node below `scope` that holds the name: the shallowest, and of those the last.
    fn holder(&mut self, name: &Arc<str>, scope: usize) -> Option<usize> {
        let (&name, bearers) = self.bearers.get_key_value(name)?;
        if let Some(&holder) = self.holders.get(&(name, scope)) {
            return Some(holder);
        }
        let below = bearers[bearers.partition_point(|&index| index <= scope)..].iter();
        let holder = (below.copied())
            .take_while(|&index| index < self.nodes[scope].end)
            .min_by_key(|&index| (self.nodes[index].depth, Reverse(index)))?;
        self.holders.insert((name, scope), holder);
        Some(holder)
    }
}
