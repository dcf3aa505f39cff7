use std::{
    borrow::Borrow,
    fmt,
    sync::{Arc, OnceLock},
};

use super::{
    Bundle, EdgeTarget,
    part::Part,
    plan::{Plan, Unspawnable},
};
use crate::ecs::{Component, Identity, Relationship};

/// A template for a tree of entities.
///
/// A prefab is immutable, cheap to clone and tied to no world. Each call returns a new one, so any
/// prefab is a base for others. It holds a component once, and a later mention overrides the
/// fields that it gives.
///
/// ```
/// use bevy_vecs::vecs::{Prefab, World};
///
/// #[derive(Clone, Default)]
/// struct Gun {
///     damage: u32,
///     range: f32,
/// }
///
/// let gun = Prefab::new().set(Gun { damage: 1, range: 300.0 });
/// let cannon = gun.patch(|gun: &mut Gun| gun.damage = 5);
/// let ship = Prefab::new().with_child("nose", &cannon).with_child("tail", &gun);
///
/// let mut world = World::new();
/// let spawned = world.spawn_prefab(&ship);
/// let nose = spawned.get("nose").unwrap();
/// assert_eq!(world.parent(nose), Some(spawned.root()));
/// let gun = world.get::<Gun>(nose).unwrap();
/// assert_eq!((gun.damage, gun.range), (5, 300.0));
/// ```
#[derive(Clone)]
#[must_use = "a prefab is immutable: each call returns a new one"]
pub struct Prefab(Arc<Node>);

struct Node {
    components: Bundle,
    children: Vec<Child>,
    /// Saturates: subtrees are shared, so a few nodes can stand for any number of entities.
    entity_count: usize,
    plan: OnceLock<Result<Arc<Plan>, Unspawnable>>,
    /// Set if this very prefab was read from files.
    #[cfg(feature = "asset")]
    files: OnceLock<super::file::Files>,
}

#[derive(Clone, Debug)]
pub(super) struct Child {
    pub slot: Option<Arc<str>>,
    pub prefab: Prefab,
}

impl Prefab {
    /// A prefab of one entity with no components.
    pub fn new() -> Self {
        Self::assemble(Bundle::new(), Vec::new())
    }

    /// Gives the root a whole value.
    pub fn set<T: Component + Clone>(&self, value: T) -> Self {
        self.merged([&Part::set(value)])
    }

    /// Gives the root a `T` with no data: whatever data it has so far stays, or else it gets the
    /// default.
    pub fn add<T: Component + Default>(&self) -> Self {
        self.merged([&Part::add::<T>()])
    }

    /// Gives some fields of the root's `T`: `edit` gets the value so far, or else a default one.
    /// It runs when prefabs are built and merged, not for each spawn.
    pub fn patch<T: Component + Clone + Default>(
        &self,
        edit: impl Fn(&mut T) + Send + Sync + 'static,
    ) -> Self {
        self.merged([&Part::patch(edit)])
    }

    /// Gives the root a [name](crate::vecs::World::set_name).
    pub fn name(&self, name: impl Into<String>) -> Self {
        self.set(Identity(name.into()))
    }

    /// Gives the root a one-target relationship with its data.
    ///
    /// A slot is looked for below this prefab's root, then below each ancestor that the root has in
    /// the prefab being spawned, so a child can point at its sibling.
    pub fn relate<R: Relationship + Clone>(&self, data: R, target: impl Into<EdgeTarget>) -> Self {
        self.merged([&Part::set(data).pointing::<R>(target.into())])
    }

    /// [`relate`](Self::relate) with no data: whatever data `R` has so far stays.
    pub fn add_target<R: Relationship + Default>(&self, target: impl Into<EdgeTarget>) -> Self {
        self.merged([&Part::add::<R>().pointing::<R>(target.into())])
    }

    /// Gives the root all that the bundle gives.
    pub fn with(&self, bundle: &Bundle) -> Self {
        self.merged(&*bundle.parts)
    }

    /// Gives the root the components of `other`'s root. Its children, and its edges to them, are
    /// left out.
    pub fn with_components(&self, other: &Self) -> Self {
        self.merged(other.own_parts())
    }

    /// Adds a child in a named slot. It takes the place of a direct child in that slot.
    pub fn with_child(&self, slot: &str, child: impl Borrow<Self>) -> Self {
        self.adopting([Child {
            slot: Some(slot.into()),
            prefab: child.borrow().clone(),
        }])
    }

    /// Adds children that have no slot.
    pub fn with_children(&self, children: impl IntoIterator<Item: Borrow<Self>>) -> Self {
        self.adopting(children.into_iter().map(|child| Child {
            slot: None,
            prefab: child.borrow().clone(),
        }))
    }

    /// How many entities one spawn makes.
    pub fn entity_count(&self) -> usize {
        self.0.entity_count
    }
}

impl Prefab {
    fn assemble(components: Bundle, children: Vec<Child>) -> Self {
        let counts = children.iter().map(|child| child.prefab.entity_count());
        Self(Arc::new(Node {
            entity_count: counts.fold(1, usize::saturating_add),
            components,
            children,
            plan: OnceLock::new(),
            #[cfg(feature = "asset")]
            files: OnceLock::new(),
        }))
    }

    #[cfg(feature = "asset")]
    pub(crate) fn files(&self) -> &OnceLock<super::file::Files> {
        &self.0.files
    }

    /// Whether the root has a component of this type.
    #[cfg(feature = "asset")]
    pub(crate) fn gives(&self, type_id: std::any::TypeId) -> bool {
        self.parts().iter().any(|part| part.type_id == type_id)
    }

    pub(super) fn components(&self) -> &Bundle {
        &self.0.components
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.0.components.parts
    }

    /// The root's components, but for its edges to slots.
    pub(super) fn own_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts().iter().filter(|part| part.slot().is_none())
    }

    pub(super) fn children(&self) -> &[Child] {
        &self.0.children
    }

    pub(super) fn merged<'a>(&self, later: impl IntoIterator<Item = &'a Part>) -> Self {
        Self::assemble(self.0.components.merged(later), self.0.children.clone())
    }

    /// Adds children. One that is for a slot of `self` takes the place of the child there.
    pub(super) fn adopting(&self, added: impl IntoIterator<Item = Child>) -> Self {
        let mut children = self.0.children.clone();
        let places: foldhash::HashMap<&str, usize> = (self.0.children.iter().enumerate())
            .filter_map(|(place, child)| Some((child.slot.as_deref()?, place)))
            .collect();
        for child in added {
            match child.slot.as_deref().and_then(|slot| places.get(slot)) {
                Some(&place) => children[place] = child,
                None => children.push(child),
            }
        }
        Self::assemble(self.0.components.clone(), children)
    }

    #[inline]
    pub(super) fn plan(&self) -> Result<&Arc<Plan>, &Unspawnable> {
        let plan = self.0.plan.get_or_init(|| Plan::of(self).map(Arc::new));
        plan.as_ref()
    }
}

impl Default for Prefab {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefab")
            .field("components", &self.0.components)
            .field("children", &self.0.children)
            .finish()
    }
}

impl Drop for Node {
    /// A loop, because recursion would overflow the stack on a long chain.
    fn drop(&mut self) {
        while let Some(child) = self.children.pop() {
            if let Some(mut node) = Arc::into_inner(child.prefab.0) {
                self.children.append(&mut node.children);
            }
        }
    }
}
