//! Integers of any width. The operands of an operation are equally wide.

use super::{Bits, Circuit, Lit};

pub(crate) fn constant(number: u64, width: usize) -> Bits {
    (0..width).map(|bit| (bit < 64 && number >> bit & 1 != 0).into()).collect()
}

/// If all its bits are known.
pub(crate) fn number_in(bits: &[Lit]) -> Option<u64> {
    bits.iter().rev().try_fold(0, |number, bit| Some(number << 1 | u64::from(bit.known()?)))
}

pub(crate) fn width_for(highest: u64) -> usize {
    (u64::BITS - highest.leading_zeros()).max(1) as usize
}

fn filled(bits: &[Lit], width: usize, filling: Lit) -> Bits {
    (0..width).map(|index| bits.get(index).copied().unwrap_or(filling)).collect()
}

pub(crate) fn resized(bits: &[Lit], width: usize) -> Bits {
    filled(bits, width, Lit::FALSE)
}

pub(crate) fn sign_extended(bits: &[Lit], width: usize) -> Bits {
    filled(bits, width, sign_of(bits))
}

fn sign_of(bits: &[Lit]) -> Lit {
    bits.last().copied().unwrap_or(Lit::FALSE)
}

/// Without the bits that only repeat the sign.
fn significant(bits: &[Lit]) -> &[Lit] {
    let repeats = bits.iter().rev().take_while(|&&bit| bit == sign_of(bits)).count();
    &bits[..=bits.len() - repeats]
}

fn inverted(bits: &[Lit]) -> Bits {
    bits.iter().map(|&bit| !bit).collect()
}

impl Circuit {
    pub fn bitwise(&mut self, a: &[Lit], b: &[Lit], gate: fn(&mut Self, Lit, Lit) -> Lit) -> Bits {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub fn choose(&mut self, condition: Lit, if_true: &[Lit], if_false: &[Lit]) -> Bits {
        if_true.iter().zip(if_false).map(|(&a, &b)| self.select(condition, a, b)).collect()
    }

    /// 0 unless the condition holds.
    pub fn only_if(&mut self, condition: Lit, bits: &[Lit]) -> Bits {
        bits.iter().map(|&bit| self.and(condition, bit)).collect()
    }

    pub fn is_nonzero(&mut self, bits: &[Lit]) -> Lit {
        self.any(bits.iter().copied())
    }

    /// The high bits come first, so that comparisons with neighbouring numbers share their gates.
    pub fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let differences = self.bitwise(a, b, Self::xor);
        !self.any(differences.into_iter().rev())
    }

    pub fn equals(&mut self, bits: &[Lit], number: u64) -> Lit {
        let fits = width_for(number) <= bits.len();
        if fits { self.equal(bits, &constant(number, bits.len())) } else { Lit::FALSE }
    }

    fn majority(&mut self, a: Lit, b: Lit, carry: Lit) -> Lit {
        let (both, either) = (self.and(a, b), self.or(a, b));
        let carried = self.and(either, carry);
        self.or(both, carried)
    }

    /// With the carry out.
    pub fn add_carrying(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Bits, Lit) {
        let mut sum = Vec::with_capacity(a.len());
        for (&a, &b) in a.iter().zip(b) {
            let half = self.xor(a, b);
            sum.push(self.xor(half, carry));
            carry = self.majority(a, b, carry);
        }
        (sum, carry)
    }

    pub fn add(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        self.add_carrying(a, b, Lit::FALSE).0
    }

    pub fn increment_if(&mut self, condition: Lit, bits: &[Lit]) -> Bits {
        self.add_carrying(bits, &constant(0, bits.len()), condition).0
    }

    /// With whether it has borrowed.
    pub fn subtract_borrowing(&mut self, a: &[Lit], b: &[Lit]) -> (Bits, Lit) {
        let (difference, carry) = self.add_carrying(a, &inverted(b), Lit::TRUE);
        (difference, !carry)
    }

    pub fn subtract(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        self.subtract_borrowing(a, b).0
    }

    /// It stops at 0.
    pub fn count_down(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        let (difference, is_negative) = self.subtract_borrowing(a, b);
        self.only_if(!is_negative, &difference)
    }

    pub fn negate_if(&mut self, condition: Lit, bits: &[Lit]) -> Bits {
        let flipped: Bits = bits.iter().map(|&bit| self.xor(bit, condition)).collect();
        self.increment_if(condition, &flipped)
    }

    /// Unsigned.
    pub fn below(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        !a.iter().zip(b).fold(Lit::TRUE, |carry, (&a, &b)| self.majority(a, !b, carry))
    }

