//! Gives a `Transform` to the twins that lie between others and the root of Bevy's hierarchy.
//!
//! A vecs parent often only groups its children, and has no position. Bevy would then never work
//! out where anything below it is.

use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_transform::prelude::{StaticTransformOptimizations, Transform};

use crate::bridge::{
    panics::finish_despite_panics,
    sync::{Changes, Mirror, Syncer},
    twin::{self, Twin},
};

/// The entities whose parents may lack a transform that they need.
#[derive(Resource, Default)]
struct Unchecked(Vec<Entity>);

pub(super) fn install(bevy: &mut World, syncer: &mut Syncer) {
    let mut children = bevy.query_filtered::<Entity, (With<Twin>, With<ChildOf>)>();
    let children = children.iter(bevy).collect();
    bevy.insert_resource(Unchecked(children));
    bevy.add_observer(note_child);
    bevy.add_observer(note_children);
    syncer.add(ParentTransforms);
}

fn note_child(insert: On<Insert<(ChildOf, Transform, Twin)>>, mut bevy: DeferredWorld) {
    if bevy.get::<Twin>(insert.entity).is_some() && bevy.get::<ChildOf>(insert.entity).is_some() {
        bevy.resource_mut::<Unchecked>().0.push(insert.entity);
    }
}

fn note_children(
    removal: On<Remove<Transform>>,
    parents: Query<&Children, With<Twin>>,
    mut unchecked: ResMut<Unchecked>,
) {
    let is_despawn = removal.trigger().new_archetype.is_none();
    if let Some(children) = parents.get(removal.entity).ok().filter(|_| !is_despawn) {
        unchecked.0.extend(children);
    }
}

struct ParentTransforms;

impl Mirror for ParentTransforms {
    fn announce(&mut self, Changes { bevy, own_tick, .. }: &mut Changes) {
        // Only `TransformPlugin` adds this resource, and without it nothing propagates.
        let propagates = bevy.contains_resource::<StaticTransformOptimizations>();
        // Each insert has the observer note the parent, which is then checked in its turn.
        finish_despite_panics(|| {
            while let Some(child) = bevy.resource_mut::<Unchecked>().0.pop() {
                if let Some(parent) = parent_in_need(bevy, child).filter(|_| propagates) {
                    let component = bevy.register_component::<Transform>();
                    bevy.entity_mut(parent).insert(Transform::IDENTITY);
                    twin::mark_own_write(bevy, parent, component, *own_tick);
                }
            }
        });
    }
}

fn parent_in_need(bevy: &World, child: Entity) -> Option<Entity> {
    bevy.get::<Transform>(child)?;
    let parent = bevy.get_entity(bevy.get::<ChildOf>(child)?.parent()).ok()?;
    (parent.contains::<Twin>() && !parent.contains::<Transform>()).then(|| parent.id())
}
