//! Which of the steps of a write have anything to do for one component.

use super::registry::ComponentInfo;

/// The steps that a write to one column must take, beyond changing the value and telling the
/// queries. Most components need none of them.
///
/// The registry keeps one for each column, and drops it whenever the column's description is
/// borrowed for writing.
#[derive(Clone, Copy)]
// As one aligned word, it is copied by a single load.
#[repr(align(8))]
pub(crate) struct WritePlan {
    /// A store has checks to pass first: the component has guards or effects, is a relationship,
    /// or must be registered anew.
    pub has_checks: bool,
    /// A trait has installed a guard or an effect.
    pub has_rules: bool,
    /// A hook or an effect hears of the write.
    pub is_observed: bool,
    /// The write is observed, or also shows through the component's interfaces.
    pub has_reactions: bool,
    pub is_relationship: bool,
    /// A query names the column.
    pub has_readers: bool,
    /// A removed value must stay readable until its removal has been announced.
    pub keeps_removed_value: bool,
}

impl WritePlan {
    pub fn of(info: &ComponentInfo) -> Self {
        let has_rules = !info.rules.is_empty();
        let is_observed = !info.hooks.is_empty() || info.rules.has_effects();
        let has_reactions = is_observed || !info.aliases.is_empty();
        let is_relationship = info.edges.is_some();
        let has_query_callbacks = info.readers.have_callbacks();
        Self {
            has_checks: has_rules || is_relationship || info.entity.slot() == 0,
            has_rules,
            is_observed,
            has_reactions,
            is_relationship,
            has_readers: !info.readers.is_empty(),
            keeps_removed_value: has_reactions
                || is_relationship
                || has_query_callbacks
                || info.readers.take_value(),
        }
    }
}
