#![forbid(unsafe_code)]

use std::{error::Error as StdError, fmt, panic::Location};

use crate::storage::Entity;

/// What a fallible call or callback returns.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// What went wrong. [`Error`] says where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message is its documentation")]
pub enum ErrorKind {
    #[error("the entity is dead")]
    Dead,
    #[error("the handle belongs to another world")]
    Foreign,
    #[error("there is no {0}")]
    NotFound(String),
    #[error("slot {0} is taken")]
    SlotTaken(u32),
    #[error("slot {0} is out of range")]
    InvalidSlot(u32),
    #[error("the `{0}` id pool is full")]
    PoolFull(String),
    #[error("the id pools are invalid: {0}")]
    InvalidPools(String),

    #[error("the entity is not a component")]
    NotAComponent,
    #[error("it is already registered with id {0}")]
    AlreadyRegistered(u32),
    #[error("the type has no default; declare one with `world.component::<T>().defaultable()`")]
    NoDefault,
    #[error("the type cannot be copied; declare it with `world.component::<T>().cloneable()`")]
    NotCloneable,
    #[error(
        "a running callback already holds this value, and one of the two uses writes; test for it \
         with `has`, take it as `Cloned<T>`, or pass over the entity with `except`"
    )]
    Borrowed,
    #[error("the component is in use")]
    InUse,
    #[error("a built-in component cannot be destroyed")]
    Builtin,
    #[error("an interface cannot be written; write the component that implements it")]
    Interface,
    #[error("a singleton can only be on its own component entity")]
    Singleton,
    #[error("the trait is refused: {0}")]
    TraitRefused(&'static str),

    #[error("the component is not a relationship; declare it first with `world.relationship`")]
    NotARelationship,
    #[error("a relationship cannot be edited in place; use `set` or `patch`")]
    IsARelationship,
    #[error("a relationship needs a target")]
    MissingTarget,
    #[error("a many-target relationship takes targets through `add_target` only")]
    ManyTargets,
    #[error("this would close a cycle")]
    Cycle,
    #[error("{0} is not one of the relationship's allowed targets")]
    NotOneOf(Entity),
    #[error("an edge that destroys its source with its target cannot join two scenes")]
    AcrossScenes,
    #[error("a UID cannot be empty")]
    EmptyUid,
    #[error("the UID `{0}` is taken in this scene")]
    UidTaken(String),

    #[error("the query is already built")]
    AlreadyBuilt,
    #[error("the query is invalid: {0}")]
    InvalidQuery(&'static str),
    #[error("the cadence is invalid: {0}")]
    InvalidCadence(&'static str),
    #[error("the entity is not a phase")]
    NotAPhase,

    #[error("the snapshot is refused: {0}")]
    SnapshotRefused(&'static str),
    #[error("an edge leads to {0}, which is outside the snapshot")]
    ExternalTarget(Entity),
    #[error("the world cannot be saved: {0}")]
    CannotSave(String),
    #[error("the save cannot be loaded: {0}")]
    InvalidSave(String),
    #[error(
        "the save has format version {found}, and this release reads up to version {supported}"
    )]
    NewerSave { found: u32, supported: u32 },

    #[error("this cannot be done while the world is deferred")]
    Deferred,
    #[error("no `begin_defer` is open")]
    NotDeferred,
    #[error("a system ended with a `begin_defer` still open")]
    UnclosedScope,
    #[error("this cannot be done during a frame")]
    InFrame,
    #[error("no frame is open")]
    NoFrame,
    #[error("this cannot be done from a hook or query callback")]
    InCallback,
    #[error("the world is disposed")]
    Disposed,
    #[error("module `{0}` is already loaded with another configuration")]
    ModuleConfig(String),
    #[error("these callbacks kept triggering each other and were stopped: {0}")]
    Runaway(String),
    #[error("the inbox passed {0} events unread and was folded to the net effect for each entity")]
    InboxFolded(usize),
    #[error(
        "a tuple is not a component; give several components to `spawn_with` or `has_all`, name \
         them one by one, or wrap the tuple in a struct"
    )]
    TupleComponent,
    #[error(
        "this `update` watches the component that it writes, because that comes first; name the \
         one to watch with `update_with(Watch::of::<T>(), ..)`"
    )]
    UnnamedWatch,
    /// A callback's own failure.
    #[error("{0}")]
    Custom(String),
}

