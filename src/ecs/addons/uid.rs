//! UIDs: strings that identify an entity within its scene for as long as it lives.

use std::sync::Arc;

use foldhash::HashMap;
use uuid::Uuid;

use crate::{
    ecs::{ErrorKind, Result, Scene, World},
    storage::{Entity, Flag, Store},
};

pub(crate) struct Uids {
    /// What generated UIDs start with.
    pub namespace: String,
    /// How many have been generated.
    pub generated: u64,
    by_slot: Store<(Option<Scene>, Arc<str>)>,
    holders: HashMap<Option<Scene>, HashMap<Arc<str>, Entity>>,
}

impl Uids {
    pub fn new(namespace: Option<String>) -> Self {
        Self {
            namespace: namespace.unwrap_or_else(random_namespace),
            generated: 0,
            by_slot: Store::new(),
            holders: HashMap::default(),
        }
    }

    fn holder(&self, scene: Option<Scene>, uid: &str) -> Option<Entity> {
        self.holders.get(&scene)?.get(uid).copied()
    }

    pub fn forget(&mut self, slot: u32) {
        if let Some((scene, uid)) = self.by_slot.remove(slot)
            && let Some(holders) = self.holders.get_mut(&scene)
        {
            holders.remove(&uid);
            if holders.is_empty() {
                self.holders.remove(&scene);
            }
        }
    }
}

/// This asks the platform for its randomness. The standard library's hashers would not do, because
/// in a browser they start from the same seed in every instance.
fn random_namespace() -> String {
    // Each half of a UUID has a few fixed bits, at different places.
    let (high, low) = Uuid::new_v4().as_u64_pair();
    format!("{:016x}", high ^ low)
}

impl World {
    /// Makes an entity with this UID in the current scene.
    #[track_caller]
    pub fn spawn_with_uid(&mut self, uid: &str) -> Entity {
        let spawned = self.try_spawn_with_uid(uid);
        self.keep(spawned).unwrap_or(Entity::DEAD)
    }

    /// [`spawn_with_uid`](Self::spawn_with_uid), failing if the UID is empty, or held by a live or
    /// pending entity of the scene.
    pub fn try_spawn_with_uid(&mut self, uid: &str) -> Result<Entity> {
        let scene = self.scene_for_new_entities();
        self.require_free_uid(scene, uid)?;
        let entity = self.reserve(self.options.entity_pool)?;
        self.assign_uid(entity, scene, uid);
        Ok(self.create_in_scope(entity))
    }

    /// The entity's UID, which is generated when it is first read and never changes. A dead entity
    /// has none.
    pub fn uid(&mut self, entity: Entity) -> Option<&str> {
        if self.is_alive(entity) && self.known_uid(entity).is_none() {
            let scene = self.scene_of(entity);
            let uid = loop {
                self.uids.generated += 1;
                let uid = format!("{}-{}", self.uids.namespace, self.uids.generated);
                if self.uids.holder(scene, &uid).is_none() {
                    break uid;
                }
            };
            self.assign_uid(entity, scene, &uid);
        }
        self.known_uid(entity)
    }

    /// The entity's UID, if it was given one or [`uid`](Self::uid) has been read.
    pub fn known_uid(&self, entity: Entity) -> Option<&str> {
        let (_, uid) = self.uids.by_slot.get(entity.slot())?;
        self.entities.is_latest(entity).then_some(uid)
    }

    /// The current scene's live entity with this UID.
    pub fn find_by_uid(&self, uid: &str) -> Option<Entity> {
        (self.uids.holder(self.scenes.current, uid)).filter(|&entity| self.is_alive(entity))
    }

    /// Destroys the current scene's entity with this UID. Returns whether there was one.
    #[track_caller]
    pub fn destroy_by_uid(&mut self, uid: &str) -> bool {
        let entity = self.find_by_uid(uid);
        self.destroy(entity.unwrap_or(Entity::DEAD));
        entity.is_some()
    }

    /// The entity's UID, unless that was generated.
    pub(in crate::ecs) fn chosen_uid(&self, entity: Entity) -> Option<&str> {
        let is_generated = |uid: &str| {
            let count = uid.strip_prefix(&*self.uids.namespace);
            let count = count.and_then(|rest| rest.strip_prefix('-')?.parse::<u64>().ok());
            count.is_some_and(|count| count <= self.uids.generated)
        };
        self.known_uid(entity).filter(|uid| !is_generated(uid))
    }

    pub(crate) fn require_free_uid(&self, scene: Option<Scene>, uid: &str) -> Result {
        match self.uids.holder(scene, uid) {
            None if uid.is_empty() => Err(self.error(ErrorKind::EmptyUid)),
            None => Ok(()),
            Some(holder) => Err(self.entity_error(ErrorKind::UidTaken(uid.into()), holder)),
        }
    }

    /// Takes an entity's UID along to its new scene. One that is held there already is lost, which
    /// is reported.
    pub(super) fn move_uid(&mut self, entity: Entity, scene: Option<Scene>) {
        let Some((_, uid)) = self.uids.by_slot.get(entity.slot()).cloned() else {
            return;
        };
        self.uids.forget(entity.slot());
        match self.require_free_uid(scene, &uid) {
            Ok(()) => self.assign_uid(entity, scene, &uid),
            Err(error) => self.report(error),
        }
    }

    /// The entity must have no UID, and this one must be free in its scene.
    pub(in crate::ecs) fn assign_uid(&mut self, entity: Entity, scene: Option<Scene>, uid: &str) {
        let uid = Arc::<str>::from(uid);
        let holders = self.uids.holders.entry(scene).or_default();
        holders.insert(uid.clone(), entity);
        self.uids.by_slot.insert(entity.slot(), (scene, uid));
        self.entities.set_flag(entity.slot(), Flag::Labelled);
    }
}
