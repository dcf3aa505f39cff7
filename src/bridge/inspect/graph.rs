use std::collections::BTreeSet;

use self::GraphFormat::{Graphviz, Mermaid};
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
        let mut text = format.pick("digraph {\n", "flowchart TD\n").to_owned();
        for (index, (heading, nodes)) in self.groups.iter().enumerate() {
            let mut indent = "  ";
            if let Some(heading) = heading.as_ref().map(|heading| format.quote(heading)) {
                let cluster = format!("  subgraph cluster_{index} {{\n    label={heading};\n");
                text += &format.pick(cluster, format!("  subgraph g{index} [{heading}]\n"));
                indent = "    ";
            }
            for &node in nodes {
                let label = format.quote(&title(self.world, node));
                let label = format.pick(format!(" [label={label}];"), format!("[{label}]"));
                text += &format!("{indent}e{}{label}\n", node.slot());
            }
            text.extend(heading.is_some().then(|| format.pick("  }\n", "  end\n")));
        }
        for (from, to, name) in &self.edges {
            let (from, to) = (from.slot(), to.slot());
            text += &match (format, name.as_ref().map(|name| format.quote(name))) {
                (Graphviz, Some(name)) => format!("  e{from} -> e{to} [label={name}];\n"),
                (Graphviz, None) => format!("  e{from} -> e{to};\n"),
                (Mermaid, Some(name)) => format!("  e{from} -->|{name}| e{to}\n"),
                (Mermaid, None) => format!("  e{from} --> e{to}\n"),
            };
        }
        text + format.pick("}\n", "")
    }
}

impl GraphFormat {
    fn pick<T>(self, graphviz: T, mermaid: T) -> T {
        if self == Graphviz { graphviz } else { mermaid }
    }

    fn quote(self, text: &str) -> String {
        let escape = |c| match (self, c) {
            (Graphviz, '\\' | '"' | '\n') => c.escape_default().to_string(),
            (Mermaid, '"' | '#' | '&' | '<' | '>' | '`' | '\n') => format!("#{};", u32::from(c)),
            _ => c.to_string(),
        };
        format!("\"{}\"", text.chars().map(escape).collect::<String>())
    }
}
