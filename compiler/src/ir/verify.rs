//! Checks what [`super`] guarantees, so that a faulty pass is caught where it is.

use super::{Block, BlockId, Function, Op, Operand, Terminator};

pub fn verify(function: &Function) -> Result<(), String> {
    for (index, block) in function.blocks.iter().enumerate() {
        verify_block(function, block)
            .map_err(|problem| format!("{}, b{index}: {problem}", function.name))?;
    }
    Ok(())
}

fn verify_block(function: &Function, block: &Block) -> Result<(), String> {
    let require =
        |holds: bool, problem: &str| holds.then_some(()).ok_or_else(|| problem.to_owned());
    let mut is_defined = vec![false; block.temp_count as usize];
    let is_available = |operand: &Operand, is_defined: &[bool]| {
        operand.value().is_none_or(|temp| is_defined.get(temp.index()) == Some(&true))
    };
    for (position, quad) in block.quads.iter().enumerate() {
        let mut op = quad.op;
        let names_known_variable = match op {
            Op::Read(variable) | Op::Write(variable) => variable.index() < function.variable_count,
            _ => true,
        };
        let takes_condition = op == Op::Select || op.is_conditional();
        let checks = [
            (
                quad.operands.iter().all(|operand| is_available(operand, &is_defined)),
                "uses a temp before it is assigned",
            ),
            (
                quad.operands[op.operand_count()..].iter().all(|operand| *operand == Operand::ZERO),
                "has too many operands",
            ),
            (
                quad.result.is_some() == op.has_result(),
                "disagrees with its operation about a result",
            ),
            (
                quad.result.is_none_or(|temp| is_defined.get(temp.index()) == Some(&false)),
                "assigns a temp twice, or one out of range",
            ),
            (
                !takes_condition || quad.operands[0].constant() <= Some(1),
                "has a condition that is not 0 or 1",
            ),
            (names_known_variable, "names an unknown variable"),
            (
                op.site_mut().is_none_or(|site| site.index() < function.sites.len()),
                "names an unknown site",
            ),
        ];
        for (holds, problem) in checks {
            require(holds, problem).map_err(|problem| format!("quadruple {position} {problem}"))?;
        }
        if let Some(temp) = quad.result {
            is_defined[temp.index()] = true;
        }
    }
    if let Terminator::Switch(index, targets) = &block.terminator {
        require(
            is_available(index, &is_defined) && !targets.is_empty(),
            "the switch lacks its index or its targets",
        )?;
    }
    let is_block = |target: BlockId| (1..function.blocks.len()).contains(&target.index());
    require(block.successors().all(is_block), "an edge leads to the entry or to no block")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{FunctionKind, Quad, Temp, Variable};

    fn verdict(quads: Vec<Quad>, terminator: Terminator) -> Result<(), String> {
        let blocks = vec![Block { quads, terminator, temp_count: 1, is_cold: false }];
        verify(&Function {
            name: "f".into(),
            kind: FunctionKind::Called,
            blocks,
            sites: Vec::new(),
            chunks: Vec::new(),
            variable_count: Variable::MACHINE_COUNT,
        })
    }

    #[test]
    fn a_temp_is_assigned_once_and_before_its_use() {
        let read = Quad::new(Op::Read(Variable::RLO), &[], Some(Temp(0)));
        let write = Quad::new(Op::Write(Variable::BR), &[Operand::Value(Temp(0))], None);
        assert_eq!(verdict(vec![read, write], Terminator::Return), Ok(()));
        assert!(
            verdict(vec![write, read], Terminator::Return)
                .unwrap_err()
                .contains("before it is assigned")
        );
        assert!(verdict(vec![read, read], Terminator::Return).unwrap_err().contains("twice"));
    }

    #[test]
    fn an_edge_leads_to_a_block_other_than_the_entry() {
        for target in [0, 1] {
            assert!(
                verdict(Vec::new(), Terminator::Jump(BlockId(target)))
                    .unwrap_err()
                    .contains("an edge")
            );
        }
    }
}
