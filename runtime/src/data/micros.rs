//! Time on a CPU's own clock.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::time::{format_duration, parse_duration};

/// A length of time, or the time since power-on, in microseconds. Its arithmetic saturates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Micros(pub u64);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a time such as 10ms, 1.5s or T#8h")]
pub struct NotATime(pub String);

impl Micros {
    pub const ZERO: Self = Self(0);
    pub const DAY: Self = Self::from_millis(86_400_000);
    pub const MAX: Self = Self(u64::MAX);

    pub const fn from_millis(milliseconds: u64) -> Self {
        Self(milliseconds.saturating_mul(1000))
    }

    /// Rounded down.
    pub const fn millis(self) -> u64 {
        self.0 / 1000
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// `None` for what is negative, absurdly long or no number.
    pub fn from_seconds(seconds: f64) -> Option<Self> {
        (0.0..1e12).contains(&seconds).then(|| Self((seconds * 1e6).round() as u64))
    }

    /// The first multiple of `period` that is later.
    pub fn next_on_grid(self, period: Self) -> Self {
        Self(self.0 - self.0 % period.0) + period
    }
}

impl Add for Micros {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Micros {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Micros {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl From<Micros> for Duration {
    fn from(time: Micros) -> Self {
        Self::from_micros(time.0)
    }
}

impl FromStr for Micros {
    type Err = NotATime;

    /// Reads `10ms` or `T#1s500ms`.
    fn from_str(text: &str) -> Result<Self, NotATime> {
        let is_prefix = |prefix: &str| {
            ["T", "TIME", "S5T"].iter().any(|known| known.eq_ignore_ascii_case(prefix.trim()))
        };
        let bare = match text.split_once('#') {
            Some((prefix, rest)) if is_prefix(prefix) => rest,
            _ => text,
        };
        let microseconds = parse_duration(bare).and_then(|time| time.try_into().ok());
        microseconds.map(Self).ok_or_else(|| NotATime(text.to_owned()))
    }
}

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format_duration(self.0.try_into().unwrap_or(i64::MAX)))
    }
}
