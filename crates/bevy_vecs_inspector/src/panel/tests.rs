mod screen;

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_egui::egui::vec2;
use bevy_reflect::Reflect;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_vecs::{prelude::*, vecs::ReflectVecsComponent};

use self::screen::Screen;
use super::VecsPanel;

#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Hull(u32);

#[derive(Clone, Default, Reflect)]
#[reflect(VecsComponent)]
struct Aim(vecs::Entity);

struct Docked;

#[derive(Default)]
struct Updates(u32);

fn rules(world: &mut vecs::World) {
    let patrol = world.system("Patrol").without(has::<Docked>());
    patrol.each(|_: &Hull| {});
    let count = |world: &mut vecs::World, entity, _: &Hull| {
        world.ensure(entity, |updates: &mut Updates| updates.0 += 1);
    };
    world.system("Count").update(count);
    let ship = world.entity().name("ship").set(Hull(10)).id();
    let boat = world.entity().name("boat").set(Hull(3));
    boat.set(Docked).set(Aim(ship)).child_of(ship);
}

fn app(plugin: VecsPlugin) -> App {
    let mut app = App::new();
    app.add_plugins(plugin.panic_on_error())
        .register_type::<(Hull, Aim)>()
        .mirror::<Hull>(Flow::ToBevy)
        .add_vecs_module(rules);
    app
}

fn game() -> Screen {
    Screen::new(app(VecsPlugin))
}

/// INS-11
#[test]
fn the_tree_unfolds_and_is_searched_by_name_and_component() {
    let mut screen = game();
    assert!(screen.shows("ship") && !screen.shows("boat") && !screen.shows("Patrol"));
    screen.click("⏵");
    assert!(screen.place("boat").left() > screen.place("ship").left());

    screen.click("Name or component");
    screen.type_text("dock");
    assert!(screen.shows("boat") && !screen.shows("ship"));
    screen.type_text(" SHI");
    assert!(!screen.shows("boat") && !screen.shows("ship"));
}

/// INS-11
#[test]
fn edges_and_handles_are_links() {
    let mut screen = game();
    screen.click("ship");
    screen.click("Edges");
    screen.click("boat");
    assert!(screen.shows("ChildOf targets (1)"));

    screen.click("Components");
    let ship = screen.world().find("ship").unwrap();
    screen.click(&ship.to_string());
    assert!(screen.shows("10") && !screen.shows("3"));
}

/// INS-12
#[test]
fn an_edit_is_announced_once_and_reaches_the_twin_unless_a_guard_refuses() {
    let mut screen = game();
    let ship = screen.world().find("ship").unwrap();
    screen.click("ship");
    assert!(!screen.world().has::<Updates>(ship));
    screen.click("10");
    screen.enter_text("7");

    assert_eq!(screen.world().get::<Updates>(ship).unwrap().0, 1);
    let twin = screen.world().twin(ship).unwrap();
    assert_eq!(screen.app.world().get(twin), Some(&Hull(7)));

    let hull = screen.world().component::<Hull>();
    hull.guard::<Hull>(|_, _| Err(vecs::Error::custom("it is sealed")));
    screen.click("7");
    screen.type_text("8");
    assert!(
        screen
            .texts()
            .any(|t| t.starts_with("Refused: it is sealed"))
    );
    assert_eq!(screen.world().get(ship), Some(&Hull(7)));
}

/// INS-12
#[test]
fn what_an_edit_sets_off_is_shown_if_it_fails() {
    let mut screen = game();
    let stall = |_: &Hull| -> vecs::Result { Err(vecs::Error::custom("it stalls")) };
    screen.world().component::<Hull>().on_set(stall);
    screen.click("ship");
    screen.click("10");
    screen.enter_text("7");
    assert!(
        screen
            .texts()
            .any(|text| text.starts_with("Done, but") && text.contains("it stalls"))
    );
}

