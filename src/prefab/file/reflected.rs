//! Listing, reading and writing components by name, for tools. The names and the layout of values
//! are those of prefab files.

use std::sync::Arc;

use bevy_asset::AssetServer;
use bevy_reflect::{PartialReflect, Reflect, TypeRegistration, TypeRegistry};

use super::{
    Context, MAX_FILE_BYTES, MIB,
    component::read_mention,
    custom::validate,
    entity::Handles,
    error::unknown,
    mention::apply_all,
    parser::Parser,
    patch::contents,
    source::{Format, Source},
    types::{Catalog, ComponentType, ReflectVecsComponent},
    write::{Layout, Writer},
};
use crate::{
    ecs::{Error, ErrorKind, Key, Result, World},
    storage::Entity,
};

/// The vecs components of a type registry: those that prefab files can name.
///
/// Making this takes a pass over the registry, so keep it for as long as you hold that.
///
/// ```
/// use bevy_reflect::{GetPath, Reflect, TypeRegistry};
/// use bevy_vecs::vecs::{ReflectVecsComponent, ReflectedComponents, World};
///
/// #[derive(Clone, Default, Reflect)]
/// #[reflect(VecsComponent)]
/// struct Hull {
///     points: u32,
/// }
///
/// let mut registry = TypeRegistry::new();
/// registry.register::<Hull>();
/// let mut world = World::new();
/// let ship = world.spawn_with((Hull { points: 3 },));
///
/// let hull = ReflectedComponents::new(&registry).named("Hull")?;
/// let mut value = hull.cloned(&world, ship).unwrap();
/// *value.path_mut::<u32>("points").unwrap() += 1;
/// hull.set(&mut world, ship, value)?;
/// assert_eq!(world.get::<Hull>(ship).unwrap().points, 4);
/// # Ok::<(), bevy_vecs::vecs::Error>(())
/// ```
#[derive(derive_more::Debug)]
#[debug("{all:?}")]
pub struct ReflectedComponents<'r> {
    catalog: Catalog<'r>,
    /// Sorted by name.
    all: Vec<ReflectedComponent<'r>>,
}

impl<'r> ReflectedComponents<'r> {
    /// Finds the types that have [`ReflectVecsComponent`] or
    /// [`ReflectVecsRelationship`](super::ReflectVecsRelationship). `Identity` and `IsA` are always
    /// among them.
    pub fn new(registry: &'r TypeRegistry) -> Self {
        let catalog = Catalog::new(registry);
        let reflected = |found| ReflectedComponent::new(found, &catalog);
        let mut all: Vec<_> = catalog.types().filter_map(reflected).collect();
        all.sort_unstable_by_key(|component| component.name);
        all.dedup_by_key(|component| component.name);
        Self { catalog, all }
    }

    /// All of them, sorted by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ReflectedComponent<'r>> {
        self.all.iter().copied()
    }

    /// The one with this short or full type path.
    ///
    /// # Errors
    /// If there is none, or several. The error offers the names that may have been meant.
    pub fn named(&self, name: &str) -> Result<ReflectedComponent<'r>> {
        let found = self.catalog.named(name).map_err(|cause| {
            if self.catalog.is_reflected(name) || self.catalog.has_name(name) {
                refusal(cause)
            } else {
                refusal(unknown("component", name, self.iter().map(|c| c.name)))
            }
        })?;
        ReflectedComponent::new(found, &self.catalog).ok_or_else(|| {
            refusal(format!(
                "`{name}` is a Bevy component; give it `#[reflect(VecsComponent)]` if vecs \
                 entities carry it too"
            ))
        })
    }

    /// The one that a component entity stands for, as [`World::components`] lists them.
    pub fn of(&self, world: &World, component: Entity) -> Option<ReflectedComponent<'r>> {
        (self.iter()).find(|found| world.component_entity(found.key()) == Some(component))
    }
}

/// One of the [`ReflectedComponents`]. Its reads panic where [`World::get`] would.
#[derive(Clone, Copy, derive_more::Debug)]
#[debug("{name}")]
pub struct ReflectedComponent<'r> {
    name: &'static str,
    found: ComponentType<'r>,
    functions: &'r ReflectVecsComponent,
    registry: &'r TypeRegistry,
}

impl<'r> ReflectedComponent<'r> {
    fn new(found: ComponentType<'r>, catalog: &Catalog<'r>) -> Option<Self> {
        Some(Self {
            functions: found.vecs?,
            name: catalog.name_of(found),
            found,
            registry: catalog.registry,
        })
    }

