//! Where the phases run in Bevy's frame.

use bevy_app::App;
use bevy_vecs::prelude::*;

use crate::support::*;

/// BRG-1
#[test]
fn the_plugin_runs_in_a_bare_app() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin);
    app.update();
    app.update();
    assert_eq!(app.vecs().frame(), 2);
}
