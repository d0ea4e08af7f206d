//! A problem in the binary AIGER format, with one output that is 1 where it goes wrong.

use crate::circuit::{Lit, Node};
use crate::design::{Design, Latch, Recipe};
use crate::effort::{Effort, Spent};
use crate::interface::Interface;
use crate::problem::{Aim, Problem};

/// What has no model is an input, and the end of the model counts as going wrong.
pub(crate) fn export(
    problem: &Problem,
    interface: &Interface,
    effort: &Effort,
) -> Result<Vec<u8>, Spent> {
    let goals = problem.design.goals.iter().zip(&problem.aims);
    let goals: Vec<Lit> =
        goals.filter(|(_, aim)| !matches!(aim, Aim::Meets(_))).map(|(&goal, _)| goal).collect();
    let mut design =
        problem.design.derive(&goals, Recipe { can_leap: false, ..Recipe::EXACT }, effort)?.design;
    let (id, has_ended) = design.circuit.new_latch();
    let next = design.circuit.or(has_ended, !design.goes_on);
    design.latches.push(Latch { id, now: has_ended, next, follows_time: false });
    let any_goal = design.circuit.any(design.goals.iter().copied());
    let output = design.circuit.and(any_goal, !has_ended);
    let name_of = |node| {
        let Node::Input(id) = node else { return None };
        let (field, bit) = problem.fields.owner(id)?;
        let name = interface.free[field].name.replace(char::is_control, " ");
        Some(bit.map_or(format!("{name} is written"), |bit| {
            format!("{name} bit {bit} is not as at the start")
        }))
    };
    Ok(render(&design, output, name_of))
}

fn render(design: &Design, output: Lit, name_of: impl Fn(Node) -> Option<String>) -> Vec<u8> {
    let nodes = design.circuit.nodes();
    let those = |is_meant: fn(&Node) -> bool| {
        (0..nodes.len()).filter(|&node| is_meant(&nodes[node])).collect::<Vec<_>>()
    };
    let inputs = those(|node| matches!(node, Node::Input(_) | Node::Output(_)));
    let gates = those(|node| matches!(node, Node::And(..)));
    let latches = design.latches.iter().map(|latch| latch.now.node());
    let mut variables = vec![0; nodes.len()];
    for (node, variable) in
        inputs.iter().copied().chain(latches).chain(gates.iter().copied()).zip(1usize..)
    {
        variables[node] = variable;
    }
    let code = |lit: Lit| 2 * variables[lit.node()] + usize::from(lit.is_negated());

    let counts = [inputs.len(), design.latches.len(), gates.len()];
    let mut text = format!(
        "aig {} {} {} 1 {}\n",
        counts.iter().sum::<usize>(),
        counts[0],
        counts[1],
        counts[2]
    );
    text.extend(
        design
            .latches
            .iter()
            .map(|latch| latch.next)
            .chain([output])
            .map(|lit| format!("{}\n", code(lit))),
    );
    let mut bytes = text.into_bytes();
    for gate in gates {
        let Node::And(a, b) = nodes[gate] else { continue };
        let (high, low) = (code(a).max(code(b)), code(a).min(code(b)));
        push_number(&mut bytes, 2 * variables[gate] - high);
        push_number(&mut bytes, high - low);
    }
    for (index, &node) in inputs.iter().enumerate() {
        bytes.extend(
            name_of(nodes[node])
                .map(|name| format!("i{index} {name}\n"))
                .unwrap_or_default()
                .bytes(),
        );
    }
    bytes
}

/// Seven bits to a byte, the lowest first.
fn push_number(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