/// INS-12, INS-19
#[test]
fn no_component_is_offered_that_would_be_refused_or_would_break_saves() {
    #[derive(Clone, Default, Reflect)]
    #[reflect(VecsComponent)]
    struct Score;
    #[derive(Clone, Default, Reflect)]
    #[reflect(VecsComponent)]
    struct Glow;
    #[derive(Clone, Default, Reflect, serde::Serialize, serde::Deserialize)]
    #[reflect(VecsComponent)]
    struct Cargo;

    let mut app = App::new();
    app.add_plugins(VecsPlugin)
        .register_type::<(Score, Glow, Cargo, Hull)>();
    let mut screen = Screen::new(app);
    let world = screen.world();
    world.component::<Score>().singleton().dont_snapshot();
    world.component::<Glow>().dont_snapshot();
    let ship = world.named("ship");
    screen.settle();
    screen.click("ship");
    screen.click("Add a component");
    let offers = |screen: &mut Screen| {
        screen.settle();
        ["Glow", "Cargo", "Hull"].map(|name| screen.shows(name))
    };
    assert_eq!(offers(&mut screen), [true; 3]);
    // Only the global's row in the tree names the singleton.
    assert_eq!(screen.texts().filter(|&text| text == "Score").count(), 1);

    screen.world().component::<Cargo>().saveable("Cargo");
    assert_eq!(offers(&mut screen), [true, true, false]);
    screen.world().set(ship, DontSave);
    assert_eq!(offers(&mut screen), [true; 3]);

    // A game that holds an undeclared type already has saves that skip those, or none.
    screen.world().remove::<DontSave>(ship);
    screen.world().spawn_with((Docked,));
    assert_eq!(offers(&mut screen), [true; 3]);
}

/// INS-11
#[test]
fn the_pick_is_dropped_when_a_resume_gives_its_handle_to_another_entity() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin);
    let mut screen = Screen::new(app);
    let saved = screen.world().save(vecs::SaveFormat::Binary).unwrap();
    let ship = screen.world().named("ship");
    screen.settle();
    screen.click("ship");
    assert!(!screen.shows("Pick an entity."));

    screen.world().resume(saved.bytes()).unwrap();
    assert_eq!(screen.world().named("rock"), ship);
    screen.settle();
    assert!(screen.shows("Pick an entity."));
}

/// INS-14
#[test]
fn the_panel_and_the_game_each_have_their_own_say_in_the_timing_of_systems() {
    for wanted in [true, false] {
        let mut screen = game();
        screen.world().collect_stats(wanted);
        assert!(screen.world().collects_stats());
        screen.app.world_mut().resource_mut::<VecsPanel>().is_open = false;
        screen.app.update();
        assert_eq!(screen.world().collects_stats(), wanted);
    }
}

/// INS-12
#[test]
fn looking_at_a_value_writes_nothing() {
    #[derive(Clone, Default, Reflect)]
    #[reflect(VecsComponent)]
    struct Odd {
        nan: f32,
        endless: f64,
        huge: u64,
        long: Vec<u8>,
    }
    static WRITES: AtomicUsize = AtomicUsize::new(0);

    let mut screen = game();
    screen.app.register_type::<Odd>();
    let world = screen.world();
    world.entity().name("odd").set(Odd {
        nan: f32::NAN,
        endless: f64::INFINITY,
        huge: u64::MAX - 1,
        long: vec![0; 5000],
    });
    (world.component::<Odd>()).on_set(|_: &Odd| _ = WRITES.fetch_add(1, Relaxed));
    screen.settle();
    screen.click("odd");
    assert!(screen.shows("5000 items"));
    assert_eq!(WRITES.load(Relaxed), 0);
}

/// INS-11
#[test]
fn the_failing_term_is_shown_for_the_picked_entity() {
    let mut screen = game();
    screen.click("⏵");
    screen.click("boat");
    screen.click("Systems");
    assert!(screen.shows("!Docked"));
    screen.click("Patrol");
    assert!(screen.shows("is not a member") && screen.shows("It has Docked."));
    assert!(screen.shows("Members (1)"));
}

