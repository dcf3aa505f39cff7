//! Performs a scenario's actions through the public API.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use bevy_vecs::vecs::{self, Entity, Key, Predicate, Query, System, TickSource, World};
use serde_json::Value;

use crate::drivers::Driver;

/// The components `A` to `F`.
#[derive(Clone, Copy, Default)]
pub struct Number<const NAME: char>(pub i32);

/// Evaluates `$body` with the constant `$C` set to the letter in `$name`.
macro_rules! with_component {
    ($name:expr, $C:ident => $body:expr) => {
        with_component!($name, $C => $body; 'A' 'B' 'C' 'D' 'E' 'F')
    };
    ($name:expr, $C:ident => $body:expr; $($letter:literal)*) => {
        match $name.parse() {
            $(Ok($letter) => {
                const $C: char = $letter;
                $body
            })*
            _ => panic!("unknown component {}", $name),
        }
    };
}
pub(crate) use with_component;

const COMPONENTS: [&str; 6] = ["A", "B", "C", "D", "E", "F"];

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not a string"))
}

pub fn number<N: TryFrom<i64>>(value: &Value) -> N {
    let number = value.as_i64().and_then(|number| number.try_into().ok());
    number.unwrap_or_else(|| panic!("{value} is not a number in range"))
}

/// A missing list is an empty one.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn millis(value: &Value) -> Duration {
    Duration::from_millis(number(value))
}

fn key(name: &str) -> Key {
    with_component!(name, C => Key::of::<Number<C>>())
}

pub fn predicate(form: &Value) -> Predicate {
    let Some((operator, operand)) = form.as_object().and_then(|form| form.iter().next()) else {
        return key(text(form)).into();
    };
    match operator.as_str() {
        "all" => vecs::all(items(operand).iter().map(predicate)),
        "any" => vecs::any(items(operand).iter().map(predicate)),
        "not" => !predicate(operand),
        "only" => vecs::only_keys(items(operand).iter().map(text).map(key)),
        "parent" => vecs::parent(predicate(operand)),
        _ => panic!("unknown predicate {form}"),
    }
}

/// A declared query or system.
#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub query: Query,
    pub system: Option<System>,
    pub ordered: bool,
    pub dumped: bool,
}

#[derive(Default)]
pub struct State {
    log: Vec<String>,
    entities: Vec<Entity>,
    pub declared: Vec<Declared>,
    sources: HashMap<String, TickSource>,
    frame: u64,
    now: Duration,
}

/// What `"self"` and `"new"` stand for.
#[derive(Default)]
struct Bindings {
    this: Option<Entity>,
    new: Option<Entity>,
}

#[derive(Clone, Default)]
pub struct Interpreter(Arc<Mutex<State>>);

impl Interpreter {
    pub fn new(world: &mut World) -> Self {
        for name in COMPONENTS {
            with_component!(name, C => _ = world.component::<Number<C>>());
        }
        Self::default()
    }

    /// The lock must not be held across a call to the world, which may call back.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Performs one step, and returns the lines that it logged.
    pub fn step(&self, driver: &mut impl Driver, action: &Value) -> Vec<String> {
        if action[0] == "progress" {
            let delta = millis(&action[1]);
            self.state().frame += 1;
            self.state().now += delta;
            let now = self.state().now;
            driver.progress(now, delta);
        } else {
            self.perform_step(driver.world(), action);
        }
        let log = std::mem::take(&mut self.state().log);
        driver.world().flush().expect("no action should fail");
        assert!(
            self.state().log.is_empty(),
            "the step should have been complete"
        );
        log
    }

    fn perform_step(&self, world: &mut World, action: &Value) {
        match text(&action[0]) {
            "dump" => self.dump(world),
            "for_each" => self.for_each(world, text(&action[1]), &action[2]),
            "hook" => self.hook(world, text(&action[1]), text(&action[2]), &action[3]),
            "exclusive" => world.set_exclusive_keys(items(&action[1]).iter().map(text).map(key)),
            "query" => self.define_query(world, &action[1]),
            "system" => self.define_system(world, &action[1]),
            "drop_query" => {
                self.declared(text(&action[1])).query.destroy(world);
                self.state()
                    .declared
                    .retain(|declared| declared.name != action[1]);
            }
            "interval_clock" => {
                let clock = world.interval_clock(millis(&action[2])).unwrap();
                self.name_source(text(&action[1]), clock.into());
            }
            "rate_clock" => {
                let source = action[3].as_str().map(|name| self.source(name));
                let clock = world.rate_clock(number(&action[2]), source).unwrap();
                self.name_source(text(&action[1]), clock.into());
            }
            _ => self.perform(world, action, &mut Bindings::default()),
        }
    }

