//! Replacing a world's contents with a save's, as if nothing had happened in between.

use std::rc::Rc;

use super::{
    LoadOptions, codec,
    contents::{Contents, Placed},
    document::WorldState,
    fixtures::Fixtures,
    handles::Handles,
    invalid,
    matching::{Match, Matcher},
    parse::Save,
    types::Types,
};
use crate::{
    ecs::{Result, World},
    storage::Entity,
};

/// Counters below this cannot overflow in any game.
const MAX_COUNT: u64 = 1 << 62;

/// How a [resume](World::resume) went.
#[derive(Clone, Debug)]
pub struct Resumed {
    pub(super) differences: Vec<String>,
    pub(super) skipped: Vec<String>,
}

impl Resumed {
    /// Whether the world now goes on exactly as the saved one did, given the same inputs: nothing
    /// was skipped, and there are no [`differences`](Self::differences).
    pub fn is_exact(&self) -> bool {
        self.differences.is_empty() && self.skipped.is_empty()
    }

    /// Each way in which the world differs from the one that was saved: code and set-up that only
    /// one of them has, handles that have changed, and state that the save could not hold.
    pub fn differences(&self) -> &[String] {
        &self.differences
    }

    /// What [`LoadOptions::skip_unknown`] passed over, such as `Mana` or `Health.armour`.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

/// A resume that has been worked out and checked in full, and can no longer fail.
pub(super) struct Plan<'a> {
    pub state: &'a WorldState,
    pub fixtures: Fixtures,
    pub placed: Placed<'a>,
    pub contents: Contents,
    /// The world's entities that are the very ones which it has after the resume.
    pub survivors: Vec<Entity>,
}

impl<'a> Plan<'a> {
    fn new(world: &World, save: &'a Save<'a>, checksum: u64, options: LoadOptions) -> Result<Self> {
        let not_whole = || invalid("it holds a subtree, which can be loaded but not resumed");
        let state = save.state.as_ref().ok_or_else(not_whole)?;
        let generated = state.uids.as_ref().map_or(0, |uids| uids.generated);
        if state.frame.max(generated) > MAX_COUNT {
            return Err(invalid("its count of frames or of UIDs is out of range"));
        }
        let types = Rc::new(Types::of(world).map_err(invalid)?);
        let fixtures = Fixtures::of(world);
        let matcher = Matcher {
            world,
            types: &types,
            fixtures: &fixtures,
            save,
            history: world.history_of_save(checksum),
        };
        let mut matches = matcher.for_resume()?;
        let placed = Placed {
            save,
            handles: Rc::new(Handles::for_resume(matcher, state, &mut matches)?),
            matches,
            options,
            root: None,
        };
        let contents = Contents::read(matcher, &placed)?;

        let mut survivors: Vec<_> = matcher.staying(&placed.matches).collect();
        for (index, (_, entity, matched)) in placed.entries().enumerate() {
            let is_own = matched == Match::New
                && matcher.entry_since(matcher.history.met, entity) == Some(index);
            survivors.extend((is_own || matched == Match::SetUp(entity)).then_some(entity));
        }
        Ok(Self {
            state,
            fixtures,
            placed,
            contents,
            survivors,
        })
    }
}

impl World {
    /// Replaces the world's entities with those of a whole-world [save](Self::save), and goes on
    /// from there: with the same handles now and later, the same waiting events, the same progress
    /// of tick sources, and the same frame count. No hook or query callback runs, except for
    /// queries that [ask](crate::vecs::Builder::announce_resume). What is left of an open frame is skipped.
    ///
    /// The world can be a new one or the one that was saved. It keeps its components, modules,
    /// queries and systems, and the scenes that own any; the save's are found among them by name.
    /// The entities that its set-up made keep their handles, and those marked
    /// [`DontSave`](crate::vecs::DontSave) are left alone.
    ///
    /// Time goes back: a handle to an entity that was destroyed after the save is alive again, and
    /// one to an entity made after the save will be given out again.
    ///
    /// # Errors
    /// While deferred or from a hook; if the save is damaged, is of a newer version or a subtree,
    /// or holds an unknown type or field; if the world lacks a scene that was set up with code; or if
    /// entities that set-up made cannot be told apart. The world is then as it was.
    pub fn resume(&mut self, save: &[u8]) -> Result<Resumed> {
        self.resume_with(save, LoadOptions::default())
    }

    /// [`resume`](Self::resume), with options.
    pub fn resume_with(&mut self, save: &[u8], options: LoadOptions) -> Result<Resumed> {
        self.require_at_rest()?;
        let (checksum, save) = (codec::checksum(save), Save::parse(save)?);
        self.register_own_types(&save);
        let plan = Plan::new(self, &save, checksum, options)?;
        let mut spared = plan.placed.matches.spared.clone();
        let spared_before: Vec<_> = self.occupants(&spared).collect();
        self.begin_resume(&spared);
        // A callback may have used a new type, made a query, or destroyed what was to stay.
        let is_valid = plan.fixtures == Fixtures::of(self)
            && spared_before.iter().all(|&entity| self.is_alive(entity));
        let plan = if is_valid {
            Ok(plan)
        } else {
            Plan::new(self, &save, checksum, options)
        };

        let mut told = Vec::new();
        let resumed = plan.map(|plan| {
            spared = plan.placed.matches.spared.clone();
            self.restore(plan, &mut told)
        });
        self.end_resume(resumed.is_ok().then_some(checksum), &told, &spared);
        resumed
    }
}
