//! Keeps a loop's counters and sums in variables. Each store still goes to memory too, unless the copy turns out
//! to have nothing in it that could tell.

use stlc_runtime::abi::BinaryOp;
use stlc_runtime::data::Width;

use super::Body;
use super::guard::Guard;
use crate::ir::{
    Access, Block, Op, Operand, Quad, Region, Temp, Terminator, Variable, VariableSet,
};

/// More would not find registers.
const MOST_PLACES: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub access: Access,
    pub base: Base,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Base {
    None,
    /// A frame's address, which the loop does not change.
    Frame(Variable),
    Computed,
}

impl Base {
    fn value(self, block: &mut Block) -> Operand {
        if let Self::Frame(variable) = self {
            block.push(Op::Read(variable), &[])
        } else {
            Operand::ZERO
        }
    }
}

impl Place {
    fn may_meet(self, other: Self) -> bool {
        if self.base != other.base || self.base == Base::Computed {
            return self.access.region.overlaps(other.access.region);
        }
        let any_bit = [Operand::ZERO, Operand::Value(Temp(0))];
        self.access.may_meet(any_bit, other.access, any_bit)
    }
}

/// For each quadruple that loads or stores.
pub(super) fn places(block: &Block, written: VariableSet) -> Vec<Option<Place>> {
    let mut sources = vec![None; block.temp_count as usize];
    let place = |quad: &Quad| match (quad.op, quad.result) {
        (Op::Read(variable), Some(temp)) if !written.contains(variable) => {
            sources[temp.index()] = Some(variable);
            None
        }
        (Op::Load(access) | Op::Store(access), _) => {
            let base = match quad.operands[0].value().and_then(|temp| sources[temp.index()]) {
                Some(variable) if access.region == Region::Frame => Base::Frame(variable),
                _ if quad.operands[0] == Operand::ZERO => Base::None,
                _ => Base::Computed,
            };
            Some(Place { access, base })
        }
        _ => None,
    };
    block.quads.iter().map(place).collect()
}

/// All that a loop may write.
pub(super) struct Writes {
    stores: Vec<Place>,
    others: Vec<Op>,
}

impl Writes {
    pub fn of(body: &Body) -> Self {
        Self {
            stores: accesses(body, |op| matches!(op, Op::Store(_))),
            others: body.ops().filter(|op| !op.is_removable()).collect(),
        }
    }

    pub fn spare(&self, place: Place) -> bool {
        self.others_spare(place) && !self.stores.iter().any(|store| store.may_meet(place))
    }

    fn others_spare(&self, place: Place) -> bool {
        !self.others.iter().any(|op| op.effect().touches(place.access.region))
    }

    fn can_follow(&self, place: Place) -> bool {
        place.base != Base::Computed
            && place.access.width() != Width::Bit
            && !matches!(place.access.region, Region::Counts | Region::Mark)
            && self.others_spare(place)
            && self.stores.iter().all(|&store| store == place || !store.may_meet(place))
    }
}

/// Gives those that no other load of the loop can meet.
pub(super) fn keep_in_variables(body: &mut Body, guard: &mut Guard) -> Vec<(Place, Variable)> {
    let (writes, written) = (Writes::of(body), body.written());
    let mut kept: Vec<(Place, Variable)> = Vec::new();
    for &place in &writes.stores {
        let is_loaded = body.ops().any(|op| op == Op::Load(place.access));
        let is_new = kept.len() < MOST_PLACES && kept.iter().all(|(own, _)| *own != place);
        if is_loaded && is_new && writes.can_follow(place) {
            let base = place.base.value(&mut guard.block);
            let value = guard.block.push(Op::Load(place.access), &[base]);
            kept.push((place, guard.new_variable(value)));
        }
    }
    for block in body.blocks.iter_mut().filter(|block| !block.is_cold) {
        let places = places(block, written);
        for (quad, place) in std::mem::take(&mut block.quads).into_iter().zip(places) {
            let variable = kept.iter().find(|(own, _)| Some(*own) == place).map(|&(_, own)| own);
            match (quad.op, variable) {
                (Op::Load(_), Some(variable)) => {
                    block.quads.push(Quad::new(Op::Read(variable), &[], quad.result))
                }
                (Op::Store(access), Some(variable)) => {
                    block.quads.push(quad);
                    let mask = Operand::Constant(access.width().mask());
                    let stored = block.push(Op::Binary(BinaryOp::And), &[quad.operands[2], mask]);
                    block.push(Op::Write(variable), &[stored]);
                }
                _ => block.quads.push(quad),
            }
        }
    }
    let loads = accesses(body, |op| matches!(op, Op::Load(_)));
    kept.retain(|&(place, _)| !loads.iter().any(|load| load.may_meet(place)));
    kept
}

/// `passes` and `exits` are blocks of the copy.
pub(super) fn store_on_leaving(
    kept: &[(Place, Variable)],
    passes: &mut [Block],
    exits: &mut [Block],
) {
    let may_stop = |block: &Block| {
        block.terminator == Terminator::Return
            || block
                .quads
                .iter()
                .any(|quad| matches!(quad.op, Op::Check { .. } | Op::Service { .. }))
    };
    if passes.iter().any(may_stop) {
        return;
    }
    for &(place, variable) in kept {
        for block in &mut *passes {
            block.quads.retain(|quad| quad.op != Op::Store(place.access));
        }
        for block in &mut *exits {
            let base = place.base.value(block);
            let value = block.push(Op::Read(variable), &[]);
            block.push(Op::Store(place.access), &[base, Operand::ZERO, value]);
        }
    }
}

fn accesses(body: &Body, is_wanted: impl Fn(Op) -> bool) -> Vec<Place> {
    let written = body.written();
    let hot = body.blocks.iter().filter(|block| !block.is_cold);
    let all = hot.flat_map(|block| block.quads.iter().zip(places(block, written)));
    all.filter(|(quad, _)| is_wanted(quad.op)).filter_map(|(_, place)| place).collect()
}
