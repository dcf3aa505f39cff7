use std::collections::BTreeSet;

use super::{systems_by_phase, title};
use crate::vecs::{Entity, World};

/// A language for graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphFormat {
    /// Graphviz's DOT.
    Graphviz,
    /// A Mermaid flowchart.
    Mermaid,
}

pub(super) struct Graph<'w> {
    world: &'w World,
    /// The nodes, in boxes with a title or loose.
    groups: Vec<(Option<String>, Vec<Entity>)>,
    edges: Vec<(Entity, Entity, Option<String>)>,
}

pub(super) fn pipeline(world: &World) -> Graph<'_> {
    let boxed = systems_by_phase(world).into_iter();
    let groups = boxed.map(|(phase, run)| (Some(phase), run.iter().map(|s| s.entity()).collect()));
    let order = world.pipeline();
    let steps = order.windows(2);
    Graph {
        world,
        groups: groups.collect(),
        edges: steps
            .map(|s| (s[0].entity(), s[1].entity(), None))
            .collect(),
    }
}

pub(super) fn relationships(world: &World) -> Graph<'_> {
    let mut edges = Vec::new();
    for (column, name) in super::relationships(world) {
        let sources = world
            .values()
            .owners(column)
            .filter_map(|s| world.entity_at(s));
        for source in sources.filter(|&source| !world.is_infrastructure(source)) {
            let targets = world.targets_in(column, source);
            edges.extend(targets.map(|target| (source, target, Some(name.clone()))));
        }
    }
    let nodes: BTreeSet<_> = edges.iter().flat_map(|edge| [edge.0, edge.1]).collect();
    Graph {
        world,
        groups: vec![(None, nodes.into_iter().collect())],
        edges,
    }
}

impl Graph<'_> {
    pub fn render(&self, format: GraphFormat) -> String {
        let lines = match format {
            GraphFormat::Graphviz => self.graphviz(),
            GraphFormat::Mermaid => self.mermaid(),
        };
        lines.join("\n") + "\n"
    }

    fn graphviz(&self) -> Vec<String> {
        let label = |text: &str| {
            let text = text.replace('\\', r"\\").replace('"', r#"\""#);
            format!("label=\"{}\"", text.replace('\n', r"\n"))
        };
        let node = |&e: &Entity| format!("e{} [{}];", e.slot(), label(&title(self.world, e)));
        let mut lines = vec!["digraph {".into()];
        for (index, (heading, nodes)) in self.groups.iter().enumerate() {
            if let Some(heading) = heading {
                lines.push(format!("  subgraph cluster_{index} {{"));
                lines.push(format!("    {};", label(heading)));
                lines.extend(nodes.iter().map(|e| format!("    {}", node(e))));
                lines.push("  }".into());
            } else {
                lines.extend(nodes.iter().map(|e| format!("  {}", node(e))));
            }
        }
        for (from, to, name) in &self.edges {
            let name = name.as_ref().map(|name| format!(" [{}]", label(name)));
            let name = name.unwrap_or_default();
            lines.push(format!("  e{} -> e{}{name};", from.slot(), to.slot()));
        }
        lines.push("}".into());
        lines
    }

    fn mermaid(&self) -> Vec<String> {
        let quote = |text: &str| {
            let escape = |c| match c {
                '"' | '#' | '&' | '<' | '>' | '`' | '\n' => format!("#{};", u32::from(c)),
                _ => c.to_string(),
            };
            format!("\"{}\"", text.chars().map(escape).collect::<String>())
        };
        let node = |&e: &Entity| format!("e{}[{}]", e.slot(), quote(&title(self.world, e)));
        let mut lines = vec!["flowchart TD".into()];
        for (index, (heading, nodes)) in self.groups.iter().enumerate() {
            if let Some(heading) = heading {
                lines.push(format!("  subgraph g{index} [{}]", quote(heading)));
                lines.extend(nodes.iter().map(|e| format!("    {}", node(e))));
                lines.push("  end".into());
            } else {
                lines.extend(nodes.iter().map(|e| format!("  {}", node(e))));
            }
        }
        for (from, to, name) in &self.edges {
            let name = name.as_ref().map(|name| format!("|{}|", quote(name)));
            let name = name.unwrap_or_default();
            lines.push(format!("  e{} -->{name} e{}", from.slot(), to.slot()));
        }
        lines
    }
}
