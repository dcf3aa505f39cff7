//! Modules: units of set-up that each world loads once. Scopes: a parent for what is made.

use std::{
    any::{Any, TypeId, type_name},
    sync::Arc,
};

use crate::{
    ecs::{Component, ErrorKind, IdPool, Outcome, Result, World},
    storage::Entity,
};

/// A unit of set-up with a configuration and a state. The implementing value is the configuration.
///
/// A module that needs neither can be a plain `fn(&mut World)`.
///
/// ```
/// use bevy_vecs::vecs::{Module, Result, World};
///
/// #[derive(PartialEq)]
/// struct Gravity {
///     pull: f32,
/// }
/// struct Velocity(f32);
///
/// impl Module for Gravity {
///     type State = ();
///
///     fn init(&self, world: &mut World) -> Result {
///         let pull = self.pull;
///         world.system("Fall").each(move |velocity: &mut Velocity| velocity.0 -= pull);
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// let module = world.module(Gravity { pull: 9.8 });
/// assert_eq!(world.module(Gravity { pull: 9.8 }), module);
/// assert!(world.try_module(Gravity { pull: 1.6 }).is_err());
/// ```
pub trait Module: PartialEq + Send + Sync + 'static {
    /// What the module keeps on its entity, for [`World::module_state`].
    type State: Component;

    /// Registers the module's components, hooks, systems, phases and other modules.
    ///
    /// # Errors
    /// The module is then not loaded, but what it has created remains.
    fn init(&self, world: &mut World) -> Result<Self::State>;
}

/// A [`Module`], or a function `fn(&mut World)` that may return a [`Result`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vecs module",
    note = "pass a `fn(&mut vecs::World)`, or a value that implements `vecs::Module`"
)]
pub trait IntoModule<Marker>: sealed::Sealed<Marker> {}

impl<Marker, M: sealed::Sealed<Marker>> IntoModule<Marker> for M {}

mod sealed {
    use std::{any::Any, sync::Arc};

    use super::{Entity, Module, Outcome, Result, World};

    pub type Config = Arc<dyn Any + Send + Sync>;
    pub type Init = Box<dyn FnOnce(&mut World, Entity) -> Result>;

    pub trait Sealed<Marker>: 'static {
        fn is_configured_as(&self, loaded: &dyn Any) -> bool;
        fn split(self) -> (Config, Init);
    }

    impl<M: Module> Sealed<()> for M {
        fn is_configured_as(&self, loaded: &dyn Any) -> bool {
            loaded.downcast_ref() == Some(self)
        }

        fn split(self) -> (Config, Init) {
            let module = Arc::new(self);
            let config = module.clone();
            let init = move |world: &mut World, entity| {
                let state = module.init(world)?;
                if (&state as &dyn Any).is::<()>() {
                    return Ok(());
                }
                world.try_set(entity, state)
            };
            (config, Box::new(init))
        }
    }

    impl<R: Outcome, F: FnOnce(&mut World) -> R + 'static> Sealed<fn(R)> for F {
        /// What a closure captures, or where a pointer points, cannot be compared.
        fn is_configured_as(&self, _: &dyn Any) -> bool {
            size_of::<F>() == 0
        }

        fn split(self) -> (Config, Init) {
            (Arc::new(()), Box::new(|world, _| self(world).into_result()))
        }
    }
}

struct Loaded {
    type_id: TypeId,
    entity: Entity,
    /// The name of its type or function.
    name: Arc<str>,
    config: sealed::Config,
}

#[derive(Default)]
pub(crate) struct Modules {
    /// In the order in which they began to load.
    loaded: Vec<Loaded>,
}

impl Modules {
    pub fn contains(&self, entity: Entity) -> bool {
        self.loaded.iter().any(|module| module.entity == entity)
    }

    /// Each module's entity and name, from the first loaded.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Entity, &str)> {
        self.loaded
            .iter()
            .map(|module| (module.entity, &*module.name))
    }
}

impl World {
    /// Loads a module unless it is loaded, and returns its entity. It counts as loaded from the
    /// start of its `init`, so modules can load each other.
    #[track_caller]
    pub fn module<Marker>(&mut self, module: impl IntoModule<Marker>) -> Entity {
        let loaded = self.try_module(module);
        self.keep(loaded).unwrap_or(Entity::DEAD)
    }

    /// [`module`](Self::module), failing if `init` does, if the module is loaded with another
    /// configuration, or if it is new and the world is deferred.
    pub fn try_module<Marker>(&mut self, module: impl IntoModule<Marker>) -> Result<Entity> {
        self.load_module(module, None)
    }

