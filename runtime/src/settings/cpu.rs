//! The settings of a CPU that need no compiling.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::abi::Sizes;
use crate::data::time::{DAY_MS, Moment};
use crate::data::{Micros, Offset};
use crate::machine::{ObClass, Repeat};

/// Recordings store this, so a change needs a new version there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CpuConfig {
    pub cycle_time: Micros,
    /// A scan takes no virtual time unless it waits, so only SFC 47 can overrun this.
    pub max_cycle_time: Micros,
    /// The flag byte that holds the clock memory.
    pub clock_byte: Option<u16>,
    /// OBs that the CPU treats as not loaded.
    pub disabled_obs: Vec<u16>,
    pub start_date: Moment,
    pub retentive: Retentive,
    pub interrupts: BTreeMap<u16, InterruptConfig>,
    /// How the CPU starts when it is switched on.
    #[serde(default)]
    pub restart: Restart,
}

impl Default for CpuConfig {
    fn default() -> Self {
        Self {
            cycle_time: Micros::from_millis(10),
            max_cycle_time: Micros::from_millis(150),
            clock_byte: None,
            disabled_obs: Vec::new(),
            start_date: Moment(3652 * DAY_MS),
            retentive: Retentive::default(),
            interrupts: BTreeMap::new(),
            restart: Restart::default(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Restart {
    /// Keeps the data blocks and the retentive flags, timers and counters.
    #[default]
    Warm,
    Cold,
}

/// How many flag bytes, timers and counters keep their values in a warm restart, each counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retentive {
    pub flags: u32,
    pub timers: u32,
    pub counters: u32,
}

impl Retentive {
    pub const NOTHING: Self = Self { flags: 0, timers: 0, counters: 0 };
}

impl Default for Retentive {
    /// As STEP 7 sets up a new CPU.
    fn default() -> Self {
        Self { flags: 16, timers: 0, counters: 8 }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Edge {
    #[default]
    Rising,
    Falling,
    Both,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InterruptConfig {
    pub priority: Option<u8>,
    /// For a cyclic interrupt.
    pub period: Option<Micros>,
    pub phase: Micros,
    /// For a time-of-day interrupt.
    pub calendar: Option<(Moment, Repeat)>,
    /// For a hardware interrupt: the input bit.
    pub trigger: Option<(Offset, Edge)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("a cycle time must be 1us to 24h")]
    CycleTime,
    #[error("a maximum cycle time must be more than 0")]
    MaxCycleTime,
    #[error("the start date must be in 1990 to 2089")]
    StartDate,
    #[error("clock byte MB {byte} is past the {flags} flag bytes")]
    ClockByte { byte: u16, flags: u32 },
    #[error("OB {0}: {1}")]
    Interrupt(u16, InterruptError),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InterruptError {
    #[error("only interrupt OBs have settings")]
    NoInterrupt,
    #[error("a priority must be 2 to 26")]
    Priority,
    #[error("only OB 30 to 38 have a period")]
    NotCyclic,
    #[error("a period must be 100us to 24h")]
    Period,
    #[error("a phase must be at most 24h")]
    Phase,
    #[error("only OB 10 to 17 have a start time, which must be in 1990 to 2089")]
    Start,
    #[error("only OB 40 to 47 have an input")]
    NotHardware,
    #[error("no such input")]
    Input,
}

impl ConfigError {
    /// The keys that lead to the setting in `stlc.toml`.
    pub fn path(self) -> Vec<String> {
        let key = match self {
            Self::CycleTime => "cycle-time",
            Self::MaxCycleTime => "max-cycle-time",
            Self::StartDate => "start-date",
            Self::ClockByte { .. } => "clock-byte",
            Self::Interrupt(ob, error) => {
                return vec!["ob".to_owned(), ob.to_string(), error.key().to_owned()];
            }
        };
        vec![key.to_owned()]
    }
}

impl InterruptError {
    fn key(self) -> &'static str {
        match self {
            Self::NoInterrupt => "",
            Self::Priority => "priority",
            Self::NotCyclic | Self::Period => "period",
            Self::Phase => "phase",
            Self::Start => "start",
            Self::NotHardware | Self::Input => "input",
        }
    }
}

fn broken<E>(rules: impl IntoIterator<Item = (bool, E)>) -> Vec<E> {
    rules.into_iter().filter(|(holds, _)| !holds).map(|(_, error)| error).collect()
}

impl CpuConfig {
    pub const CYCLE_TIMES: RangeInclusive<Micros> = Micros(1)..=Micros::DAY;

    /// All that a CPU of these sizes would refuse.
    pub fn errors(&self, sizes: &Sizes) -> Vec<ConfigError> {
        let mut errors = broken([
            (Self::CYCLE_TIMES.contains(&self.cycle_time), ConfigError::CycleTime),
            (self.max_cycle_time > Micros::ZERO, ConfigError::MaxCycleTime),
            (self.start_date.fits_date_and_time(), ConfigError::StartDate),
        ]);
        if let Some(byte) = self.clock_byte.filter(|&byte| u32::from(byte) >= sizes.flags) {
            errors.push(ConfigError::ClockByte { byte, flags: sizes.flags });
        }
        for (&ob, config) in &self.interrupts {
            let own = config.errors(ob, sizes);
            errors.extend(own.into_iter().map(|error| ConfigError::Interrupt(ob, error)));
        }
        errors
    }
}

impl InterruptConfig {
    fn errors(&self, ob: u16, sizes: &Sizes) -> Vec<InterruptError> {
        use InterruptError::*;
        let Some(class) = ObClass::of(ob) else { return vec![NoInterrupt] };
        let has_rhythm = self.period.is_some() || self.phase > Micros::ZERO;
        let can_start =
            |(start, _): (Moment, _)| class == ObClass::TimeOfDay && start.fits_date_and_time();
        broken([
            (self.priority.is_none_or(|priority| (2..=26).contains(&priority)), Priority),
            (!has_rhythm || class == ObClass::Cyclic, NotCyclic),
            (
                self.period.is_none_or(|period| (Micros(100)..=Micros::DAY).contains(&period)),
                Period,
            ),
            (self.phase <= Micros::DAY, Phase),
            (self.calendar.is_none_or(can_start), Start),
            (self.trigger.is_none() || class == ObClass::Hardware, NotHardware),
            (self.trigger.is_none_or(|(input, _)| input.byte() < sizes.input_terminals()), Input),
        ])
    }
}
