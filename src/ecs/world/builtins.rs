//! What every world starts with.

use std::iter;

use smallvec::SmallVec;

use super::{entity, query};
use crate::{
    ecs::{
        ChildOf, Component, DependsOn, Identity, IsA, OnDeleteTarget, Phase, Query, Relationship,
        Result, Scene, SilenceSource, System, Traversable, World,
        addons::{inherit, scene, traits},
    },
    storage::{ColumnId, Entity},
};

// These are registered first, in this order, so their columns are known without a look-up.
pub(crate) const IDENTITY: ColumnId = ColumnId(0);
pub(crate) const CHILD_OF: ColumnId = ColumnId(1);
pub(crate) const DEPENDS_ON: ColumnId = ColumnId(2);
pub(crate) const SILENCE_SOURCE: ColumnId = ColumnId(3);
pub(crate) const IS_A: ColumnId = ColumnId(4);

/// Marks an entity as no part of saves: a connection, say, or a camera.
///
/// A save leaves out the entity, its descendants and, if it is a scene, its members. A resume
/// leaves them and their twins as they are. Instances do not inherit the mark, and a Bevy entity
/// that is spawned with `(Adopt, DontSave)` passes it to its vecs entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DontSave;

impl World {
    /// Whether the entity is marked [`DontSave`], or lies under one that is: as a descendant, as a
    /// member of a scene, or by any chain of the two. A resume leaves such an entity alone.
    pub fn is_under_dont_save(&self, entity: Entity) -> bool {
        // The entity, and then each scene that is met on the way up from an earlier one.
        let mut starts = SmallVec::<[Entity; 4]>::from_slice(&[entity]);
        let mut next = 0;
        while let Some(&start) = starts.get(next) {
            next += 1;
            for owner in iter::successors(Some(start), |&child| self.parent(child)) {
                if self.has::<DontSave>(owner) {
                    return true;
                }
                let scene = self.scene_of(owner).map(Scene::entity);
                starts.extend(scene.filter(|scene| !starts.contains(scene)));
            }
        }
        false
    }

    pub(super) fn install_builtins(&mut self) -> Result {
        self.builtin::<Identity>()?;
        self.builtin_relationship::<ChildOf>()?;
        self.builtin_relationship::<DependsOn>()?;
        self.builtin_relationship::<SilenceSource>()?;
        self.builtin_relationship::<IsA>()?;
        self.builtin::<Query>()?;
        self.builtin::<System>()?;
        self.builtin_marker::<Phase>()?;

        entity::install_names(self);
        query::install(self);
        traits::install(self)?;
        inherit::install(self)?;
        scene::install(self)?;
        for column in [CHILD_OF, DEPENDS_ON, IS_A] {
            self.try_add::<Traversable>(self.registry[column].entity)?;
        }
        self.edges_mut(CHILD_OF).on_delete_target = OnDeleteTarget::Delete;
        self.component::<Identity>().cloneable();
        self.install_pipeline()
    }

    pub(in crate::ecs) fn builtin<T: Component>(&mut self) -> Result<ColumnId> {
        let column = self.column::<T>()?;
        self.registry[column].builtin = true;
        Ok(column)
    }

    pub(in crate::ecs) fn builtin_marker<T: Component + Default + Clone>(
        &mut self,
    ) -> Result<ColumnId> {
        let column = self.builtin::<T>()?;
        self.component::<T>().defaultable().cloneable();
        Ok(column)
    }

    pub(in crate::ecs) fn builtin_relationship<R>(&mut self) -> Result<ColumnId>
    where
        R: Relationship + Default + Clone,
    {
        self.builtin_marker::<R>()?;
        self.relationship_column::<R>()
    }
}
