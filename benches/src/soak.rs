//! A million frames of churn through the plugin must not grow the heap: `peers --soak`.

use std::collections::VecDeque;
use std::error::Error;
use std::io::Write;

use bevy_app::Update;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

use crate::cases::{mirrored_game, started};
use crate::components::{Health, Position, Stunned};
use crate::heap;
use crate::inputs::{position, rng, velocity};

const SETTLED: usize = 10_000;
const FRAMES: usize = 1_000_000;
const TOLERANCE: f64 = 0.05;
const SQUADS: usize = 50;

/// Each frame a squad comes and goes, with all that the world keeps tables of: a scene, a name, a
/// UID, a tag, a query, edges and twins.
fn churn(world: &mut vecs::World) {
    let member = vecs::Prefab::new()
        .set(position(0))
        .set(velocity(0))
        .set(Health(1));
    let squad = member.with_child("wing", &member);
    let mut squads = VecDeque::new();
    let mut rng = rng();
    world.system("Churn").run(move |world| -> vecs::Result {
        let name = format!("squad {}", world.frame());
        let scene = world.scene("");
        let leader = scene.enter(world, |world| {
            let (leader, tag) = (
                world.spawn_prefab_with_uid(&squad, &name).root(),
                world.spawn(),
            );
            world.set_name(leader, &name);
            world.add_key(leader, tag);
            world.query("").with(has::<Stunned>());
            leader
        })?;
        squads.push_back((scene, leader));
        let (_, someone) = squads[rng.usize(..squads.len())];
        world.modify(someone, |health: &mut Health| health.0 += 1);
        world.add::<Stunned>(someone);
        if squads.len() > SQUADS
            && let Some((oldest, _)) = squads.pop_front()
        {
            oldest.destroy(world);
        }
        Ok(())
    });
    let watcher = world.system("Watch").with(has::<Stunned>());
    watcher.update(|_: &Health| ()).exit(|_: &Position| ());
}

pub fn report(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    heap::start_counting();
    let mut app = mirrored_game(churn);
    app.mirror::<Health>(Uncompared(Flow::BothWays))
        .mirror_hierarchy::<vecs::ChildOf>()
        .add_systems(
            Update,
            |mut inbox: Inbox<Health>, mut commands: Commands| {
                let worn_out = inbox
                    .read()
                    .filter(|event| event.is_update() && event.value.0 == 4);
                for twin in worn_out.filter_map(|event| event.twin) {
                    commands.entity(twin).try_despawn();
                }
            },
        );
    let mut app = started(app);
    let [before, after] = [SETTLED, FRAMES - SETTLED].map(|frames| {
        (0..frames).for_each(|_| app.update());
        heap::live_bytes()
    });
    writeln!(
        out,
        "{before} bytes at frame {SETTLED}, {after} at frame {FRAMES}"
    )?;
    if (after as f64 / before as f64 - 1.0).abs() > TOLERANCE {
        return Err("the heap did not stay level".into());
    }
    Ok(())
}
