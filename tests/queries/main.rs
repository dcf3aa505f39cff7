//! Relationships, queries and inheritance, through the public API.

mod callbacks;
mod clean_up;
mod deep_chains;
mod edited_keys;
mod groups;
mod hubs;
mod inheritance;
mod injection;
mod life_cycle;
mod many_columns;
mod many_targets;
mod one_target;
mod ordering;
mod owned_targets;
mod predicates;
mod random_writes;
mod support;
mod traversal;
