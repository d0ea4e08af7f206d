//! Asks the solver what can happen: whether a path can be taken, and which values a pointer can have.

use super::Encoder;
use super::value::Value;
use crate::circuit::{Bits, Lit, Node, constant, number_in, resized};
use crate::effort::{MILLISECOND, Spent};
use crate::solver::Solver;

/// A pointer with more values is followed only near where it starts.
pub(super) const MOST_CASES: usize = 2_100;
/// How far below and above that is, in bytes.
const NEAR_BYTES: [u64; 2] = [64, 256];

/// A value, and when it is that.
pub(super) type Case = (Lit, u128);

impl Encoder<'_> {
    /// From now on, what happens where this holds is of no interest.
    pub(super) fn exclude(&mut self, condition: Lit) {
        if condition != Lit::FALSE {
            self.excluded.push(condition);
        }
    }

    /// In doubt, it is.
    pub(super) fn is_possible(&mut self, condition: Lit) -> bool {
        let circuit = &*self.circuit;
        if condition == Lit::FALSE {
            return false;
        }
        if circuit.usual(condition) && !self.excluded.iter().any(|&lit| circuit.usual(lit)) {
            return true;
        }
        let (solver, known) = &mut self.paths;
        self.excluded[*known..].iter().for_each(|&lit| solver.require(circuit, !lit));
        *known = self.excluded.len();
        self.effort
            .within(20 * MILLISECOND, || solver.can_hold(circuit, &[condition]))
            .unwrap_or(true)
    }

    pub(super) fn values_of(&mut self, value: &Value, under: Lit) -> Vec<(Lit, u32)> {
        match value {
            Value::Known(number) => vec![(Lit::TRUE, *number)],
            _ => {
                let cases = self.cases(&value.bits(), under, 1, MOST_CASES);
                cases.into_iter().map(|(when, number)| (when, number as u32)).collect()
            }
        }
    }

    /// The values that the bits can have. Their lowest 32 are an address, which counts `per_byte` for each byte.
    pub(super) fn cases(
        &mut self,
        bits: &[Lit],
        under: Lit,
        per_byte: u64,
        most: usize,
    ) -> Vec<Case> {
        if bits.iter().all(|bit| bit.known().is_some()) {
            return vec![(Lit::TRUE, self.usual_value(bits))];
        }
        let key = (bits.to_vec(), under, self.excluded.len());
        if let Some(known) = self.known_cases.get(&key) {
            return known.clone();
        }
        let (values, is_complete) = self.enumerate(bits, under, per_byte, most);
        let is_sure = is_complete && values.len() == 1;
        let case = |value: u128| {
            let expected: Bits =
                (0..bits.len()).map(|bit| (value >> bit & 1 != 0).into()).collect();
            (if is_sure { Lit::TRUE } else { self.circuit.equal(bits, &expected) }, value)
        };
        let cases: Vec<Case> = values.into_iter().map(case).collect();
        if !is_complete {
            let is_covered = self.circuit.any(cases.iter().map(|&(when, _)| when));
            let is_beyond = self.circuit.and(under, !is_covered);
            self.give_up(is_beyond, "a pointer can reach more places than can be followed");
        }
        self.known_cases.insert(key, cases.clone());
        cases
    }

    /// Takes it that the bits keep the value that they start with.
    pub(super) fn pin(&mut self, bits: &[Lit], under: Lit, otherwise: &str) -> u64 {
        number_in(bits).unwrap_or_else(|| {
            let value = self.usual_value(bits) as u64;
            let is_kept = self.circuit.equals(bits, value);
            let is_other = self.circuit.and(under, !is_kept);
            self.give_up(is_other, otherwise);
            value
        })
    }

    fn usual_value(&self, bits: &[Lit]) -> u128 {
        bits.iter().rev().fold(0, |value, &bit| value << 1 | u128::from(self.circuit.usual(bit)))
    }

    /// Tells whether those are all.
    fn enumerate(
        &mut self,
        bits: &[Lit],
        under: Lit,
        per_byte: u64,
        most: usize,
    ) -> (Vec<u128>, bool) {
        let is_near = self.is_near_its_start(bits, per_byte);
        let circuit = &*self.circuit;
        let mut solver = Solver::for_logic(self.effort);
        self.exclusions_about(bits).into_iter().for_each(|lit| solver.require(circuit, !lit));
        solver.require(circuit, under);
        let varying: Bits = bits.iter().copied().filter(|bit| bit.known().is_none()).collect();
        let terms: Vec<_> = varying.iter().map(|&bit| solver.term(circuit, bit)).collect();
        let mut find = |within: Lit, values: &mut Vec<u128>| {
            while solver.can_hold(circuit, &[within])? {
                if values.len() == most {
                    return Err(Spent);
                }
                values.push(
                    bits.iter()
                        .rev()
                        .fold(0, |value, &bit| value << 1 | u128::from(solver.holds(bit))),
                );
                let others = varying
                    .iter()
                    .zip(&terms)
                    .map(|(&bit, &term)| if solver.holds(bit) { !term } else { term });
                solver.add_clause(others.collect::<Vec<_>>());
            }
            Ok(())
        };
        let mut values = Vec::new();
        let is_complete = self.effort.within(2_000 * MILLISECOND, || {
            find(is_near, &mut values)?;
            let near = values.len();
            find(Lit::TRUE, &mut values).inspect_err(|_| values.truncate(near))
        });
        values.sort_unstable();
        (values, is_complete.is_ok())
    }

    fn is_near_its_start(&mut self, bits: &[Lit], per_byte: u64) -> Lit {
        let (address, rest) = bits.split_at(bits.len().min(32));
        let [below, above] = NEAR_BYTES.map(|bytes| bytes * per_byte);
        let first = (self.usual_value(address) as u64).saturating_sub(below);
        let distance = self.circuit.subtract(&resized(address, 32), &constant(first, 32));
        let usual_rest = self.usual_value(rest) as u64;
        let is_near = self.circuit.is_below(&distance, below + above);
        let is_alike =
            if rest.is_empty() { Lit::TRUE } else { self.circuit.equals(rest, usual_rest) };
        self.circuit.and(is_near, is_alike)
    }

    /// Those that share a variable with the bits. The others would only slow the solver down.
    fn exclusions_about(&self, bits: &[Lit]) -> Vec<Lit> {
        let mut is_related = self.circuit.cone(bits.iter().copied());
        _ = self.effort.spend(5 * is_related.len() as u64);
        for (index, node) in self.circuit.nodes().iter().enumerate() {
            if let Node::And(a, b) = node {
                is_related[index] = is_related[a.node()] || is_related[b.node()];
            }
        }
        self.excluded.iter().copied().filter(|lit| is_related[lit.node()]).collect()
    }
}
