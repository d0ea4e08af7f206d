//! What the optimised program can touch in the arena.

use stlc_runtime::abi::{Extent, Format, Layout};
use stlc_runtime::data::{Area, Pointer, Width};
use stlc_runtime::image::{Accesses, Extents};

use crate::ir::{Access, Function, FunctionKind, Op, Operand, Region};
use crate::plan::Plan;

struct Survey<'a> {
    layout: &'a Layout,
    written: Vec<Extent>,
    timer_counts: Vec<Extent>,
    flag_bits: Vec<u8>,
    /// The regions in which it reads, and writes, at a computed address.
    computed: [Vec<Region>; 2],
}

pub fn survey(functions: &[Function], plan: &Plan) -> Accesses {
    let layout = &plan.memory.layout;
    let mut survey = Survey {
        layout,
        written: Vec::new(),
        timer_counts: Vec::new(),
        flag_bits: Vec::new(),
        computed: Default::default(),
    };
    for function in functions {
        for quad in function.quads() {
            let [base, bit, ..] = quad.operands;
            match quad.op {
                Op::Load(access) => survey.add(access, [base, bit], false),
                Op::Store(access) if function.kind != FunctionKind::Helper => {
                    survey.add(access, [base, bit], true)
                }
                Op::Helper { .. } => survey.add_helped_timer(bit),
                _ => {}
            }
        }
    }
    if survey.reaches(Region::Parameter) {
        survey.add_flags_in_lists(&plan.memory.parameter_lists);
    }
    for region in std::mem::take(&mut survey.computed[1]) {
        survey.add_whole(region, plan);
        survey.computed[0].push(region);
    }
    Accesses {
        may_reach_any_flag: survey.reaches(Region::Flags) || survey.reaches(Region::Anywhere),
        written: Extents::joining(survey.written, Extents::CHEAP_GAP),
        timer_counts: Extents::joining(survey.timer_counts, 0),
        flag_bits: survey.flag_bits,
        code_size: functions.iter().map(|function| function.quads().count() as u32).sum(),
    }
}

impl Survey<'_> {
    fn reaches(&self, region: Region) -> bool {
        self.computed.iter().any(|regions| regions.contains(&region))
    }

    fn add(&mut self, access: Access, [base, bit]: [Operand; 2], is_write: bool) {
        let extent = Extent { start: access.offset, length: access.width().bytes() };
        let is_fixed = base == Operand::ZERO;
        if !is_write && (access.region, access.format) == (Region::Timers, Format::Plc(Width::Word))
        {
            self.timer_counts.push(if is_fixed { extent } else { self.layout.timers });
        }
        if !is_fixed {
            let regions = &mut self.computed[usize::from(is_write)];
            if !regions.contains(&access.region) {
                regions.push(access.region);
            }
            return;
        }
        let bit = bit.constant().filter(|_| access.format == Format::BIT);
        self.add_fixed(extent, bit.map_or(u8::MAX, |bit| 1 << bit), is_write);
    }

    fn add_fixed(&mut self, extent: Extent, mask: u8, is_write: bool) {
        let Layout { timers, counters, flags, stacks, data_blocks, pool, .. } = *self.layout;
        if flags.contains(extent.start) {
            let bytes = Extent { start: extent.start - flags.start, ..extent }.range();
            self.flag_bits.resize(self.flag_bits.len().max(bytes.end), 0);
            self.flag_bits[bytes].iter_mut().for_each(|bits| *bits |= mask);
        }
        let is_state = [timers, counters, flags, stacks, data_blocks, pool]
            .iter()
            .any(|area| area.contains(extent.start));
        if is_write && is_state {
            self.written.push(extent);
        }
    }

    fn add_helped_timer(&mut self, number: Operand) {
        let bytes = stlc_runtime::abi::timer::BYTES;
        let own = number
            .constant()
            .and_then(|number| self.layout.timers.part(number.checked_mul(bytes)?, bytes));
        self.written.push(own.unwrap_or(self.layout.timers));
    }

    /// Any cell that looks like a pointer into the flags may be an FC's actual, of any width.
    fn add_flags_in_lists(&mut self, lists: &[u32]) {
        let flags = self.layout.flags;
        for pointer in lists.iter().copied().map(Pointer) {
            let byte = pointer.offset().byte();
            if pointer.has_area() && pointer.area() == Area::Flag && byte < flags.length {
                let extent =
                    Extent { start: flags.start + byte, length: 4.min(flags.length - byte) };
                self.add_fixed(extent, u8::MAX, true);
            }
        }
    }

    fn add_whole(&mut self, region: Region, plan: &Plan) {
        let Layout { timers, counters, flags, stacks, data_blocks, pool, .. } = *self.layout;
        match region {
            Region::Timers => self.written.push(timers),
            Region::Counters => self.written.push(counters),
            Region::Flags => self.written.push(flags),
            Region::Data => self.written.extend([data_blocks, pool]),
            Region::Frame | Region::Parameter => {
                let frames = |stack: Extent| Extent {
                    length: stack.length.min(plan.deepest_frames),
                    ..stack
                };
                self.written.extend(plan.blocks.iter().map(|block| frames(block.stack)));
            }
            Region::Local => self.written.push(stacks),
            Region::Anywhere => self.written.extend([flags, stacks, data_blocks, pool]),
            _ => {}
        }
    }
}
