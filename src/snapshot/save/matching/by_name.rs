//! Finding a save's fixtures among the world's, by role, name and scene.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Match, Matcher, Matches};
use crate::{
    ecs::{Result, host::ANNOUNCES_RESUME},
    snapshot::save::{document::Role, id::Id, invalid, parse::Entry},
    storage::Entity,
};

/// What fixtures that can be taken for each other have in common: a role, a name and a scene.
type Key<'a> = (Role, &'a str, Option<Entity>);

pub(super) fn match_fixtures(matcher: Matcher<'_>, matches: &mut Matches) {
    let Matcher {
        world, save, types, ..
    } = matcher;
    let mut ours = HashMap::<Key<'_>, Vec<Entity>>::default();
    for &(entity, role) in &matcher.fixtures.list {
        let name = world.saved_name(entity, role, types).unwrap_or_default();
        let scene = world.scene_of(entity).map(|scene| scene.0);
        ours.entry((role, name, scene)).or_default().push(entity);
    }
    let mut within = HashMap::<Option<&Id>, Vec<usize>>::default();
    for (index, entry) in save.entries.iter().enumerate() {
        match (&entry.id, entry.role()) {
            (Id::Type(name), _) => {
                let saved = types.named(name);
                matches.entries[index] = saved.map_or(Match::Missing, |t| Match::Fixture(t.entity));
            }
            (_, Role::Entity | Role::LeftOut) => {}
            _ => within.entry(entry.scene.as_ref()).or_default().push(index),
        }
    }
    // A scene's fixtures can be looked for once the scene itself has been found.
    let mut scenes = vec![(None, None)];
    while let Some((id, scene)) = scenes.pop() {
        let mut theirs = BTreeMap::<Key<'_>, Vec<usize>>::new();
        for index in within.remove(&id).unwrap_or_default() {
            let entry = &save.entries[index];
            let key = (entry.role(), entry.name(), scene);
            theirs.entry(key).or_default().push(index);
        }
        for (key, theirs) in theirs {
            for (entity, index) in pair(matcher, ours.remove(&key).unwrap_or_default(), theirs) {
                matches.entries[index] = Match::Fixture(entity);
                if key.0 == Role::Scene {
                    scenes.push((Some(&save.entries[index].id), Some(entity)));
                }
            }
        }
    }
}

/// Pairs fixtures of one key: by handle if the world made the save, then by their code, and
/// otherwise in the order they were made.
fn pair(matcher: Matcher<'_>, mut ours: Vec<Entity>, theirs: Vec<usize>) -> Vec<(Entity, usize)> {
    let entries = &matcher.save.entries;
    let mut pairs = Vec::new();
    let own = ours.extract_if(.., |&mut entity| {
        (matcher.own_entry(entity)).is_some_and(|index| theirs.binary_search(&index).is_ok())
    });
    pairs.extend(own.filter_map(|entity| Some((entity, matcher.own_entry(entity)?))));
    let taken: HashSet<_> = pairs.iter().map(|pair| pair.1).collect();

    let mut by_code = HashMap::<_, Vec<usize>>::default();
    for &index in theirs.iter().rev().filter(|index| !taken.contains(index)) {
        let code = entries[index].details().code.as_deref();
        by_code.entry(code).or_default().push(index);
    }
    ours.retain(|&entity| {
        let code = matcher.types.describe_code(matcher.world, entity);
        let alike = by_code.iter_mut().find(|entry| *entry.0 == code.as_deref());
        let index = alike.and_then(|entry| entry.1.pop());
        pairs.extend(index.map(|index| (entity, index)));
        index.is_none()
    });

    let mut rest: Vec<_> = by_code.into_values().flatten().collect();
    rest.sort_unstable();
    // An unnamed system with other callbacks is another system, and must not get this one's
    // events. Version 1 does not say what a system is made of, so order is all there is to go by.
    let may_have_changed = |entry: &Entry| match entry.role() {
        _ if entry.details().code.is_none() => true,
        Role::Query | Role::System => !entry.name().is_empty() && ours.len() == rest.len(),
        _ => ours.len() == rest.len(),
    };
    if rest.iter().all(|&index| may_have_changed(&entries[index])) {
        pairs.extend(ours.into_iter().zip(rest));
    }
    pairs
}

