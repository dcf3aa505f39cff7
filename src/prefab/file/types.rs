//! The component types that files can name.

use std::{
    any::{Any, TypeId},
    sync::LazyLock,
};

use bevy_ecs::reflect::{ReflectComponent, ReflectResource};
use bevy_reflect::{
    CreateTypeData, GetTypeRegistration, PartialReflect, Reflect, TypeInfo, TypeRegistration,
    TypeRegistry, impl_reflect,
};
use foldhash::HashMap;

use super::{
    complete::{self, field_defaults},
    error::unknown,
    mention::{Mention, Mentioned},
    patch::Patch,
    reflected,
    twin::{self, TwinComponent},
};
use crate::{
    ecs::{self, Identity, IsA, Key, Relationship, World},
    prefab::{EdgeTarget, part::Part},
    storage::Entity,
};

/// Lets prefab files and [tools](super::ReflectedComponents) name a type as a component. The type
/// must be `Clone` and `Default`.
///
/// Bring this into scope and write `#[reflect(VecsComponent)]`. For a type from another crate, call
/// `app.register_type_data::<T, ReflectVecsComponent>()`.
#[derive(Clone, Debug)]
pub struct ReflectVecsComponent {
    pub(super) add: fn() -> Part,
    pub(super) mention: fn(Mention) -> Part,
    pub(super) patch: fn(Patch) -> Part,
    /// A copy of the value that an entity has.
    pub(super) current: fn(&World, Entity) -> Option<Part>,
    pub(super) default: fn() -> Box<dyn Reflect>,
    pub(super) copy: fn(&dyn Any) -> Option<Box<dyn Reflect>>,
    pub(super) key: fn() -> Key,
    pub(super) get: fn(&World, Entity) -> Option<&dyn Reflect>,
    pub(super) cloned: fn(&World, Entity) -> Option<Box<dyn Reflect>>,
    pub(super) set: fn(&mut World, Entity, Box<dyn Reflect>) -> ecs::Result,
}

impl<T: Reflect + Clone + Default> CreateTypeData<T> for ReflectVecsComponent {
    fn create_type_data((): ()) -> Self {
        Self {
            add: Part::add::<T>,
            mention: Mentioned::<T>::part,
            current: |world, entity| Some(Part::set(world.get::<T>(entity)?.clone())),
            patch: |patch| Part::patch(move |value: &mut T| patch.apply(value)),
            default: || Box::new(T::default()),
            copy: |value| Some(Box::new(value.downcast_ref::<T>()?.clone())),
            key: Key::of::<T>,
            get: |world, entity| Some(world.get::<T>(entity)?),
            cloned: |world, entity| Some(Box::new(world.get::<T>(entity)?.clone())),
            set: reflected::set::<T>,
        }
    }
}

/// [`ReflectVecsComponent`] for a relationship, which files can also name under `edges`. Write
/// `#[reflect(VecsRelationship)]`.
#[derive(Clone, Debug)]
pub struct ReflectVecsRelationship {
    component: ReflectVecsComponent,
    pub(super) edge: fn(EdgeTarget) -> Part,
}

impl<R: Relationship + Reflect + Clone + Default> CreateTypeData<R> for ReflectVecsRelationship {
    fn create_type_data((): ()) -> Self {
        Self {
            component: CreateTypeData::<R>::create_type_data(()),
            edge: |target| Part::add::<R>().pointing::<R>(target),
        }
    }
}

/// Marks a reflected Bevy component that is the bridge's own business, so that files cannot name it.
#[derive(Clone)]
pub(crate) struct NotForFiles;

impl_reflect!(
    #[reflect(VecsComponent)]
    #[type_path = "bevy_vecs::vecs"]
    struct Identity(String);
);

impl_reflect!(
    #[reflect(VecsRelationship)]
    #[type_path = "bevy_vecs::vecs"]
    struct IsA;
);

/// The types that need no registering.
static BUILT_IN: LazyLock<[TypeRegistration; 2]> = LazyLock::new(|| {
    [
        Identity::get_type_registration(),
        IsA::get_type_registration(),
    ]
});

#[derive(Clone, Copy)]
pub(super) struct ComponentType<'a> {
    pub registration: &'a TypeRegistration,
    /// `None` for a Bevy component, which is given to the twin. A type that suits both worlds is
    /// vecs's.
    pub vecs: Option<&'a ReflectVecsComponent>,
}

impl<'a> ComponentType<'a> {
    fn new(registration: &'a TypeRegistration) -> Option<Self> {
        let relationship = registration.data::<ReflectVecsRelationship>();
        match registration.data().or(relationship.map(|r| &r.component)) {
            None => Self::for_bevy(registration),
            vecs => Some(Self { registration, vecs }),
        }
    }

