use std::marker::PhantomData;

use super::{Hook, HookHandler, ListenerId, Stage, Write, hooks::Handlers};
use crate::{
    ecs::{
        Component, ErrorKind, OnDeleteTarget, Reaction, Relationship, Result, World,
        schema::{ComponentInfo, Key},
        system::inject::{SharedCallback, share},
    },
    storage::{ColumnId, Entity},
};

/// What destroying a component entity does while other entities carry the component.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDelete {
    /// The destruction is an error. vecs calls this `Throw`.
    #[default]
    Refuse,
    /// Each carrier loses the component.
    Remove,
    /// Each carrier is destroyed.
    Delete,
}

/// The type of a [`ComponentMut`] whose component was named at run time.
#[derive(Debug)]
pub struct Untyped(#[expect(dead_code, reason = "keeps the type from being a component")] [()]);

/// Configures a component: its hooks, policies and traits.
///
/// Its calls are plain ones: a misuse is kept for the next flush or frame. Hooks and policies take
/// effect at once; a trait is a write to the component entity, and is queued like any other.
///
/// ```
/// use bevy_vecs::vecs::{Entity, World};
///
/// struct Health(i32);
///
/// let mut world = World::new();
/// world.component::<Health>().on_set(|world: &mut World, e: Entity, health: &Health| {
///     if health.0 <= 0 {
///         world.destroy(e);
///     }
/// });
/// let ship = world.spawn_with((Health(0),));
/// assert!(!world.is_alive(ship));
/// ```
#[derive(derive_more::Debug)]
#[debug("ComponentMut({})", self.id())]
pub struct ComponentMut<'w, C: ?Sized = Untyped> {
    pub(in crate::ecs) world: &'w mut World,
    /// `None` if registration failed, which makes every call do nothing.
    pub(in crate::ecs) column: Option<ColumnId>,
    component: PhantomData<fn(&C)>,
}

impl World {
    /// Configures the component `C`, registering it on the first call.
    #[track_caller]
    pub fn component<C: Component>(&mut self) -> ComponentMut<'_, C> {
        let column = self.register_explicitly::<C>(None);
        ComponentMut::new(self, column)
    }

    /// [`component`](Self::component), returning a failure to register.
    pub fn try_component<C: Component>(&mut self) -> Result<ComponentMut<'_, C>> {
        let column = self.register_explicitly::<C>(None)?;
        Ok(ComponentMut::new(self, Ok(column)))
    }

    /// [`component`](Self::component), with a chosen id.
    #[track_caller]
    pub fn component_at<C: Component>(&mut self, id: u32) -> ComponentMut<'_, C> {
        let column = self.register_explicitly::<C>(Some(id));
        ComponentMut::new(self, column)
    }

    /// [`component_at`](Self::component_at), failing if the id is taken or `C` has another.
    pub fn try_component_at<C: Component>(&mut self, id: u32) -> Result<ComponentMut<'_, C>> {
        let column = self.register_explicitly::<C>(Some(id))?;
        Ok(ComponentMut::new(self, Ok(column)))
    }

    /// Configures a component named at run time. An ordinary entity becomes a tag.
    #[track_caller]
    pub fn component_by_key(&mut self, key: impl Into<Key>) -> ComponentMut<'_> {
        let column = self.resolve(key.into());
        ComponentMut::new(self, column)
    }

    /// Configures the relationship `R`, declaring it on the first call.
    #[track_caller]
    pub fn relationship<R: Relationship>(&mut self) -> ComponentMut<'_, R> {
        let registered = self.register_explicitly::<R>(None);
        let column = registered.and_then(|_| self.relationship_column::<R>());
        ComponentMut::new(self, column)
    }

    /// Configures the interface `I`, a trait object type.
    #[track_caller]
    pub fn interface<I: ?Sized + 'static>(&mut self) -> ComponentMut<'_, I> {
        let column = self.interface_without_entity::<I>();
        let column = self.register(column, None, self.scope);
        ComponentMut::new(self, column)
    }

    fn register_explicitly<C: Component>(&mut self, id: Option<u32>) -> Result<ColumnId> {
        let column = self.column_without_entity::<C>();
        self.register(column, id, self.scope)
    }
}

