//! Descriptions, diagnostics and spans.

use std::time::Duration;

use bevy_vecs::{
    prelude::*,
    vecs::{IsA, MultiTarget, Relationship},
};

use crate::support::*;

#[derive(Clone, Default)]
struct Likes;
impl Relationship for Likes {}

fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

fn pipeline() -> Box<vecs::World> {
    let mut world = vecs::World::new();
    let reap = world.system("Reap").phase(phase::PostUpdate);
    reap.update(|_: &Health| {}).exit(|_: &Health| {});
    world.system("Move").each(|_: &mut X| {});
    let save = world.system("Save").interval(STEP).rate(4).run(|_| {}).id();
    save.disable(&mut world);
    world.spawn_with((X(0.0), Health(1)));
    world.flush().unwrap();
    world
}

/// BRG-34
#[test]
fn the_pipeline_is_described_in_run_order() {
    assert_eq!(
        lines(&pipeline().describe_pipeline()),
        [
            "vecs::OnUpdate",
            "  Move  each                 1 member",
            "  Save  run                  every 4 x 0.25 s, disabled",
            "vecs::PostUpdate",
            "  Reap  update(Health) exit  1 event waiting",
        ]
    );
}

/// BRG-34, SYS-33
#[test]
fn the_description_has_the_times_of_the_systems_that_were_timed() {
    let mut world = pipeline();
    world.collect_stats(true);
    world.progress(Duration::ZERO, FRAME).unwrap();
    let longest = world.pipeline()[0].stats(&world).longest.as_secs_f64() * 1e3;
    let text = world.describe_pipeline();
    assert!(
        lines(&text)[1].contains(&format!("max {longest:.3} ms")),
        "{text}"
    );
    assert!(!lines(&text)[2].contains("ms"), "{text}");
}

/// BRG-34
#[test]
fn an_entity_is_described_with_its_components_edges_and_twin() {
    let mut app = app();
    let world = app.vecs();
    world.component::<Health>().inheritable();
    world.relationship::<Likes>().add::<MultiTarget>();
    let fighter = world.entity().name("fighter").set(Health(5)).id();
    let level = world.scene("Level");
    let ship = level.enter(world, |world| world.named("ship")).unwrap();
    world.edit(ship).set(X(0.0)).add_target::<IsA>(fighter);
    for name in ["a", "b"] {
        let friend = world.named(name);
        world.add_target::<Likes>(ship, friend);
    }
    for n in 0..10 {
        let part = world.spawn_child(ship, ());
        world.set_name(part, n.to_string());
    }
    world.request_twin(ship);
    app.update();
    let twin = app.twin(ship);
    assert_eq!(
        lines(&app.vecs().describe(ship)),
        [
            &format!("ship ({ship})"),
            "  scene: Level",
            &format!("  twin: {twin}"),
            "  components: Health (inherited), X",
            "  IsA -> fighter",
            "  Likes -> a, b",
            "  ChildOf <- 0, 1, 2, 3, 4, 5, 6, 7 and 2 more",
        ]
    );
    app.vecs().destroy(ship);
    assert_eq!(app.vecs().describe(ship), format!("{ship} is dead\n"));
}

/// BRG-34
#[test]
fn the_pipeline_is_drawn_in_boxes() {
    let world = pipeline();
    let [a, b, c] = ["Move", "Save", "Reap"].map(|name| world.find(name).unwrap().slot());
    let dot = format!(
        r#"digraph {{
  subgraph cluster_0 {{
    label="vecs::OnUpdate";
    e{a} [label="Move"];
    e{b} [label="Save"];
  }}
  subgraph cluster_1 {{
    label="vecs::PostUpdate";
    e{c} [label="Reap"];
  }}
  e{a} -> e{b};
  e{b} -> e{c};
}}
"#
    );
    assert_eq!(world.draw_pipeline(GraphFormat::Graphviz), dot);
    let mermaid = format!(
        r#"flowchart TD
  subgraph g0 ["vecs::OnUpdate"]
    e{a}["Move"]
    e{b}["Save"]
  end
  subgraph g1 ["vecs::PostUpdate"]
    e{c}["Reap"]
  end
  e{a} --> e{b}
  e{b} --> e{c}
"#
    );
    assert_eq!(world.draw_pipeline(GraphFormat::Mermaid), mermaid);
}

