//! The component types that files can name.

use std::{
    any::{Any, TypeId},
    sync::LazyLock,
};

use bevy_reflect::{
    CreateTypeData, GetTypeRegistration, PartialReflect, Reflect, TypeInfo, TypeRegistration,
    TypeRegistry, impl_reflect,
};
use foldhash::HashMap;

use super::{error::unknown, patch::Patch};
use crate::{
    ecs::{Identity, IsA, Relationship},
    prefab::{EdgeTarget, part::Part},
};

/// Lets prefab files name a type as a component. The type must be `Clone` and `Default`.
///
/// Bring this into scope and write `#[reflect(VecsComponent)]`. For a type from another crate, call
/// `app.register_type_data::<T, ReflectVecsComponent>()`.
#[derive(Clone, Debug)]
pub struct ReflectVecsComponent {
    pub(super) add: fn() -> Part,
    pub(super) patch: fn(Patch) -> Part,
    pub(super) default: fn() -> Box<dyn PartialReflect>,
    pub(super) reflect: fn(&dyn Any) -> Option<&dyn PartialReflect>,
}

impl<T: Reflect + Clone + Default> CreateTypeData<T> for ReflectVecsComponent {
    fn create_type_data((): ()) -> Self {
        Self {
            add: Part::add::<T>,
            patch: |patch| Part::patch(move |value: &mut T| patch.apply(value)),
            default: || Box::new(T::default()),
            reflect: |value| Some(value.downcast_ref::<T>()?),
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
    pub component: &'a ReflectVecsComponent,
    pub relationship: Option<&'a ReflectVecsRelationship>,
}

impl<'a> ComponentType<'a> {
    fn new(registration: &'a TypeRegistration) -> Option<Self> {
        let relationship = registration.data::<ReflectVecsRelationship>();
        Some(Self {
            registration,
            component: registration.data().or(relationship.map(|r| &r.component))?,
            relationship,
        })
    }

    pub fn find(type_id: TypeId, registry: &'a TypeRegistry) -> Option<Self> {
        let built_in = || {
            BUILT_IN
                .iter()
                .find(|known| known.type_info().type_id() == type_id)
        };
        Self::new(registry.get(type_id).or_else(built_in)?)
    }

    pub fn info(self) -> &'static TypeInfo {
        self.registration.type_info()
    }

    /// What a spawn sets, or `None` if it adds the component.
    pub fn data(self, part: &Part) -> Option<&dyn PartialReflect> {
        (self.component.reflect)(part.value.data()?)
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
        let built_in = BUILT_IN
            .iter()
            .filter(|r| !registry.contains(TypeRegistration::type_id(r)));
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for found in registry
            .iter()
            .chain(built_in)
            .filter_map(ComponentType::new)
        {
            let (short, full) = (short_name(found.info()), found.info().type_path());
            by_name.entry(short).or_default().push(found);
            if full != short {
                by_name.entry(full).or_default().push(found);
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
                "`{name}` is not registered as a component; give it `#[reflect(VecsComponent)]`"
            )),
            None => Err(unknown("component", name, self.by_name.keys().copied())),
        }
    }

    /// The short name, unless that is ambiguous.
    pub fn name_of(&self, component: ComponentType) -> &'static str {
        let short = short_name(component.info());
        match self.named(short) {
            Ok(_) => short,
            Err(_) => component.info().type_path(),
        }
    }

    fn is_reflected(&self, name: &str) -> bool {
        self.registry.get_with_type_path(name).is_some()
            || self.registry.get_with_short_type_path(name).is_some()
    }
}
