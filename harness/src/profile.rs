//! Where a scan's statements and its time go.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use stlc_runtime::Cpu;
use stlc_runtime::image::{Image, OperationClass};

use crate::stimuli::Stimuli;
use crate::timing::Interruption;

/// At some 10,000 samples a second, a share of 1% is then good to a tenth of itself.
const SAMPLING_TIME: Duration = Duration::from_secs(1);

/// What a run executed. It is exact, and the same on every machine.
#[derive(Debug, Clone, Default)]
pub struct Workload {
    /// For each statement.
    pub runs: Vec<u64>,
    /// The number and the cost of the costliest scan.
    pub worst: (u64, f64),
    pub total_cost: f64,
}

/// Runs a CPU whose program was built to count.
pub fn count(
    cpu: &mut Cpu,
    stimuli: &Stimuli,
    scans: u64,
    cost: impl Fn(OperationClass) -> f64,
) -> Result<Workload, Interruption> {
    let costs: Vec<f64> =
        cpu.program().image().statements.iter().map(|statement| cost(statement.class)).collect();
    let (mut workload, mut player) =
        (Workload { runs: vec![0; costs.len()], ..Workload::default() }, stimuli.play(cpu));
    for scan in 0..scans {
        cpu.clear_counts();
        player.apply_repeating(cpu).map_err(Interruption::Input)?;
        cpu.scan()?;
        workload
            .runs
            .iter_mut()
            .zip(cpu.counts())
            .for_each(|(runs, count)| *runs += u64::from(count.runs));
        let cost: f64 =
            cpu.counts().zip(&costs).map(|(count, cost)| f64::from(count.runs) * cost).sum();
        workload.total_cost += cost;
        if cost > workload.worst.1 {
            workload.worst = (scan, cost);
        }
    }
    Ok(workload)
}

/// For each statement, the share of the time for which it was the last mark. The rest is the runtime's.
/// The same scans run again and again on copies of the CPU, whose program was built with marks.
pub fn sample(cpu: &Cpu, stimuli: &Stimuli, scans: u64) -> Result<Vec<f64>, Interruption> {
    let (started, mut samples) =
        (Instant::now(), vec![0u64; cpu.program().image().statements.len() + 1]);
    while started.elapsed() < SAMPLING_TIME {
        let (mut cpu, mut player) = (cpu.clone(), stimuli.play(cpu));
        let mark = cpu.lend_mark();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while let Some(mark) = mark.read() {
                    samples.get_mut(mark as usize).into_iter().for_each(|count| *count += 1);
                    std::thread::sleep(Duration::from_micros(50));
                }
            });
            (0..scans).try_for_each(move |_| {
                player.apply_repeating(&mut cpu).map_err(Interruption::Input)?;
                Ok::<_, Interruption>(cpu.scan()?)
            })
        })?;
    }
    let total = samples.iter().sum::<u64>().max(1) as f64;
    Ok(samples[1..].iter().map(|&count| count as f64 / total).collect())
}

/// One network, or a whole block. It leaves out the blocks that it calls.
#[derive(Debug, Clone, Copy, Default)]
pub struct Part {
    /// Its first statement.
    pub statement: u32,
    pub runs: u64,
    pub share: f64,
}

/// By the index of the block, and then by the network's number. `None` is the whole block.
pub fn parts(
    image: &Image,
    workload: &Workload,
    shares: &[f64],
) -> BTreeMap<(u32, Option<u32>), Part> {
    let mut parts = BTreeMap::new();
    for ((statement, index), &runs) in image.statements.iter().zip(0..).zip(&workload.runs) {
        for network in [None, Some(statement.network)] {
            let part = parts
                .entry((image.line_of(index).block, network))
                .or_insert(Part { statement: index, ..Part::default() });
            part.runs += runs;
            part.share += shares.get(index as usize).unwrap_or(&0.0);
        }
    }
    parts.retain(|_, part| part.runs > 0);
    parts
}
