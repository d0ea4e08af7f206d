//! What a benchmark has measured. `bench --json` prints these, and a baseline is read from that.

use serde::{Deserialize, Serialize};
use stlc_runtime::SurvivedErrors;

#[derive(Debug, Clone, Serialize)]
pub struct Figures {
    pub scans: u64,
    pub compile_ms: f64,
    pub scan_ns: ScanTimes,
    pub slowest_scan: u64,
    pub clock_cost_ns: u128,
    pub times_real_time: f64,
    pub survived_errors: u64,
    #[serde(skip)]
    pub survived: Option<SurvivedErrors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statements: Option<Work>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate_ns: Option<Estimate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Vec<Part>>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct ScanTimes {
    pub mean: f64,
    pub p50: u128,
    pub p99: u128,
    #[serde(rename = "p99.9")]
    pub p999: u128,
    pub max: u128,
}

/// The cost of a scan: in statements, or as a real CPU's cycle time.
#[derive(Debug, Clone, Serialize)]
pub struct Work {
    pub mean: f64,
    pub max: f64,
    pub max_scan: u64,
    /// Of OB 1's longest path.
    pub bound: f64,
    /// The loops and recursive calls that the bound counts only once.
    pub unbounded: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Estimate {
    #[serde(flatten)]
    pub work: Work,
    pub cpu: String,
}

/// A network, or a whole block, in one scan.
#[derive(Debug, Clone, Serialize)]
pub struct Part {
    pub block: String,
    pub network: Option<u32>,
    pub file: String,
    pub line: u32,
    pub statements: f64,
    /// Only native code is sampled.
    pub ns: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Time,
    Statements,
}

impl Metric {
    /// Its place in the JSON.
    pub fn key(self) -> &'static str {
        if self == Self::Time { "scan_ns/mean" } else { "statements/mean" }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it is of {baseline} scans, and this run of {now}")]
    OtherLength { baseline: u64, now: u64 },
    #[error("it has no {}", .0.key())]
    Missing(Metric),
}

#[derive(Deserialize)]
struct Mean {
    mean: f64,
}

#[derive(Deserialize)]
struct Earlier {
    scans: u64,
    scan_ns: Option<Mean>,
    statements: Option<Mean>,
}

pub(super) fn read_baseline(text: &str, metric: Metric, scans: u64) -> Result<f64, BaselineError> {
    let earlier: Earlier = serde_json::from_str(text)?;
    if earlier.scans != scans {
        return Err(BaselineError::OtherLength { baseline: earlier.scans, now: scans });
    }
    let figure = if metric == Metric::Time { earlier.scan_ns } else { earlier.statements };
    figure.map(|figure| figure.mean).ok_or(BaselineError::Missing(metric))
}