impl<'w, C: ?Sized> ComponentMut<'w, C> {
    #[track_caller]
    fn new(world: &'w mut World, column: Result<ColumnId>) -> Self {
        world.resume_panic();
        Self {
            column: world.keep(column),
            world,
            component: PhantomData,
        }
    }

    /// The component entity. Its slot is the component id.
    pub fn id(&self) -> Entity {
        (self.column).map_or(Entity::DEAD, |column| self.world.registry[column].entity)
    }

    #[track_caller]
    pub(crate) fn apply(self, change: impl FnOnce(&mut World, ColumnId) -> Result) -> Self {
        if let Some(column) = self.column {
            let changed = change(self.world, column);
            let changed = changed.map_err(|e| self.world.attribute(e, None, Some(column)));
            self.world.keep(changed);
        }
        self
    }

    fn edit(self, edit: impl FnOnce(&mut ComponentInfo)) -> Self {
        if let Some(column) = self.column {
            edit(&mut self.world.registry[column]);
        }
        self
    }

    /// Names the component entity.
    #[track_caller]
    pub fn name(self, name: &str) -> Self {
        self.world.set_name(self.id(), name);
        self
    }

    /// Puts the trait `T` on the component entity.
    #[track_caller]
    pub fn add<T: Component + Default>(self) -> Self {
        self.world.add::<T>(self.id());
        self
    }

    /// Puts a trait that has data on the component entity.
    #[track_caller]
    pub fn set<T: Component>(self, value: T) -> Self {
        self.world.set(self.id(), value);
        self
    }

    /// Sets what destroying the component entity does to the carriers.
    pub fn on_delete(self, policy: OnDelete) -> Self {
        self.edit(|info| info.on_delete = policy)
    }

    /// Sets what the destruction of a target does to this relationship's sources.
    #[track_caller]
    pub fn on_delete_target(self, policy: OnDeleteTarget) -> Self {
        self.apply(|world, column| {
            if policy == OnDeleteTarget::Delete && world.joins_scenes(column) {
                return Err(ErrorKind::AcrossScenes.into());
            }
            let edges = world.registry[column].edges.as_mut();
            edges.ok_or(ErrorKind::NotARelationship)?.on_delete_target = policy;
            Ok(())
        })
    }
}

/// Hooks. Each event has one slot, which a new callback displaces, and any number of listeners.
impl<C: ?Sized> ComponentMut<'_, C> {
    /// Fills the slot of [`Hook::Add`].
    #[track_caller]
    pub fn on_add<M: 'static>(self, callback: impl Reaction<M>) -> Self {
        self.hook(Hook::Add, callback)
    }

    /// Fills the slot of [`Hook::Set`].
    #[track_caller]
    pub fn on_set<M: 'static>(self, callback: impl Reaction<M>) -> Self {
        self.hook(Hook::Set, callback)
    }

    /// Fills the slot of [`Hook::Remove`].
    #[track_caller]
    pub fn on_remove<M: 'static>(self, callback: impl Reaction<M>) -> Self {
        self.hook(Hook::Remove, callback)
    }

    /// Fills the slot of [`Hook::Retarget`].
    #[track_caller]
    pub fn on_retarget<M: 'static>(self, callback: impl Reaction<M>) -> Self {
        self.hook(Hook::Retarget, callback)
    }

    /// Fills the slot of any event.
    #[track_caller]
    pub fn hook<M: 'static>(mut self, hook: Hook, callback: impl Reaction<M>) -> Self {
        self.install(hook, callback, |handlers, f| handlers.slot = Some(f));
        self
    }

    /// Reads an event's slot back.
    pub fn handler(&self, hook: Hook) -> Option<HookHandler> {
        let callback = self.world.registry[self.column?].hooks.slot(hook)?.clone();
        let origin = self.id();
        Some(HookHandler { callback, origin })
    }

    /// Empties an event's slot, or fills it with a handler that was read back in this world.
    #[track_caller]
    pub fn set_handler(self, hook: Hook, handler: Option<HookHandler>) -> Self {
        self.apply(|world, column| {
            if (handler.as_ref()).is_some_and(|h| world.entities.is_foreign(h.origin)) {
                return Err(ErrorKind::Foreign.into());
            }
            let callback = handler.map(|handler| handler.callback);
            edit_handlers(world, column, hook, |handlers| handlers.slot = callback)
        })
    }

    /// Adds a listener, which runs after the slot and the listeners so far.
    #[track_caller]
    pub fn on<M: 'static>(&mut self, hook: Hook, callback: impl Reaction<M>) -> ListenerId {
        let id = self.next_listener();
        self.install(hook, callback, |h, f| h.listeners.push((id.serial, f)));
        id
    }

    /// Adds a listener, which runs after the slot but before the listeners so far.
    #[track_caller]
    pub fn on_first<M: 'static>(&mut self, hook: Hook, callback: impl Reaction<M>) -> ListenerId {
        let id = self.next_listener();
        self.install(hook, callback, |h, f| h.listeners.insert(0, (id.serial, f)));
        id
    }

    /// Removes a listener. An unknown one is ignored.
    pub fn off(self, listener: ListenerId) -> Self {
        if let Some(column) = self.column.filter(|_| listener.component == self.id()) {
            let hooks = &mut self.world.registry[column].hooks;
            hooks.remove_listener(listener.serial);
        }
        self
    }

    fn next_listener(&mut self) -> ListenerId {
        let serial = |column| self.world.registry[column].hooks.next_serial();
        ListenerId {
            serial: self.column.map_or(0, serial),
            component: self.id(),
        }
    }

    #[track_caller]
    fn install<M: 'static>(
        &mut self,
        hook: Hook,
        callback: impl Reaction<M>,
        place: impl FnOnce(&mut Handlers, SharedCallback),
    ) {
        let Some(column) = self.column else { return };
        let installed = share(self.world, callback).and_then(|(callback, _)| {
            edit_handlers(self.world, column, hook, |h| place(h, callback))
        });
        self.world.keep(installed);
    }
}

