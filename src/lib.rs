//! A reactive ECS that runs inside a Bevy app.