/// Lists how the two programs differ. Fails if the world lacks a scene that only the program can
/// make, or if it cannot be told which system some events wait for.
pub(super) fn compare_fixtures(matcher: Matcher<'_>, matches: &mut Matches) -> Result {
    let Matcher {
        world, save, types, ..
    } = matcher;
    require_scenes(matcher, matches)?;
    // The name and code of each fixture that only one side has.
    let mut unpaired = HashSet::<(&str, Option<String>)>::default();
    let (mut found, mut is_update) = (HashMap::default(), false);
    for (entry, &matched) in save.entries.iter().zip(&matches.entries) {
        if matches!(entry.role(), Role::Entity | Role::LeftOut | Role::Component) {
            continue;
        }
        let (what, code) = (entry.describe(), entry.details().code.as_deref());
        let Match::Fixture(entity) = matched else {
            if matched == Match::Missing {
                matches.differences.push(format!("the world lacks {what}"));
                unpaired.insert((entry.name(), code.map(Into::into)));
                is_update |= tells_of_update(entry.role(), code);
            }
            continue;
        };
        found.insert(entity, entry);
        if Id::of(entity) != entry.id {
            (matches.differences).push(format!("{what} was {} and is {entity}", entry.id));
        }
        if let Some((old, new)) = code.zip(types.describe_code(world, entity))
            && old != new
            && entry.role() != Role::Module
        {
            (matches.differences).push(format!("{what} was `{old}` and is `{new}`"));
            is_update = true;
        }
    }
    for &(entity, role) in &matcher.fixtures.list {
        if role != Role::Component && !found.contains_key(&entity) {
            let name = world.saved_name(entity, role, types).unwrap_or_default();
            let code = types.describe_code(world, entity);
            (matches.differences).push(format!("the save lacks {}", role.describe(name)));
            matches.new_fixtures.push(entity);
            // A scene that the saved game was not in brings its systems along.
            let is_in_known_scene =
                (world.scene_of(entity)).is_none_or(|s| found.contains_key(&s.0));
            is_update |= is_in_known_scene && tells_of_update(role, code.as_deref());
            unpaired.insert((name, code));
        }
    }
    is_update |= save
        .program()
        .is_some_and(|program| program.types != types.names());
    matches.is_update = is_update && !matcher.is_own();

    // Where one side has more systems of one name and code, their order says nothing.
    let ambiguous = found.into_values().filter(|entry| {
        let (code, inbox) = (entry.details().code.as_deref(), &entry.details().inbox);
        !inbox.is_empty()
            && code.is_some()
            && unpaired.contains(&(entry.name(), code.map(Into::into)))
    });
    let first = ambiguous.min_by_key(|entry| entry.name());
    match first.filter(|_| !matcher.is_own()) {
        Some(entry) => Err(invalid(format!(
            "events wait for {}, and this world has another number of systems like it (`{}`); give \
             each system that has been added a name of its own",
            entry.describe(),
            entry.details().code.as_deref().unwrap_or_default(),
        ))),
        None => Ok(()),
    }
}

/// Whether only one side having such a fixture means that the program has changed. Scenes come and
/// go in play, and Bevy's inboxes make their queries when they are first used.
fn tells_of_update(role: Role, code: Option<&str>) -> bool {
    role != Role::Scene && !code.is_some_and(|code| code.contains(ANNOUNCES_RESUME))
}

/// A scene that the program sets up cannot be made from a save: nothing would run or end it. One
/// with nothing in it is passed over.
fn require_scenes(matcher: Matcher<'_>, matches: &mut Matches) -> Result {
    let entries = &matcher.save.entries;
    let is_set_up = |scene: usize| entries[scene].details().code.is_some();
    for entry in entries.iter().filter(|entry| entry.role() != Role::LeftOut) {
        let scene = entry
            .scene
            .as_ref()
            .and_then(|id| matcher.save.index.get(id));
        if let Some(scene) = scene.filter(|&scene| matches.entries[scene] == Match::New)
            && (entry.role().needs_code() || is_set_up(scene))
        {
            return Err(invalid(format!(
                "it was made in {}, which this world lacks; enter or set up that scene first, or \
                 mark it `DontSave` if it is no part of the game",
                entries[scene].describe()
            )));
        }
    }
    for (index, matched) in matches.entries.iter_mut().enumerate() {
        if *matched == Match::New && is_set_up(index) {
            *matched = Match::Missing;
        }
    }
    Ok(())
}
