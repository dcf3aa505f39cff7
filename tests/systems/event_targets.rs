//! The targets that an `enter` or an `exit` is handed.

use bevy_vecs::vecs::{
    Entity, MultiTarget, Origins, Parent, Target, Targets, World, WorldOptions, has, target,
};

use crate::support::*;

fn report(word: &'static str) -> impl Fn(Target<Link, &Num>) + Copy {
    move |target| log(format!("{word} {:?}", target.map(|num| num.0)))
}

fn watch_tagged(world: &mut World) {
    let system = world.system("").with(has::<Tag>());
    system.enter(report("enter")).exit(report("exit")).build();
}

/// SYS-15
#[test]
fn a_waiting_event_keeps_the_target_of_its_moment() {
    let mut world = new_world();
    watch_tagged(&mut world);
    let [first, second] = [1, 2].map(|n| world.spawn_with((Num(n),)));
    let source = world.entity().add_target::<Link>(first).add::<Tag>().id();
    world.set_target::<Link>(source, second);
    world.remove::<Tag>(source);
    world.remove::<Link>(source);
    world.add::<Tag>(source);
    world.set_target::<Link>(source, first);
    world.set(first, Num(10));
    assert_eq!(
        frame(&mut world),
        "enter Some(10), exit Some(2), enter None"
    );

    world.destroy(source);
    let successor = world.get_or_spawn_at(source.slot(), |_, _| {});
    world.set_target::<Link>(successor, second);
    assert_eq!(frame(&mut world), "exit Some(10)");
}

/// SYS-15
#[test]
fn a_target_that_has_died_has_a_handle_and_no_values() {
    let mut world = new_world();
    let parent = world.spawn_with((Num(1),));
    let system = world.system("").with(has::<Tag>());
    system
        .exit(move |seen: Parent<(Entity, Option<&Num>)>| {
            log(*seen == Some((parent, None)));
        })
        .build();
    world.spawn_child(parent, (Tag,));
    world.destroy(parent);
    world.get_or_spawn_at(parent.slot(), |world, e| world.set(e, Num(2)));
    assert_eq!(frame(&mut world), "true");
}

/// SYS-15, QRY-43
#[test]
fn an_exit_is_handed_the_target_whose_loss_caused_it() {
    let losses: [fn(&mut World, Entity, Entity); 2] = [
        |world, source, _| world.remove::<Link>(source),
        |world, source, other| world.set_target::<Link>(source, other),
    ];
    for (lose, hooked) in losses.into_iter().flat_map(|l| [(l, false), (l, true)]) {
        let mut world = new_world();
        if hooked {
            world.relationship::<Link>().on_set(|_: &Link| {});
        }
        let docked = target::<Link>(has::<Tag>());
        world
            .query("")
            .with(docked.clone())
            .exit(report("query"))
            .build();
        world.system("").with(docked).exit(report("system")).build();
        let (dock, other) = (world.spawn_with((Num(1), Tag)), world.spawn_with((Num(2),)));
        let source = world.entity().add_target::<Link>(dock).id();
        lose(&mut world, source, other);
        assert_eq!(frame(&mut world), "query Some(1), system Some(1)");
    }
}

/// SYS-15, QRY-32, QRY-43
#[test]
fn many_targets_further_hops_and_origins_are_remembered_too() {
    let mut world = new_world();
    world.relationship::<Link>().add::<MultiTarget>();
    let [a, b, root] = [1, 2, 3].map(|n| world.spawn_with((Num(n),)));
    world.edit(a).child_of(root).add::<Tag>();
    world
        .system("")
        .with(target::<Link>(has::<Tag>()))
        .enter(
            move |(up, origins): (Target<Link, Parent<&Num>>, Origins)| {
                let above = up.as_ref().and_then(|parent| parent.map(|num| num.0));
                log(format!("{above:?} {}", origins.get(0) == Some(root)));
            },
        )
        .exit(|all: Targets<Link, &Num>| log(format!("{:?}", &*all)))
        .build();
    let source = world
        .entity()
        .add_target::<Link>(a)
        .add_target::<Link>(b)
        .id();
    world.remove_target::<Link>(source, a);
    world.remove::<Link>(source);
    world.set_parent(a, b);
    assert_eq!(
        frame(&mut world),
        "Some(3) true, [Some(Num(1)), Some(Num(2))]"
    );
}

/// SYS-15, SYS-35
#[test]
fn a_folded_inbox_keeps_each_event_with_its_target() {
    let mut world = world_with(WorldOptions::default().inbox_limit(3));
    watch_tagged(&mut world);
    let sources = [1, 2, 3].map(|n| {
        let target = world.spawn_with((Num(n),));
        world.entity().add_target::<Link>(target).add::<Tag>().id()
    });
    world.remove::<Tag>(sources[0]);
    for source in sources {
        world.remove::<Link>(source);
    }
    assert_eq!(frame(&mut world), "enter Some(2), enter Some(3)");
}
