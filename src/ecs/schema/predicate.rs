//! Predicates: descriptions of the entities that a query or filter selects.

mod explain;
mod expr;
mod hubs;
mod key;

use std::{ops, sync::Arc};

pub use explain::{Finding, Verdict};
pub(crate) use expr::{Expr, Mention};
pub(crate) use key::mix;

use crate::{
    ecs::{ChildOf, Component, ComponentList, Key, Relationship, World},
    storage::Entity,
};

/// Describes a set of entities. It is a plain value that belongs to no world.
///
/// Make one with [`has`], [`all`], [`any`], [`only`], [`target`], [`source`] or [`test()`], and
/// combine them with `&`, `|` and `!`. A [`Key`], a tag [`Entity`] and a `bool` convert into one.
/// Equality ignores operand order, repeats, nesting and double negation.
///
/// ```
/// use bevy_vecs::vecs::{has, parent};
///
/// struct Turret;
/// struct Jammed;
/// struct Powered;
///
/// let ready = has::<Turret>() & !has::<Jammed>() & parent(has::<Powered>());
/// assert_eq!(ready, parent(has::<Powered>()) & !has::<Jammed>() & !!has::<Turret>());
/// ```
#[derive(Clone, PartialEq, derive_more::Debug)]
#[debug("{_0:?}")]
pub struct Predicate(Node);

/// Whatever converts into a [`Predicate`]: one itself, a [`Key`], a tag [`Entity`], a `bool`, or a
/// type of yours that implements `Into<Predicate>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vecs predicate",
    note = "match the carriers of a component with `has::<T>()`, and of several with `has_all::<(A, B)>()`",
    note = "combine predicates with `&`, `|` and `!`, not in a tuple"
)]
pub trait IntoPredicate: Into<Predicate> {}

#[diagnostic::do_not_recommend]
impl<P: Into<Predicate>> IntoPredicate for P {}

/// Always in normal form. An empty `All` is true and an empty `Any` is false.
#[derive(Clone, Debug, PartialEq)]
enum Node {
    Has(Key),
    Only(Set<Key>),
    All(Set<Node>),
    Any(Set<Node>),
    Not(Box<Node>),
    Target(Key, Box<Node>),
    Source(Key, Box<Node>),
    Test(Test, Set<Key>),
}

/// Distinct items, whose order does not count in comparisons.
#[derive(Clone, derive_more::Debug)]
#[debug("{_0:?}")]
struct Set<T>(Vec<T>);

impl<T: PartialEq> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut distinct = Vec::new();
        for item in items {
            if !distinct.contains(&item) {
                distinct.push(item);
            }
        }
        Self(distinct)
    }
}

impl<T: PartialEq> PartialEq for Set<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().all(|item| other.0.contains(item))
    }
}

type TestFn = dyn Fn(&World, Entity) -> bool + Send + Sync;

/// A user's function, compared by identity.
#[derive(Clone, derive_more::Debug)]
#[debug("..")]
pub(crate) struct Test(Arc<TestFn>);

impl PartialEq for Test {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Predicate {
    /// Each component or tag that it names, with the word `with` or `without`.
    pub(crate) fn terms(&self) -> Vec<(Key, &'static str)> {
        let mut terms = Vec::new();
        self.0.collect_terms(false, &mut terms);
        terms
    }
}

impl Node {
    fn collect_terms(&self, is_negated: bool, terms: &mut Vec<(Key, &'static str)>) {
        let how = if is_negated { "without" } else { "with" };
        match self {
            Self::Has(key) => terms.push((*key, how)),
            Self::Only(keys) | Self::Test(_, keys) => {
                terms.extend(keys.0.iter().map(|&key| (key, how)));
            }
            Self::All(operands) | Self::Any(operands) => {
                for operand in &operands.0 {
                    operand.collect_terms(is_negated, terms);
                }
            }
            Self::Not(inner) => inner.collect_terms(!is_negated, terms),
            Self::Target(key, inner) | Self::Source(key, inner) => {
                terms.push((*key, how));
                inner.collect_terms(is_negated, terms);
            }
        }
    }

    /// An `All` if `every`, or else an `Any`, in normal form.
    fn join(every: bool, operands: impl IntoIterator<Item = Self>) -> Self {
        let flatten = |operand| match operand {
            Self::All(inner) if every => inner.0,
            Self::Any(inner) if !every => inner.0,
            other => vec![other],
        };
        let mut operands: Set<_> = operands.into_iter().flat_map(flatten).collect();
        if operands.0.contains(&Self::constant(!every)) {
            Self::constant(!every)
        } else if operands.0.len() == 1 {
            operands.0.remove(0)
        } else if every {
            Self::All(operands)
        } else {
            Self::Any(operands)
        }
    }

    fn constant(value: bool) -> Self {
        let none = Set(Vec::new());
        if value {
            Self::All(none)
        } else {
            Self::Any(none)
        }
    }

    fn negate(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            Self::All(operands) if operands.0.is_empty() => Self::Any(operands),
            Self::Any(operands) if operands.0.is_empty() => Self::All(operands),
            other => Self::Not(Box::new(other)),
        }
    }
}

/// Matches the carriers of `T`.
pub fn has<T: Component>() -> Predicate {
    Key::of::<T>().into()
}

/// Matches the carriers of every type in the tuple.
pub fn has_all<L: ComponentList>() -> Predicate {
    all(L::keys())
}

/// Matches the carriers of a component that implements the interface `I`.
pub fn has_dyn<I: ?Sized + 'static>() -> Predicate {
    Key::interface::<I>().into()
}

