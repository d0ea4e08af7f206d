//! Conditional constant propagation: what is known of each variable where each block starts.
//! An edge whose condition is known to be false carries nothing.

use super::known_bits::KnownBits;
use super::solver::{Direction, Facts, solve};
use crate::ir::{BlockId, Function, MemoryMap, Op, Operand, Terminator, Variable};

/// By variable. `None` for a block that never runs.
pub type Constants = Option<Vec<KnownBits>>;

/// What is known of a variable that anything may have written.
pub fn unknown(variable: usize) -> KnownBits {
    KnownBits::within(Variable(variable as u8).mask())
}

pub fn analyse(function: &Function, memory: &MemoryMap) -> Vec<Constants> {
    let mut initial = vec![None; function.blocks.len()];
    initial[0] = Some((0..function.variable_count).map(unknown).collect());
    let mut temps = Vec::new();
    solve(Direction::Forward, initial, |index, facts| {
        let (block, mut state) = (&function.blocks[index], facts.all()[index].clone());
        temps.resize(temps.len().max(block.temp_count as usize), KnownBits::UNKNOWN);
        let known = |operand: Operand, temps: &[KnownBits]| match operand {
            Operand::Value(temp) => temps[temp.index()],
            Operand::Constant(value) => KnownBits::exactly(value),
        };
        for quad in &block.quads {
            let Some(variables) = &mut state else { return };
            let operands = [0, 1, 2].map(|position| known(quad.operands[position], &temps));
            match (quad.op, quad.result) {
                (Op::Read(variable), Some(result)) => {
                    temps[result.index()] = variables[variable.index()]
                }
                (_, Some(result)) => {
                    temps[result.index()] = KnownBits::of(quad.op, operands, memory)
                }
                (Op::Write(variable), _) => variables[variable.index()] = operands[0],
                (Op::Call { .. }, _) => (0..Variable::MACHINE_COUNT)
                    .for_each(|variable| variables[variable] = unknown(variable)),
                (Op::ExitIf(_) | Op::Check { .. }, _) if operands[0].possible != 0 => {
                    if let Some(target) = quad.op.exit() {
                        follow(facts, index, target, &state);
                    }
                    state = state.filter(|_| operands[0].certain == 0);
                }
                _ => {}
            }
        }
        let mut targets = block.terminator.targets();
        if let (Terminator::Switch(choice, _), Some(_)) = (&block.terminator, &state)
            && let Some(choice) = known(*choice, &temps).constant()
        {
            targets = &targets[(choice as usize).min(targets.len() - 1)..][..1];
        }
        targets.iter().for_each(|&target| follow(facts, index, target, &state));
    })
}

/// Round a loop, a counter would lose one known bit at a time. So on a backward edge, a bit that is
/// lost takes those above it along, up to the top of a pointer's offset.
fn follow(facts: &mut Facts<Constants>, from: usize, target: BlockId, state: &Constants) {
    let (Some(earlier), Some(state), true) =
        (&facts.all()[target.index()], state, target.index() <= from)
    else {
        return facts.raise(target.index(), state);
    };
    let widened = earlier.iter().zip(state).enumerate().map(|(variable, (&earlier, &now))| {
        let lost = earlier.either(now).unknown() & !earlier.unknown();
        let reach = if lost >> 24 == 0 { 0x00FF_FFFF } else { u32::MAX };
        now.forgetting(
            u32::MAX.unbounded_shl(lost.trailing_zeros()) & reach & unknown(variable).possible,
        )
    });
    facts.raise(target.index(), &Some(widened.collect()));
}
