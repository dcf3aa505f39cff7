//! Entities, components, traits, modules and the stand-alone building blocks.

mod allocations;
mod clearing;
mod destruction;
mod disposal;
mod exclusive;
mod handles;
mod hooks;
mod interfaces;
mod key_destruction;
mod kinds;
mod modules;
mod names;
mod pools;
mod predicate_keys;
mod registration;
mod scopes;
mod storage;
mod support;
mod traits;
mod writes;
