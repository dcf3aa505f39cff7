//! What an instance knows of its prefab asset. It is all in vecs components, so saves hold it.

use std::collections::BTreeMap;

use bevy_asset::{AssetServer, Handle, HandleReference};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Twinning;
use crate::{
    prefab::file::Files,
    vecs::{self, Filter, Prefab, has},
};

/// On a root that waits for its prefab asset, or follows it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Origin {
    pub asset: Link,
    pub is_loading: bool,
    pub is_live: bool,
    pub twinning: Twinning,
    /// Which of the [`Revisions`] the instance was last brought up to.
    pub revision: Option<u64>,
}

/// The way to a prefab asset.
#[derive(Clone)]
pub(super) enum Link {
    Handle(Handle<Prefab>),
    /// From a save, until the next sync loads it.
    Path(bevy_asset::AssetPath<'static>),
    /// From a save, for an asset that was made in code.
    Lost,
}

impl Link {
    /// Starts to load the asset, if need be.
    pub fn handle(&self, server: &AssetServer) -> Option<Handle<Prefab>> {
        match self {
            Self::Handle(handle) => Some(handle.clone()),
            Self::Path(path) => Some(server.load(path)),
            Self::Lost => None,
        }
    }

    /// What finds the asset in any app. An asset that was made in code has nothing of the kind.
    pub fn reference(&self) -> Option<HandleReference> {
        match self {
            &Self::Handle(Handle::Uuid(uuid, _)) => Some(HandleReference::Uuid(uuid)),
            Self::Handle(handle) => handle.path().cloned().map(HandleReference::Path),
            Self::Path(path) => Some(HandleReference::Path(path.clone())),
            Self::Lost => None,
        }
    }
}

impl Serialize for Link {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.reference().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Link {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Option::deserialize(deserializer)? {
            Some(HandleReference::Path(path)) => Self::Path(path),
            Some(HandleReference::Uuid(uuid)) => Self::Handle(uuid.into()),
            None => Self::Lost,
        })
    }
}

/// The files that live instances were made from, kept once however many instances there are.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Revisions(BTreeMap<u64, Files>);

impl Revisions {
    pub fn get(world: &vecs::World, revision: u64) -> Option<&Files> {
        world.global::<Self>()?.0.get(&revision)
    }

    /// Keeps the prefab's files, if it has any, and returns their revision.
    pub fn record(world: &mut vecs::World, prefab: &Prefab) -> Option<u64> {
        let files = prefab.files().get()?.clone();
        let revision = files.revision();
        if Self::get(world, revision).is_none() {
            let holder = world.component::<Self>().id();
            world.patch(holder, move |all: &mut Self| {
                drop(all.0.insert(revision, files))
            });
        }
        Some(revision)
    }

    /// Drops the files that no remaining instance was made from.
    pub fn prune(world: &mut vecs::World) {
        let used: foldhash::HashSet<_> = (Filter::new(has::<Origin>()).iter(world))
            .filter_map(|root| world.get::<Origin>(root)?.revision)
            .collect();
        world.modify_global(|all: &mut Self| all.0.retain(|revision, _| used.contains(revision)));
    }
}

pub(super) fn declare(world: &mut vecs::World) {
    let origin = world.component::<Origin>().snapshot_by_clone();
    let _origin = origin.set(vecs::OnInstantiate::DontInherit);
    #[cfg(feature = "save")]
    _origin.saveable("vecs.PrefabSource");
    let _revisions = world.component::<Revisions>().snapshot_by_clone();
    #[cfg(feature = "save")]
    _revisions.saveable("vecs.PrefabFiles");
}
