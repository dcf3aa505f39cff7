//! The values that a request gives an entity.

use std::collections::BTreeMap;

use bevy_reflect::Reflect;
use bevy_remote::{BrpError, BrpResult};
use bevy_vecs::vecs::{Entity, ReflectedComponent};
use serde::Deserialize;
use serde_json::Value;

use super::{
    call::{Call, refusal},
    progress::Progress,
};

/// Values by component name. JSON's objects have no order, so they are written in that of the names.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Values(BTreeMap<String, Value>);

impl Values {
    /// Finds all that can be known to be wrong without writing. Every guard is asked about the
    /// entity as it is now, so its answer does not depend on the names of the other values.
    pub fn check(&self, call: &Call, entity: Entity) -> BrpResult<()> {
        let mut earlier: Vec<ReflectedComponent> = Vec::new();
        for request in self.requests(call)? {
            request.read(call, entity)?;
            let (name, key) = (request.name, request.component.key());
            for other in &earlier {
                let conflict = if other.name() == request.component.name() {
                    "are the same component"
                } else if call.world.are_exclusive(other.key(), key) {
                    "exclude each other"
                } else {
                    continue;
                };
                let message = format!("`{}` and `{name}` {conflict}", other.name());
                return Err(BrpError::component_error(message));
            }
            call.world.check_set(entity, key).map_err(refusal)?;
            earlier.push(request.component);
        }
        Ok(())
    }

    /// Writes each value, and again if the hooks of another have since overwritten it.
    pub fn write(&self, call: &mut Call, progress: &mut Progress) -> BrpResult<()> {
        let entity = progress.entity;
        let mut requests = self.requests(call)?;
        for request in &mut requests {
            request.write(call, progress)?;
        }
        // Each round settles one more value at least, unless hooks overwrite each other's.
        for _ in 0..=requests.len() {
            let mut is_settled = true;
            for request in &mut requests {
                if request.is_overwritten(call, entity)? {
                    request.write(call, progress)?;
                    is_settled = false;
                }
            }
            if is_settled {
                return Ok(());
            }
        }
        Err(BrpError::component_error(
            "the hooks of these components keep overwriting each other's values",
        ))
    }

    fn requests<'a>(&self, call: &Call<'a>) -> BrpResult<Vec<Request<'_, 'a>>> {
        (self.0.iter())
            .map(|(name, json)| {
                Ok(Request {
                    name,
                    component: call.component(name)?,
                    json: json.to_string(),
                    left: None,
                })
            })
            .collect()
    }
}

/// What is asked of one component.
struct Request<'n, 'a> {
    name: &'n str,
    component: ReflectedComponent<'a>,
    json: String,
    /// The value that the write left. Its own hooks may have changed it, as a clamp does.
    left: Option<Box<dyn Reflect>>,
}

impl Request<'_, '_> {
    /// The entity's present value, with the requested fields laid over it.
    fn read(&self, call: &Call, entity: Entity) -> BrpResult<Box<dyn Reflect>> {
        let (component, name) = (self.component, self.name);
        if component.is_relationship() && !call.world.has_key(entity, component.key()) {
            return Err(BrpError::component_error(format!(
                "`{name}` is a relationship, and the entity has no such edge"
            )));
        }
        (component.patched(call.world, entity, &self.json, call.assets.as_ref())).map_err(refusal)
    }

    fn write(&mut self, call: &mut Call, progress: &mut Progress) -> BrpResult<()> {
        let (component, entity) = (self.component, progress.entity);
        let value = self.read(call, entity)?;
        progress.step(call.world, self.name, |world| {
            component.set(world, entity, value)
        })?;
        self.left = component.cloned(call.world, entity);
        Ok(())
    }

    /// Whether the value has changed since it was written, and no longer has the requested fields.
    fn is_overwritten(&self, call: &Call, entity: Entity) -> BrpResult<bool> {
        let (Some(left), Some(now)) = (&self.left, self.component.get(call.world, entity)) else {
            return Ok(false);
        };
        Ok(!is_same(&**left, now) && !is_same(&*self.read(call, entity)?, now))
    }
}

/// A value with a NaN, or with a field that reflection cannot compare, is not even equal to itself.
/// It does print alike.
fn is_same(first: &dyn Reflect, second: &dyn Reflect) -> bool {
    first.reflect_partial_eq(second.as_partial_reflect()) == Some(true)
        || format!("{first:?}") == format!("{second:?}")
}