    fn for_bevy(registration: &'a TypeRegistration) -> Option<Self> {
        // Bevy's resources are components too, but no twin should carry one.
        let fits = registration.contains::<ReflectComponent>()
            && !registration.contains::<ReflectResource>()
            && !registration.contains::<NotForFiles>();
        let vecs = None;
        fits.then_some(Self { registration, vecs })
    }

    pub fn find_either(type_id: TypeId, registry: &'a TypeRegistry) -> Option<Self> {
        let mut built_in = BUILT_IN.iter();
        let built_in = || built_in.find(|known| known.type_info().type_id() == type_id);
        Self::new(registry.get(type_id).or_else(built_in)?)
    }

    pub fn find_bevy(type_id: TypeId, registry: &'a TypeRegistry) -> Option<Self> {
        Self::for_bevy(registry.get(type_id)?)
    }

    /// `None` if no file could give the part.
    pub fn of(part: &Part, registry: &'a TypeRegistry) -> Option<Self> {
        match TwinComponent::of(part) {
            Some(_) => Self::find_bevy(part.type_id, registry),
            None => Self::find_either(part.type_id, registry).filter(|t| t.vecs.is_some()),
        }
    }

    pub fn info(self) -> &'static TypeInfo {
        self.registration.type_info()
    }

    pub fn relationship(self) -> Option<&'a ReflectVecsRelationship> {
        self.registration.data()
    }

    pub fn default(self) -> Option<Box<dyn PartialReflect>> {
        match self.vecs {
            Some(vecs) => Some((vecs.default)()),
            None => complete::default(self.registration),
        }
    }

    /// The value that a spawn gives, or `None` if a mention with no data would do the same.
    pub fn data(self, part: &Part, registry: &TypeRegistry) -> Option<Box<dyn Reflect>> {
        match (self.vecs, part.value.data()) {
            (Some(vecs), Some(value)) => (vecs.copy)(value),
            (Some(vecs), None) => {
                let default = (vecs.default)();
                field_defaults(&Patch::Fields(Vec::new()), &*default, registry)?;
                Some(default)
            }
            (None, _) => twin::build(part.value.mentions(), self.registration, registry).ok(),
        }
    }
}

pub(super) fn short_name(info: &TypeInfo) -> &'static str {
    info.type_path_table().short_path()
}

/// The component types of a registry, by name. Other reflected types make no name ambiguous.
pub(super) struct Catalog<'a> {
    pub registry: &'a TypeRegistry,
    by_name: HashMap<&'static str, Vec<ComponentType<'a>>>,
}

impl<'a> Catalog<'a> {
    pub fn new(registry: &'a TypeRegistry) -> Self {
        let is_missing =
            |known: &&TypeRegistration| !registry.contains(known.type_info().type_id());
        let all = registry.iter().chain(BUILT_IN.iter().filter(is_missing));
        let mut by_name = HashMap::<_, Vec<ComponentType>>::default();
        for found in all.filter_map(ComponentType::new) {
            let (short, full) = (short_name(found.info()), found.info().type_path());
            by_name.entry(short).or_default().push(found);
            if full != short {
                by_name.entry(full).or_default().push(found);
            }
        }
        // A name that fits a vecs component means that, however many of Bevy's have it too.
        for types in by_name.values_mut() {
            if types.iter().any(|found| found.vecs.is_some()) {
                types.retain(|found| found.vecs.is_some());
            }
        }
        Self { registry, by_name }
    }

    pub fn named(&self, name: &str) -> Result<ComponentType<'a>, String> {
        match self.by_name.get(name).map(Vec::as_slice) {
            Some(&[only]) => Ok(only),
            Some(several) => {
                let mut paths: Vec<_> = several.iter().map(|t| t.info().type_path()).collect();
                paths.sort_unstable();
                let paths = paths.join("`, `");
                Err(format!(
                    "`{name}` fits several components; write one of `{paths}`"
                ))
            }
            None if self.is_reflected(name) => Err(format!(
                "`{name}` is not registered as a component; give it `#[reflect(VecsComponent)]`, \
                 or `#[reflect(Component)]` for the twin"
            )),
            None => Err(unknown("component", name, self.by_name.keys().copied())),
        }
    }

    /// The short name, unless that is ambiguous.
    pub fn name_of(&self, component: ComponentType) -> &'static str {
        let short = short_name(component.info());
        match self.named(short) {
            Ok(found) if found.info().type_id() == component.info().type_id() => short,
            _ => component.info().type_path(),
        }
    }

    /// Every type, once for each of its names.
    pub fn types(&self) -> impl Iterator<Item = ComponentType<'a>> {
        self.by_name.values().flatten().copied()
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn is_reflected(&self, name: &str) -> bool {
        self.registry.get_with_type_path(name).is_some()
            || self.registry.get_with_short_type_path(name).is_some()
    }
}
