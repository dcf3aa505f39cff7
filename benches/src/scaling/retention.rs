//! The heap that a world keeps for values and entities that it no longer has.

use std::io::{self, Write};

use bevy_vecs::vecs::{Entity, World};

use crate::cases::{frame, moving};
use crate::components::Position;
use crate::inputs::{LARGE, movers, movers_of, rng};
use crate::{crowd, heap};

/// Enough frames for a world that gives memory back gradually to have done so.
const FRAMES: usize = 1000;

struct Path(#[expect(dead_code, reason = "ballast")] [u8; 1024]);

pub fn report(out: &mut impl Write) -> io::Result<()> {
    heap::start_counting();
    writeln!(out, "| Work | MB at the peak | MB at the end |")?;
    writeln!(out, "|---|--:|--:|")?;
    let rows = [
        (
            "a 1 KB component wanders over 100,000 entities, 100 at a time",
            wander(),
        ),
        ("1,000,000 entities come and go, and 100 stay", burst()),
    ];
    for (work, bytes) in rows {
        let [peak, end] = bytes.map(|bytes| bytes as f64 / 1e6);
        writeln!(out, "| {work} | {peak:.1} | {end:.1} |")?;
    }
    Ok(())
}

/// The most bytes that the component adds to the world in any frame, and those in the last.
fn wander() -> [isize; 2] {
    let mut world = crowd::vecs_world();
    let entities = world.spawn_batch(movers());
    let mut rng = rng();
    let mut carriers = [Entity::DEAD; 100];
    let before = heap::live_bytes();
    let (mut peak, mut last) = (0, 0);
    for _ in 0..FRAMES {
        for carrier in &mut carriers {
            world.remove::<Path>(*carrier);
            *carrier = entities[rng.usize(..entities.len())];
            world.set(*carrier, Path([0; 1024]));
        }
        frame(&mut world);
        last = heap::live_bytes() - before;
        peak = peak.max(last);
    }
    [peak, last]
}

/// The bytes of the whole world while the entities live, and some frames after they are gone.
fn burst() -> [isize; 2] {
    let mut visitors = Vec::with_capacity(LARGE);
    let before = heap::live_bytes();
    let mut world: Box<World> = moving(crowd::vecs_world());
    (world.system("Watch").enter(|_: &Position| ())).exit(|_: &Position| ());
    world.spawn_batch(movers_of(100));
    visitors.extend(world.spawn_batch(movers_of(LARGE)));
    frame(&mut world);
    let peak = heap::live_bytes() - before;
    visitors.iter().for_each(|&visitor| world.destroy(visitor));
    (0..FRAMES).for_each(|_| frame(&mut world));
    [peak, heap::live_bytes() - before]
}
