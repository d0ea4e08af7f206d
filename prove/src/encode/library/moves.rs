//! The blocks that move bytes. The runtime itself says where an ANY leads.

use stlc_runtime::abi::Extent;
use stlc_runtime::data::Type;
use stlc_runtime::library::Refusal;

use super::{Call, bytes_in};
use crate::circuit::{Lit, constant};
use crate::encode::Encoder;
use crate::encode::cases::MOST_CASES;
use crate::encode::memory::Memory;
use crate::encode::state::State;

type Range = Result<(Type, Extent), Refusal>;

fn is_string((ty, extent): (Type, Extent)) -> bool {
    matches!(ty, Type::String(_)) && extent.length >= 2
}

fn characters(string: Extent) -> Extent {
    Extent { start: string.start + 2, length: string.length - 2 }
}

impl Encoder<'_> {
    /// What an ANY parameter can be, and when it is that.
    fn ranges(&mut self, call: &Call, number: usize, under: Lit, most: usize) -> Vec<(Lit, Range)> {
        let (parameter, any) = (call.parameter(number), self.input(call, number));
        let cases = self.cases(&any, under, 8, most);
        let range = |(when, any): (Lit, u128)| {
            let any = bytes_in(any);
            let header = self.cpu.actuals(call.index, call.arguments).string_header(parameter, any);
            let under = self.circuit.and(under, when);
            let capacity = header.map_or(0, |header| self.capacity_at(&call.before, header, under));
            let mut range = |reaches_load_memory| {
                self.cpu.actuals(call.index, call.arguments).range(
                    parameter,
                    any,
                    capacity,
                    reaches_load_memory,
                )
            };
            let range = match (call.block.name, number) {
                ("BLKMOV", 1) => range(true),
                ("UBLKMOV", 1) => {
                    range(false).map_err(|refusal| range(true).map_or(refusal, |_| Refusal(0x8091)))
                }
                _ => range(false),
            };
            (when, range)
        };
        cases.into_iter().map(range).collect()
    }

    pub(super) fn capacity_at(&mut self, memory: &Memory, header: u32, under: Lit) -> u8 {
        let capacity = self.byte(memory, header);
        self.note_internal(Extent { start: header, length: 1 });
        self.pin(&capacity, under, "a STRING's capacity can change") as u8
    }

    pub(super) fn block_move(&mut self, call: &Call, state: &mut State) -> Lit {
        let mut statuses = Vec::new();
        let sources = self.ranges(call, 1, call.under, MOST_CASES);
        let most_targets = MOST_CASES / sources.len().max(1);
        for (is_source, source) in sources {
            let source = match source {
                Ok(source) => source,
                Err(Refusal(status)) => {
                    statuses.push((is_source, status));
                    continue;
                }
            };
            let under = self.circuit.and(call.under, is_source);
            for (is_target, target) in self.ranges(call, 3, under, most_targets) {
                let when = self.circuit.all([call.when, is_source, is_target]);
                match target {
                    Err(Refusal(status)) => statuses.push((when, status)),
                    Ok((_, target)) if call.block.name == "FILL" => {
                        self.fill(call, source.1, target, when, state)
                    }
                    Ok(target) => self.move_range(call, source, target, when, state),
                }
            }
        }
        self.return_status(call, &statuses, state)
    }

    fn fill(&mut self, call: &Call, pattern: Extent, target: Extent, when: Lit, state: &mut State) {
        let pattern = self.read_noted(
            &call.before,
            Extent { length: pattern.length.min(target.length), ..pattern },
        );
        let bytes: Vec<&[Lit]> =
            pattern.chunks(8).rev().cycle().take(target.length as usize).collect();
        let bits: Vec<Lit> = bytes.into_iter().rev().flatten().copied().collect();
        self.write_noted(&mut state.memory, when, target.start, &bits);
    }

    fn move_range(
        &mut self,
        call: &Call,
        source: (Type, Extent),
        target: (Type, Extent),
        when: Lit,
        state: &mut State,
    ) {
        let from = if is_string(source) { characters(source.1) } else { source.1 };
        let mut to = target.1;
        if is_string(target) {
            let under = self.circuit.and(call.under, when);
            let capacity = self.capacity_at(&call.before, to.start, under);
            to = Extent { length: characters(to).length.min(capacity.into()), ..characters(to) };
        }
        let most = from.length.min(to.length);
        let mut length = constant(most.min(255).into(), 8);
        if is_string(source) {
            let own = self.read_noted(&call.before, Extent { start: from.start - 1, length: 1 });
            length = self.circuit.smaller(&own, &length);
            for index in 0..most.min(255) {
                let is_inside = !self.circuit.is_below(&length, u64::from(index) + 1);
                let when = self.circuit.and(when, is_inside);
                let character = Extent { start: from.start + index, length: 1 };
                self.move_bytes(&call.before, character, to.start + index, when, &mut state.memory);
            }
        } else {
            self.move_bytes(
                &call.before,
                Extent { length: most, ..from },
                to.start,
                when,
                &mut state.memory,
            );
        }
        if is_string(target) {
            self.write_noted(&mut state.memory, when, to.start - 1, &length);
        }
    }

    /// SFC 14 and SFC 15.
    pub(super) fn move_terminals(&mut self, call: &Call, state: &mut State) -> Lit {
        let is_read = call.block.name == "DPRD_DAT";
        let layout = &self.image.layout;
        let terminals = if is_read { layout.input_terminals } else { layout.output_terminals };
        let mut statuses = Vec::new();
        let records = self.ranges(call, if is_read { 3 } else { 2 }, call.under, MOST_CASES);
        let (address, most) = (self.input(call, 1), MOST_CASES / records.len().max(1));
        for (is_record, record) in records {
            let under = self.circuit.and(call.under, is_record);
            for (is_address, address) in self.cases(&address, under, 1, most) {
                let when = self.circuit.all([call.when, is_record, is_address]);
                let module = |(_, record): (Type, Extent)| {
                    terminals
                        .part(address as u32, record.length)
                        .map(|module| (record, module))
                        .ok_or(Refusal(0x8090))
                };
                match record.and_then(module) {
                    Err(Refusal(status)) => statuses.push((when, status)),
                    Ok((record, module)) if is_read => {
                        self.move_bytes(&call.before, module, record.start, when, &mut state.memory)
                    }
                    Ok((record, module)) => {
                        self.move_bytes(
                            &call.before,
                            record,
                            module.start,
                            when,
                            &mut state.memory,
                        );
                        self.mirror_terminals(
                            &mut state.memory,
                            when,
                            Extent { start: address as u32, ..module },
                        );
                    }
                }
            }
        }
        self.return_status(call, &statuses, state)
    }

    /// SFC 26 and SFC 27.
    pub(super) fn update_image(&mut self, call: &Call, state: &mut State) -> Lit {
        let part = self.input(call, 1);
        let (is_known, is_other) =
            (self.circuit.is_below(&part, 16), self.circuit.is_nonzero(&part));
        let when = self.circuit.and(call.when, !is_other);
        match call.block.name {
            "UPDAT_PI" => self.read_inputs(&mut state.memory, when),
            _ => self.write_outputs(&mut state.memory, when),
        }
        self.set_output(call, 3, when, &constant(0, 16), state);
        self.return_status(call, &[(!is_known, 0x8090), (is_other, 0x8091)], state)
    }
}
