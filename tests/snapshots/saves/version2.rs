//! Saves of format version 2. Every later release must open them, so the files, and the types and
//! systems that they were written from, are never to be changed.

use std::net::IpAddr;

use bevy_vecs::vecs::{DontSave, Entity, IsA, Parent, World};
use serde::{Deserialize, Serialize};

use super::support::{FORMATS, step};
use crate::support::Log;

const FILES: [&[u8]; 3] = [
    include_bytes!("version2/save.ron"),
    include_bytes!("version2/save.json"),
    include_bytes!("version2/save.bin"),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Hull(i32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Paint(String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Crew(u8);

/// Serde reads this through its buffer, so RON and CBOR write it in a style of their own.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Pilot {
    Remote {
        from: IpAddr,
        skill: Hull,
        watching: Entity,
    },
}

/// The camera, a tag and two templates. None has a name.
type Cast = [Entity; 4];

/// An update defines the same things in another order.
fn set_up(log: &Log, is_update: bool) -> (Box<World>, Cast) {
    let mut world = World::new();
    world.component::<Paint>().inheritable().saveable("Paint");
    world.component::<Crew>().saveable("Crew");
    world.component::<Hull>().with::<Crew>().saveable("Hull");
    world.component::<Pilot>().saveable("Pilot");
    let mut makers: [fn(&mut World) -> Entity; 4] = [
        |world| world.spawn_with((DontSave,)),
        |world| world.spawn(),
        |world| world.spawn_with((Paint("red".into()),)),
        |world| world.spawn_with((Paint("blue".into()),)),
    ];
    makers.rotate_left(usize::from(is_update) * 3);
    let mut cast = makers.map(|make| make(&mut world));
    cast.rotate_right(usize::from(is_update) * 3);
    world.named("Gate");
    let [exits, hulls, crews] = [(); 3].map(|()| log.clone());
    let mut watch = world.system("Watch").with(cast[1]);
    let on_crew = move |crew: &Crew| crews.push(format!("crew {}", crew.0));
    if is_update {
        watch = watch.update(on_crew.clone());
    }
    watch = watch.update(move |hull: &Hull| hulls.push(format!("hull {}", hull.0)));
    if !is_update {
        watch = watch.update(on_crew);
    }
    watch.exit(move |(paint, port): (&Paint, Parent<&Hull>)| {
        exits.push(format!("exit {} {:?}", paint.0, port.map(|hull| hull.0)));
    });
    (world, cast)
}

/// The game that the files hold.
fn played() -> Box<World> {
    let (mut world, [camera, enemy, red, blue]) = set_up(&Log::default(), false);
    step(&mut world);
    let port = world.entity().name("Port").set(Hull(50)).id();
    let [ship, sunk, burnt] = [red, red, blue].map(|design| {
        let ship = world.spawn_child(port, (Hull(1),));
        world.add_target::<IsA>(ship, design);
        world.add_key(ship, enemy);
        ship
    });
    world.set_name(ship, "Ship");
    world.set(
        ship,
        Pilot::Remote {
            from: [127, 0, 0, 1].into(),
            skill: Hull(3),
            watching: camera,
        },
    );
    world.remove::<Crew>(port);
    step(&mut world);
    world.set(ship, Hull(2));
    world.set(ship, Crew(4));
    for gone in [sunk, burnt, blue, world.find("Gate").unwrap()] {
        world.destroy(gone);
    }
    world
}

fn check_resume(save: &[u8], is_update: bool) {
    let log = Log::default();
    let (mut world, [camera, enemy, red, blue]) = set_up(&log, is_update);
    assert_eq!(world.resume(save).unwrap().is_exact(), !is_update);
    let [port, ship] = ["Port", "Ship"].map(|name| world.find(name).unwrap());
    let pilot = Pilot::Remote {
        from: [127, 0, 0, 1].into(),
        skill: Hull(3),
        watching: camera,
    };
    assert_eq!(
        (world.get(ship), world.target::<IsA>(ship)),
        (Some(&pilot), Some(red))
    );
    assert!(world.has_key(ship, enemy) && !world.has::<Crew>(port));
    assert!(!world.is_alive(blue) && world.find("Gate").is_none());
    assert_eq!(world.spawn().generation(), 2);

    world.set(red, Paint("pink".into()));
    step(&mut world);
    assert_eq!(
        log.take(),
        [
            "hull 2",
            "crew 4",
            "exit pink Some(50)",
            "exit blue Some(50)"
        ]
    );
}

/// SNP-19, SNP-26, SNP-31
#[test]
fn they_resume_as_a_new_save_of_their_game_does() {
    for (file, format) in FILES.into_iter().zip(FORMATS) {
        for is_update in [false, true] {
            check_resume(file, is_update);
            check_resume(played().save(format).unwrap().bytes(), is_update);
        }
    }
}

/// SNP-19, SNP-20
#[test]
fn they_load() {
    for file in FILES {
        let (mut world, _) = set_up(&Log::default(), false);
        assert_eq!(world.load(file).unwrap().entities().len(), 4);
        let ship = world.find("Ship").unwrap();
        assert_eq!(
            (world.get(ship), world.get(ship)),
            (Some(&Paint("red".into())), Some(&Crew(4)))
        );
    }
}
