//! On an S7-1500 an OB has inputs in place of the start information in its TEMPs.

use stlc_runtime::abi::START_INFO_BYTES;
use stlc_runtime::data::{Area, BlockKind, Bounds, Elementary, Offset, Section, Width};
use stlc_runtime::ob;

use super::{Checker, CodeBlock, Location, Operand, Statement};
use crate::diagnostic::{Checked, Code};
use crate::syntax::ast::{Block, Declaration, Name, TypeName};
use crate::syntax::opcode::{Gate, Logic, Opcode};

const INITIAL_CALL: &str = "Initial_Call";
/// In OB 1's start information, this bit is set in every scan but the first.
const IS_LATER_SCAN: Offset = Offset(9);

fn inputs(block: &Block) -> impl Iterator<Item = &Declaration> {
    let own = block
        .variables
        .iter()
        .filter(|(section, _)| block.kind == BlockKind::Ob && *section == Section::Input);
    own.map(|(_, declaration)| declaration)
}

/// What goes before the TEMPs of such an OB: room for the start information, and the one input that we can give.
pub(super) fn temporaries(block: &Block, number: u16) -> Vec<Declaration> {
    let Some(span) = inputs(block).next().map(|first| first.name.span) else { return Vec::new() };
    let declare = |name: &str, ty| Declaration {
        name: Name { text: name.to_owned(), span },
        overlays: None,
        ty,
        initial: Vec::new(),
    };
    let bounds = vec![Bounds { low: 1, high: START_INFO_BYTES as i32 }];
    let room = TypeName::Array {
        bounds,
        element: Box::new(TypeName::Builtin(Elementary::Byte.into())),
        span,
    };
    let has_initial_call = number == ob::MAIN
        && inputs(block).any(|input| input.name.text.eq_ignore_ascii_case(INITIAL_CALL));
    let initial_call =
        has_initial_call.then(|| declare(INITIAL_CALL, TypeName::Builtin(Elementary::Bool.into())));
    [declare("<start>", room)].into_iter().chain(initial_call).collect()
}

/// Puts the statements that set `Initial_Call` before the block's own.
pub(super) fn add_prologue(block: &mut CodeBlock, declared: &Block) {
    let Some(field) = inputs(declared).next().and(block.temporaries.field(INITIAL_CALL)) else {
        return;
    };
    let statement = |opcode, offset| {
        let place = Location::Absolute { area: Area::Local, db: None, offset }.of_width(Width::Bit);
        Statement {
            opcode,
            operand: Operand::Place(place),
            saved_accus: None,
            span: block.name_span,
        }
    };
    let negated = Opcode::Check(Logic { gate: Gate::And, is_negated: true });
    let prologue = [statement(negated, IS_LATER_SCAN), statement(Opcode::Assign, field.offset)];
    for statement in &mut block.statements {
        if let Operand::Label(target) = &mut statement.operand {
            *target += prologue.len();
        }
    }
    block.networks.iter_mut().for_each(|network| network.first_statement += prologue.len());
    block.statements.splice(..0, prologue);
}

impl Checker<'_> {
    /// For a name that is no variable of the block.
    pub(super) fn refuse_start_input(&mut self, block: &Block, name: &Name) -> Checked<()> {
        if !inputs(block).any(|input| input.name.text.eq_ignore_ascii_case(&name.text)) {
            return Ok(());
        }
        let message =
            format!("only an S7-1200 or S7-1500 has a value for this OB's input `{}`", name.text);
        self.fail(Code::Unsupported, name.span, message)
    }
}
