//! Random writes to one shared value in a small family, checked against a naive model.

use std::collections::BTreeMap;

use bevy_vecs::vecs::{Entity, IsA, World, test};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use crate::support::{Num, num};

/// Each member's template.
const TEMPLATES: [Option<usize>; 4] = [None, Some(0), Some(1), Some(0)];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Write {
    Set,
    Assign,
    Patch,
    Remove,
    Modified,
    Modify,
    ModifyWith,
    ModifyQuietly,
    Inject,
}

/// A write, the member that it is made to, and the number that it stores or adds.
type Op = (Write, usize, i32);

fn perform(world: &mut World, entity: Entity, write: Write, n: i32) {
    let add = move |num: &mut Num| num.0 += n;
    match write {
        Write::Set => world.set(entity, Num(n)),
        Write::Assign => world.assign(entity, Num(n)),
        Write::Patch => world.patch(entity, add),
        Write::Remove => world.remove::<Num>(entity),
        Write::Modified => world.modified::<Num>(entity),
        Write::Modify => _ = world.modify(entity, add),
        Write::ModifyWith => _ = world.modify_with(entity, |_, num| add(num)),
        Write::ModifyQuietly => _ = world.modify_quietly(entity, add),
        Write::Inject => (world.filter(test([], move |_, e| e == entity))).for_each(world, add),
    }
}

#[derive(Default)]
struct Family {
    own: [Option<i32>; 4],
    hidden: [bool; 4],
    /// The edited copies of shared values, which wait for the drain.
    copies: [Option<i32>; 4],
}

impl Family {
    fn value(&self, member: usize) -> Option<i32> {
        let template = TEMPLATES[member].filter(|_| !self.hidden[member]);
        self.own[member].or_else(|| self.value(template?))
    }

    fn store(&mut self, member: usize, value: i32) {
        (self.own[member], self.hidden[member]) = (Some(value), false);
    }

    fn play(&mut self, batch: &[Op]) {
        let mut queue = Vec::new();
        for &op in batch {
            if let Some(command) = self.call(op)
                && !(command.0 == Write::Modified && queue.contains(&command))
            {
                queue.push(command);
            }
        }
        queue.into_iter().for_each(|command| self.apply(command));
    }

    /// Does what the call does at once, and returns what it queues.
    fn call(&mut self, (write, member, n): Op) -> Option<Op> {
        let mark = (Write::Modified, member, 0);
        match write {
            Write::Set | Write::Assign | Write::Patch | Write::Remove => Some((write, member, n)),
            Write::Modified => Some(mark),
            _ if let Some(own) = &mut self.own[member] => {
                *own += n;
                matches!(write, Write::Modify | Write::ModifyWith).then_some(mark)
            }
            _ => {
                let edited = self.copies[member].or(self.value(member))? + n;
                let is_first = self.copies[member].replace(edited).is_none();
                is_first.then_some((write, member, n))
            }
        }
    }

    fn apply(&mut self, (write, member, n): Op) {
        let (owns, value) = (self.own[member].is_some(), self.value(member));
        let is_shared = !owns && value.is_some();
        match write {
            Write::Assign if value == Some(n) => {}
            Write::Set | Write::Assign => self.store(member, n),
            Write::Remove if owns => self.own[member] = None,
            Write::Remove => self.hidden[member] |= is_shared,
            Write::Modified if !is_shared => {}
            Write::Patch | Write::Modified => {
                let start = self.copies[member].take_if(|_| is_shared).or(value);
                self.store(member, start.unwrap_or(0) + n);
            }
            _ => {
                if let Some(copy) = self.copies[member].take().filter(|_| is_shared) {
                    self.store(member, copy);
                }
            }
        }
    }
}

fn batches() -> impl Strategy<Value = Vec<Vec<Op>>> {
    use Write::*;
    let writes = &[
        Set,
        Assign,
        Patch,
        Remove,
        Remove,
        Remove,
        Modified,
        Modify,
        ModifyWith,
        ModifyQuietly,
        Inject,
    ];
    vec(vec((select(&writes[..]), 0..4_usize, 0..4), 1..6), 1..12)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// PRE-34, PRE-36, PRE-40, PRE-41, PRE-42, PRE-43, EXE-14, CMP-46, CMP-47, QRY-34, QRY-36
    #[test]
    fn shared_values_and_their_queries_hold_what_the_model_predicts(batches in batches()) {
        let mut world = World::new();
        world.component::<Num>().inheritable();
        let entities = TEMPLATES.map(|_| world.spawn());
        for (entity, template) in entities.into_iter().zip(TEMPLATES) {
            if let Some(template) = template {
                world.add_target::<IsA>(entity, entities[template]);
            }
        }
        let sorted = world.query("").order_by(|a: &Num, b: &Num| a.0.cmp(&b.0)).build();
        let grouped = world.query("").group_by(|num: &Num| Some(num.0)).build();
        let mut family = Family::default();

        for batch in [vec![(Write::Set, 0, 1)]].into_iter().chain(batches) {
            let perform_all = |world: &mut World| {
                batch.iter().for_each(|&(write, e, n)| perform(world, entities[e], write, n));
            };
            // A lone write must end the same whether or not it is deferred.
            if batch.len() == 1 {
                perform_all(&mut world);
                world.flush().unwrap();
            } else {
                world.defer(perform_all).unwrap();
            }
            family.play(&batch);

            let mut by_value = BTreeMap::<i32, Vec<Entity>>::new();
            for (member, entity) in entities.into_iter().enumerate() {
                prop_assert_eq!(num(&world, entity), family.value(member));
                prop_assert_eq!(world.owns::<Num>(entity), family.own[member].is_some());
                if let Some(value) = family.value(member) {
                    by_value.entry(value).or_default().push(entity);
                }
            }
            prop_assert!(sorted.iter(&world).eq(by_value.values().flatten().copied()));
            let groups = grouped.groups::<i32>(&world);
            prop_assert!(groups.map(|g| (*g.key(), g.iter(&world).collect())).eq(by_value));
        }
    }
}
