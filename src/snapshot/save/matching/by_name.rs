//! Finding a save's fixtures among the world's, by role, name and scene.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Match, Matcher, Matches};
use crate::{
    ecs::Result,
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
            (theirs
                .entry((entry.role(), entry.name(), scene))
                .or_default())
            .push(index);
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
        by_code
            .entry(entries[index].details().code.as_deref())
            .or_default()
            .push(index);
    }
    ours.retain(|&entity| {
        let code = matcher.types.describe_code(matcher.world, entity);
        let mut alike = by_code
            .iter_mut()
            .filter(|entry| *entry.0 == code.as_deref());
        let index = alike.next().and_then(|entry| entry.1.pop());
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
    let entries = save.entries.iter().zip(&matches.entries);
    let entries =
        entries.filter(|e| !matches!(e.0.role(), Role::Entity | Role::LeftOut | Role::Component));
    let missing = entries.clone().filter(|entry| *entry.1 == Match::Missing);
    let scenes_with_code: HashSet<_> = missing.filter_map(|(e, _)| e.scene.as_ref()).collect();
    let mut found = HashSet::default();
    for (entry, &matched) in entries.clone() {
        let what = entry.describe();
        match matched {
            Match::New if scenes_with_code.contains(&entry.id) => {
                let why = "which this world lacks; set it up with its systems first";
                return Err(invalid(format!("it was made in {what}, {why}")));
            }
            Match::Missing => {
                matches.is_update = true;
                matches.differences.push(format!("the world lacks {what}"));
            }
            Match::Fixture(entity) => {
                found.insert(entity);
                if Id::of(entity) != entry.id {
                    (matches.differences).push(format!("{what} was {} and is {entity}", entry.id));
                }
                let code = entry
                    .details()
                    .code
                    .as_deref()
                    .filter(|_| entry.role() != Role::Module);
                if let Some((old, new)) = code.zip(types.describe_code(world, entity))
                    && old != new
                {
                    matches.is_update = true;
                    (matches.differences).push(format!("{what} was `{old}` and is `{new}`"));
                }
            }
            _ => {}
        }
    }
    let mut unpaired: Vec<_> = (entries.clone().filter(|entry| *entry.1 == Match::Missing))
        .map(|(entry, _)| {
            (
                entry.name().to_owned(),
                entry.details().code.as_deref().map(Into::into),
            )
        })
        .collect();
    for &(entity, role) in &matcher.fixtures.list {
        if role != Role::Component && !found.contains(&entity) {
            let name = world.saved_name(entity, role, types).unwrap_or_default();
            matches
                .differences
                .push(format!("the save lacks {}", role.describe(name)));
            matches.new_fixtures.push(entity);
            matches.is_update = true;
            unpaired.push((name.to_owned(), types.describe_code(world, entity)));
        }
    }
    if let Some(program) = save.program() {
        matches.is_update |= program.types != types.names();
    }
    // Where one side has more systems of one name and code, their order says nothing.
    let unpaired: HashSet<(String, Option<String>)> = unpaired.into_iter().collect();
    let is_ambiguous = |entry: &Entry| {
        let code = entry.details().code.as_deref().map(Into::into);
        !entry.details().inbox.is_empty()
            && code.is_some()
            && unpaired.contains(&(entry.name().into(), code))
    };
    let mut paired = entries.filter(|entry| matches!(entry.1, Match::Fixture(_)));
    match paired.find(|entry| matcher.restarts_at_save.is_none() && is_ambiguous(entry.0)) {
        Some((entry, _)) => Err(invalid(format!(
            "events wait for {}, and this world has another number of systems like it (`{}`); give \
             each system that has been added a name of its own",
            entry.describe(),
            entry.details().code.as_deref().unwrap_or_default(),
        ))),
        None => Ok(()),
    }
}
