//! The encodings of S5TIME, DATE and DATE_AND_TIME, and the spelling of durations.

use jiff::Timestamp;
use jiff::civil::{self, DateTime};
use jiff::tz::Offset;

use super::bcd;

pub const DAY_MS: i64 = 86_400_000;
/// The four time bases of an S5 timer.
pub const S5_BASES_MS: [u32; 4] = [10, 100, 1_000, 10_000];
/// DATE counts days from here.
const EPOCH: DateTime = civil::datetime(1990, 1, 1, 0, 0, 0, 0);
const EPOCH_UNIX_MS: i64 = 7_305 * DAY_MS;
const UNITS_US: [(&str, i64); 6] = [
    ("d", DAY_MS * 1000),
    ("h", 3_600_000_000),
    ("m", 60_000_000),
    ("s", 1_000_000),
    ("ms", 1000),
    ("us", 1),
];

/// Takes the finest base that fits, and rounds down. `None` above 9990 s.
pub fn encode_s5time(ms: u32) -> Option<u32> {
    let base = S5_BASES_MS.iter().position(|base| ms / base <= 999)?;
    (ms <= 9_990_000).then(|| (base as u32) << 12 | bcd::encode(ms / S5_BASES_MS[base]))
}

/// In milliseconds. `None` if a digit is not BCD.
pub fn decode_s5time(word: u32) -> Option<u32> {
    Some(bcd::decode(word & 0xFFF)? * S5_BASES_MS[word as usize >> 12 & 3])
}

/// Reads `1h30m`, `0.5s`, `-2s_400ms` or `250us` as microseconds.
pub fn parse_duration(text: &str) -> Option<i64> {
    let text = text.replace(['_', ' '], "").to_ascii_lowercase();
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let mut units = UNITS_US.iter();
    let mut total: i64 = 0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c: char| c.is_ascii_alphabetic())?);
        let (unit, tail) =
            tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
        let &(_, scale) = units.find(|(name, _)| *name == unit)?;
        total = total.checked_add(scale_decimal(number, scale)?)?;
        if tail.is_empty() {
            return Some(sign * total);
        }
        rest = tail;
    }
}

/// `number` times `scale`, rounded down, with no floating point to blur it.
pub(super) fn scale_decimal(number: &str, scale: i64) -> Option<i64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 =
        format!("{whole}{fraction}").parse().ok().filter(|_| !number.starts_with('+'))?;
    let divisor = 10i128.checked_pow(fraction.len() as u32)?;
    (i128::from(digits) * i128::from(scale) / divisor).try_into().ok()
}

/// Writes microseconds as `1h30m` or `250us`.
pub fn format_duration(microseconds: i64) -> String {
    let mut text = if microseconds < 0 { "-" } else { "" }.to_owned();
    let mut rest = microseconds.unsigned_abs();
    for (unit, scale) in UNITS_US {
        let count = rest / scale.unsigned_abs();
        if count > 0 || microseconds == 0 && unit == "ms" {
            text += &format!("{count}{unit}");
        }
        rest %= scale.unsigned_abs();
    }
    text
}

/// A date and time of day, in milliseconds since the start of 1990.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Moment(pub i64);

impl Moment {
    /// The start of 2090, where DATE_AND_TIME's two-digit year runs out.
    pub const END: Self = Self(36_525 * DAY_MS);

    pub fn from_date(year: i16, month: i8, day: i8) -> Option<Self> {
        civil::Date::new(year, month, day).ok().map(|date| Self::from_civil(date.into()))
    }

    pub fn from_civil(civil: DateTime) -> Self {
        Self(civil.duration_since(EPOCH).as_millis() as i64)
    }

    pub fn civil(self) -> DateTime {
        // Much faster than adding to a civil time, and each scan's start information needs it.
        Timestamp::from_millisecond(self.0.saturating_add(EPOCH_UNIX_MS))
            .map_or(if self.0 < 0 { DateTime::MIN } else { DateTime::MAX }, |timestamp| {
                Offset::UTC.to_datetime(timestamp)
            })
    }

    pub fn days(self) -> i64 {
        self.0.div_euclid(DAY_MS)
    }

    pub fn time_of_day_ms(self) -> i64 {
        self.0.rem_euclid(DAY_MS)
    }

    /// 1 is Sunday. 1990 began on a Monday.
    pub fn weekday(self) -> u32 {
        (self.days() + 1).rem_euclid(7) as u32 + 1
    }

    pub fn fits_date_and_time(self) -> bool {
        (0..Self::END.0).contains(&self.0)
    }

    /// As DATE_AND_TIME.
    pub fn to_bytes(self) -> [u8; 8] {
        let at = self.civil();
        let fields =
            [(at.year() % 100) as i8, at.month(), at.day(), at.hour(), at.minute(), at.second()];
        let mut bytes = [0; 8];
        for (byte, field) in bytes.iter_mut().zip(fields) {
            *byte = (field as u8 / 10) << 4 | (field as u8 % 10);
        }
        let ms = at.millisecond() as u32;
        let tail = (ms / 100) << 12 | (ms / 10 % 10) << 8 | (ms % 10) << 4 | self.weekday();
        bytes[6..].copy_from_slice(&(tail as u16).to_be_bytes());
        bytes
    }

    /// `None` if the bytes are no valid DATE_AND_TIME. The weekday is ignored.
    pub fn from_bytes(bytes: [u8; 8]) -> Option<Self> {
        let field = |index: usize| bcd::decode(bytes[index].into()).map(|value| value as i8);
        let year = i16::from(field(0)?);
        let year = year + if year < 90 { 2000 } else { 1900 };
        let ms = bcd::decode(u32::from(u16::from_be_bytes([bytes[6], bytes[7]])) >> 4)?;
        let nanoseconds = ms as i32 * 1_000_000;
        let civil =
            DateTime::new(year, field(1)?, field(2)?, field(3)?, field(4)?, field(5)?, nanoseconds);
        civil.ok().map(Self::from_civil)
    }
}
