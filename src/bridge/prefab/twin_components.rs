//! Putting the Bevy components that a prefab file names on the twin.

use std::any::TypeId;

use bevy_asset::AssetServer;
use bevy_ecs::{
    component::ComponentId,
    prelude::*,
    reflect::{AppTypeRegistry, ReflectComponent},
};
use bevy_reflect::{Reflect, ReflectFromReflect, TypeRegistry};

use crate::{
    bridge::{
        panics::FinishDespitePanics,
        sync::{self, Changes, Mirror, Sides, WatchId},
        twin,
    },
    prefab::file::{Context, Patch, ResolvedComponent, TwinComponent, TwinComponents, is_default},
    vecs,
};

pub(super) fn install(bevy: &mut World) {
    bevy.init_resource::<AppTypeRegistry>();
    let applied = bevy.register_component::<Applied>();
    sync::configure(bevy, |bevy, syncer| {
        let watch = syncer.watches.add::<TwinComponents>(bevy, vec![applied]);
        let removals = Vec::new();
        syncer.add(FileMirror { watch, removals });
    });
}

/// On a twin: what the files said when it was last brought up to date. Only what differs from this
/// is written, so the changes that Bevy has made to the components stay.
#[derive(Component, Clone, Default)]
#[component(clone_behavior = Ignore)]
struct Applied(Vec<(TwinComponent, ResolvedComponent)>);

struct FileMirror {
    watch: WatchId,
    removals: Vec<(Entity, ReflectComponent)>,
}

impl Mirror for FileMirror {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let (world, watch) = (&*sides.world, &mut sides.watches[self.watch]);
        let entities: Vec<_> = (watch.dirty.iter().filter_map(|slot| world.entity_at(slot)))
            .filter(|&entity| !twin::is_cut(world, entity))
            .collect();
        watch.clean();
        if entities.is_empty() {
            return 0;
        }
        let registry = sides.bevy.resource::<AppTypeRegistry>().clone();
        let registry = &*registry.read();
        let server = sides.bevy.get_resource::<AssetServer>().cloned();
        let mut count = 0;
        Context::with_server(registry, server.as_ref(), |context| {
            let gather = |entity| count += usize::from(self.gather(sides, entity, context));
            entities.into_iter().for_each_despite_panics(gather);
        });
        count
    }

    fn remove(&mut self, changes: &mut Changes) {
        self.removals
            .drain(..)
            .for_each_despite_panics(|(twin, component)| {
                if let Ok(mut twin) = changes.bevy.get_entity_mut(twin) {
                    component.remove(&mut twin);
                }
            });
    }

    /// First, because projections write into the values that this gives.
    fn order(&self) -> &'static str {
        ""
    }
}

