use std::time::Duration;

use super::{
    System, TickSource,
    clock::Rule,
    inject::{Access, Injection, Refusal, own},
    phase,
    run::{Code, EachCallback, SystemState},
};
use crate::ecs::{
    Builder, Callback, DependsOn, ErrorKind, IntoPhase, Outcome, ParCallback, Result, Watch, World,
    world::query::{Event, QueryId},
};

/// Defines a [`System`], whose events wait in an inbox until it runs.
pub type SystemBuilder<'w> = Builder<'w, System>;

impl World {
    /// Starts a system, backed by a new entity of this name. It joins the pipeline when the next
    /// frame begins, in [`OnUpdate`](phase::OnUpdate) unless it is given another phase.
    #[track_caller]
    pub fn system(&mut self, name: &str) -> SystemBuilder<'_> {
        let state = SystemState::new(self);
        let default_phase = self.phase(phase::OnUpdate);
        let query = SystemBuilder::start(self, name, Some(state)).query;
        self.set(query.0, System(query));
        self.set_target::<DependsOn>(query.0, default_phase);
        Builder::resume(self, query)
    }

    /// Goes on defining a system that is not built yet.
    pub fn configure_system(&mut self, system: System) -> SystemBuilder<'_> {
        Builder::resume(self, system.0)
    }

    fn unbuilt_system(&mut self, id: QueryId) -> &mut SystemState {
        self.system_state_mut(id)
            .expect("the query should be a system")
    }

    fn set_each(&mut self, id: QueryId, access: Access, each: EachCallback) -> Result {
        let system = self.unbuilt_system(id);
        if system.each.is_some() {
            return Err(ErrorKind::InvalidQuery("it has an `each` already").into());
        }
        (system.each, system.tracked) = (Some(access.clone()), true);
        self.code_with(id, Some(access)).each = Some(each);
        Ok(())
    }

    /// The callbacks of a system being defined, which is to be handed `access`.
    fn code_with(&mut self, id: QueryId, access: Option<Access>) -> &mut Code {
        let code = self.unbuilt_system(id).code.as_mut();
        let code = code.expect("an unbuilt system should not be running");
        code.accesses
            .extend(access.filter(|access| access.written().next().is_some()));
        code
    }
}

/// Callbacks. A run replays the inbox, then calls `run`, then `each`, all in one deferred scope.
impl SystemBuilder<'_> {
    /// The system's handle.
    pub fn id(&self) -> System {
        System(self.query)
    }

    /// Builds the system now, so that it starts to collect events; or with the drain, if the world
    /// is deferred.
    pub fn build(self) -> System {
        self.world.build_now(self.query);
        self.id()
    }

    /// Calls back for each time that an entity started to match. It may have left or died since.
    /// This replaces an earlier `enter`.
    #[track_caller]
    pub fn enter<M: 'static>(self, callback: impl Callback<M> + Send + Sync + 'static) -> Self {
        self.handle(Event::Enter, callback)
    }

    /// Calls back for each time that an entity stopped matching or was destroyed, with the values
    /// that it had then, as they last were. This replaces an earlier `exit`.
    #[track_caller]
    pub fn exit<M: 'static>(self, callback: impl Callback<M> + Send + Sync + 'static) -> Self {
        self.handle(Event::Exit, callback)
    }

    /// Calls back for each time that the first injected component was set or marked modified on a
    /// member. The callback sees the value as it is now, or as it last was.
    #[track_caller]
    pub fn update<M: 'static>(self, callback: impl Callback<M> + Send + Sync + 'static) -> Self {
        self.update_with(Watch::new(), callback)
    }

    /// [`update`](Self::update), with options. [`Watch::of`] names the component to watch.
    #[track_caller]
    pub fn update_with<M: 'static>(
        self,
        watch: Watch,
        callback: impl Callback<M> + Send + Sync + 'static,
    ) -> Self {
        self.configure_planned(
            |world| Ok((own(world, callback)?, world.resolve_watch(watch)?)),
            |world, id, ((callback, access), watch)| {
                world.add_watcher(id, watch, access.clone(), None)?;
                world.code_with(id, Some(access)).updates.push(callback);
                Ok(())
            },
        )
    }

    /// Calls back once a run, members or none. This replaces an earlier `run`.
    #[track_caller]
    pub fn run<R: Outcome>(
        self,
        mut callback: impl FnMut(&mut World) -> R + Send + Sync + 'static,
    ) -> Self {
        self.configure(|world, id| {
            world.note_callback(size_of_val(&callback));
            world.unbuilt_system(id).has_run = true;
            world.code_with(id, None).run = Some(Box::new(move |w| callback(w).into_result()));
            Ok(())
        })
    }

    /// Calls back once a run for each member, changed or not. A second `each` is an error.
    #[track_caller]
    pub fn each<M: 'static, F>(self, mut callback: F) -> Self
    where
        F: Callback<M> + Send + Sync + 'static,
    {
        self.world.note_callback(size_of::<F>());
        self.configure_planned(Injection::<F::Inject>::for_sweep, |world, id, injection| {
            let access = injection.access.clone();
            let each: EachCallback = Box::new(move |world, members| {
                injection.sweep(
                    world,
                    members,
                    None,
                    Refusal::Panics,
                    &mut |world, entity, item| {
                        if world.pipeline.interrupted {
                            return Ok(());
                        }
                        callback.call(world, entity, item)
                    },
                );
            });
            world.set_each(id, access, each)
        })
    }

    /// [`each`](Self::each) across the threads of Bevy's compute task pool; in a world that is not
    /// an app's, on the calling thread. The result is the same for any number of threads.
    ///
    /// The callback writes only its own injected values, and reads no other entity's value of a
    /// type that it writes. Anything else it [queues](crate::vecs::Worker::queue).
    ///
    /// ```
    /// use bevy_vecs::vecs::{Worker, World};
    ///
    /// struct Fuse(f32);
    ///
    /// let mut world = World::new();
    /// world.system("Burn").par_each(|worker: &mut Worker, bomb, fuse: &mut Fuse| {
    ///     fuse.0 -= worker.delta_secs();
    ///     if fuse.0 <= 0.0 {
    ///         worker.queue(move |world| world.destroy(bomb));
    ///     }
    /// });
    /// ```
    #[track_caller]
    pub fn par_each<M: 'static, F: ParCallback<M>>(self, callback: F) -> Self {
        self.world.note_callback(size_of::<F>());
        self.configure_planned(
            Injection::<F::Inject>::for_threads,
            |world, id, injection| {
                let access = injection.access.clone();
                let each: EachCallback = Box::new(move |world, members| {
                    injection.sweep_in_parallel(world, members, &callback);
                });
                world.set_each(id, access, each)
            },
        )
    }

    #[track_caller]
    fn handle<M: 'static>(
        self,
        event: Event,
        callback: impl Callback<M> + Send + Sync + 'static,
    ) -> Self {
        self.configure_planned(
            |world| own(world, callback),
            |world, id, (callback, access)| {
                world.set_handler(id, event, access.clone(), None);
                let code = world.code_with(id, Some(access));
                match event {
                    Event::Enter => code.enter = Some(callback),
                    _ => code.exit = Some(callback),
                }
                Ok(())
            },
        )
    }

    /// Lets reads of the system show its members, as `each` and `order_by` do.
    #[track_caller]
    pub fn track(self) -> Self {
        self.edit_system(|system| system.tracked = true)
    }

    /// Whether an entity that is no longer a member at replay is spared its `enter`, and the
    /// `update` and `exit` events that followed it.
    #[track_caller]
    pub fn skip_stale_enter(self, skip: bool) -> Self {
        self.edit_system(|system| system.skip_stale_enter = skip)
    }

    /// Drops the updates that this system's own writes cause.
    #[track_caller]
    pub fn ignore_own_writes(self) -> Self {
        self.edit(|query| query.ignores_own_writes = true)
    }

    #[track_caller]
    fn edit_system(self, edit: impl FnOnce(&mut SystemState)) -> Self {
        self.configure(|world, id| {
            edit(world.unbuilt_system(id));
            Ok(())
        })
    }
}