/// INS-13
#[test]
fn a_system_is_switched_off_and_its_inbox_is_listed() {
    let mut screen = game();
    screen.click("Pause");
    let ship = screen.world().find("ship").unwrap();
    screen.world().set(ship, Hull(1));
    screen.click("Pipeline");
    let switch = screen.place("Count").left_center() - vec2(22.0, 0.0);
    screen.click("Count");
    assert!(screen.shows("Waiting events (1)") && screen.shows("update(Hull)"));

    let count = screen.world().pipeline()[1];
    screen.click_at(switch);
    assert!(!count.is_enabled(screen.world()));
    screen.click_at(switch);
    assert!(count.is_enabled(screen.world()));
}

/// INS-13
#[test]
fn a_step_is_one_frame_at_any_rate_of_fixed_steps_and_closing_ends_the_pause() {
    let step = Duration::from_millis(20);
    let split = VecsPlugin.fixed_step().per_frame_from(phase::PreStore);
    for (plugin, frame) in [
        (VecsPlugin, step),
        (VecsPlugin.fixed_step(), step * 4),
        (VecsPlugin.fixed_step(), step / 4),
        (split.clone(), step * 4),
        (split, step / 4),
    ] {
        let mut app = app(plugin);
        app.add_plugins(TimePlugin)
            .insert_resource(TimeUpdateStrategy::ManualDuration(frame))
            .insert_resource(Time::<Fixed>::from_duration(step));
        let mut screen = Screen::new(app);
        let patrol = screen.world().pipeline()[0];
        screen.click("Pause");
        let paused_at = patrol.stats(screen.world()).runs;
        for steps in 0..5 {
            screen.settle();
            assert_eq!(patrol.stats(screen.world()).runs, paused_at + steps);
            screen.click("Step");
        }
        screen.settle();

        let frames = screen.world().frame();
        screen.app.world_mut().resource_mut::<VecsPanel>().is_open = false;
        (0..8).for_each(|_| screen.app.update());
        assert!(screen.world().frame() > frames + 1);
        assert!(!screen.world().collects_stats());
    }
}

/// INS-14
#[test]
fn only_the_rows_in_sight_are_drawn_of_100_000() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin);
    let mut screen = Screen::new(app);
    let world = screen.world();
    let watch = world.system("Watch").enter(|_: &Hull| {}).id();
    let hub = world.named("hub");
    let crowd = world.spawn_batch((0..100_000).map(|_| (Hull(1),)));
    (crowd.iter()).for_each(|&entity| world.set_parent(entity, hub));
    let last = *crowd.iter().max().unwrap();
    world.set(hub, Aim(last));
    // The events must go on waiting, so no frame may run.
    screen.app.register_type::<Aim>().run_vecs_if(|| false);
    screen.world().flush().unwrap();
    screen.settle();

    // A widget that is out of sight paints nothing, but egui still records where it is.
    let assert_few_rows = |screen: &Screen| {
        assert!(
            (20..400).contains(&screen.widget_count()),
            "{}",
            screen.widget_count()
        );
    };
    screen.click("⏵");
    assert!(screen.shows(&crowd[0].to_string()) && !screen.shows(&last.to_string()));
    assert_few_rows(&screen);

    screen.click("hub");
    screen.click("Edges");
    assert!(screen.shows("ChildOf sources (100000)"));
    assert_few_rows(&screen);

    screen.click("Components");
    screen.click(&last.to_string());
    let as_row_and_heading = screen.texts().filter(|&text| text == last.to_string());
    assert_eq!(as_row_and_heading.count(), 2);
    // The tree has scrolled away from the hub, which is left only as the link to the parent.
    assert_eq!(screen.texts().filter(|&text| text == "hub").count(), 1);
    assert!(!screen.shows(&crowd[0].to_string()));
    assert_few_rows(&screen);

    screen.click("Pipeline");
    screen.click("Watch");
    assert_eq!(watch.inbox_len(screen.world()), 100_000);
    assert!(screen.shows("Members (100000)") && screen.shows("Waiting events (100000)"));
    assert_few_rows(&screen);
}