/// A misuse or a callback's failure, with the entity, component and system that it concerns.
///
/// ```
/// use bevy_vecs::vecs::{ErrorKind, World};
///
/// let mut world = World::new();
/// let ship = world.spawn();
/// world.set_parent(ship, ship);
///
/// let errors = world.flush().unwrap_err();
/// assert_eq!(errors.first().kind(), &ErrorKind::Cycle);
/// assert_eq!(errors.first().entity(), Some(ship));
/// ```
#[derive(derive_more::Debug)]
#[debug("{self}")]
pub struct Error(pub(super) Box<Details>);

pub(super) struct Details {
    pub kind: ErrorKind,
    pub entity: Option<Entity>,
    pub entity_name: Option<String>,
    pub component: Option<String>,
    pub system: Option<String>,
    pub location: Option<&'static Location<'static>>,
    pub cause: Option<Box<dyn StdError + Send + Sync>>,
}

impl Error {
    /// A callback's own failure, from a message or any other error.
    #[track_caller]
    pub fn custom(cause: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        let cause = cause.into();
        let mut error = Self::from(ErrorKind::Custom(cause.to_string()));
        error.0.cause = Some(cause);
        error.at(Location::caller())
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The entity concerned.
    pub fn entity(&self) -> Option<Entity> {
        self.0.entity
    }

    /// The name of the component concerned.
    pub fn component(&self) -> Option<&str> {
        self.0.component.as_deref()
    }

    /// The name of the system that was running, or that was being defined.
    pub fn system(&self) -> Option<&str> {
        self.0.system.as_deref()
    }

    /// The call that caused a kept or queued error.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.0.location
    }

    /// The error that was given to [`Error::custom`], if it is an `E`.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        self.0.cause.as_ref()?.downcast_ref()
    }

    pub(crate) fn at(mut self, location: &'static Location<'static>) -> Self {
        self.0.location.get_or_insert(location);
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            entity: None,
            entity_name: None,
            component: None,
            system: None,
            location: None,
            cause: None,
        }))
    }
}

impl From<Errors> for Error {
    /// Lets a callback use `?` on a drain. Several errors become one that lists them.
    #[track_caller]
    fn from(mut errors: Errors) -> Self {
        if errors.total() == 1 {
            return errors.kept.remove(0);
        }
        Self::custom(errors)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &*self.0;
        let entity = details.entity.map(|entity| match &details.entity_name {
            Some(name) => format!("entity {entity} `{name}`"),
            None => format!("entity {entity}"),
        });
        let context = [
            details.system.as_ref().map(|s| format!("system `{s}`")),
            entity,
            details
                .component
                .as_ref()
                .map(|c| format!("component `{c}`")),
            details.location.map(|location| format!("at {location}")),
        ];
        let context: Vec<_> = context.into_iter().flatten().collect();
        write!(f, "{}", details.kind)?;
        if !context.is_empty() {
            write!(f, " ({})", context.join(", "))?;
        }
        Ok(())
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.cause.as_ref()?.source()
    }
}

/// The errors since the last flush or frame, in order. There is at least one.
#[derive(derive_more::Debug, derive_more::IntoIterator)]
#[debug("{self}")]
pub struct Errors {
    #[into_iterator(owned, ref)]
    pub(super) kept: Vec<Error>,
    pub(super) omitted: usize,
}

impl Errors {
    /// How many errors are kept in full. Later ones are only counted.
    pub const MAX_KEPT: usize = 256;

    /// The earliest error.
    pub fn first(&self) -> &Error {
        &self.kept[0]
    }

    /// The errors that were kept, in order.
    pub fn iter(&self) -> std::slice::Iter<'_, Error> {
        self.kept.iter()
    }

    /// The number of errors, those past [`Self::MAX_KEPT`] included.
    pub fn total(&self) -> usize {
        self.kept.len() + self.omitted
    }
}

impl From<Error> for Errors {
    fn from(error: Error) -> Self {
        Self {
            kept: vec![error],
            omitted: 0,
        }
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.first())?;
        for error in &self.kept[1..] {
            write!(f, "\n{error}")?;
        }
        if self.omitted > 0 {
            write!(f, "\nand {} more", self.omitted)?;
        }
        Ok(())
    }
}

impl StdError for Errors {}
