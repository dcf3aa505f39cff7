//! Tab shows the vecs pipeline, with the time that each system takes.

use std::time::Duration;

use bevy::{
    input::common_conditions::input_just_pressed, sprite::Anchor, time::common_conditions::on_timer,
};

use super::{
    prelude::*,
    stage::{BRIGHT, label},
};

const REFRESH: Duration = Duration::from_millis(500);

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Overlay {
    #[default]
    Hidden,
    Shown,
}

#[derive(Component)]
struct Table;

pub fn plugin(app: &mut App) {
    app.init_state::<Overlay>()
        .add_systems(OnEnter(Overlay::Shown), (open, refresh).chain())
        .add_systems(Startup, |mut world: ResMut<VecsWorld>| {
            world.collect_stats(true);
        })
        .add_systems(Update, toggle.run_if(input_just_pressed(KeyCode::Tab)))
        .add_systems(Update, refresh.run_if(on_timer(REFRESH)));
}

fn toggle(overlay: Res<State<Overlay>>, mut next: ResMut<NextState<Overlay>>) {
    next.set(match overlay.get() {
        Overlay::Hidden => Overlay::Shown,
        Overlay::Shown => Overlay::Hidden,
    });
}

fn open(mut commands: Commands) {
    // Anchored by its corner, the table does not jump when a line gets longer.
    let mut table = commands.spawn(label("", 14.0, BRIGHT, Anchor::TOP_LEFT, 0.0));
    let corner = Transform::from_xyz(-330.0, 310.0, 1.0);
    table.insert((Table, corner, DespawnOnExit(Overlay::Shown)));
}

fn refresh(world: Res<VecsWorld>, mut table: Single<&mut Text2d, With<Table>>) {
    table.0 = world.describe_pipeline();
}