/// When the system runs. While it is not due, its inbox keeps filling.
impl SystemBuilder<'_> {
    /// Runs the system in this phase, which is made if it is new.
    #[track_caller]
    pub fn phase(self, phase: impl IntoPhase) -> Self {
        let entity = self.query.0;
        self.configure(|world, _| {
            let phase = world.phase(phase);
            world.require_alive(phase)?;
            world.try_set_target::<DependsOn>(entity, phase)
        })
    }

    /// Runs each time the frame deltas add up to `interval`, at most once a frame. This replaces
    /// the earlier cadence.
    #[track_caller]
    pub fn interval(self, interval: Duration) -> Self {
        self.set_cadence(|world, clock| world.clocks.set(clock, Rule::Interval(interval)))
    }

    /// Runs on every `n`th tick of the cadence so far, which at first is the frame.
    #[track_caller]
    pub fn rate(self, n: u32) -> Self {
        self.set_cadence(|world, clock| world.clocks.divide(clock, n))
    }

    /// Runs on every `n`th tick of `source`. This replaces the earlier cadence.
    #[track_caller]
    pub fn rate_of(self, n: u32, source: impl Into<TickSource>) -> Self {
        self.set_cadence(|world, clock| {
            let source = world.clock_of(source.into())?;
            world.clocks.set(clock, Rule::Rate(n, Some(source)))
        })
    }

    /// Runs exactly when `source` ticks. This replaces the earlier cadence.
    #[track_caller]
    pub fn tick_source(self, source: impl Into<TickSource>) -> Self {
        self.set_cadence(|world, clock| {
            let source = world.clock_of(source.into())?;
            world.clocks.set(clock, Rule::Follow(source))
        })
    }

    /// Runs only if `condition` holds when the system's turn comes. Several must all hold.
    #[track_caller]
    pub fn run_if(self, condition: impl Fn(&World) -> bool + Send + Sync + 'static) -> Self {
        self.world.note_callback(size_of_val(&condition));
        self.edit_system(|system| system.conditions.push(Box::new(condition)))
    }

    #[track_caller]
    fn set_cadence(self, change: impl FnOnce(&mut World, super::ClockId) -> Result) -> Self {
        self.configure(|world, id| {
            let clock = world.unbuilt_system(id).clock;
            change(world, clock)
        })
    }
}
