//! How well the scans keep time.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde_json::{Value, json};

/// Longer times count as this, in nanoseconds. So the histograms never grow.
const LONGEST: u64 = 3_600_000_000_000;

/// Times are in nanoseconds.
#[derive(Debug, Clone)]
pub struct Statistics {
    /// How late each scan started.
    pub jitter: Histogram<u64>,
    pub scan_time: Histogram<u64>,
    /// The scans that ended after the next one should have started.
    pub overruns: u64,
    /// The deadlines that passed with no scan of their own.
    pub skipped: u64,
}

impl Default for Statistics {
    fn default() -> Self {
        let histogram = Histogram::new_with_bounds(1, LONGEST, 2).expect("the bounds are valid");
        Self { jitter: histogram.clone(), scan_time: histogram, overruns: 0, skipped: 0 }
    }
}

impl Statistics {
    pub(crate) fn add_scan(&mut self, lateness: Duration, time: Duration, is_overrun: bool) {
        self.jitter.saturating_record(lateness.as_nanos() as u64);
        self.scan_time.saturating_record(time.as_nanos() as u64);
        self.overruns += u64::from(is_overrun);
    }

    pub fn to_json(&self) -> Value {
        let summary = |histogram: &Histogram<u64>| {
            let buckets = histogram
                .iter_log(128, 2.0)
                .map(|bucket| [bucket.value_iterated_to(), bucket.count_since_last_iteration()]);
            json!({
                "mean": histogram.mean().round(),
                "p50": histogram.value_at_quantile(0.5),
                "p99": histogram.value_at_quantile(0.99),
                "max": histogram.max(),
                "histogram": buckets.collect::<Vec<_>>(),
            })
        };
        json!({
            "overruns": self.overruns,
            "skipped": self.skipped,
            "jitter_ns": summary(&self.jitter),
            "scan_ns": summary(&self.scan_time),
        })
    }
}
