//! Calling a callback for many entities on several threads: the loop under `par_each`.
//!
//! The threads share `&World`. Each column that the callback writes is borrowed as a whole, so the
//! only way to its values is the injection, and each member is visited by one thread.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use derive_more::Deref;
use smallvec::SmallVec;

use super::{
    Inject, Outcome, ParCallback,
    fetch::{Fetch, Miss, Visit, WorldAccess},
    injection::{Injection, Refusal, refuse},
    sweep::{Members, Obstacles},
};
use crate::{
    ecs::{ErrorKind, Result, World, schema::Kind},
    storage::{Bits, Bitset, ColumnId, Entity, WORD_BITS},
};

/// Runs a job on the calling thread and on some others at once, and returns when all have.
pub(crate) type Threads = fn(&(dyn Fn() + Sync));

/// A thread takes a share of what is left, so that all finish together whatever their number.
const SHARES: usize = 64;

type Queued = Box<dyn FnOnce(&mut World) -> Result + Send>;

/// What a [`par_each`](crate::vecs::SystemBuilder::par_each) callback has in place of the world.
///
/// It dereferences to the world, for reading. Reading a component type that the callback writes
/// panics, whichever entity it is on.
#[derive(Deref, derive_more::Debug)]
#[debug("Worker {{ entity: {entity}, .. }}")]
pub struct Worker<'w> {
    #[deref(forward)]
    world: &'w World,
    entity: Entity,
    /// The place in member order of the word being visited.
    job: usize,
    queued: Vec<(usize, Entity, Queued)>,
}

impl<'w> Worker<'w> {
    fn new(world: &'w World) -> Self {
        Self {
            world,
            entity: Entity::DEAD,
            job: 0,
            queued: Vec::new(),
        }
    }

    /// Leaves `write` to be run, as part of this system, once every member has been visited. Such
    /// closures run in member order, whatever the number of threads.
    pub fn queue<R: Outcome>(&mut self, write: impl FnOnce(&mut World) -> R + Send + 'static) {
        let write: Queued = Box::new(|world| write(world).into_result());
        self.queued.push((self.job, self.entity, write));
    }

    /// Runs `visit`, and queues its error or its panic.
    fn attempt(&mut self, visit: impl FnOnce(&mut Self)) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| visit(self))) {
            self.queue::<()>(|_| panic::resume_unwind(payload));
        }
    }

    #[inline(always)]
    fn call(&mut self, entity: Entity, callback: impl FnOnce(&mut Self) -> Result) {
        self.entity = entity;
        if let Err(error) = callback(self) {
            self.queue(|_| Err(error));
        }
    }
}

/// Some members that lie in one word.
#[derive(Clone, Copy)]
struct Job {
    word: u32,
    bits: u64,
    /// No value is inherited or borrowed, so any thread can visit them.
    is_clear: bool,
}

impl<Q: Inject> Injection<Q> {
    pub fn for_threads(world: &mut World) -> Result<Self> {
        let injection = Self::new(world)?;
        let terms = &injection.access.terms;
        for column in injection.access.written() {
            let why = if matches!(world.registry[column].kind, Kind::Interface(_)) {
                "`par_each` cannot write through an interface"
            } else if (terms.iter()).any(|t| t.column == Some(column) && !t.path.is_empty()) {
                "`par_each` cannot reach another entity's value of a type that it writes"
            } else {
                continue;
            };
            return Err(world.attribute(ErrorKind::InvalidQuery(why).into(), None, Some(column)));
        }
        Ok(injection)
    }

    /// As [`Self::sweep`], for an injection made [for threads](Self::for_threads).
    pub fn sweep_in_parallel<M>(
        &self,
        world: &mut World,
        members: Members<'_>,
        callback: &impl ParCallback<M, Inject = Q>,
    ) {
        self.assert_planned_in(world);
        let written: SmallVec<[ColumnId; 4]> = self.access.written().collect();
        let mark = world.values.borrow_mark();
        let obstacles = self.begin_sweep(world, None, true);
        let jobs = list_jobs(world, members, &obstacles, &written);

        let mark_of_threads = world.values.borrow_mark();
        world.values.borrow_whole(&written);
        // SAFETY: the written columns are borrowed as a whole, and `jobs` lists each member once.
        let queued = world.guarded(|world| unsafe { self.run_jobs(world, &jobs, callback) });
        // SAFETY: every thread is done.
        unsafe { world.values.end_borrows(mark_of_threads) };

        let mut queued = queued.unwrap_or_default();
        world.guarded(|world| {
            for (index, job) in jobs.iter().enumerate().filter(|job| !job.1.is_clear) {
                let mut visit = |world: &mut World, entity, item: Q::Item<'_>| {
                    world.values.borrow_whole(&written);
                    let mut worker = Worker::new(world);
                    worker.job = index;
                    worker.attempt(|w| w.call(entity, |w| callback.call(w, entity, item)));
                    queued.append(&mut worker.queued);
                    Ok(())
                };
                self.visit_one_by_one(world, job.word, job.bits, Refusal::Panics, &mut visit);
            }
        });
        // SAFETY: every callback has returned or unwound.
        unsafe { world.values.end_sweep(mark) };