impl FileMirror {
    /// Works out what the entity's twin must gain, lose and change. Returns whether there is any.
    fn gather(&mut self, sides: &mut Sides, entity: vecs::Entity, context: &Context) -> bool {
        let registry = context.registry;
        let twin = twin::get(sides.world, entity);
        let twin = twin.filter(|&twin| sides.bevy.get_entity(twin).is_ok());
        let old = twin.and_then(|twin| sides.bevy.get::<Applied>(twin).cloned());
        let Applied(old) = old.unwrap_or_default();
        let wanted = sides.world.get::<TwinComponents>(entity).cloned();
        let TwinComponents(wanted) = wanted.unwrap_or_default();
        if wanted.iter().eq(old.iter().map(|(written, _)| written)) {
            return false;
        }

        let (mut new, mut values) = (Vec::new(), Vec::new());
        for written in wanted {
            let given = written.resolve(context).and_then(|resolved| {
                let place = Place::new(sides.bevy, twin, resolved.type_id, registry);
                let earlier = old.iter().find(|(_, old)| old.type_id == resolved.type_id);
                let value = match earlier {
                    Some((_, earlier)) => (resolved.changes_since(earlier, registry))
                        .and_then(|changes| place.patched(sides.bevy, &changes)),
                    None if place.is_overridden(sides, entity) => None,
                    None => Some(resolved.value(registry)?),
                };
                values.extend(value.map(|value| (place.id, value)));
                Ok(resolved)
            });
            match given {
                Ok(resolved) => new.push((written, resolved)),
                Err(cause) => {
                    let name = written.name();
                    let message = format!("cannot give the twin of {entity} `{name}`: {cause}");
                    sides.world.report(vecs::ErrorKind::Custom(message).into());
                }
            }
        }

        let is_kept = |type_id| new.iter().any(|(_, new)| new.type_id == type_id);
        let dropped: Vec<_> = (old.iter().filter(|(_, old)| !is_kept(old.type_id)))
            .map(|(_, old)| (old, Place::new(sides.bevy, twin, old.type_id, registry)))
            .collect();
        let leaving: Vec<_> = dropped.iter().map(|(_, place)| place.id).collect();
        for (old, place) in dropped {
            // A fresh twin would have a component that something else needs, with default values.
            if place.is_required(sides.bevy, &leaving) || place.is_mirrored(sides, entity) {
                let reset = old.changes_to_default(registry);
                let value = reset.and_then(|reset| place.patched(sides.bevy, &reset));
                values.extend(value.map(|value| (place.id, value)));
            } else {
                self.removals
                    .extend(twin.map(|twin| (twin, place.reflect.clone())));
            }
        }
        for (component, value) in values {
            sides.insertions.add_base(entity, component, value);
        }
        sides.insertions.add(entity, Applied(new));
        true
    }
}

/// One type of component on one twin, which may be yet to be spawned.
struct Place<'a> {
    twin: Option<Entity>,
    id: ComponentId,
    type_id: TypeId,
    reflect: &'a ReflectComponent,
    registry: &'a TypeRegistry,
}

impl<'a> Place<'a> {
    fn new(
        bevy: &mut World,
        twin: Option<Entity>,
        type_id: TypeId,
        registry: &'a TypeRegistry,
    ) -> Self {
        let reflect = registry.get_type_data::<ReflectComponent>(type_id);
        let reflect = reflect.expect("a resolved component should be in the app's registry");
        Self {
            twin,
            id: reflect.register_component(bevy),
            type_id,
            reflect,
            registry,
        }
    }

    fn value<'w>(&self, bevy: &'w World) -> Option<&'w dyn Reflect> {
        self.reflect.reflect(bevy.entity(self.twin?))
    }

    /// A changed copy of the twin's value. `None` if the game has removed that.
    fn patched(&self, bevy: &World, changes: &Patch) -> Option<Box<dyn Reflect>> {
        let value = self.value(bevy)?;
        let mut copy = value.reflect_clone().ok().or_else(|| {
            let convert = (self.registry).get_type_data::<ReflectFromReflect>(self.type_id);
            convert?.from_reflect(value)
        })?;
        changes.apply(&mut *copy);
        Some(copy)
    }

    /// Whether the game has put a value of its own there. A default that another component
    /// requires is not one, and neither is what a mirror wrote.
    fn is_overridden(&self, sides: &mut Sides, entity: vecs::Entity) -> bool {
        let is_mirrored = self.is_mirrored(sides, entity);
        self.value(sides.bevy).is_some_and(|value| {
            let is_stand_in = self.is_required(sides.bevy, &[]) && is_default(value, self.registry);
            !(is_mirrored || is_stand_in)
        })
    }

    fn is_mirrored(&self, sides: &mut Sides, entity: vecs::Entity) -> bool {
        let mut watches = sides.watches.iter_mut();
        watches.any(|watch| watch.writes.contains(&self.id) && watch.shown.contains(entity.slot()))
    }

    fn is_required(&self, bevy: &World, leaving: &[ComponentId]) -> bool {
        self.twin
            .is_some_and(|twin| twin::is_required(bevy, twin, self.id, leaving))
    }
}
