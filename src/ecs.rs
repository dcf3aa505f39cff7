//! The vecs world. It imports no Bevy crate, and runs without an `App`.
#![deny(unsafe_code)]

pub(crate) mod builtins;
pub(crate) mod component;
mod entity;
mod error;
pub(crate) mod host;
mod inherit;
#[expect(unsafe_code, reason = "it turns loans into references")]
pub(crate) mod inject;
pub(crate) mod lineage;
mod memory;
mod module;
mod options;
pub mod phase;
pub(crate) mod pipeline;
pub(crate) mod predicate;
pub(crate) mod query;
mod reactions;
pub(crate) mod relationship;
mod report;
pub(crate) mod scene;
pub(crate) mod set_up;
pub(crate) mod system;
mod traits;
mod uid;
mod world;
pub(crate) mod write;

pub use self::{
    builtins::DontSave,
    component::{
        Component, ComponentList, ComponentMut, Components, Hook, HookHandler, Key, ListenerId,
        OnDelete, Stage, Untyped, View, Write, WriteKind,
    },
    entity::{EntityMut, Identity},
    error::{Error, ErrorKind, Errors, Result},
    inherit::{IsA, OnInstantiate},
    inject::{
        Callback, Cloned, Comparison, Down, Dyn, DynMut, Inject, KeyFunction, Origins, Outcome,
        ParCallback, Parent, Reaction, ReadOnly, Target, Targets, Worker,
    },
    module::{IntoModule, Module},
    options::{IdPool, WorldOptions},
    phase::{BuiltinPhase, IntoPhase, Phase},
    predicate::{
        IntoPredicate, Predicate, all, any, children, has, has_all, has_dyn, not, only, only_keys,
        parent, source, target, test,
    },
    query::{Builder, Filter, Group, GroupKey, Pass, Query, QueryBuilder, Watch},
    relationship::{ChildOf, DependsOn, EdgeChange, OnDeleteTarget, Relationship, SilenceSource},
    scene::Scene,
    system::{Cadence, Callbacks, Clock, System, SystemBuilder, SystemStats, TickSource},
    traits::{Implements, MultiTarget, OneOf, OwnedTarget, Requires, Singleton, Traversable, With},
    world::World,
    write::Mut,
};
