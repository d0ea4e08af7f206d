//! IEEE 754 single precision, with rounding to the nearest even. Every NaN that comes out is FFFFFFFF.

use stlc_runtime::abi::UnaryOp;

use super::{Bits, Circuit, Lit, constant, resized};

const EXPONENT_WIDTH: usize = 11;
const BIAS: u64 = 127;
const INFINITY: u64 = 0x7F80_0000;

/// A finite one is `mantissa * 2^(exponent - 150)`.
struct Real {
    is_negative: Lit,
    exponent: Bits,
    mantissa: Bits,
    is_zero: Lit,
    is_infinite: Lit,
    is_nan: Lit,
}

fn exponent(number: u64) -> Bits {
    constant(number, EXPONENT_WIDTH)
}

fn shifted_up(bits: &[Lit], count: usize) -> Bits {
    [&constant(0, count), bits].concat()
}

impl Circuit {
    fn unpack(&mut self, bits: &[Lit]) -> Real {
        let (fraction, field) = (&bits[..23], &bits[23..31]);
        let (is_normal, is_special) = (self.is_nonzero(field), self.equals(field, 0xFF));
        let has_fraction = self.is_nonzero(fraction);
        let mut exponent = resized(field, EXPONENT_WIDTH);
        exponent[0] = self.or(exponent[0], !is_normal);
        Real {
            is_negative: bits[31],
            exponent,
            mantissa: [fraction, &[is_normal]].concat(),
            is_zero: self.and(!is_normal, !has_fraction),
            is_infinite: self.and(is_special, !has_fraction),
            is_nan: self.and(is_special, has_fraction),
        }
    }

    /// Shifts the highest 1 to the top, and lowers the exponent to match.
    fn normalise(&mut self, mantissa: &[Lit], exponent: &[Lit]) -> (Bits, Bits) {
        let width = mantissa.len();
        let (mut mantissa, mut count) = (mantissa.to_vec(), constant(0, EXPONENT_WIDTH));
        for stage in (0..=(width - 1).ilog2() as usize).rev() {
            let (low, high) = mantissa.split_at(width - (1 << stage));
            count[stage] = !self.is_nonzero(high);
            mantissa = self.choose(count[stage], &shifted_up(low, 1 << stage), &mantissa);
        }
        (mantissa, self.subtract(exponent, &count))
    }

    /// The exponent is the biased one that belongs to the mantissa's top bit. It gives 31 bits.
    fn pack(&mut self, mantissa: &[Lit], biased: &[Lit]) -> Bits {
        let mantissa = shifted_up(mantissa, 27_usize.saturating_sub(mantissa.len()));
        let is_nonzero = self.is_nonzero(&mantissa);
        let (mantissa, biased) = self.normalise(&mantissa, biased);
        let (rest, top) = mantissa.split_at(mantissa.len() - 25);
        let mantissa = [&[self.is_nonzero(rest)], top].concat();

        let field = self.subtract(&biased, &exponent(1));
        let is_denormal = field[EXPONENT_WIDTH - 1];
        let shortfall = self.negate_if(Lit::TRUE, &field);
        let shortfall = self.only_if(is_denormal, &shortfall[..9]);
        let mantissa = self.shift_right_sticky(&mantissa, &shortfall);
        let field = self.only_if(!is_denormal, &field);

        // The hidden bit adds the 1 that was taken from the exponent, and rounding may carry into it.
        let rounds_up = self.rounds_to_even(&mantissa);
        let shifted_field = shifted_up(&field[..8], 23);
        let (finite, _) =
            self.add_carrying(&shifted_field, &resized(&mantissa[2..], 31), rounds_up);
        let fits = self.is_below(&field, 254);
        let magnitude = self.choose(fits, &finite, &constant(INFINITY, 31));
        self.only_if(is_nonzero, &magnitude)
    }

    /// The lowest two bits are the sticky one and the half.
    fn rounds_to_even(&mut self, bits: &[Lit]) -> Lit {
        let is_no_even_tie = self.or(bits[0], bits[2]);
        self.and(bits[1], is_no_even_tie)
    }

    fn finish(&mut self, magnitude: &[Lit], sign: Lit, is_infinite: Lit, is_nan: Lit) -> Bits {
        let mut bits = self.choose(is_infinite, &constant(INFINITY, 31), magnitude);
        bits.push(sign);
        self.choose(is_nan, &[Lit::TRUE; 32], &bits)
    }

    pub fn is_nan(&mut self, bits: &[Lit]) -> Lit {
        !self.is_below(&bits[..31], INFINITY + 1)
    }

    pub fn real_unordered(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let nans = [a, b].map(|bits| self.is_nan(bits));
        self.any(nans)
    }

