//! `POST /api/exchange`: writes, steps and reads in one request.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Map, Value as Json};
use stlc_runtime::data::{Area, Elementary, Type, Value};
use stlc_runtime::{Cpu, Mode, Restart, Tag};

use super::api::state;
use crate::station::SLICE;
use crate::{Change, ChangeError, Handle, Refusal, Station};

const MAX_STEPS: u32 = 100_000;
const MAX_READ_BYTES: u64 = 1 << 16;

#[derive(Debug, thiserror::Error)]
pub(super) enum ExchangeError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(
        "one request steps at most {MAX_STEPS} scans, and reads at most {MAX_READ_BYTES} bytes"
    )]
    TooLarge,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Switch {
    Run,
    Cold,
    Stop,
}

/// Its parts happen in this order.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Exchange {
    mode: Option<Switch>,
    release: Vec<String>,
    write: Map<String, Json>,
    force: Map<String, Json>,
    step: u32,
    paused: Option<bool>,
    read: Vec<String>,
}

/// What is left of an exchange once its changes have landed.
struct Rest {
    steps: Option<u32>,
    paused: Option<bool>,
    read: Vec<(String, Tag)>,
}

enum Progress {
    Done(Json),
    Pending(Rest),
}

/// A long step is many jobs, so that other clients are served meanwhile. `None` once the run has ended.
pub(super) fn perform(body: &[u8], handle: &Handle) -> Option<Result<Json, ExchangeError>> {
    let mut progress = match serde_json::from_slice::<Exchange>(body) {
        Ok(exchange) => handle.ask(|station| exchange.begin(station))?,
        Err(error) => Err(error.into()),
    };
    loop {
        match progress {
            Ok(Progress::Pending(rest)) => {
                progress = Ok(handle.ask(|station| rest.advance(station))?)
            }
            Ok(Progress::Done(reply)) => return Some(Ok(reply)),
            Err(error) => return Some(Err(error)),
        }
    }
}

impl Exchange {
    fn begin(mut self, station: &mut Station) -> Result<Progress, ExchangeError> {
        let cpu = station.cpu();
        let readable = |name: String| {
            let tag = cpu.program().image().tags.resolve(&name)?;
            cpu.read(&tag)?;
            Ok::<_, ChangeError>((name, tag))
        };
        let mut read = Vec::new();
        let mut bytes = 0;
        for name in std::mem::take(&mut self.read) {
            let (name, tag) = readable(name).map_err(Refusal::Invalid)?;
            bytes += u64::from(tag.bytes);
            if bytes > MAX_READ_BYTES {
                return Err(ExchangeError::TooLarge);
            }
            read.push((name, tag));
        }
        if self.step > MAX_STEPS {
            return Err(ExchangeError::TooLarge);
        }
        let rest =
            Rest { steps: Some(self.step).filter(|&steps| steps > 0), paused: self.paused, read };
        if station.is_read_only && (rest.steps.is_some() || rest.paused.is_some()) {
            return Err(Refusal::ReadOnly.into());
        }
        station.request(self.changes(cpu.mode()))?;
        Ok(rest.advance(station))
    }

    fn changes(self, mode: Mode) -> Vec<Change> {
        let switch = self.mode.and_then(|switch| match switch {
            Switch::Run => (mode == Mode::Stop).then_some(Change::Restart(Restart::Warm)),
            Switch::Cold => Some(Change::Restart(Restart::Cold)),
            Switch::Stop => Some(Change::Stop),
        });
        let literal = |value: Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let releases = self.release.into_iter().map(Change::Release);
        let writes =
            self.write.into_iter().map(|(tag, value)| Change::Set { tag, value: literal(value) });
        let forces =
            self.force.into_iter().map(|(tag, value)| Change::Force { tag, value: literal(value) });
        switch.into_iter().chain(releases).chain(writes).chain(forces).collect()
    }
}

impl Rest {
    fn advance(mut self, station: &mut Station) -> Progress {
        if let Some(steps) = &mut self.steps {
            station.is_paused = true;
            let stepped = station.step(*steps, Instant::now() + SLICE);
            *steps -= stepped.scans;
            if !stepped.is_done {
                return Progress::Pending(self);
            }
        }
        station.is_paused = self.paused.unwrap_or(station.is_paused);
        let values = self.read.into_iter().map(|(name, tag)| (name, value(&tag, station.cpu())));
        let mut reply = state(station);
        reply["values"] = Json::Object(values.collect());
        Progress::Done(reply)
    }
}

/// BOOLs and numbers as JSON's own, and all else as an STL literal. In STOP an output reads as its terminal does.
fn value(tag: &Tag, cpu: &Cpu) -> Json {
    use Elementary::*;
    let is_in_image = tag.place.address().is_some_and(|address| address.area == Area::Output);
    let value =
        if is_in_image && cpu.mode() == Mode::Stop { Ok(Value::Bits(0)) } else { cpu.read(tag) };
    let Ok(value) = value else { return Json::Null };
    match (tag.ty, value.number(tag.ty)) {
        (Type::Elementary(Bool), number) => (number != 0.0).into(),
        (Type::Elementary(Byte | Word | DWord | Int | DInt), number) => (number as i64).into(),
        // By way of the shortest text, so that 0.1 stays 0.1.
        (Type::Elementary(Real), number) if number.is_finite() => {
            tag.show(&value).parse().unwrap_or(number).into()
        }
        _ => tag.show(&value).into(),
    }
}
