//! The IR as text.

use std::fmt::{self, Display, Write};

use stlc_runtime::abi::{BinaryOp, Format, REGISTER_HOMES, timer};
use stlc_runtime::data::{Address, Area, Offset, Width};
use stlc_runtime::image::Request;

use super::{
    Access, BlockId, Function, FunctionKind, MemoryMap, Op, Operand, Quad, Region, SiteId, Temp,
    Terminator, Variable,
};

impl Display for Temp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl<V: Display> Display for Operand<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Constant(value @ ..1000) => value.fmt(f),
            Self::Constant(value) => write!(f, "{value:#x}"),
        }
    }
}

pub struct Printer<'a, V> {
    pub function: &'a Function<V>,
    /// The name of each function of the program.
    pub names: &'a [String],
    pub memory: &'a MemoryMap,
}

impl<V: Display + Copy> Printer<'_, V> {
    /// `remark` may add a comment to a block's label, or with a position to one of its quadruples.
    pub fn print(&self, remark: impl Fn(usize, Option<usize>) -> Option<String>) -> String {
        let mut text = format!("function {}\n", self.function.name);
        let mut line = |code: String, remark: Option<String>| {
            _ = match remark {
                Some(remark) => writeln!(text, "{code:<44} ; {remark}"),
                None => writeln!(text, "{code}"),
            }
        };
        for (index, block) in self.function.blocks.iter().enumerate() {
            line(
                format!("b{index}:{}", if block.is_cold { " cold" } else { "" }),
                remark(index, None),
            );
            for (position, quad) in block.quads.iter().enumerate() {
                let result = quad.result.map_or(String::new(), |result| format!("{result} = "));
                line(
                    format!("    {result}{}", self.operation(quad)),
                    remark(index, Some(position)),
                );
            }
            line(format!("    {}", terminator(&block.terminator)), None);
        }
        text
    }

    fn operation(&self, quad: &Quad<V>) -> String {
        let [a, b, c, d] = quad.operands;
        let request = |site: SiteId| match self.function.sites[site.index()].request {
            Request::Service(stlc_runtime::abi::Service::Library(index)) => {
                stlc_runtime::library::LIBRARY[usize::from(index)].name.to_owned()
            }
            Request::Service(service) => format!("{service:?}"),
            Request::Check(check) => format!("{check:?}"),
            Request::Call => String::new(),
        };
        let guard = if a.constant() == Some(1) { String::new() } else { format!(" if {a}") };
        match quad.op {
            Op::Read(variable) => variable.to_string(),
            Op::Write(variable) => format!("{variable} = {a}"),
            Op::Copy => a.to_string(),
            Op::Unary(op) => format!("{op:?} {a}"),
            Op::Binary(op) => format!("{a} {} {b}", sign(op)),
            Op::Select => format!("{a} ? {b} : {c}"),
            Op::Load(access) => format!("load {}", self.place(access, a, b)),
            Op::Store(access) => format!("store {}, {c}", self.place(access, a, b)),
            Op::Bulk(op, list) => {
                let chunks = &self.function.chunks[list as usize];
                format!("{op:?} {} chunks at {:#x}", chunks.addresses.len(), chunks.copy)
            }
            Op::ExitIf(target) => format!("goto {target} if {a}"),
            Op::Check { site, resume } => {
                format!(
                    "fault {} ({b}, {c}){guard}{}",
                    request(site),
                    resume.map_or(String::new(), |block| format!(", resume {block}"))
                )
            }
            Op::Service { site, .. } => format!("service {} ({b}, {c}, {d}){guard}", request(site)),
            Op::Helper { function, .. } => {
                format!("{} ({b}, {c}, {d}){guard}", self.names[function.index()])
            }
            Op::Call { function, .. } => format!("call {}", self.names[function.index()]),
            Op::Interrupt { function, .. } => format!("interrupt {}", self.names[function.index()]),
        }
    }

    /// As STL would name it, where it is fixed.
    fn place(&self, access: Access, base: Operand<V>, bit: Operand<V>) -> String {
        let width = access.width();
        let fixed = bit
            .constant()
            .filter(|_| base.constant() == Some(0))
            .and_then(|bit| self.fixed_place(access, bit));
        fixed.unwrap_or_else(|| {
            let size = if access.format == Format::Cell {
                "cell"
            } else {
                ["bit", "byte", "word", "dword"][width as usize]
            };
            let bit = if width == Width::Bit { format!(".{bit}") } else { String::new() };
            format!(
                "{size} {:?}[{base} + {}]{bit}",
                access.region,
                Operand::<V>::Constant(access.offset)
            )
        })
    }

    fn fixed_place(&self, access: Access, bit: u32) -> Option<String> {
        let (layout, at) = (&self.memory.layout, access.offset);
        let (area, db, start) = match (access.region, self.function.kind) {
            (Region::Homes, _) if REGISTER_HOMES.contains(at) => {
                return Some(format!("home {}", Variable(((at - REGISTER_HOMES.start) / 4) as u8)));
            }
            (Region::Timers, _) if layout.timers.contains(at) => {
                let position = at - layout.timers.start;
                let part = match position % timer::BYTES {
                    timer::COUNT => " count".to_owned(),
                    timer::BASE => " base".to_owned(),
                    _ if access.width() == Width::Bit => format!(".{bit}"),
                    _ => " status".to_owned(),
                };
                return Some(format!("timer {}{part}", position / timer::BYTES));
            }
            (Region::Inputs, _) => (Area::Input, None, layout.inputs.start),
            (Region::Outputs, _) => (Area::Output, None, layout.outputs.start),
            (Region::Flags, _) => (Area::Flag, None, layout.flags.start),
            (Region::Terminals, _) if layout.input_terminals.contains(at) => {
                (Area::Peripheral, None, layout.input_terminals.start)
            }
            (Region::Terminals, _) => (Area::Peripheral, None, layout.output_terminals.start),
            (Region::Frame, FunctionKind::Ob { stack, .. }) => (Area::Local, None, stack),
            (Region::Data, _) => {
                let (number, descriptor) = self
                    .memory
                    .data_blocks
                    .iter()
                    .find(|(_, descriptor)| descriptor.readable.contains(at))?;
                (Area::Data, Some(*number), descriptor.readable.start)
            }
            _ => return None,
        };
        let (is_output, offset) = (
            layout.output_terminals.contains(at),
            Offset(at.checked_sub(start)?.checked_mul(8)? + bit),
        );
        Some(Address { area, db, is_output, offset, width: access.width() }.to_string())
    }
}

fn terminator<V: Display>(terminator: &Terminator<V>) -> String {
    match terminator {
        Terminator::Jump(target) => format!("goto {target}"),
        Terminator::Switch(index, targets) => {
            format!(
                "switch {index} [{}]",
                targets.iter().map(BlockId::to_string).collect::<Vec<_>>().join(" ")
            )
        }
        Terminator::Return => "return".to_owned(),
        Terminator::Unreachable => "unreachable".to_owned(),
    }
}

fn sign(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        MultiplyHigh => "*high",
        Divide => "/",
        Remainder => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        ShiftLeft => "<<",
        ShiftRight => ">>",
        ShiftRightSigned => ">>signed",
        RotateLeft => "rotate",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessOrEqual => "<=",
        LessUnsigned => "<unsigned",
        LessOrEqualUnsigned => "<=unsigned",
        RealAdd => "+real",
        RealSubtract => "-real",
        RealMultiply => "*real",
        RealDivide => "/real",
        RealEqual => "==real",
        RealLess => "<real",
        RealLessOrEqual => "<=real",
        RealUnordered => "unordered",
    }
}