    /// [`module`](Self::module), with a chosen slot for the module's entity.
    #[track_caller]
    pub fn module_at<Marker>(&mut self, module: impl IntoModule<Marker>, slot: u32) -> Entity {
        let loaded = self.try_module_at(module, slot);
        self.keep(loaded).unwrap_or(Entity::DEAD)
    }

    /// [`module_at`](Self::module_at), failing as [`try_module`](Self::try_module) does, if the
    /// slot is taken, or if the module is loaded in another.
    pub fn try_module_at<Marker>(
        &mut self,
        module: impl IntoModule<Marker>,
        slot: u32,
    ) -> Result<Entity> {
        self.load_module(module, Some(slot))
    }

    /// The module's entity, whatever its configuration. If it is not loaded, the default one is.
    #[track_caller]
    pub fn module_or_default<M: Module + Default>(&mut self) -> Entity {
        (self.find_module::<M>()).unwrap_or_else(|| self.module(M::default()))
    }

    /// The module's entity, if it is loaded.
    pub fn find_module<M: Module>(&self) -> Option<Entity> {
        Some(self.loaded(TypeId::of::<M>())?.entity)
    }

    /// The state that the module's `init` returned. It is a component of the module's entity.
    #[track_caller]
    pub fn module_state<M: Module>(&self) -> Option<&M::State> {
        self.get(self.find_module::<M>()?)
    }

    fn loaded(&self, type_id: TypeId) -> Option<&Loaded> {
        let mut modules = self.modules.loaded.iter();
        modules.find(|module| module.type_id == type_id && self.is_present(module.entity))
    }

    fn load_module<Marker, M: IntoModule<Marker>>(
        &mut self,
        module: M,
        slot: Option<u32>,
    ) -> Result<Entity> {
        let type_id = TypeId::of::<M>();
        if let Some(loaded) = self.loaded(type_id) {
            if slot.is_some_and(|slot| slot != loaded.entity.slot()) {
                let kind = ErrorKind::AlreadyRegistered(loaded.entity.slot());
                return Err(self.entity_error(kind, loaded.entity));
            }
            let config: &dyn Any = &*loaded.config;
            if module.is_configured_as(config) {
                return Ok(loaded.entity);
            }
            let name = disqualified::ShortName(type_name::<M>()).to_string();
            return Err(self.entity_error(ErrorKind::ModuleConfig(name), loaded.entity));
        }
        self.require_drained()?;
        let pool = self
            .pool(IdPool::MODULE)
            .unwrap_or(self.options.entity_pool);
        let entity = match slot {
            Some(slot) => self.reserve_at(slot)?,
            None => self.reserve(pool)?,
        };
        let (config, init) = module.split();
        let name = Arc::<str>::from(disqualified::ShortName::of::<M>().to_string());
        self.modules.loaded.retain(|other| other.type_id != type_id);
        self.modules.loaded.push(Loaded {
            type_id,
            entity,
            name: name.clone(),
            config,
        });
        self.place_in_scene(entity, self.scene_for_new_entities());
        self.create(entity, self.scope);
        self.set_up_scene(self.scene_of(entity));
        let outcome = self.run_set_up(entity, Some(name), |w| w.guarded(|w| init(w, entity)));
        if !matches!(outcome, Some(Ok(()))) {
            self.modules.loaded.retain(|other| other.type_id != type_id);
            self.discard_module(entity)?;
        }
        self.resume_panic();
        outcome.transpose().map(|_| entity)
    }

    /// Destroys a failed module's entity, but not what the module made under it.
    fn discard_module(&mut self, module: Entity) -> Result {
        for child in self.children(module).collect::<Vec<_>>() {
            self.detach(child, crate::ecs::world::builtins::CHILD_OF);
        }
        self.apply_destroy(module)
    }

    /// Runs `body` so that each entity it makes is a child of `parent` before anything observes it:
    /// components, modules, queries, systems and phases too. That leaves out entities made while
    /// deferred, and components that are registered by their first use.
    ///
    /// # Errors
    /// If `parent` is dead or the world is deferred, `body` is not run.
    pub fn scope<R>(&mut self, parent: Entity, body: impl FnOnce(&mut Self) -> R) -> Result<R> {
        self.require_alive(parent)?;
        self.require_drained()?;
        let outer = self.scope.replace(parent);
        let value = self.guarded(body);
        self.scope = outer;
        Ok(self.unwrap_or_resume(value))
    }
}