        queued.sort_by_key(|entry| entry.0);
        world.guarded(|world| {
            for (_, entity, write) in queued {
                let outcome = write(world);
                world.report_outcome(outcome, entity);
            }
        });
    }

    /// # Safety
    /// The columns that the injection writes must be borrowed as a whole. No two jobs may share a
    /// slot, and in those that are clear no value may be inherited or have another borrow.
    unsafe fn run_jobs<M>(
        &self,
        world: &World,
        jobs: &[Job],
        callback: &impl ParCallback<M, Inject = Q>,
    ) -> Vec<(usize, Entity, Queued)> {
        let taken = AtomicUsize::new(0);
        let share = |from: usize| from + (jobs.len() - from).div_ceil(SHARES);
        let advance = |from| (from < jobs.len()).then(|| share(from));
        let queued = Mutex::new(Vec::new());
        let work = || {
            let mut worker = Worker::new(world);
            while let Ok(from) = taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance) {
                for index in (from..share(from)).filter(|&index| jobs[index].is_clear) {
                    worker.job = index;
                    // SAFETY: the caller's promise, and no other thread has taken this job.
                    worker.attempt(|w| unsafe { self.run_job(world, w, jobs[index], callback) });
                }
            }
            let mut queued = queued.lock().unwrap_or_else(PoisonError::into_inner);
            queued.append(&mut worker.queued);
        };
        match world.host.threads.filter(|_| jobs.len() > 1) {
            Some(threads) => threads(&work),
            None => work(),
        }
        queued.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// As for [`Self::run_jobs`]. The job must be clear, and be run once.
    unsafe fn run_job<M>(
        &self,
        world: &World,
        worker: &mut Worker<'_>,
        Job { word, mut bits, .. }: Job,
        callback: &impl ParCallback<M, Inject = Q>,
    ) {
        let page = Q::PLAIN.then(|| Q::page(Q::pages(self.state, world), word, &mut bits));
        for bit in Bits(bits) {
            let entity = world.entities.handle(word * WORD_BITS + bit);
            let fetch = &mut Fetch {
                world_access: WorldAccess::Thread(world),
                visit: &Visit::of(entity),
                access: &self.access,
            };
            // SAFETY: what is written belongs to this entity, which no other thread visits, and
            // the borrows keep every reader off it. The callback cannot keep the item.
            let item = unsafe {
                match page {
                    Some(page) => Ok(Q::at(page, bit, entity)),
                    None => Q::fetch(self.state, fetch, entity),
                }
            };
            worker.call(entity, |worker| match item {
                Ok(item) => callback.call(worker, entity, item),
                Err(Miss::Absent) => Ok(()),
                Err(Miss::Failed(error)) => refuse(error, Refusal::Panics),
            });
        }
    }
}

/// Splits the members into jobs, and marks what those will write as touched.
///
/// Two threads would write one value if a slot were in two jobs. A query's own members cannot
/// repeat. A sorted list comes from safe code that runs the user's comparison, so it is checked.
fn list_jobs(
    world: &mut World,
    members: Members<'_>,
    obstacles: &Obstacles,
    written: &[ColumnId],
) -> Vec<Job> {
    let (mut jobs, mut seen) = (Vec::new(), Bitset::new());
    let _ = members.try_words(world, &mut 0, |word, bits| {
        if let Members::Listed(_) = members {
            assert!(
                seen.word(word) & bits == 0,
                "an order should list no slot twice"
            );
            seen.insert_word(word, bits);
        }
        jobs.push(Job {
            word,
            bits,
            is_clear: obstacles.is_clear(world, word, bits),
        });
        std::ops::ControlFlow::<()>::Continue(())
    });
    for job in &jobs {
        for &column in written {
            world.values.touch_present(column, job.word, job.bits);
        }
    }
    jobs
}