/// Matches what every operand matches. With none, that is everything.
pub fn all(operands: impl IntoIterator<Item: IntoPredicate>) -> Predicate {
    Predicate(Node::join(true, operands.into_iter().map(|p| p.into().0)))
}

/// Matches what at least one operand matches. With none, that is nothing.
pub fn any(operands: impl IntoIterator<Item: IntoPredicate>) -> Predicate {
    Predicate(Node::join(false, operands.into_iter().map(|p| p.into().0)))
}

/// Matches what `operand` does not, component, system and phase entities included. Also `!`.
pub fn not(operand: impl IntoPredicate) -> Predicate {
    !operand.into()
}

/// Matches the entities whose components are exactly those in the tuple. A name, a parent and an
/// interface each count as a component.
pub fn only<L: ComponentList>() -> Predicate {
    only_keys(L::keys())
}

/// [`only`] for components named at run time.
pub fn only_keys(keys: impl IntoIterator<Item: Into<Key>>) -> Predicate {
    Predicate(Node::Only(keys.into_iter().map(Into::into).collect()))
}

/// Matches the entities with a target through `R` that matches `inner`.
pub fn target<R: Relationship>(inner: impl IntoPredicate) -> Predicate {
    Predicate(Node::Target(
        Key::relationship::<R>(),
        Box::new(inner.into().0),
    ))
}

/// Matches the entities whose parent matches `inner`.
pub fn parent(inner: impl IntoPredicate) -> Predicate {
    target::<ChildOf>(inner)
}

/// Matches the entities that something matching `inner` points at through `R`. For
/// [filters](crate::vecs::Filter) only.
pub fn source<R: Relationship>(inner: impl IntoPredicate) -> Predicate {
    Predicate(Node::Source(
        Key::relationship::<R>(),
        Box::new(inner.into().0),
    ))
}

/// Matches the entities with a child that matches `inner`. For [filters](crate::vecs::Filter) only.
pub fn children(inner: impl IntoPredicate) -> Predicate {
    source::<ChildOf>(inner)
}

/// Matches the entities that a function accepts.
///
/// A query asks when an entity is created or its other terms start to match, and again when a
/// component in `watch` is added, removed or written, whether or not the write is announced.
pub fn test(
    watch: impl IntoIterator<Item = Key>,
    accepts: impl Fn(&World, Entity) -> bool + Send + Sync + 'static,
) -> Predicate {
    Predicate(Node::Test(
        Test(Arc::new(accepts)),
        watch.into_iter().collect(),
    ))
}

impl From<bool> for Predicate {
    fn from(value: bool) -> Self {
        Self(Node::constant(value))
    }
}

impl From<Key> for Predicate {
    fn from(key: Key) -> Self {
        Self(Node::Has(key))
    }
}

impl From<Entity> for Predicate {
    /// Matches the carriers of the component or tag that the entity stands for.
    fn from(key: Entity) -> Self {
        Key::from(key).into()
    }
}

impl ops::Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.negate())
    }
}

impl<P: Into<Self>> ops::BitAnd<P> for Predicate {
    type Output = Self;

    fn bitand(self, other: P) -> Self {
        all([self, other.into()])
    }
}

impl<P: Into<Self>> ops::BitOr<P> for Predicate {
    type Output = Self;

    fn bitor(self, other: P) -> Self {
        any([self, other.into()])
    }
}
