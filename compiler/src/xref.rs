//! The cross-reference: who reads and writes each address, and who calls whom.

use std::collections::BTreeMap;

use stlc_runtime::SymbolTarget;
use stlc_runtime::data::{Address, Area, BlockId, BlockKind};
use stlc_runtime::library::LIBRARY;

use crate::sema::{Callee, Instance, Location, Number, Operand, Place, Program};
use crate::source::{Sources, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reference {
    /// The index of the code block.
    pub block: usize,
    pub span: Span,
    pub is_read: bool,
    pub is_written: bool,
}

#[derive(Debug)]
pub struct Entry {
    pub address: String,
    pub symbol: Option<String>,
    pub references: Vec<Reference>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Memory(Address),
    Numbered(BlockId),
}

/// In the order of the addresses. A block's own variables, computed addresses and protected code are left out.
pub fn addresses(program: &Program, sources: &Sources) -> Vec<Entry> {
    let mut references: BTreeMap<Key, Vec<Reference>> = BTreeMap::new();
    for (block, statement) in
        program.blocks.iter().enumerate().flat_map(|(index, block)| {
            block.statements.iter().map(move |statement| (index, statement))
        })
    {
        if sources.file(statement.span).is_protected() {
            continue;
        }
        for used in statement.uses() {
            let key = match used.operand {
                Operand::Place(Place {
                    location: Location::Absolute { area, db, offset },
                    width,
                }) if area != Area::Local => Key::Memory(Address {
                    area,
                    db,
                    offset,
                    width,
                    is_output: area == Area::Peripheral && !used.is_read,
                }),
                Operand::Numbered(kind, Number::Constant(number)) => {
                    Key::Numbered(kind.numbered(number))
                }
                _ => continue,
            };
            references.entry(key).or_default().push(Reference {
                block,
                span: used.span,
                is_read: used.is_read,
                is_written: used.is_written,
            });
        }
    }
    let symbols = program.tags.symbols.values().filter_map(|symbol| match symbol.target {
        SymbolTarget::Memory(address, _) => Some((Key::Memory(address), &symbol.name)),
        SymbolTarget::Block(id) => Some((Key::Numbered(id), &symbol.name)),
        SymbolTarget::Constant(..) => None,
    });
    let symbols: BTreeMap<_, _> = symbols.collect();
    let entries = references.into_iter().map(|(key, references)| {
        let (address, member) = match key {
            Key::Memory(address) => (address.to_string(), program.tags.member_at(address)),
            Key::Numbered(id) => (id.to_string(), None),
        };
        Entry {
            address,
            symbol: symbols.get(&key).map(|&name| name.clone()).or(member),
            references,
        }
    });
    entries.collect()
}

#[derive(Debug)]
pub struct TreeLine {
    pub depth: usize,
    pub callee: String,
    /// The call, unless the line is a root.
    pub span: Option<Span>,
    /// Its own calls are listed further up.
    pub is_repeated: bool,
}

/// Each OB and all that it calls, and then the blocks that no OB reaches. A block is unfolded once.
pub fn call_tree(program: &Program) -> Vec<TreeLine> {
    let mut roots: Vec<usize> = (0..program.blocks.len()).collect();
    roots.sort_by_key(|&block| program.blocks[block].id);
    let (mut lines, mut is_unfolded) = (Vec::new(), vec![false; program.blocks.len()]);
    for root in roots {
        let first = TreeLine {
            depth: 0,
            callee: program.blocks[root].to_string(),
            span: None,
            is_repeated: false,
        };
        let mut pending = if is_unfolded[root] { Vec::new() } else { vec![(Some(root), first)] };
        while let Some((block, mut line)) = pending.pop() {
            if let Some((index, block)) = block.map(|index| (index, &program.blocks[index])) {
                line.is_repeated = std::mem::replace(&mut is_unfolded[index], true)
                    && block.calls().next().is_some();
                for statement in block.statements.iter().rev().filter(|_| !line.is_repeated) {
                    let Some(call) = statement.call() else { continue };
                    let callee =
                        describe(program, &call.callee) + &instance_suffix(call.instance.as_ref());
                    let target =
                        if let Callee::Block(callee) = call.callee { Some(callee) } else { None };
                    pending.push((
                        target,
                        TreeLine {
                            depth: line.depth + 1,
                            callee,
                            span: Some(statement.span),
                            is_repeated: false,
                        },
                    ));
                }
            }
            lines.push(line);
        }
    }
    lines
}

fn describe(program: &Program, callee: &Callee) -> String {
    match *callee {
        Callee::Block(index) => program.blocks[index].to_string(),
        Callee::Library(index) => format!(
            "{} \"{}\" (built in)",
            LIBRARY[usize::from(index)].id,
            LIBRARY[usize::from(index)].name
        ),
        Callee::Stub(index) => format!("{} (stubbed)", program.stub_calls[index as usize].block),
        Callee::Indirect(kind, _) => format!("{kind} [computed]"),
        Callee::Absent(id) => format!("{id} (missing)"),
    }
}

fn instance_suffix(instance: Option<&Instance>) -> String {
    match instance {
        Some(Instance::DataBlock(Number::Constant(number))) => {
            format!(", {}", BlockKind::Db.numbered(*number))
        }
        Some(Instance::DataBlock(Number::Variable(_))) => ", DB [computed]".to_owned(),
        Some(Instance::Member(offset)) => format!(", multi-instance at {offset}"),
        None => String::new(),
    }
}