    fn perform(&self, world: &mut World, action: &Value, bindings: &mut Bindings) {
        let system = || {
            self.declared(text(&action[1]))
                .system
                .expect("not a system")
        };
        match text(&action[0]) {
            "spawn" => {
                let entity = world.spawn();
                self.state().entities.push(entity);
                bindings.new = Some(entity);
            }
            "destroy" => world.destroy(self.entity(&action[1], bindings)),
            "parent" => match self.entity(&action[1], bindings) {
                child if action[2].is_null() => world.remove_parent(child),
                child => world.set_parent(child, self.entity(&action[2], bindings)),
            },
            "read" => self.log(format!(
                "read {}",
                self.describe(world, self.entity(&action[1], bindings))
            )),
            "members" => self.log_members(world, &self.declared(text(&action[1]))),
            "filter" => {
                let mut found = Vec::new();
                let filter = world.filter(predicate(&action[1]));
                filter.for_each(world, |entity: Entity| found.push(entity));
                self.log_entities("filter".into(), found, false);
            }
            "defer" => {
                let block = |world: &mut World| {
                    for action in items(&action[1]) {
                        self.perform(world, action, bindings);
                    }
                };
                world.defer(block).unwrap();
            }
            "disable" => system().disable(world),
            "enable" => system().enable(world),
            "stop" => world.stop_clock(self.source(text(&action[1]))),
            "start" => world.start_clock(self.source(text(&action[1]))),
            _ => {
                let entity = self.entity(&action[1], bindings);
                with_component!(text(&action[2]), C => write::<C>(world, entity, action));
            }
        }
    }

    /// Logs a callback's line, then performs its actions if its conditions hold.
    pub fn invoke(&self, world: &mut World, callback: &Value, this: Option<Entity>, line: String) {
        self.log(line);
        let label = this.map(|entity| self.label(entity));
        let frame = self.state().frame;
        if callback
            .get("if_entity")
            .is_none_or(|wanted| wanted.as_str() == label.as_deref())
            && callback
                .get("if_frame")
                .is_none_or(|wanted| *wanted == frame)
        {
            let bindings = &mut Bindings { this, new: None };
            for action in items(&callback["do"]) {
                self.perform(world, action, bindings);
            }
        }
    }

    fn entity(&self, argument: &Value, bindings: &Bindings) -> Entity {
        let entity = match text(argument) {
            "self" => bindings.this,
            "new" => bindings.new,
            label => {
                (label[1..].parse().ok()).and_then(|n: usize| self.state().entities.get(n).copied())
            }
        };
        entity.unwrap_or_else(|| panic!("{argument} stands for no entity"))
    }

    pub fn declared(&self, name: &str) -> Declared {
        let found = self
            .state()
            .declared
            .iter()
            .find(|d| d.name == name)
            .cloned();
        found.unwrap_or_else(|| panic!("{name} is not declared"))
    }

    pub fn source(&self, name: &str) -> TickSource {
        self.state().sources[name]
    }

    pub fn name_source(&self, name: &str, source: TickSource) {
        self.state().sources.insert(name.into(), source);
    }

    fn label_number(&self, entity: Entity) -> usize {
        let number = self.state().entities.iter().position(|&e| e == entity);
        number.unwrap_or_else(|| panic!("{entity} has no label"))
    }

    pub fn label(&self, entity: Entity) -> String {
        format!("e{}", self.label_number(entity))
    }

    fn describe(&self, world: &World, entity: Entity) -> String {
        let mut line = self.label(entity);
        if let Some(parent) = world.parent(entity) {
            line += &format!(" parent={}", self.label(parent));
        }
        for name in COMPONENTS {
            if let Some(value) =
                with_component!(name, C => world.get::<Number<C>>(entity).map(|n| n.0))
            {
                line += &format!(" {name}={value}");
            }
        }
        line
    }

    fn dump(&self, world: &World) {
        let (entities, declared) = {
            let state = self.state();
            (state.entities.clone(), state.declared.clone())
        };
        for entity in entities
            .into_iter()
            .filter(|&entity| world.is_alive(entity))
        {
            self.log(format!("entity {}", self.describe(world, entity)));
        }
        for declared in declared.iter().filter(|declared| declared.dumped) {
            self.log_members(world, declared);
        }
    }

    fn log_members(&self, world: &World, declared: &Declared) {
        let members = declared.query.iter(world).collect();
        self.log_entities(
            format!("members {}", declared.name),
            members,
            declared.ordered,
        );
    }

    fn log_entities(&self, start: String, mut entities: Vec<Entity>, keep_order: bool) {
        if !keep_order {
            entities.sort_by_key(|&entity| self.label_number(entity));
        }
        self.log(
            (entities.into_iter()).fold(start, |line, entity| line + " " + &self.label(entity)),
        );
    }

    fn log(&self, line: String) {
        self.state().log.push(line);
    }
}

fn write<const C: char>(world: &mut World, entity: Entity, action: &Value) {
    let increase = |value: &mut Number<C>| value.0 += number::<i32>(&action[3]);
    match text(&action[0]) {
        "add" => world.add::<Number<C>>(entity),
        "set" => world.set(entity, Number::<C>(number(&action[3]))),
        "remove" => world.remove::<Number<C>>(entity),
        "modified" => world.modified::<Number<C>>(entity),
        "mutate" => drop(world.modify(entity, increase)),
        "poke" => drop(world.modify_quietly(entity, increase)),
        _ => panic!("unknown action {action}"),
    }
}
