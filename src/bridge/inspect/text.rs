use std::time::Duration;

use super::{relationships, systems_by_phase, title};
use crate::{
    bridge::BevyAccess,
    ecs::host::IDENTITY,
    vecs::{Cadence, Entity, System, World},
};

/// How many ends of one relationship are named. The rest are counted.
const MAX_LISTED: usize = 8;

pub(super) fn pipeline(world: &World) -> String {
    let phases = systems_by_phase(world).into_iter();
    let rows = |systems: Vec<_>| systems.into_iter().map(|s| row(world, s)).collect();
    let phases: Vec<(_, Vec<_>)> = phases.map(|(name, run)| (name, rows(run))).collect();
    let width = |column: usize| {
        let rows = phases.iter().flat_map(|phase| &phase.1);
        rows.map(|row| row[column].chars().count()).max()
    };
    let widths: [_; COLUMNS] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let mut text = String::new();
    for (phase, rows) in &phases {
        text += &format!("{phase}\n");
        for row in rows {
            let cells = row.iter().zip(widths).filter(|cell| cell.1 > 0);
            let line: String = cells.map(|(cell, n)| format!("  {cell:n$}")).collect();
            text += &format!("{}\n", line.trim_end());
        }
    }
    text
}

const COLUMNS: usize = 4;

fn row(world: &World, system: System) -> [String; COLUMNS] {
    let stats = system.stats(world);
    let times = (stats.runs > 0).then(|| {
        let mean = millis(stats.total.div_f64(stats.runs as f64));
        format!("mean {mean}, max {}", millis(stats.longest))
    });
    [
        world.label(system.entity()),
        times.unwrap_or_default(),
        callbacks(world, system),
        status(world, system),
    ]
}

fn millis(time: Duration) -> String {
    format!("{:.3} ms", time.as_secs_f64() * 1e3)
}

fn callbacks(world: &World, system: System) -> String {
    let has = system.callbacks(world);
    let watched: Vec<_> = system.watched(world).map(|c| title(world, c)).collect();
    let update = format!("update({})", watched.join(", "));
    let kinds = [
        (has.enter, "enter"),
        (has.update, &update),
        (has.exit, "exit"),
        (has.run, "run"),
        (has.each, "each"),
    ];
    let present = kinds.iter().filter(|kind| kind.0).map(|kind| kind.1);
    present.collect::<Vec<_>>().join(" ")
}

fn status(world: &World, system: System) -> String {
    let cadence = system.cadence(world).filter(|c| *c != Cadence::EveryFrame);
    let (is_tracked, waiting) = (system.visible(world).is_some(), system.inbox_len(world));
    let notes = [
        is_tracked.then(|| count(system.count(world), "member")),
        cadence.map(|cadence| format!("every {}", period(&cadence))),
        (waiting > 0).then(|| format!("{} waiting", count(waiting, "event"))),
        (!system.is_enabled(world)).then(|| "disabled".into()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn period(cadence: &Cadence) -> String {
    match cadence {
        Cadence::EveryFrame => "frame".into(),
        Cadence::Interval(interval) => format!("{} s", interval.as_secs_f64()),
        Cadence::Rate(n, source) if **source == Cadence::EveryFrame => count(*n as usize, "frame"),
        Cadence::Rate(n, source) => format!("{n} x {}", period(source)),
    }
}

fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub(super) fn entity(world: &World, entity: Entity) -> String {
    if !world.is_alive(entity) && !world.is_dying(entity) {
        return format!("{entity} is dead\n");
    }
    let mut text = match title(world, entity) {
        name if name == entity.to_string() => format!("{name}\n"),
        name => format!("{name} ({entity})\n"),
    };
    let mut line = |heading: &str, content: String| {
        if !content.is_empty() {
            text += &format!("  {heading} {content}\n");
        }
    };
    if let Some(scene) = world.scene_of(entity) {
        line("scene:", world.label(scene.entity()));
    }
    if let Some(twin) = world.twin(entity) {
        line("twin:", twin.to_string());
    }
    line("components:", components(world, entity));
    for (column, name) in relationships(world) {
        let targets = list(world, world.targets_in(column, entity));
        line(&format!("{name} ->"), targets);
    }
    for (column, name) in relationships(world) {
        let sources = list(world, world.sources_in(column, entity));
        line(&format!("{name} <-"), sources);
    }
    text
}

/// All that the entity carries but its name and relationships, which have lines of their own.
fn components(world: &World, entity: Entity) -> String {
    let columns = world.components(entity).into_iter();
    let columns = columns.filter_map(|component| world.lookup(component.into()));
    let plain = columns.filter(|&c| c != IDENTITY && !world.info(c).is_relationship());
    let names = plain.map(|column| match world.column_name(column) {
        name if world.values().owns(column, entity.slot()) => name,
        name => format!("{name} (inherited)"),
    });
    names.collect::<Vec<_>>().join(", ")
}

fn list(world: &World, mut entities: impl Iterator<Item = Entity>) -> String {
    let named = entities.by_ref().take(MAX_LISTED);
    let names: Vec<_> = named.map(|entity| title(world, entity)).collect();
    match entities.count() {
        0 => names.join(", "),
        rest => format!("{} and {rest} more", names.join(", ")),
    }
}
