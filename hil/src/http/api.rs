//! The parts of the JSON API that only read. docs/serve.md describes it.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use stlc_runtime::{Mode, Program, SymbolTarget};

use crate::{Handle, Station};

const MESSAGES: usize = 50;

pub(super) fn io(program: &Program) -> Json {
    let tags = &program.image().tags;
    let symbols = tags.symbols.values().filter_map(|symbol| match symbol.target {
        SymbolTarget::Memory(address, _) => Some((address, symbol)),
        SymbolTarget::Block(_) | SymbolTarget::Constant(..) => None,
    });
    let symbols: BTreeMap<_, _> = symbols.collect();
    let entries = tags.io_tags().into_iter().zip(&tags.named_io).map(|(tag, address)| {
        let symbol = symbols.get(address);
        json!({
            "name": symbol.map_or(address.to_string(), |symbol| symbol.name.clone()),
            "tag": tag.name,
            "address": address.to_string(),
            "type": tag.ty.keyword(),
            "output": address.is_output(),
            "comment": symbol.map(|symbol| &symbol.comment),
        })
    });
    entries.collect()
}

pub(super) fn state(station: &Station) -> Json {
    let cpu = station.cpu();
    json!({
        "mode": if cpu.mode() == Mode::Run { "RUN" } else { "STOP" },
        "paused": station.is_paused,
        "scans": cpu.scans(),
        "time_us": cpu.scan_started_at(),
        "errors": cpu.error_tally().0,
    })
}

pub(super) fn status(handle: &Handle) -> Option<Json> {
    let (mut status, statistics) = handle.ask(|station| {
        let cpu = station.cpu();
        let (messages, _) = cpu.messages();
        let survived = cpu.survived_errors().map(|errors| format!("the run has {errors}"));
        let newest = messages.iter().rev().take(MESSAGES).map(ToString::to_string);
        let mut status = state(station);
        status["read_only"] = station.is_read_only.into();
        status["cycle_time_us"] = cpu.config().cycle_time.0.into();
        status["halt"] = station.halt.as_ref().map(ToString::to_string).into();
        status["forces"] = cpu.forces().map(|tag| tag.name.clone()).collect();
        status["messages"] = survived.into_iter().chain(newest).collect();
        (status, station.statistics.clone())
    })?;
    status["timing"] = statistics.to_json();
    Some(status)
}
