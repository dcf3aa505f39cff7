//! How far a request has got, for the error of one that fails after it has begun to write.

use bevy_remote::{BrpError, BrpResult};
use bevy_vecs::vecs::{self, Entity, World};
use serde_json::{Value, json};

use super::call::refusal;

pub struct Progress {
    pub entity: Entity,
    /// The names of the writes that were made, in order.
    done: Vec<String>,
}

impl Progress {
    /// Makes a request's writes to one entity. An error gets `entity` and `done` as its data.
    pub fn run(entity: Entity, writes: impl FnOnce(&mut Self) -> BrpResult<()>) -> BrpResult {
        let done = Vec::new();
        let mut progress = Self { entity, done };
        writes(&mut progress).map_err(|cause| BrpError {
            data: Some(json!({ "entity": entity.to_string(), "done": progress.done })),
            ..cause
        })?;
        Ok(Value::Null)
    }

    /// Makes one write. The errors of its hooks and traits are the client's to hear, not the log's.
    pub fn step(
        &mut self,
        world: &mut World,
        name: &str,
        write: impl FnOnce(&mut World) -> vecs::Result,
    ) -> BrpResult<()> {
        let (outcome, errors) = world.catch_errors(write);
        outcome.map_err(refusal)?;
        self.done.push(name.into());
        errors.map_or(Ok(()), |errors| {
            Err(BrpError::component_error(format!(
                "the change to `{name}` was made, but what it set off failed: {errors}"
            )))
        })
    }
}