fn edit_handlers(
    world: &mut World,
    column: ColumnId,
    hook: Hook,
    edit: impl FnOnce(&mut Handlers),
) -> Result {
    if hook.needs_relationship() && world.registry[column].edges.is_none() {
        return Err(world.attribute(ErrorKind::NotARelationship.into(), None, Some(column)));
    }
    world.registry[column].hooks.edit(hook, edit);
    Ok(())
}

/// Rules: what a trait does to the component that it lands on. The built-in traits use these too.
///
/// Each rule is filed under the trait `T` that installs it, and replaces that trait's earlier one.
/// Hooks never displace a rule.
impl<C: ?Sized> ComponentMut<'_, C> {
    /// Checks each write to this component before it is applied. An error refuses the write.
    ///
    /// Destruction, and the clean-up of edges whose target died, cannot be refused.
    pub fn guard<T: 'static>(
        self,
        guard: impl Fn(&World, &Write) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.edit(|info| info.rules.guard::<T>(guard))
    }

    /// Runs as a part of each write to this component. Unlike a hook's, its own writes are applied
    /// at once even in a drain.
    pub fn effect<T: 'static>(
        self,
        stage: Stage,
        effect: impl Fn(&mut World, &Write) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.edit(|info| info.rules.effect::<T>(stage, effect))
    }

    /// Removes the guard and effects filed under `T`.
    pub fn remove_rules<T: 'static>(self) -> Self {
        self.edit(|info| info.rules.remove::<T>())
    }
}

/// Abilities of the type, which the world cannot discover for itself.
impl<C: Component> ComponentMut<'_, C> {
    /// Lets the world make a default `C` where it is named at run time, as in
    /// [`World::add_key`]. Any use of [`World::add`] declares this too.
    pub fn defaultable(self) -> Self
    where
        C: Default,
    {
        self.declare(|info| info.declare_default::<C>())
    }

    /// Lets the world copy a `C`, for inheritance and snapshots.
    pub fn cloneable(self) -> Self
    where
        C: Clone,
    {
        self.declare(|info| info.declare_clone::<C>())
    }

    fn declare(self, declare: fn(&mut ComponentInfo)) -> Self {
        // `World::interface` can name a sized type, whose column then holds no `C`.
        let own = self.world.lookup(Key::of::<C>());
        if let Some(column) = own.filter(|_| own == self.column) {
            declare(&mut self.world.registry[column]);
        }
        self
    }
}
