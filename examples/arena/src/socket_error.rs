//! Puts the transport's errors into words. Their own messages leave out the cause.

use std::{error::Error, iter};

use aeronet_websocket::{client::ClientError, session::SessionError};
use bevy::ecs::error::BevyError;

/// One line that has the error and what lies at the root of it.
pub fn describe(error: &BevyError) -> String {
    let cause = root_cause::<SessionError>(error).or_else(|| root_cause::<ClientError>(error));
    #[cfg(feature = "server")]
    let cause = cause.or_else(|| root_cause::<aeronet_websocket::server::ServerError>(error));

    // The lines after the first are a backtrace.
    let text = error.to_string();
    let summary = text.lines().next().unwrap_or_default();
    cause.map_or_else(|| summary.into(), |cause| format!("{summary}: {cause}"))
}

fn root_cause<E: Error + 'static>(error: &BevyError) -> Option<&dyn Error> {
    iter::successors(error.downcast_ref::<E>()?.source(), |&it| it.source()).last()
}
