//! What a snapshot or a save holds of a spawned prefab.

use super::SpawnedPrefab;
use crate::ecs::{OnInstantiate, World};

/// Declares the components that a spawn can leave on its entities, so that copies and saves keep
/// them. The plugin calls this, and in a world without one the first spawn that needs it does.
pub(crate) fn declare(world: &mut World) {
    #[cfg(feature = "asset")]
    {
        let _component = world.component::<super::file::TwinComponents>().cloneable();
        #[cfg(feature = "save")]
        _component.saveable("vecs.TwinComponents");
    }
    let _component = (world.component::<SpawnedPrefab>())
        .set(OnInstantiate::DontInherit)
        .snapshot_by_clone()
        .map_handles(|spawned, map| spawned.entities.iter_mut().for_each(|e| *e = map(*e)));
    #[cfg(feature = "save")]
    _component.saveable("vecs.SpawnedPrefab");
}

#[cfg(feature = "save")]
mod serialization {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use crate::{
        prefab::{SpawnedPrefab, plan::Plan},
        storage::Entity,
    };

    /// An entity, how many levels below the root it was spawned, and its slot.
    type Node<Slot> = (Entity, usize, Option<Slot>);

    /// As its entities and their slots. The prefab's values are not part of it.
    impl Serialize for SpawnedPrefab {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let nodes = self.nodes().zip(&self.plan.nodes);
            serializer.collect_seq(nodes.map(|((entity, slot), node)| (entity, node.depth, slot)))
        }
    }

    /// Like an [`Entity`], it can be read only as part of a save.
    impl<'de> Deserialize<'de> for SpawnedPrefab {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let nodes = Vec::<Node<String>>::deserialize(deserializer)?;
            let entities = nodes.iter().map(|node| node.0).collect();
            let outline = (nodes.into_iter()).map(|(_, depth, slot)| (depth, slot.map(Arc::from)));
            let plan = Plan::outline(outline).map(Arc::new);
            let plan = plan.ok_or_else(|| Error::custom("the entities do not form one tree"))?;
            Ok(Self { plan, entities })
        }
    }
}
