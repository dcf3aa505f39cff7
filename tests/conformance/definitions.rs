//! Turns a scenario's hooks, queries and systems into callbacks with typed injections.

use bevy_vecs::vecs::{self, Builder, BuiltinPhase, Cloned, Entity, Hook, Watch, World};
use serde_json::Value;

use crate::interpreter::{
    Declared, Interpreter, Number, items, millis, number, predicate, text, with_component,
};

/// An injection that can be written in a log line.
trait Shown {
    fn shown(&self) -> String;
}

impl Shown for () {
    fn shown(&self) -> String {
        String::new()
    }
}

impl<const C: char> Shown for Cloned<Number<C>> {
    fn shown(&self) -> String {
        format!(" {C}={}", self.0.0)
    }
}

impl<const C: char> Shown for Option<Cloned<Number<C>>> {
    fn shown(&self) -> String {
        self.map_or(format!(" {C}=-"), |value| value.shown())
    }
}

impl<A: Shown, B: Shown> Shown for (A, B) {
    fn shown(&self) -> String {
        self.0.shown() + &self.1.shown()
    }
}

type Required<const C: char> = Cloned<Number<C>>;
type Optional<const C: char> = Option<Cloned<Number<C>>>;

/// Evaluates `$body` with `$Q` as the type of the callback's `inject`, or as `()` if it has none.
macro_rules! with_injection {
    ($callback:expr, $Kind:ident as $Q:ident => $body:expr) => {
        match $callback["inject"].as_str() {
            Some(name) => with_component!(name, INJECTED => {
                type $Q = $Kind<INJECTED>;
                $body
            }),
            None => {
                type $Q = ();
                $body
            }
        }
    };
}

/// Registers `enter`, `exit` and `update`, whose bounds differ between queries and systems.
macro_rules! with_reactions {
    ($interpreter:expr, $builder:expr, $definition:expr) => {{
        let (mut builder, name) = ($builder, text(&$definition["name"]));
        let start = |event| format!("{event} {name}");
        if let Some(callback) = $definition.get("enter") {
            builder = with_injection!(callback, Required as Q => {
                builder.enter($interpreter.callback::<Q>(start("enter"), callback))
            });
        }
        if let Some(callback) = $definition.get("exit") {
            builder = with_injection!(callback, Required as Q => {
                builder.exit($interpreter.callback::<Q>(start("exit"), callback))
            });
        }
        for callback in items(&$definition["update"]) {
            let watch = if callback["on_enter"] == true { Watch::new().on_enter() } else { Watch::new() };
            builder = with_component!(text(&callback["watch"]), W => {
                with_injection!(callback, Optional as Q => {
                    let callback = $interpreter.callback::<(Required<W>, Q)>(start("update"), callback);
                    builder.update_with(watch, callback)
                })
            });
        }
        builder
    }};
}

impl Interpreter {
    fn callback<Q: Shown>(
        &self,
        start: String,
        callback: &Value,
    ) -> impl Fn(&mut World, Entity, Q) + use<Q> {
        let (interpreter, callback) = (self.clone(), callback.clone());
        move |world, entity, values| {
            let line = format!("{start} {}{}", interpreter.label(entity), values.shown());
            interpreter.invoke(world, &callback, Some(entity), line);
        }
    }

    pub fn hook(&self, world: &mut World, event: &str, component: &str, callback: &Value) {
        let hook = [Hook::Add, Hook::Set, Hook::Remove]
            .into_iter()
            .find(|h| h.to_string() == event);
        let hook = hook.unwrap_or_else(|| panic!("unknown hook {event}"));
        with_component!(component, C => {
            world.component::<Number<C>>().hook(hook, self.callback::<Required<C>>(event.into(), callback));
        });
    }

    pub fn for_each(&self, world: &mut World, name: &str, callback: &Value) {
        let query = self.declared(name).query;
        with_injection!(callback, Optional as Q => {
            query.for_each(world, self.callback::<Q>(format!("visit {name}"), callback));
        });
    }

    pub fn define_query(&self, world: &mut World, definition: &Value) {
        let builder = with_selection(world.query(text(&definition["name"])), definition);
        let builder = with_reactions!(self, builder, definition);
        self.declare(definition, builder.id(), None);
        builder.build();
    }

    pub fn define_system(&self, world: &mut World, definition: &Value) {
        let name = text(&definition["name"]).to_owned();
        let builder = with_selection(world.system(&name).track(), definition);
        let mut builder = with_reactions!(self, builder, definition);
        if let Some(phase) = definition["phase"].as_str() {
            let known = BuiltinPhase::ALL
                .into_iter()
                .find(|p| format!("{p:?}") == phase);
            builder = builder.phase(known.unwrap_or_else(|| panic!("unknown phase {phase}")));
        }
        if let Some(callback) = definition.get("each") {
            builder = with_injection!(callback, Optional as Q => {
                builder.each(self.callback::<Q>(format!("each {name}"), callback))
            });
        }
        if let Some(callback) = definition.get("run").cloned() {
            let (interpreter, name) = (self.clone(), name.clone());
            builder = builder.run(move |world| {
                let line = format!(
                    "run {name} {} {}",
                    world.now().as_millis(),
                    world.delta().as_millis()
                );
                interpreter.invoke(world, &callback, None, line);
            });
        }
        for call in items(&definition["cadence"]) {
            builder = match (text(&call[0]), call[2].as_str()) {
                ("interval", _) => builder.interval(millis(&call[1])),
                ("source", _) => builder.tick_source(self.source(text(&call[1]))),
                ("rate", None) => builder.rate(number(&call[1])),
                ("rate", Some(source)) => builder.rate_of(number(&call[1]), self.source(source)),
                _ => panic!("unknown cadence call {call}"),
            };
        }
        let system = builder.build();
        self.name_source(&name, system.into());
        self.declare(definition, *system, Some(system));
    }

    fn declare(&self, definition: &Value, query: vecs::Query, system: Option<vecs::System>) {
        let has = |key| definition.get(key).is_some();
        self.state().declared.push(Declared {
            name: text(&definition["name"]).into(),
            query,
            system,
            ordered: has("order_by"),
            dumped: system.is_none() || has("with") || has("update"),
        });
    }
}

fn with_selection<'w, H>(mut builder: Builder<'w, H>, definition: &Value) -> Builder<'w, H> {
    if let Some(with) = definition.get("with") {
        builder = builder.with(predicate(with));
    }
    if let Some(order) = definition.get("order_by") {
        let descending = order["descending"] == true;
        builder = with_component!(text(&order["key"]), C => {
            builder.order_by(move |a: &Number<C>, b: &Number<C>| {
                if descending { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) }
            })
        });
    }
    builder
}
