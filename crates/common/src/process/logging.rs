//! Logs, on standard error.

use std::io::IsTerminal;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::prelude::*;

use super::args::LogFormat;
use crate::printable;

/// Libraries log requests, replies and SQL, which hold credentials, so only our own crates are
/// heard at any level. Their errors reach the log through ours.
pub(super) fn init(controller: &str, format: LogFormat, level: LevelFilter) {
    let ours = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), level)
        .with_target(controller.replace('-', "_"), level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false);
    // A name or a message from a user must not start a new line, or steer the terminal.
    let fields = debug_fn(|line, field, value| {
        let value = printable(&format!("{value:?}"));
        match field.name() {
            "message" => write!(line, "{value}"),
            name => write!(line, "{name}={value}"),
        }
    });
    let lines = match format {
        LogFormat::Text => lines
            .fmt_fields(fields.delimited(" "))
            .with_ansi(std::io::stderr().is_terminal())
            .boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    // An error only means that logging is set up already.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(ours)
        .try_init();

    // A panic's message may quote the data that caused it.
    std::panic::set_hook(Box::new(|panic| match panic.location() {
        Some(place) => tracing::error!("panicked at {place}"),
        None => tracing::error!("panicked"),
    }));
}

/// The last line of a process that fails.
pub(super) fn fatal(message: &str) {
    if tracing::enabled!(tracing::Level::ERROR) {
        tracing::error!("{message}");
    } else {
        eprintln!("error: {}", printable(message));
    }
}
