//! Putting a compiled predicate into words, and saying why an entity matches it or not.

use super::Expr;
use crate::{
    ecs::World,
    storage::{ColumnId, Entity},
};

/// One term of a query's predicate, and how an entity fares against it. See
/// [`Query::explain`](crate::vecs::Query::explain).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The term, such as `!Shielded` or `target<ChildOf>(Ship)`. Its wording may change.
    pub term: String,
    /// Whether the entity satisfies the term.
    pub finding: Finding,
}

/// How an entity fares against one term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The entity satisfies the term.
    Holds,
    /// It does not. The cause completes a sentence about the entity: `lacks Health`.
    Fails(String),
    /// The term calls a [`test`](crate::vecs::test()), which may rely on an earlier term that fails.
    NotAsked,
}

impl Expr {
    pub fn terms(&self, world: &World) -> Vec<String> {
        self.map_terms(|term| term.text(world))
    }

    pub fn explain(&self, world: &World, entity: Entity) -> Vec<Verdict> {
        let mut has_failed = false;
        self.map_terms(|term| {
            let finding = if has_failed && term.calls_user_code() {
                Finding::NotAsked
            } else if term.matches(world, entity.slot()) {
                Finding::Holds
            } else {
                has_failed = true;
                Finding::Fails(term.cause(world, entity))
            };
            let term = term.text(world);
            Verdict { term, finding }
        })
    }

    /// Visits the operands of a conjunction in the order they are tested. Any other expression is
    /// its own only term.
    fn for_each_term(&self, visit: &mut dyn FnMut(&Self)) {
        match self {
            Self::All(operands) => operands.iter().for_each(|o| o.for_each_term(visit)),
            Self::Masks(masks) => {
                let required = masks.required().map(Self::Has);
                let excluded = masks.excluded().map(|c| Self::Not(Self::Has(c).into()));
                required.chain(excluded).for_each(|term| visit(&term));
            }
            term => visit(term),
        }
    }

    fn map_terms<T>(&self, mut map: impl FnMut(&Self) -> T) -> Vec<T> {
        let mut mapped = Vec::new();
        self.for_each_term(&mut |term| mapped.push(map(term)));
        mapped
    }

    /// The expression much as a program would write it.
    fn text(&self, world: &World) -> String {
        let name = |&column: &ColumnId| world.column_name(column);
        let names = |columns: &[ColumnId]| columns.iter().map(name).collect::<Vec<_>>().join(", ");
        let group = |operands: Vec<String>, operator, neutral: bool| match &operands[..] {
            [] => neutral.to_string(),
            [only] => only.clone(),
            _ => format!("({})", operands.join(operator)),
        };
        match self {
            Self::Has(column) => name(column),
            Self::Masks(_) | Self::All(_) => group(self.terms(world), " & ", true),
            Self::Any(any) => group(any.iter().map(|o| o.text(world)).collect(), " | ", false),
            Self::Not(inner) => format!("!{}", inner.text(world)),
            Self::Only(columns) => format!("only({})", names(columns)),
            Self::Target(column, inner, _) => {
                format!("target<{}>({})", name(column), inner.text(world))
            }
            Self::Source(column, inner) => {
                format!("source<{}>({})", name(column), inner.text(world))
            }
            Self::Test(_, watched) => format!("test({})", names(watched)),
            Self::InScene(scene) => format!("scene({})", world.label(scene.entity())),
        }
    }

    /// The fact about the entity that decides this expression, whether for or against. Operands
    /// are tested in the order of [`Self::matches`], so no test is called that it would spare.
    fn cause(&self, world: &World, entity: Entity) -> String {
        let holds = |expr: &Self| expr.matches(world, entity.slot());
        let verb = |if_so, if_not| if holds(self) { if_so } else { if_not };
        match self {
            Self::Has(column) => format!("{} {}", verb("has", "lacks"), world.column_name(*column)),
            Self::Not(inner) => inner.cause(world, entity),
            Self::Masks(_) | Self::All(_) if holds(self) => {
                all_of(self.map_terms(|term| term.cause(world, entity)), "exists")
            }
            Self::Masks(_) | Self::All(_) => {
                let mut first = None;
                self.for_each_term(&mut |term| {
                    if first.is_none() && !holds(term) {
                        first = Some(term.cause(world, entity));
                    }
                });
                first.unwrap_or_default()
            }
            Self::Any(operands) => match operands.iter().find(|operand| holds(operand)) {
                Some(operand) => operand.cause(world, entity),
                None => {
                    let causes = operands.iter().map(|operand| operand.cause(world, entity));
                    all_of(causes.collect(), "cannot match, as nothing does")
                }
            },
            Self::Only(wanted) => difference(world, entity, wanted),
            Self::Target(column, inner, _) => {
                let targets = world.targets_in(*column, entity);
                inner.cause_across(world, *column, "target", targets.collect())
            }
            Self::Source(column, inner) => {
                let sources = world.sources_in(*column, entity);
                inner.cause_across(world, *column, "source", sources.collect())
            }
            Self::Test(..) => format!("{} the test", verb("passes", "fails")),
            Self::InScene(_) => match world.scene_of(entity) {
                Some(scene) => format!("is in the scene {}", world.label(scene.entity())),
                None => "is in no scene".into(),
            },
        }
    }

    /// The cause at the far ends of an entity's edges: at one that matches, or else at the first.
    fn cause_across(
        &self,
        world: &World,
        relationship: ColumnId,
        role: &str,
        ends: Vec<Entity>,
    ) -> String {
        let name = world.column_name(relationship);
        let matching = ends.iter().find(|end| self.matches(world, end.slot()));
        let Some(&end) = matching.or(ends.first()) else {
            return format!("has no {name} {role}");
        };
        let (label, cause) = (world.label(end), self.cause(world, end));
        match (matching, ends.len()) {
            (None, count @ 2..) => {
                format!("has {count} {name} {role}s and none matches: {label} {cause}")
            }
            _ => format!("has the {name} {role} {label}, which {cause}"),
        }
    }
}

/// How the entity's components differ from those that an `only` wants.
fn difference(world: &World, entity: Entity, wanted: &[ColumnId]) -> String {
    let carried: Vec<_> = world.values.columns_at(entity.slot()).collect();
    let missing = wanted.iter().filter(|column| !carried.contains(column));
    let extra = carried.iter().filter(|column| !wanted.contains(column));
    let missing = missing.map(|&column| format!("lacks {}", world.column_name(column)));
    let extra = extra.map(|&column| format!("also has {}", world.column_name(column)));
    all_of(missing.chain(extra).collect(), "has just those components")
}

fn all_of(causes: Vec<String>, if_none: &str) -> String {
    if causes.is_empty() {
        if_none.into()
    } else {
        causes.join(" and ")
    }
}
