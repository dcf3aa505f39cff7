//! Bevy components that a file gives an entity's twin.
//!
//! The vecs entity carries them in one [`TwinComponents`], so they are inherited, copied and saved
//! like any other data. The bridge puts them on the twin.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use bevy_reflect::{Reflect, TypeRegistration, TypeRegistry};
use serde::{Deserialize, Serialize};

use super::{
    Context,
    compare::Comparison,
    complete::{complete, default},
    component::read_mention,
    mention::{Mention, apply_all},
    parser::Parser,
    patch::Patch,
    source::{Format, Source},
    types::{ComponentType, short_name},
};
use crate::{
    ecs::{self, Key, World, host::NewEdge},
    prefab::part::{Part, Value},
    storage::Entity,
};

const UNREGISTERED: &str = "the app has not registered it with `#[reflect(Component)]`";

/// The Bevy components that an entity's prefab names, in order of first mention.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct TwinComponents(pub Vec<TwinComponent>);

/// One Bevy component, as files gave it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub(crate) struct TwinComponent {
    written: Arc<Written>,
    /// `None` in a value that came from a save.
    resolved: Option<ResolvedComponent>,
}

/// What a save holds. Text can be saved whatever the type, and its asset paths mean the same in
/// any app.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Written {
    component: String,
    values: Vec<(Format, String)>,
}

impl From<Written> for TwinComponent {
    fn from(written: Written) -> Self {
        Self {
            written: Arc::new(written),
            resolved: None,
        }
    }
}

impl From<TwinComponent> for Written {
    fn from(component: TwinComponent) -> Self {
        Arc::unwrap_or_clone(component.written)
    }
}

impl PartialEq for TwinComponent {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl TwinComponent {
    /// `text` must read as `mention` with no other part of its file.
    pub(super) fn part(
        type_id: TypeId,
        name: &str,
        text: (Format, String),
        mention: Mention,
    ) -> Part {
        let written = Written {
            component: name.into(),
            values: vec![text],
        };
        Part {
            type_id,
            key: Key::of::<TwinComponents>(),
            value: Arc::new(Self {
                written: Arc::new(written),
                resolved: Some(ResolvedComponent {
                    type_id,
                    mentions: [Arc::new(mention)].into(),
                }),
            }),
            edge: None,
        }
    }

    pub(super) fn of(part: &Part) -> Option<&Self> {
        (&*part.value as &dyn Any).downcast_ref()
    }

    /// The name by which files know the type.
    pub fn name(&self) -> &str {
        &self.written.component
    }

    /// Makes sure of the type, and reads the text if this came from a save.
    pub fn resolve(&self, context: &Context) -> Result<ResolvedComponent, String> {
        if let Some(resolved) = &self.resolved {
            let found = ComponentType::find_bevy(resolved.type_id, context.registry);
            return found.map(|_| resolved.clone()).ok_or(UNREGISTERED.into());
        }
        let found = context.catalog().named(self.name())?;
        let type_id = found.info().type_id();
        let found = ComponentType::find_bevy(type_id, context.registry).ok_or(UNREGISTERED)?;
        let read = |(format, text): &(Format, String)| {
            let source = Source::excerpt(*format, text);
            let parser = Parser::new(&source, context);
            let mention = read_mention(&parser, found, parser.skip_blank(&source.text));
            mention.map(Arc::new).map_err(|fault| fault.message)
        };
        let mentions = self.written.values.iter().map(read);
        let mentions = mentions.collect::<Result<_, _>>()?;
        Ok(ResolvedComponent { type_id, mentions })
    }

    pub(super) fn is_on(&self, world: &World, entity: Entity) -> bool {
        let all = world.get::<TwinComponents>(entity);
        all.is_some_and(|all| all.0.iter().any(|other| other.name() == self.name()))
    }

    pub(super) fn remove_from(&self, world: &mut World, entity: Entity) {
        let written = self.written.clone();
        world.patch(entity, move |all: &mut TwinComponents| {
            all.0.retain(|other| other.name() != written.component);
        });
    }
}

impl Value for TwinComponent {
    fn data(&self) -> Option<&dyn Any> {
        Some(self)
    }

    fn mentions(&self) -> &[Arc<Mention>] {
        self.resolved
            .as_ref()
            .map_or(&[], |resolved| &resolved.mentions)
    }

    fn after(self: Arc<Self>, earlier: &Arc<dyn Value>) -> Arc<dyn Value> {
        let Some(earlier) = (&**earlier as &dyn Any).downcast_ref::<Self>() else {
            return self;
        };
        let mut written = Written::clone(&earlier.written);
        written.values.extend_from_slice(&self.written.values);
        let mentions = earlier.mentions().iter().chain(self.mentions());
        Arc::new(Self {
            written: Arc::new(written),
            resolved: self.resolved.as_ref().map(|resolved| ResolvedComponent {
                type_id: resolved.type_id,
                mentions: mentions.cloned().collect(),
            }),
        })
    }

    fn write(&self, world: &mut World, entity: Entity) {
        if world
            .component_entity(Key::of::<TwinComponents>())
            .is_none()
        {
            crate::prefab::declare(world);
        }
        let new = self.clone();
        world.patch(entity, move |TwinComponents(all)| {
            match all.iter_mut().find(|old| old.name() == new.name()) {
                Some(old) => *old = new,
                None => all.push(new),
            }
        });
    }

    fn link(&self, _: &mut World, _: NewEdge) -> ecs::Result {
        unreachable!("a Bevy component should never be the data of an edge")
    }
}

/// A [`TwinComponent`] that can make values. It keeps the assets that it names loaded.
#[derive(Clone)]
pub(crate) struct ResolvedComponent {
    pub type_id: TypeId,
    mentions: Arc<[Arc<Mention>]>,
}

impl ResolvedComponent {
    /// A new value of the component's own type.
    pub fn value(&self, registry: &TypeRegistry) -> Result<Box<dyn Reflect>, String> {
        let found = ComponentType::find_bevy(self.type_id, registry);
        let found = found.ok_or(UNREGISTERED)?;
        build(&self.mentions, found.registration, registry)
    }

    /// The fields that differ from those of `old`, if any do.
    pub fn changes_since(&self, old: &Self, registry: &TypeRegistry) -> Option<Patch> {
        let values = [old, self].map(|component| component.value(registry).ok());
        let comparison = Comparison::of_mentions(&old.mentions, &self.mentions, registry);
        comparison.difference(&**values[0].as_ref()?, &**values[1].as_ref()?)
    }

    /// What takes back all that the files gave, if the type has a default.
    pub fn changes_to_default(&self, registry: &TypeRegistry) -> Option<Patch> {
        let (type_id, mentions) = (self.type_id, Arc::default());
        Self { type_id, mentions }.changes_since(self, registry)
    }
}

/// The value that the mentions of a Bevy component come to. Unlike a vecs component, it need not
/// have a default: the first mention then gives every field.
pub(super) fn build(
    mentions: &[Arc<Mention>],
    registration: &TypeRegistration,
    registry: &TypeRegistry,
) -> Result<Box<dyn Reflect>, String> {
    let mut value = match default(registration) {
        Some(value) => value,
        None => {
            let first = mentions.first().ok_or("no value is given")?;
            complete(&first.patch, registration, registry)?
        }
    };
    apply_all(mentions, &mut *value);
    let name = short_name(registration.type_info());
    (value.try_into_reflect()).map_err(|_| format!("give `{name}` `#[reflect(Default)]`"))
}
