//! The bytecode machine, in safe Rust.

use super::Verified;
use super::fuel::{Fuel, MAX_DEPTH};
use super::steps::{ARGUMENTS, Action, Dispatch, Step, with_pairs};
use crate::abi::{BinaryOp, UnaryOp};
use crate::data::Width;
use crate::machine::{Halted, Machine};

/// Every function sees this many cells, so that a 16-bit index needs no check.
pub(super) const WINDOW: usize = 1 << 16;
type Cells = [u32; WINDOW];

/// The frames of the functions that are running. It keeps its room from scan to scan.
#[derive(Debug, Default)]
pub(crate) struct Stack(Vec<u32>);

/// It holds nothing between scans.
impl Clone for Stack {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Why [`run_in_arena`] needs more than the arena.
enum Exit {
    Request(Step),
    Bulk(Step),
    Call(u32),
    Return,
    CheckFuel,
}

impl Verified {
    pub(crate) fn run(
        &self,
        function: u32,
        stack: &mut Stack,
        machine: &mut Machine,
    ) -> Result<(), Halted> {
        if stack.0.is_empty() {
            stack.0 = vec![0; 2 * WINDOW];
        }
        self.call(function, 0, 0, &mut (stack, Fuel::default()), machine)
    }

    fn call(
        &self,
        function: u32,
        base: usize,
        depth: u32,
        run: &mut (&mut Stack, Fuel),
        machine: &mut Machine,
    ) -> Result<(), Halted> {
        let (function, mut next) = (&self.0[function as usize], 0);
        if run.0.0.len() < base + WINDOW {
            run.0.0.resize(base + WINDOW, 0);
        }
        run.0.0[base] = 0;
        loop {
            let (Stack(stack), fuel) = run;
            let cells = stack[base..].first_chunk_mut().expect("the stack has just been grown");
            match run_in_arena(
                &function.steps,
                &mut next,
                cells,
                &mut machine.memory,
                &mut fuel.spent,
            ) {
                Some(Exit::Return) => return Ok(()),
                Some(Exit::Request(step)) => {
                    fuel.requests += 1;
                    cells[usize::from(step.to)] = machine
                        .request(step.constant, ARGUMENTS.map(|cell| cells[usize::from(cell)]))?;
                }
                Some(Exit::Bulk(step)) => {
                    let (op, chunks) = &function.bulks[step.constant as usize];
                    let answer = chunks.apply(*op, &mut machine.memory);
                    cells[usize::from(step.to)] = answer.ok_or_else(|| machine.halt_damaged())?;
                }
                Some(Exit::Call(callee)) if depth < MAX_DEPTH && !fuel.is_exhausted(machine) => {
                    fuel.spent += 1;
                    let site = cells[usize::from(ARGUMENTS[0])];
                    if self.call(callee, base + function.cells, depth + 1, run, machine).is_err() {
                        return machine.request(site, [0; 3]).and(Err(Halted));
                    }
                }
                Some(Exit::CheckFuel) if !fuel.is_exhausted(machine) => {}
                _ => return Err(machine.halt_damaged()),
            }
        }
    }
}

/// `None` for an address outside the arena, which compiled code never makes.
fn run_in_arena(
    steps: &[Step],
    position: &mut usize,
    cells: &mut Cells,
    arena: &mut [u8],
    spent: &mut u64,
) -> Option<Exit> {
    let mut next = *position;
    let exit = loop {
        macro_rules! run {
            ($action:expr) => {{
                let step = steps.get(next)?;
                next += 1;
                if let Some(exit) = perform($action, step, &mut next, cells, arena, spent)? {
                    break exit;
                }
            }};
        }
        macro_rules! dispatch {
            ($($pair:ident: $first:ident $second:ident),*) => {
                match steps.get(next)?.dispatch {
                    Dispatch::One(action) => run!(action),
                    $(Dispatch::$pair => {
                        run!(Action::$first);
                        run!(Action::$second);
                    })*
                }
            };
        }
        with_pairs!(dispatch);
    };
    *position = next;
    Some(exit)
}

#[inline(always)]
fn perform(
    action: Action,
    step: &Step,
    next: &mut usize,
    cells: &mut Cells,
    arena: &mut [u8],
    spent: &mut u64,
) -> Option<Option<Exit>> {
    let (to, a, constant) = (usize::from(step.to), cells[usize::from(step.a)], step.constant);
    let b = |cells: &Cells| cells[usize::from(step.b)];
    let binary = |op: BinaryOp, cells: &Cells| op.apply(a, b(cells) | constant);
    let bit = |cells: &Cells| b(cells).wrapping_add(step.detail.bit.into()) % 8;
    let address = a.saturating_add(constant) as usize;
    match action {
        Action::Move => cells[to] = b(cells) | constant,
        Action::Add => cells[to] = binary(BinaryOp::Add, cells),
        Action::And => cells[to] = binary(BinaryOp::And, cells),
        Action::Or => cells[to] = binary(BinaryOp::Or, cells),
        Action::Xor => cells[to] = binary(BinaryOp::Xor, cells),
        Action::ShiftLeft => cells[to] = binary(BinaryOp::ShiftLeft, cells),
        Action::ShiftRight => cells[to] = binary(BinaryOp::ShiftRight, cells),
        Action::Equal => cells[to] = binary(BinaryOp::Equal, cells),
        Action::NotEqual => cells[to] = binary(BinaryOp::NotEqual, cells),
        Action::Less => cells[to] = binary(BinaryOp::Less, cells),
        Action::LessUnsigned => cells[to] = binary(BinaryOp::LessUnsigned, cells),
        Action::SignExtendWord => cells[to] = UnaryOp::SignExtendWord.apply(a),
        Action::Unary => cells[to] = step.detail.unary.apply(a),
        Action::Binary => cells[to] = binary(step.detail.binary, cells),
        Action::Select => {
            cells[to] = std::hint::select_unpredictable(
                a != 0,
                b(cells),
                cells[usize::from(constant as u16)],
            )
        }
        Action::LoadBit => cells[to] = u32::from(*arena.get(address)?) >> bit(cells) & 1,
        Action::LoadByte => cells[to] = (*arena.get(address)?).into(),
        Action::LoadWord => cells[to] = u16::from_be_bytes(*at(arena, address)?).into(),
        Action::LoadDWord => cells[to] = u32::from_be_bytes(*at(arena, address)?),
        Action::LoadCell => cells[to] = u32::from_le_bytes(*at(arena, address)?),
        Action::StoreBit => Width::Bit.write(at::<1>(arena, address)?, bit(cells), cells[to]),
        Action::StoreByte => *arena.get_mut(address)? = cells[to] as u8,
        Action::StoreWord => *at(arena, address)? = (cells[to] as u16).to_be_bytes(),
        Action::StoreDWord => *at(arena, address)? = cells[to].to_be_bytes(),
        Action::StoreCell => *at(arena, address)? = cells[to].to_le_bytes(),
        Action::Contact => combine(
            step,
            u32::from(*arena.get(constant as usize)?) >> (step.detail.bit % 8) & 1,
            cells,
        ),
        Action::Gate => combine(step, cells[usize::from(constant as u16)], cells),
        Action::Coil => Width::Bit.write(
            at::<1>(arena, constant as usize)?,
            u32::from(step.detail.bit % 8),
            cells[to],
        ),
        Action::JumpIf if a == 0 => {}
        Action::JumpUnless if a != 0 => {}
        Action::JumpIf | Action::JumpUnless => {
            if std::mem::replace(next, constant as usize) > constant as usize {
                *spent += 1;
                if spent.is_multiple_of(1024) {
                    return Some(Some(Exit::CheckFuel));
                }
            }
        }
        Action::Switch => *next += a.min(constant) as usize,
        Action::Request => return Some(Some(Exit::Request(*step))),
        Action::Bulk => return Some(Some(Exit::Bulk(*step))),
        Action::Call => return Some(Some(Exit::Call(constant))),
        Action::Return => return Some(Some(Exit::Return)),
    }
    Some(None)
}

#[inline(always)]
fn combine(step: &Step, operand: u32, cells: &mut Cells) {
    let operand = operand ^ u32::from(step.detail.is_negated);
    cells[usize::from(step.b)] = operand;
    let other = cells[usize::from(step.a)];
    cells[usize::from(step.to)] =
        std::hint::select_unpredictable(step.detail.is_or, other | operand, other & operand);
}

fn at<const N: usize>(arena: &mut [u8], address: usize) -> Option<&mut [u8; N]> {
    arena.get_mut(address..)?.first_chunk_mut()
}
