//! Lends Bevy's compute task pool to `par_each`.

use bevy_tasks::{ComputeTaskPool, TaskPool};

/// Runs `job` on this thread and on each of the pool's, and returns when all have.
pub(super) fn run_on_pool(job: &(dyn Fn() + Sync)) {
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    pool.scope(|scope| {
        for _ in 0..pool.thread_num() {
            scope.spawn(async { job() });
        }
        job();
    });
}