    pub fn is_below(&mut self, bits: &[Lit], number: u64) -> Lit {
        let fits = width_for(number) <= bits.len();
        if fits { self.below(bits, &constant(number, bits.len())) } else { Lit::TRUE }
    }

    pub fn less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let width = significant(a).len().max(significant(b).len());
        let [a, b] = [a, b].map(|bits| [&bits[..width - 1], &[!bits[width - 1]]].concat());
        self.below(&a, &b)
    }

    /// Unsigned.
    pub fn smaller(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        let is_first = self.below(a, b);
        self.choose(is_first, a, b)
    }

    /// The low half, which is the same with and without a sign.
    pub fn multiply(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        let width = a.len().min(significant(a).len() + significant(b).len());
        let rows = |bits: &[Lit]| bits[..width].iter().filter(|&&bit| bit != Lit::FALSE).count();
        // The order must not depend on that of the operands, or swapping them would be hard to prove harmless.
        let (a, b) = if (rows(a), a) < (rows(b), b) { (b, a) } else { (a, b) };
        let mut product = constant(0, width);
        for (shift, &bit) in b[..width].iter().enumerate() {
            let row = self.only_if(bit, &a[..width - shift]);
            let sum = self.add(&product[shift..], &row);
            product[shift..].copy_from_slice(&sum);
        }
        sign_extended(&product, a.len())
    }

    pub fn times(&mut self, bits: &[Lit], factor: u64, width: usize) -> Bits {
        self.multiply(&resized(bits, width), &constant(factor, width))
    }

    /// The quotient and the remainder, each as wide as its operand. Unsigned, and the widths may differ.
    pub fn divide(&mut self, dividend: &[Lit], divisor: &[Lit]) -> (Bits, Bits) {
        let width = divisor.iter().rposition(|&bit| bit != Lit::FALSE).map_or(1, |top| top + 1);
        let wide_divisor = resized(divisor, width + 1);
        let mut quotient = constant(0, dividend.len());
        let mut remainder = constant(0, width);
        for (index, &bit) in dividend.iter().enumerate().rev() {
            remainder.insert(0, bit);
            let (less, is_too_small) = self.subtract_borrowing(&remainder, &wide_divisor);
            quotient[index] = !is_too_small;
            remainder = self.choose(is_too_small, &remainder[..width], &less);
        }
        (quotient, resized(&remainder, divisor.len()))
    }

    pub fn divide_by(&mut self, dividend: &[Lit], divisor: u64) -> (Bits, Bits) {
        match divisor {
            1 => (dividend.to_vec(), constant(0, 1)),
            _ => self.divide(dividend, &constant(divisor, width_for(divisor))),
        }
    }

    /// Toward zero. Nothing is promised of a divisor of 0.
    pub fn divide_signed(&mut self, a: &[Lit], b: &[Lit]) -> (Bits, Bits) {
        let [dividend, divisor] =
            [a, b].map(|bits| self.negate_if(sign_of(bits), significant(bits)));
        let (quotient, remainder) = self.divide(&dividend, &divisor);
        let is_negative = self.xor(sign_of(a), sign_of(b));
        let [quotient, remainder] =
            [(quotient, is_negative), (remainder, sign_of(a))].map(|(bits, sign)| {
                let signed = self.negate_if(sign, &resized(&bits, bits.len() + 1));
                sign_extended(&signed, a.len())
            });
        (quotient, remainder)
    }

    /// `source` gives the bit that comes to a position from so far away.
    pub fn shift(
        &mut self,
        bits: &[Lit],
        count: &[Lit],
        source: impl Fn(&[Lit], usize, usize) -> Lit,
    ) -> Bits {
        count.iter().enumerate().fold(bits.to_vec(), |bits, (stage, &is_taken)| {
            let moved: Bits = (0..bits.len()).map(|at| source(&bits, at, 1 << stage)).collect();
            self.choose(is_taken, &moved, &bits)
        })
    }

    /// Whatever is shifted out sticks in the lowest bit.
    pub fn shift_right_sticky(&mut self, bits: &[Lit], count: &[Lit]) -> Bits {
        count.iter().enumerate().fold(bits.to_vec(), |bits, (stage, &is_taken)| {
            let (lost, kept) = bits.split_at((1 << stage).min(bits.len() - 1));
            let mut moved = resized(kept, bits.len());
            moved[0] = self.any(lost.iter().copied().chain([kept[0]]));
            self.choose(is_taken, &moved, &bits)
        })
    }
}
