//! The vecs world. It imports no Bevy crate, and runs without an `App`.
//!
//! The rest of the crate may use the public names below and [`host`], and nothing else.
#![deny(unsafe_code)]

mod addons;
mod error;
pub(crate) mod host;
mod inspect;
mod options;
mod schema;
mod system;
mod world;

pub use self::{
    addons::{
        inherit::{IsA, OnInstantiate},
        module::{IntoModule, Module},
        scene::Scene,
        traits::{
            Implements, MultiTarget, OneOf, OwnedTarget, Requires, Singleton, Traversable, With,
        },
    },
    error::{Error, ErrorKind, Errors, Result},
    inspect::PendingEvent,
    options::{IdPool, WorldOptions},
    schema::{
        Component, ComponentList, Components, Key,
        predicate::{
            Finding, IntoPredicate, Predicate, Verdict, all, any, children, has, has_all, has_dyn,
            not, only, only_keys, parent, source, target, test,
        },
    },
    system::{
        Cadence, Callbacks, Clock, System, SystemBuilder, SystemStats, TickSource,
        inject::{
            Callback, Cloned, Comparison, Down, Dyn, DynMut, Inject, KeyFunction, Origins, Outcome,
            ParCallback, Parent, Reaction, ReadOnly, Target, Targets, Worker,
        },
        phase::{self, BuiltinPhase, IntoPhase, Phase},
        query::{Builder, Filter, Pass, Query, QueryBuilder, Watch},
    },
    world::{
        World,
        builtins::DontSave,
        component::{
            ComponentMut, Hook, HookHandler, ListenerId, OnDelete, Stage, Untyped, View, Write,
            WriteKind,
        },
        entity::{EntityMut, Identity},
        query::{Group, GroupKey},
        relationship::{
            ChildOf, DependsOn, EdgeChange, OnDeleteTarget, Relationship, SilenceSource,
        },
        write::Mut,
    },
};