    pub fn real_equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let are_zeros = !self.is_nonzero(&[&a[..31], &b[..31]].concat());
        let are_alike = self.equal(a, b);
        let (are_equal, is_unordered) = (self.or(are_zeros, are_alike), self.real_unordered(a, b));
        self.and(are_equal, !is_unordered)
    }

    pub fn real_less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let (is_smaller, is_larger) =
            (self.below(&a[..31], &b[..31]), self.below(&b[..31], &a[..31]));
        let has_nonzero = self.is_nonzero(&[&a[..31], &b[..31]].concat());
        let if_negative = self.select(b[31], is_larger, has_nonzero);
        let if_positive = self.and(!b[31], is_smaller);
        let (is_less, is_unordered) =
            (self.select(a[31], if_negative, if_positive), self.real_unordered(a, b));
        self.and(is_less, !is_unordered)
    }

    pub(super) fn real_add(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        let swaps = self.below(&a[..31], &b[..31]);
        let [large, small] = [(b, a), (a, b)].map(|(swapped, plain)| {
            let bits = self.choose(swaps, swapped, plain);
            self.unpack(&bits)
        });
        let distance = self.subtract(&large.exponent[..8], &small.exponent[..8]);
        let [wide, other] =
            [&large, &small].map(|real| resized(&shifted_up(&real.mantissa, 3), 28));
        let aligned = self.shift_right_sticky(&other, &distance);
        let subtracts = self.xor(a[31], b[31]);
        let flipped = self.bitwise(&aligned, &[subtracts; 28], Self::xor);
        let (sum, _) = self.add_carrying(&wide, &flipped, subtracts);
        let biased = self.increment_if(Lit::TRUE, &large.exponent);
        let magnitude = self.pack(&sum, &biased);

        let (is_nonzero, are_negative) = (self.is_nonzero(&sum), self.and(a[31], b[31]));
        let sign = self.select(is_nonzero, large.is_negative, are_negative);
        let cancels = self.all([large.is_infinite, small.is_infinite, subtracts]);
        let is_nan = self.or(large.is_nan, cancels);
        self.finish(&magnitude, sign, large.is_infinite, is_nan)
    }

    pub(super) fn real_multiply(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        let (a, b) = (self.unpack(a), self.unpack(b));
        let product = self.multiply(&resized(&a.mantissa, 48), &resized(&b.mantissa, 48));
        let sum = self.add(&a.exponent, &b.exponent);
        let biased = self.subtract(&sum, &exponent(BIAS - 1));
        let magnitude = self.pack(&product, &biased);

        let sign = self.xor(a.is_negative, b.is_negative);
        let (is_infinite, has_zero) =
            (self.or(a.is_infinite, b.is_infinite), self.or(a.is_zero, b.is_zero));
        let is_undefined = self.and(is_infinite, has_zero);
        let is_nan = self.any([a.is_nan, b.is_nan, is_undefined]);
        self.finish(&magnitude, sign, is_infinite, is_nan)
    }

    pub(super) fn real_divide(&mut self, a: &[Lit], b: &[Lit]) -> Bits {
        let (a, b) = (self.unpack(a), self.unpack(b));
        let (dividend, upper) = self.normalise(&a.mantissa, &a.exponent);
        let (mut divisor, lower) = self.normalise(&b.mantissa, &b.exponent);
        divisor[23] = Lit::TRUE;
        let (quotient, remainder) = self.divide(&shifted_up(&dividend, 26), &divisor);
        let mantissa = [&[self.is_nonzero(&remainder)], &quotient[..27]].concat();
        let difference = self.subtract(&upper, &lower);
        let biased = self.add(&difference, &exponent(BIAS));
        let magnitude = self.pack(&mantissa, &biased);
        let magnitude = self.only_if(!b.is_infinite, &magnitude);

        let sign = self.xor(a.is_negative, b.is_negative);
        let is_infinite = self.or(a.is_infinite, b.is_zero);
        let (are_zeros, are_infinite) =
            (self.and(a.is_zero, b.is_zero), self.and(a.is_infinite, b.is_infinite));
        let is_nan = self.any([a.is_nan, b.is_nan, are_zeros, are_infinite]);
        self.finish(&magnitude, sign, is_infinite, is_nan)
    }

    pub(super) fn integer_to_real(&mut self, bits: &[Lit]) -> Bits {
        let magnitude = self.negate_if(bits[31], bits);
        [self.pack(&magnitude, &exponent(BIAS + 31)), vec![bits[31]]].concat()
    }

    pub(super) fn real_to_integer(&mut self, bits: &[Lit]) -> Bits {
        let real = self.unpack(bits);
        let (count, _) = self.subtract_borrowing(&constant(BIAS + 31, 8), &real.exponent[..8]);
        let with_sticky = self.shift_right_sticky(&shifted_up(&real.mantissa, 9), &count);
        let whole = self.negate_if(real.is_negative, &with_sticky[1..]);
        let limit = [vec![!real.is_negative; 31], vec![real.is_negative]].concat();
        let fits = self.is_below(&real.exponent, BIAS + 31);
        let integer = self.choose(fits, &whole, &limit);
        self.only_if(!real.is_nan, &integer)
    }

    /// `Nearest`, `Ceiling` or `Floor`.
    pub(super) fn real_to_whole(&mut self, op: UnaryOp, bits: &[Lit]) -> Bits {
        let real = self.unpack(bits);
        let (count, is_whole) =
            self.subtract_borrowing(&constant(BIAS + 23, 8), &real.exponent[..8]);
        let fixed = self.shift_right_sticky(&shifted_up(&real.mantissa, 2), &count);
        let has_fraction = self.or(fixed[0], fixed[1]);
        let grows = match op {
            UnaryOp::Nearest => self.rounds_to_even(&fixed),
            _ => self.and(has_fraction, real.is_negative.negated_if(op == UnaryOp::Ceiling)),
        };
        let whole = self.increment_if(grows, &resized(&fixed[2..], 25));
        let rounded = self.pack(&whole, &exponent(BIAS + 24));
        let magnitude = self.choose(is_whole, &bits[..31], &rounded);
        self.finish(&magnitude, real.is_negative, Lit::FALSE, real.is_nan)
    }
}
