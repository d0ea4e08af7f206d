//! What the optimised program can touch in the arena.

use stlc_runtime::abi::{Extent, Format, Layout, Service};
use stlc_runtime::data::{Area, Pointer, Width};
use stlc_runtime::image::{Accesses, Extents, Request};
use stlc_runtime::library::LIBRARY;

use crate::ir::{Access, Block, Function, FunctionKind, Op, Operand, Quad, Region, Terminator};
use crate::plan::Plan;

struct Survey<'a> {
    layout: &'a Layout,
    written: Vec<Extent>,
    loaded: Vec<Extent>,
    copied: Vec<(u32, Extent)>,
    timer_counts: Vec<Extent>,
    flag_bits: Vec<u8>,
    /// The regions in which it reads, and writes, at a computed address.
    loaded_regions: Vec<Region>,
    written_regions: Vec<Region>,
}

pub fn survey(functions: &[Function], plan: &Plan) -> Accesses {
    let layout = &plan.memory.layout;
    let mut survey = Survey {
        layout,
        written: Vec::new(),
        timer_counts: Vec::new(),
        flag_bits: Vec::new(),
        loaded: Vec::new(),
        copied: Vec::new(),
        loaded_regions: Vec::new(),
        written_regions: Vec::new(),
    };
    for function in functions {
        function.blocks.iter().for_each(|block| survey.add_block(block, function));
    }
    if survey.reaches(Region::Parameter) {
        survey.add_flags_in_lists(&plan.memory.parameter_lists);
    }
    for &region in &survey.written_regions {
        survey.written.extend(extents_of(region, plan));
    }
    for &region in &survey.loaded_regions {
        survey.loaded.extend(extents_of(region, plan));
        if region == Region::Parameter {
            survey.loaded.push(layout.flags);
        }
    }
    survey.copied.sort_unstable_by_key(|&(from, _)| from);
    Accesses {
        may_reach_any_flag: survey.reaches(Region::Flags) || survey.reaches(Region::Anywhere),
        written: Extents::joining(survey.written, Extents::CHEAP_GAP),
        loaded: Extents::joining(survey.loaded, 0),
        copied: survey.copied,
        timer_counts: Extents::joining(survey.timer_counts, 0),
        flag_bits: survey.flag_bits,
        code_size: functions.iter().map(|function| function.quads().count() as u32).sum(),
    }
}

impl Survey<'_> {
    fn reaches(&self, region: Region) -> bool {
        self.loaded_regions.contains(&region) || self.written_regions.contains(&region)
    }

    fn add_block(&mut self, block: &Block, function: &Function) {
        let mut elapsed_time = None;
        for (position, quad) in block.quads.iter().enumerate() {
            let [base, bit, ..] = quad.operands;
            match quad.op {
                Op::Load(access)
                    if (base, Some(access.offset)) == (Operand::ZERO, elapsed_time)
                        && let Some(to) = sole_destination(block, position) =>
                {
                    self.copied.push((access.offset, to))
                }
                Op::Load(access) => self.add(access, [base, bit], false),
                Op::Store(access) if function.kind != FunctionKind::Helper => {
                    self.add(access, [base, bit], true)
                }
                Op::Helper { .. } => self.add_helped_timer(bit),
                Op::Service { site, .. } => {
                    elapsed_time = elapsed_time_of(function.sites[site.index()].request, bit)
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, access: Access, [base, bit]: [Operand; 2], is_write: bool) {
        let extent = Extent { start: access.offset, length: access.width().bytes() };
        let is_fixed = base == Operand::ZERO;
        if !is_write && (access.region, access.format) == (Region::Timers, Format::Plc(Width::Word))
        {
            self.timer_counts.push(if is_fixed { extent } else { self.layout.timers });
        }
        if !is_fixed {
            let regions =
                if is_write { &mut self.written_regions } else { &mut self.loaded_regions };
            if !regions.contains(&access.region) {
                regions.push(access.region);
            }
            return;
        }
        if !is_write {
            self.loaded.push(extent);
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
}

/// The address of the ET, if this calls a timer whose instance is at a fixed place.
fn elapsed_time_of(request: Request, instance: Operand) -> Option<u32> {
    let Request::Service(Service::Library(index)) = request else { return None };
    let block =
        Some(&LIBRARY[usize::from(index)]).filter(|block| block.touches_only_its_instance())?;
    Some(instance.constant()? + block.variable("ET")?.offset.byte())
}

/// Where a loaded double word is stored, if nothing else is done with it.
fn sole_destination(block: &Block, position: usize) -> Option<Extent> {
    let (load, format) = (block.quads[position], Format::Plc(Width::DWord));
    let value = Operand::Value(load.result?);
    let mut users = block.quads[position..].iter().filter(|quad| quad.operands.contains(&value));
    let (Op::Load(from), Some(&Quad { op: Op::Store(to), operands, .. }), None) =
        (load.op, users.next(), users.next())
    else {
        return None;
    };
    let is_plain = [from.format, to.format] == [format; 2]
        && operands[0] == Operand::ZERO
        && matches!(to.region, Region::Flags | Region::Data | Region::Frame)
        && !matches!(block.terminator, Terminator::Switch(..));
    is_plain.then_some(Extent { start: to.offset, length: 4 })
}

/// But for I, Q and the terminals, and for the flags that parameters lead to.
fn extents_of(region: Region, plan: &Plan) -> Vec<Extent> {
    let Layout { timers, counters, flags, stacks, data_blocks, pool, .. } = plan.memory.layout;
    let frames = |stack: Extent| Extent { length: stack.length.min(plan.deepest_frames), ..stack };
    match region {
        Region::Timers => vec![timers],
        Region::Counters => vec![counters],
        Region::Flags => vec![flags],
        Region::Data => vec![data_blocks, pool],
        Region::Frame | Region::Parameter => {
            plan.blocks.iter().map(|block| frames(block.stack)).collect()
        }
        Region::Local => vec![stacks],
        Region::Anywhere => vec![flags, stacks, data_blocks, pool],
        _ => Vec::new(),
    }
}
