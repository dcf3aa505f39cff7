//! Saves of format version 1. Every later release must open them, so the files, and the types and
//! systems that they were written from, are never to be changed.

use std::{collections::BTreeMap, time::Duration};

use bevy_vecs::vecs::{
    Entity, IdPool, IsA, MultiTarget, Relationship, Scene, System, World, WorldOptions,
};
use serde::{Deserialize, Serialize};

use crate::support::Log;

const FILES: [&[u8]; 3] = [
    include_bytes!("version1/save.ron"),
    include_bytes!("version1/save.json"),
    include_bytes!("version1/save.bin"),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hull(i32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Paint(String);

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seed(u64);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Wait,
    Sail { to: (f32, f64) },
    Escort(Entity),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Orders {
    queue: Vec<Order>,
    signals: BTreeMap<u8, Option<char>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Tows {
    rope: u8,
}
impl Relationship for Tows {}

#[derive(Default, Serialize, Deserialize)]
struct Sees;
impl Relationship for Sees {}

fn set_up(log: &Log) -> Box<World> {
    let pools = [
        IdPool::bounded(IdPool::COMPONENT, 1, 999),
        IdPool::unbounded(IdPool::ENTITY, 1000).reuse_wait_frames(2),
    ];
    let mut world = World::with_options(WorldOptions::default().pools(pools)).unwrap();
    world.component::<Hull>().cloneable().saveable("Hull");
    world.component::<Paint>().inheritable().saveable("Paint");
    world.component::<Seed>().singleton().saveable("Seed");
    world.component::<Orders>().saveable("Orders");
    world.relationship::<Tows>().saveable("Tows");
    (world.relationship::<Sees>().add::<MultiTarget>()).saveable("Sees");
    world.module(|_: &mut World| {});
    let note = |what| {
        let log = log.clone();
        move |(hull, orders): (&Hull, Option<&Orders>)| {
            log.push(format!("{what} {} {}", hull.0, orders.is_some()));
        }
    };
    let sea = world.scene("Sea");
    let systems = |world: &mut World| {
        let watch = world.system("Watch").interval(Duration::from_millis(100));
        watch
            .enter(note("enter"))
            .update(note("update"))
            .exit(note("exit"));
        world.system("Idle").rate(5);
    };
    sea.enter(&mut world, systems).unwrap();
    world
}

fn orders(escorted: Entity) -> Orders {
    Orders {
        queue: vec![
            Order::Wait,
            Order::Sail { to: (0.1, -2e300) },
            Order::Escort(escorted),
        ],
        signals: [(1, Some('é')), (2, None)].into(),
    }
}

fn check_entities(world: &mut World) {
    let [design, red, ship, boat] =
        ["Design", "Red", "Ship", "Boat"].map(|n| world.find(n).unwrap());
    let [sea, cove] = ["Sea", "Cove"].map(|n| *world.get::<Scene>(world.find(n).unwrap()).unwrap());
    assert_eq!(world.global(), Some(&Seed(u64::MAX - 1)));
    assert_eq!(world.get(ship), Some(&Hull(8)));
    assert_eq!(world.get(ship), Some(&Paint("\"sjø\"\n".into())));
    assert_eq!(world.get(ship), Some(&orders(boat)));
    assert_eq!(world.get(ship), Some(&Tows { rope: 30 }));
    assert_eq!(world.target::<Tows>(ship), Some(boat));
    assert!(world.sources::<IsA>(design).eq([ship, boat]) && !world.has::<Paint>(boat));
    assert!(world.targets::<Sees>(boat).eq([red, ship]) && world.has_key(ship, red));
    assert_eq!(
        (world.parent(boat), world.scene_of(boat)),
        (Some(ship), Some(sea))
    );
    assert_eq!(world.known_uid(ship), Some("flagship"));
    assert!(cove.is_paused(world) && world.scene_of(cove.entity()) == Some(sea));
}

/// SNP-19, SNP-20
#[test]
fn they_load() {
    for file in FILES {
        let mut world = set_up(&Log::default());
        assert_eq!(world.load(file).unwrap().entities().len(), 6);
        check_entities(&mut world);
    }
}

/// SNP-19, SNP-21
#[test]
fn they_resume() {
    for file in FILES {
        let log = Log::default();
        let mut world = set_up(&log);
        world.resume(file).unwrap();
        check_entities(&mut world);
        assert_eq!((world.frame(), world.now()), (3, Duration::from_millis(90)));
        let idle = *world.get::<System>(world.find("Idle").unwrap()).unwrap();
        assert!(!idle.is_enabled(&world));
        let (first, second) = (world.find("Boat").unwrap(), world.spawn());
        let next_uid = world.known_uid(first).unwrap().replace("-1", "-2");
        assert_eq!(world.uid(second), Some(&*next_uid));

        world
            .progress(Duration::ZERO, Duration::from_millis(9))
            .unwrap();
        assert_eq!(log.take(), [""; 0]);
        world
            .progress(Duration::ZERO, Duration::from_millis(1))
            .unwrap();
        let events = [
            "enter 8 false",
            "update 8 true",
            "enter 3 false",
            "exit 3 false",
        ];
        assert_eq!(log.take(), events);
    }
}