    /// The short type path, or the full one if another component has the same.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// What the registry knows of the type.
    pub fn registration(self) -> &'r TypeRegistration {
        self.found.registration
    }

    /// The key for predicates, and for calls such as [`World::has_key`] and [`World::remove_key`].
    pub fn key(self) -> Key {
        (self.functions.key)()
    }

    /// Whether it is a relationship. Its value is then the data beside the edges.
    pub fn is_relationship(self) -> bool {
        self.found.relationship().is_some()
    }

    /// The entity's value, its own or inherited.
    pub fn get(self, world: &World, entity: Entity) -> Option<&dyn Reflect> {
        (self.functions.get)(world, entity)
    }

    /// A copy of the entity's value, to edit and [`set`](Self::set). It keeps the fields that
    /// reflection ignores.
    pub fn cloned(self, world: &World, entity: Entity) -> Option<Box<dyn Reflect>> {
        (self.functions.cloned)(world, entity)
    }

    /// The type's `Default`.
    pub fn default_value(self) -> Box<dyn Reflect> {
        (self.functions.default)()
    }

    /// Stores a value with [`World::try_set`], so guards, hooks, queries and mirrors all see it.
    ///
    /// # Errors
    /// If the value is of another type, the entity is dead, or a guard refuses. A relationship's
    /// data can be set only on an entity that has an edge.
    pub fn set(self, world: &mut World, entity: Entity, value: Box<dyn Reflect>) -> Result {
        world.require_alive(entity)?;
        // `try_set` would take a relationship that the world has not met for a plain component.
        if self.is_relationship() && !world.has_key(entity, self.key()) {
            let (name, cause) = (self.name, ErrorKind::MissingTarget);
            return Err(refusal(format!("`{name}` cannot be set here: {cause}")));
        }
        (self.functions.set)(world, entity, value)
    }

    /// Whether saves of the world, which so far meet no undeclared type, would be refused once the
    /// entity had this one: it is neither `saveable` nor `dont_snapshot`. This is false in a
    /// program with no saved types.
    #[cfg_attr(not(feature = "save"), expect(unused_variables))]
    pub fn would_break_saves(self, world: &World, entity: Entity) -> bool {
        cfg_select! {
            feature = "save" => world.would_break_saves(entity, self.key()),
            _ => false,
        }
    }

    /// A value as JSON, in a form that prefab files read. An entity handle is a string, such as
    /// `"1004v2"`.
    ///
    /// # Errors
    /// If it holds something that JSON cannot, such as a NaN or an asset that has no path.
    pub fn to_json(self, value: &dyn Reflect) -> Result<String> {
        let value = value.as_partial_reflect();
        let refuse = |cause| refusal(format!("`{}` cannot be written: {cause}", self.name));
        let writer = Writer::new(self.registry, Layout::Custom);
        let json = serde_json::to_string(&writer.value(value));
        let json = json.map_err(|cause| refuse(cause.to_string()))?;
        match non_finite(value) {
            Some(number) => Err(refuse(format!("it holds {number}, which JSON cannot"))),
            None => Ok(json),
        }
    }

    /// The entity's value, or else the default, with the fields that `json` gives laid over it.
    /// Nothing is stored. `assets` starts to load the assets that the text names by their paths.
    ///
    /// # Errors
    /// Whatever a prefab file would be refused for, such as an unknown field or a value of the
    /// wrong type. An entity handle must be alive, or in the entity's value already, or `"0v0"`.
    pub fn patched(
        self,
        world: &World,
        entity: Entity,
        json: &str,
        assets: Option<&AssetServer>,
    ) -> Result<Box<dyn Reflect>> {
        let invalid = |cause| refusal(format!("`{}` cannot be read: {cause}", self.name));
        if json.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES / MIB;
            return Err(invalid(format!("it is over the limit of {limit} MiB")));
        }
        let source = Source::excerpt(Format::Json, json.trim());
        let present = self
            .get(world, entity)
            .map(|value| value.as_partial_reflect());
        let handles = Handles::new(world, present);
        let mention = Context::with_server(self.registry, assets, |context| {
            let mut parser = Parser::new(&source, context);
            parser.handles = Some(&handles);
            read_mention(&parser, self.found, &source.text)
        });
        let mention = mention.map_err(|fault| invalid(fault.message))?;
        let needs_validation = mention.notes.needs_validation;
        let value = match self.cloned(world, entity) {
            Some(mut value) => {
                mention.patch.apply(value.as_partial_reflect_mut());
                value
            }
            None => {
                let mut value = self.default_value();
                apply_all(&[Arc::new(mention)], value.as_partial_reflect_mut());
                value
            }
        };
        if needs_validation {
            validate(value.as_partial_reflect(), self.registry).map_err(invalid)?;
        }
        Ok(value)
    }
}

/// The first NaN or infinity in the value. JSON would show it as `null`, which reads back as `None`.
fn non_finite(value: &dyn PartialReflect) -> Option<f64> {
    let single = value.try_downcast_ref::<f32>().map(|&number| number.into());
    match single.or(value.try_downcast_ref::<f64>().copied()) {
        Some(number) => Some(number).filter(|number| !number.is_finite()),
        None => contents(value).into_iter().find_map(non_finite),
    }
}

/// [`ReflectedComponent::set`] for one type.
pub(super) fn set<T: Reflect>(
    world: &mut World,
    entity: Entity,
    value: Box<dyn Reflect>,
) -> Result {
    let value = value.take::<T>().map_err(|other| {
        let wanted = disqualified::ShortName::of::<T>();
        let given = other.reflect_short_type_path();
        refusal(format!("expected a `{wanted}`, and was given a `{given}`"))
    })?;
    world.try_set(entity, value)
}

/// Unlike [`Error::custom`], this names no place in the code: the fault is in the tool's input.
fn refusal(cause: String) -> Error {
    ErrorKind::Custom(cause).into()
}
