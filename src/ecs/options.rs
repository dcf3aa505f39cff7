#![forbid(unsafe_code)]

use std::borrow::Cow;

use super::{Error, ErrorKind};
use crate::storage::{Entities, Entity, PoolId};

/// A named range of slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdPool {
    name: Cow<'static, str>,
    first: u32,
    last: Option<u32>,
    reuse_wait_frames: u32,
}

impl IdPool {
    /// The name of the pool that component entities come from.
    pub const COMPONENT: &str = "component";
    /// The name of the pool that modules come from. Without one they use [`Self::ENTITY`].
    pub const MODULE: &str = "module";
    /// The name of the pool that all other entities come from.
    pub const ENTITY: &str = "entity";

    /// The slots `first..=last`.
    pub fn bounded(name: impl Into<Cow<'static, str>>, first: u32, last: u32) -> Self {
        Self {
            last: Some(last),
            ..Self::unbounded(name, first)
        }
    }

    /// The slots from `first` up to [`Entity::MAX_SLOT`].
    pub fn unbounded(name: impl Into<Cow<'static, str>>, first: u32) -> Self {
        Self {
            name: name.into(),
            first,
            last: None,
            reuse_wait_frames: 0,
        }
    }

    /// Withholds a freed slot until this many more frames have begun. The default is 0.
    #[must_use]
    pub fn reuse_wait_frames(mut self, frames: u32) -> Self {
        self.reuse_wait_frames = frames;
        self
    }
}

/// Settings that are fixed when a [`World`](super::World) is made.
#[derive(Clone, Debug)]
#[must_use]
pub struct WorldOptions {
    pools: Vec<IdPool>,
    pub(crate) entity_pool: PoolId,
    pub(crate) skip_stale_enter: bool,
    pub(crate) inbox_limit: usize,
    pub(crate) reaction_limit: usize,
    pub(crate) uid_namespace: Option<String>,
}

impl Default for WorldOptions {
    fn default() -> Self {
        Self {
            pools: vec![
                IdPool::bounded(IdPool::COMPONENT, 1, 899),
                IdPool::bounded(IdPool::MODULE, 900, 999),
                IdPool::unbounded(IdPool::ENTITY, 1000),
            ],
            entity_pool: PoolId(2),
            skip_stale_enter: false,
            inbox_limit: 1 << 20,
            reaction_limit: 1 << 20,
            uid_namespace: None,
        }
    }
}

impl WorldOptions {
    /// Replaces the id pools, which by default are `component` (1 to 899), `module` (900 to 999)
    /// and `entity` (from 1000).
    ///
    /// The names must differ and include `component` and `entity`. In the order given, the pools
    /// must cover the slots from 1 without gap or overlap, and exactly the last must be unbounded.
    pub fn pools(mut self, pools: impl IntoIterator<Item = IdPool>) -> Self {
        self.pools = pools.into_iter().collect();
        self.entity_pool = self.pool(IdPool::ENTITY).unwrap_or(PoolId(0));
        self
    }

    /// The default for [`SystemBuilder::skip_stale_enter`](super::SystemBuilder). Off unless set.
    pub fn skip_stale_enter(mut self, skip: bool) -> Self {
        self.skip_stale_enter = skip;
        self
    }

    /// The number of waiting events past which an inbox is folded to the net effect for each
    /// entity. The default is 1,048,576.
    pub fn inbox_limit(mut self, events: usize) -> Self {
        self.inbox_limit = events;
        self
    }

    /// How many commands one drain applies in reaction to other reactions before it stops the
    /// callbacks as runaways. Large batches get 16 more for each command that they began with. The
    /// default is 1,048,576.
    pub fn reaction_limit(mut self, commands: usize) -> Self {
        self.reaction_limit = commands;
        self
    }

    /// What generated [UIDs](super::World::uid) start with. Worlds with one namespace generate the
    /// same UIDs. The default is a random one.
    pub fn uid_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.uid_namespace = Some(namespace.into());
        self
    }

    pub(crate) fn pool(&self, name: &str) -> Option<PoolId> {
        self.pools.iter().position(|p| p.name == name).map(PoolId)
    }

    pub(crate) fn pool_name(&self, pool: PoolId) -> &str {
        &self.pools[pool.0].name
    }

    pub(super) fn allocator(&self) -> Result<Entities, Error> {
        let invalid = |why: String| Err(ErrorKind::InvalidPools(why).into());
        for required in [IdPool::COMPONENT, IdPool::ENTITY] {
            if self.pool(required).is_none() {
                return invalid(format!("there is no `{required}` pool"));
            }
        }
        let mut ranges = Vec::new();
        let mut next = 1;
        for (index, pool) in self.pools.iter().enumerate() {
            let (name, last) = (&pool.name, pool.last.unwrap_or(Entity::MAX_SLOT));
            if self.pool(name) != Some(PoolId(index)) {
                return invalid(format!("two are named `{name}`"));
            }
            if pool.last.is_none() != (index + 1 == self.pools.len()) {
                return invalid(format!(
                    "the last and no other must be unbounded; see `{name}`"
                ));
            }
            if pool.first != next {
                return invalid(format!("`{name}` starts at {}, not {next}", pool.first));
            }
            if !(pool.first..=Entity::MAX_SLOT).contains(&last) {
                return invalid(format!("`{name}` is empty or ends past the highest slot"));
            }
            next = last + 1;
            ranges.push((pool.first..next, pool.reuse_wait_frames));
        }
        Ok(Entities::with_pools(ranges))
    }
}
