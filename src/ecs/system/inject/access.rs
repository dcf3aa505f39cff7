//! What an injection reads and writes.
#![forbid(unsafe_code)]

use smallvec::SmallVec;

use crate::{
    ecs::{Error, ErrorKind, Result, World},
    storage::ColumnId,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hop {
    Target(ColumnId),
    Targets(ColumnId),
    Down(ColumnId),
}

/// The way from the visited entity to the one that a value is read from.
pub(crate) type Path = SmallVec<[Hop; 2]>;

/// One slot of an injection list.
#[derive(Clone)]
pub(crate) struct Term {
    /// `None` for an `Entity`.
    pub column: Option<ColumnId>,
    pub path: Path,
    pub writable: bool,
    pub required: bool,
}

#[derive(Clone, Default)]
pub struct Access {
    pub(crate) terms: SmallVec<[Term; 4]>,
    pub(crate) down: Option<ColumnId>,
}

impl Access {
    /// The columns read from the visited entity itself, each with its term.
    pub(crate) fn direct(&self) -> impl Iterator<Item = (ColumnId, &Term)> + Clone {
        let direct = self.terms.iter().filter(|term| term.path.is_empty());
        direct.filter_map(|term| Some((term.column?, term)))
    }

    /// Whether it reads anything across a relationship.
    pub(crate) fn follows_edges(&self) -> bool {
        self.terms.iter().any(|term| !term.path.is_empty())
    }

    pub(crate) fn required(&self) -> impl Iterator<Item = ColumnId> {
        (self.direct()).filter_map(|(column, term)| term.required.then_some(column))
    }

    pub(crate) fn written(&self) -> impl Iterator<Item = ColumnId> {
        (self.terms.iter()).filter_map(|term| term.column.filter(|_| term.writable))
    }
}

/// A value that an item reads.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Leaf {
    pub(super) column: ColumnId,
    /// Its place among an inbox event's pins. Past their end, it is read from the entity.
    pub(super) pin: u32,
}

/// Walks an injection's type, registering its components and recording its [`Access`].
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Planner<'w> {
    world: &'w mut World,
    access: Access,
    path: Path,
    optional: bool,
    pins: u32,
    error: Option<Error>,
}

impl<'w> Planner<'w> {
    pub(super) fn new(world: &'w mut World) -> Self {
        Self {
            world,
            access: Access::default(),
            path: Path::new(),
            optional: false,
            pins: 0,
            error: None,
        }
    }

    /// After an error, the planned state must not be used.
    pub(super) fn finish(self) -> Result<Access> {
        self.world.resume_panic();
        self.error.map_or(Ok(self.access), Err)
    }

    pub(super) fn column(&mut self, register: fn(&mut World) -> Result<ColumnId>) -> ColumnId {
        register(self.world).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            ColumnId::default()
        })
    }

    /// Adds a term whose value takes `pins` pins in an inbox event.
    pub(super) fn leaf(&mut self, column: ColumnId, writable: bool, pins: u32) -> Leaf {
        let clashes = |term: &Term| {
            term.column == Some(column) && term.path == self.path && (term.writable || writable)
        };
        if self.access.terms.iter().any(clashes) {
            self.refuse("it injects one component twice, once writable", column);
        }
        self.term(Some(column), writable);
        let mut pin = u32::MAX - pins;
        if self.path.is_empty() {
            pin = self.pins;
            self.pins += pins;
        }
        Leaf { column, pin }
    }

    pub(super) fn term(&mut self, column: Option<ColumnId>, writable: bool) {
        self.access.terms.push(Term {
            column,
            path: self.path.clone(),
            writable,
            required: !self.optional,
        });
    }

    pub(super) fn optionally<S>(&mut self, plan: fn(&mut Self) -> S) -> S {
        let outer = std::mem::replace(&mut self.optional, true);
        let state = plan(self);
        self.optional = outer;
        state
    }

    pub(super) fn through<S>(&mut self, hop: Hop, plan: fn(&mut Self) -> S) -> S {
        if let Hop::Down(column) = hop
            && (self.access.down.replace(column).is_some() || !self.path.is_empty())
        {
            self.refuse("`Down` can be injected once, at the top level", column);
        }
        self.path.push(hop);
        let state = self.optionally(plan);
        self.path.pop();
        state
    }

    fn refuse(&mut self, why: &'static str, column: ColumnId) {
        let error = (self.world).attribute(ErrorKind::InvalidQuery(why).into(), None, Some(column));
        self.error.get_or_insert(error);
    }
}
