//! Folds the expansion of a call back into a CALL, if the compiler's CALL does exactly the same. So too
//! for the access to a parameter.
//!
//! It follows the expansion as the compiler would write it, copy by copy, and gives up at the first
//! instruction that differs.

pub(super) mod accesses;
mod function;
mod function_block;
mod values;

use stlc_runtime::data::{Address, Area, Offset, Width};

use super::operands::Scope;
use crate::mc7::{Instruction, Operand};

pub(super) struct FoldedCall {
    /// With its instance.
    pub callee: String,
    pub actuals: Vec<(String, String)>,
    /// How many the callee has.
    pub parameters: usize,
    /// The byte of L at which its copies start.
    pub scratch: u32,
}

/// `code` starts and ends with a `BLD`.
pub(super) fn fold(code: &[Instruction], scope: &Scope) -> Option<FoldedCall> {
    let [open, inner @ .., _] = code else { return None };
    let mut matcher = Matcher::new(inner, scope);
    let call = match open.bracket()? {
        1 | 7 => matcher.function(),
        3 | 9 | 14 | 16 => matcher.function_block(),
        _ => None,
    };
    call.filter(|_| matcher.code.is_empty())
}

struct Matcher<'a> {
    code: &'a [Instruction],
    scope: &'a Scope<'a>,
    /// Where a calling FB keeps its AR2.
    saved_ar2: Option<Address>,
    /// In the call of an FB, what opens its instance. The caller's own is then open as DB.
    instance: Option<Operand>,
    open_instance: Option<Operand>,
}

fn local(offset: Offset, width: Width) -> Address {
    Address::new(Area::Local, offset, width)
}

impl<'a> Matcher<'a> {
    fn new(code: &'a [Instruction], scope: &'a Scope<'a>) -> Self {
        Self { code, scope, saved_ar2: None, instance: None, open_instance: None }
    }

    /// The operand of the next instruction, if that has this mnemonic.
    fn take(&mut self, mnemonic: &str) -> Option<Operand> {
        self.code.first().filter(|next| next.mnemonic == mnemonic)?;
        self.code.split_off_first().map(|next| next.operand)
    }

    fn expect(&mut self, mnemonic: &str, operand: Operand) -> Option<()> {
        self.code.first().filter(|next| next.is(mnemonic, operand))?;
        self.take(mnemonic).map(drop)
    }

    /// Every expansion starts by ending the logic string. Gives the byte that takes its result.
    fn end_of_string(&mut self) -> Option<u32> {
        match self.take("=")? {
            Operand::Address(bit) if bit.area == Area::Local && bit.offset.bit() == 0 => {
                Some(bit.offset.byte())
            }
            _ => None,
        }
    }

    fn save_ar2(&mut self, byte: u32) -> Option<()> {
        let place = local(Offset::of_byte(byte), Width::DWord);
        self.saved_ar2 = Some(place);
        self.expect("TAR2", Operand::Address(place))
    }

    fn restore_ar2(&mut self) -> Option<()> {
        self.expect("LAR2", Operand::Address(self.saved_ar2?))
    }

    fn is_past_temporaries(&self, byte: u32) -> bool {
        8 * byte >= self.scope.interface.temporaries.bits
    }
}