/// BRG-34
#[test]
fn the_games_relationships_are_drawn_with_names_escaped() {
    let mut world = pipeline();
    let (ship, gun) = (world.named(r#"the "A\B""#), world.named("<gun>"));
    world.set_parent(gun, ship);
    world.add_target::<Likes>(ship, gun);
    let (a, b) = (ship.slot(), gun.slot());
    let dot = format!(
        r#"digraph {{
  e{a} [label="the \"A\\B\""];
  e{b} [label="<gun>"];
  e{b} -> e{a} [label="ChildOf"];
  e{a} -> e{b} [label="Likes"];
}}
"#
    );
    assert_eq!(world.draw_relationships(GraphFormat::Graphviz), dot);
    let mermaid = format!(
        r##"flowchart TD
  e{a}["the #34;A\B#34;"]
  e{b}["#60;gun#62;"]
  e{b} -->|"ChildOf"| e{a}
  e{a} -->|"Likes"| e{b}
"##
    );
    assert_eq!(world.draw_relationships(GraphFormat::Mermaid), mermaid);
}

/// BRG-33
#[cfg(feature = "diagnostic")]
#[test]
fn diagnostics_report_each_frame() {
    use VecsDiagnosticsPlugin as Paths;

    let mut app = fixed_app();
    app.add_plugins(VecsDiagnosticsPlugin)
        .mirror::<Health>(Flow::ToBevy);
    let world = app.vecs();
    world.add_phase("Draw/Late");
    world.system("Move").run(|_| {});
    world.system("Draw").phase("Draw/Late").run(|_| {});
    let [first, ..] = [1, 2, 3].map(|n| world.spawn_with((Health(n),)));
    let entities = world.entity_count() as f64;
    app.update_by(STEP * 2);
    app.vecs().set(first, Health(4));
    app.vecs().spawn();
    app.update();

    let store = app.world().resource::<bevy_diagnostic::DiagnosticsStore>();
    let values = |path| Vec::from_iter(store.get(&path).unwrap().values().copied());
    assert_eq!(values(Paths::ENTITIES), [entities, entities + 1.0]);
    assert_eq!(values(Paths::TWINS), [3.0, 3.0]);
    assert_eq!(values(Paths::VALUES_SYNCED), [3.0, 1.0]);
    for path in [
        Paths::phase_time(phase::OnUpdate),
        Paths::phase_time("Draw/Late"),
    ] {
        assert!(matches!(*values(path), [busy, 0.0] if busy > 0.0));
    }
    assert!(store.get(&Paths::phase_time(phase::OnLoad)).is_none());
}

/// BRG-33
#[cfg(feature = "trace")]
#[test]
fn a_system_runs_inside_its_own_span_and_its_phases() {
    let mut app = app();
    app.vecs().system("Move").run(|_| bevy_log::info!("here"));
    let lines = logged(|| app.update());
    let spans = r#"vecs phase{name="vecs::OnUpdate"}:vecs system{name="Move"}"#;
    assert!(
        matches!(&*lines, [line] if line.contains(spans)),
        "{lines:?}"
    );
}

/// INS-16
#[test]
fn guards_can_be_asked_without_a_write() {
    let mut world = vecs::World::new();
    let [full, bare] = [world.spawn_with((Health(1),)), world.spawn()];
    let tell_kind =
        |_: &_, write: &vecs::Write| Err(vecs::Error::custom(format!("no {:?}", write.kind)));
    world.component::<Health>().guard::<()>(tell_kind);

    let key = vecs::Key::of::<Health>();
    for (answer, reason) in [
        (world.check_set(full, key), "no Change"),
        (world.check_set(bare, key), "no Add"),
        (world.check_set(vecs::Entity::DEAD, key), "no Add"),
        (world.check_remove(full, key), "no Remove"),
    ] {
        let refusal = answer.unwrap_err().to_string();
        assert!(refusal.contains(reason), "{refusal}");
    }
    world.check_remove(bare, key).unwrap();
    world.flush().unwrap();
}

/// INS-17
#[test]
fn a_panic_leaves_the_errors_of_the_closure_kept() {
    let mut world = vecs::World::new();
    let fail = |world: &mut vecs::World| {
        let ship = world.spawn();
        world.report_error(ship, vecs::Error::custom("too hot"));
        panic!("and then it broke");
    };
    let catch = std::panic::AssertUnwindSafe(|| world.catch_errors::<()>(fail));
    assert!(std::panic::catch_unwind(catch).is_err());
    assert!(world.flush().unwrap_err().to_string().contains("too hot"));
}

/// INS-17
#[test]
fn only_the_errors_of_the_closure_are_caught() {
    let mut world = vecs::World::new();
    let complain = |health: &Health| Err(vecs::Error::custom(format!("{health:?}")));
    world.component::<Health>().on_set(complain);
    let ship = world.spawn_with((Health(1),));

    let ((), caught) = world.catch_errors(|world| world.set(ship, Health(2)));
    for (errors, reason) in [(caught, "Health(2)"), (world.flush().err(), "Health(1)")] {
        let errors = errors.unwrap();
        assert_eq!(errors.total(), 1);
        assert!(errors.to_string().contains(reason), "{errors}");
    }
}
