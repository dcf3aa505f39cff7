//! `IsA` and `OnInstantiate`.

mod policies;
mod shadowing;
mod sharing;

use crate::support::*;

trait Shape {
    fn size(&self) -> i32;
}

impl Shape for A {
    fn size(&self) -> i32 {
        self.0
    }
}

impl Shape for B {
    fn size(&self) -> i32 {
        self.0
    }
}

fn declare_shapes(w: &mut World) {
    w.component::<A>().implements::<dyn Shape>(|a| a, |a| a);
    w.component::<B>().implements::<dyn Shape>(|b| b, |b| b);
}

/// `leaf` is a `middle`, which is a `base`, whose `A(1)` they share. Returned from `base` down.
fn family(w: &mut World) -> [Entity; 3] {
    let [base, middle, leaf] = w.cast("base middle leaf");
    w.component::<A>().inheritable();
    w.set(base, A(1));
    w.add_target::<IsA>(middle, base);
    w.add_target::<IsA>(leaf, middle);
    [base, middle, leaf]
}

/// Each entity's [`A`], or 0.
fn values<const N: usize>(w: &World, entities: [Entity; N]) -> [i32; N] {
    entities.map(|entity| w.get::<A>(entity).map_or(0, |a| a.0))
}

/// Builds a query that logs each enter, update and exit of [`A`], with the value.
fn observe_a(w: &mut World) -> Query {
    let query = w.query("").enter(note_a("enter")).exit(note_a("exit"));
    query.update(note_a("update")).build()
}
