//! The client that a person plays. Its settings come from the command line, or in a browser from the
//! page's address.

use arena::{client::ClientPlugin, protocol::DEFAULT_ADDRESS, window};
use bevy::app::AppExit;

fn main() -> AppExit {
    match settings() {
        Ok([url, name]) => window::app(ClientPlugin {
            url: url.unwrap_or_else(|| format!("ws://{DEFAULT_ADDRESS}")),
            name: name.unwrap_or_else(|| "Pilot".into()),
        })
        .run(),
        Err(error) => {
            eprintln!(
                "error: {error}\n\nusage: client [--server ws://{DEFAULT_ADDRESS}] [--name Pilot]"
            );
            AppExit::error()
        }
    }
}

/// The server and the name, from `--server` and `--name`.
#[cfg(not(target_family = "wasm"))]
fn settings() -> Result<[Option<String>; 2], String> {
    let mut args = pico_args::Arguments::from_env();
    let mut option = |name| args.opt_value_from_str(name).map_err(|it| it.to_string());
    let settings = [option("--server")?, option("--name")?];
    match args.finish().first() {
        Some(extra) => Err(format!("unexpected argument {extra:?}")),
        None => Ok(settings),
    }
}

/// The server and the name, from `?server=` and `&name=`.
#[cfg(target_family = "wasm")]
fn settings() -> Result<[Option<String>; 2], String> {
    let query = web_sys::window()
        .and_then(|window| window.location().search().ok())
        .and_then(|query| web_sys::UrlSearchParams::new_with_str(&query).ok())
        .ok_or("the page has no address")?;
    Ok([query.get("server"), query.get("name")])
}
