//! Takes from a script all that its goal does not need: tags, writes, time, and large values.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use stlc_runtime::data::Elementary;

use super::replay::Stage;
use super::script::{Script, Write};
use crate::effort::Spent;
use crate::search::Fields;

const PLAIN_REALS: [f32; 8] = [0.0, 1.0, -1.0, 10.0, 100.0, -100.0, 1_000.0, 100_000.0];

struct Shrinker<'a> {
    stage: Stage<'a>,
    fields: &'a Fields,
    goal: usize,
    script: Script,
}

/// The script reaches the goal in its last scan, and so does the result.
pub(super) fn shrink(script: Script, goal: usize, stage: Stage, fields: &Fields) -> Script {
    let mut shrinker = Shrinker { stage, fields, goal, script };
    let mut before = Script::default();
    while before != shrinker.script {
        before = shrinker.script.clone();
        if shrinker.pass().is_err() {
            break;
        }
    }
    shrinker.script
}

/// Halves, then quarters, and so on, each from the last to the first.
fn pieces(count: usize) -> impl Iterator<Item = Range<usize>> {
    let sizes =
        std::iter::successors(Some(count.max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
    sizes.flat_map(move |size| {
        (0..count).step_by(size).rev().map(move |start| start..count.min(start + size))
    })
}

impl Shrinker<'_> {
    fn pass(&mut self) -> Result<(), Spent> {
        self.attempt(|script| shorten_all(script, &waits(script), 1))?;
        self.drop_fields()?;
        self.drop_writes()?;
        self.set_at_start()?;
        self.shorten_waits()?;
        self.simplify_values()
    }

    /// Keeps the change if the goal is still reached, and tells whether it is.
    fn attempt(&mut self, change: impl FnOnce(&mut Script)) -> Result<bool, Spent> {
        let mut script = self.script.clone();
        change(&mut script);
        script.tidy(self.fields);
        if script == self.script {
            return Ok(true);
        }
        let (reached, _) = self.stage.play(&script, &[self.goal]);
        if let [(_, scans)] = reached[..] {
            self.script = script.until(scans);
        }
        self.stage.effort.spend(0).and(Ok(!reached.is_empty()))
    }

    fn drop_fields(&mut self) -> Result<(), Spent> {
        let fields: BTreeSet<usize> = self.script.writes.iter().map(|write| write.field).collect();
        let fields: Vec<usize> = fields.into_iter().collect();
        for piece in pieces(fields.len()) {
            self.attempt(|script| {
                script
                    .writes
                    .retain(|write| fields[piece.clone()].binary_search(&write.field).is_err())
            })?;
        }
        Ok(())
    }

    fn drop_writes(&mut self) -> Result<(), Spent> {
        let keys: Vec<(u64, usize)> =
            self.script.writes.iter().map(|write| (write.scan, write.field)).collect();
        for piece in pieces(keys.len()) {
            let dropped = &keys[piece];
            self.attempt(|script| {
                script
                    .writes
                    .retain(|write| dropped.binary_search(&(write.scan, write.field)).is_err())
            })?;
        }
        Ok(())
    }

    /// A tag that is written only once is best set before all else.
    fn set_at_start(&mut self) -> Result<(), Spent> {
        let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
        self.script.writes.iter().for_each(|write| *counts.entry(write.field).or_default() += 1);
        for (field, _) in counts.into_iter().filter(|&(_, count)| count == 1) {
            let is_it = |write: &&mut Write| write.field == field;
            self.attempt(|script| {
                script.writes.iter_mut().filter(is_it).for_each(|write| write.scan = 0)
            })?;
        }
        Ok(())
    }

    fn shorten_waits(&mut self) -> Result<(), Spent> {
        for piece in pieces(waits(&self.script).len()).filter(|piece| piece.len() > 1) {
            self.attempt(|script| {
                shorten_all(script, waits(script).get(piece).unwrap_or_default(), 1)
            })?;
        }
        for index in (0..waits(&self.script).len()).rev() {
            let Some(wait) = waits(&self.script).get(index).cloned() else { continue };
            let mut shorten = |scans| {
                self.attempt(|script| {
                    shorten_all(script, waits(script).get(index..=index).unwrap_or_default(), scans)
                })
            };
            // It is too short at the one, and long enough at the other.
            let (mut low, mut high) = (1, wait.end - wait.start);
            if shorten(0)? || shorten(1)? || high <= 2 || !shorten(high - 1)? {
                continue;
            }
            while high - low > 1 {
                let middle = low.midpoint(high);
                if shorten(middle)? { high = middle } else { low = middle }
            }
        }
        Ok(())
    }

    fn simplify_values(&mut self) -> Result<(), Spent> {
        for write in self.script.writes.clone() {
            let field = &self.fields.all[write.field];
            let mut set = |value| {
                let is_it = |own: &&mut Write| (own.scan, own.field) == (write.scan, write.field);
                self.attempt(|script| {
                    script.writes.iter_mut().filter(is_it).for_each(|own| own.value = value)
                })
            };
            if field.ty == Elementary::Real.into() {
                for plain in PLAIN_REALS.map(f32::to_bits) {
                    if set(plain)? {
                        break;
                    }
                }
                continue;
            }
            let mut value = write.value;
            if value > 1 && set(1)? {
                continue;
            }
            for bit in (0..field.bits.len())
                .rev()
                .filter(|bit| write.value > 1 && write.value >> bit & 1 != 0)
            {
                // The bits below make up for it, if it is a limit that has to be passed.
                for smaller in [value & !(1 << bit), value & !(1 << bit) | ((1 << bit) - 1)] {
                    if smaller < value && set(smaller)? {
                        value = smaller;
                    }
                }
            }
        }
        Ok(())
    }
}

/// From the start or a scan with writes to the next such scan.
fn waits(script: &Script) -> Vec<Range<u64>> {
    let mut scans: Vec<u64> =
        [0].into_iter().chain(script.writes.iter().map(|write| write.scan)).collect();
    scans.dedup();
    scans.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The script stays as long, since its goal may wait on something earlier.
fn shorten_all(script: &mut Script, waits: &[Range<u64>], most: u64) {
    let (mut waits, mut saved) = (waits.iter().peekable(), 0);
    for write in &mut script.writes {
        while let Some(wait) = waits.next_if(|wait| wait.end <= write.scan) {
            saved += (wait.end - wait.start).saturating_sub(most);
        }
        write.scan -= saved;
    }
}
