//! What a method works with, and how it turns a request's names into the world's.

use bevy_asset::AssetServer;
use bevy_remote::{BrpError, BrpResult, error_codes};
use bevy_vecs::vecs::{
    self, Entity, ErrorKind, Key, ReflectedComponent, ReflectedComponents, World,
};
use serde::Deserialize;
use serde_json::Value;

/// A parameter that names an entity.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Handle(String);

impl TryFrom<Value> for Handle {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => Ok(Self(text)),
            other => Err(format!(
                "`{other}` is not the handle of a vecs entity, which is a string such as \"1010v1\""
            )),
        }
    }
}

pub struct Call<'a> {
    pub world: &'a mut World,
    pub components: ReflectedComponents<'a>,
    pub assets: Option<AssetServer>,
}

impl<'a> Call<'a> {
    /// The live entity with this handle.
    pub fn entity(&self, Handle(handle): &Handle) -> BrpResult<Entity> {
        self.world.find_by_handle(handle).ok_or_else(|| {
            let message = format!("no live vecs entity has the handle `{handle}`");
            error(error_codes::ENTITY_NOT_FOUND, message)
        })
    }

    /// The components with these names, whose values are to be read or written.
    pub fn reflected(&self, names: &[String]) -> BrpResult<Vec<ReflectedComponent<'a>>> {
        names.iter().map(|name| self.component(name)).collect()
    }

    pub fn component(&self, name: &str) -> BrpResult<ReflectedComponent<'a>> {
        self.components.named(name).map_err(|unknown| {
            let is_reflected = |&known: &Entity| self.components.of(self.world, known).is_some();
            match self.in_world(name).find(|known| !is_reflected(known)) {
                Some(known) if self.world.relationships().any(|kind| kind == known) => {
                    BrpError::component_error(format!(
                        "`{name}` is a relationship with no reflected data; `vecs.list_edges` reads its edges"
                    ))
                }
                Some(_) => BrpError::component_error(format!(
                    "`{name}` is not reflected; give it `#[reflect(VecsComponent)]` and register it"
                )),
                None => refusal(unknown),
            }
        })
    }

    /// The components and tags with these names. Their presence needs no reflection.
    pub fn keys(&self, names: &[String]) -> BrpResult<Vec<Key>> {
        names.iter().map(|name| self.key(name)).collect()
    }

    fn key(&self, name: &str) -> BrpResult<Key> {
        let unknown = match self.components.named(name) {
            Ok(component) => return Ok(component.key()),
            Err(unknown) => unknown,
        };
        match self.in_world(name).collect::<Vec<_>>()[..] {
            [] => Err(BrpError::component_error(format!(
                "{unknown} (a type that is not reflected is known only once the world has used it)"
            ))),
            [only] => Ok(only.into()),
            _ => Err(BrpError::component_error(format!(
                "`{name}` fits several components"
            ))),
        }
    }

    /// The name by which a request can ask for what this entity stands for.
    pub fn name_of(&self, component: Entity) -> String {
        match self.components.of(self.world, component) {
            Some(reflected) => reflected.name().into(),
            None => crate::entities::title(self.world, component),
        }
    }

    /// The entities of the components and tags that the world knows by this name.
    fn in_world(&self, name: &str) -> impl Iterator<Item = Entity> {
        let has_name = move |&entity: &Entity| {
            (self.world.component_name(entity)).is_some_and(|known| known == name)
        };
        self.world.entities().filter(has_name)
    }
}

pub fn error(code: i16, message: String) -> BrpError {
    BrpError {
        code,
        message,
        data: None,
    }
}

/// The world's error, under the nearest of Bevy's codes.
pub fn refusal(cause: vecs::Error) -> BrpError {
    let code = match cause.kind() {
        ErrorKind::Dead => error_codes::ENTITY_NOT_FOUND,
        _ => error_codes::COMPONENT_ERROR,
    };
    error(code, cause.to_string())
}
