//! A code block's networks, labels and statements, line by line.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use stlc_compiler::source::EditorPlace;
use stlc_compiler::syntax::expansions;
use stlc_runtime::data::{Address, Area, BlockId, BlockKind};

use super::calls::accesses::{self, FoldedAccess};
use super::calls::{self, FoldedCall};
use super::directory::Directory;
use super::operands::Scope;
use super::remarks::{LineKind, LineRemark, Remarks};
use super::{Body, declarations};
use crate::bytes::Cursor;
use crate::interface::Interface;
use crate::mc7::{self, Instruction, Operand};
use crate::{Block, Flaw, Language};

/// What the editor shows as one statement.
enum Item<'a> {
    One(&'a Instruction),
    /// `OPN DB 1` and `L DBW 2`, which is `L DB1.DBW 2`.
    Qualified(&'a Instruction, Address),
    Call(FoldedCall),
    Access(FoldedAccess),
    /// An expansion that no statement of ours would repeat exactly.
    Expanded(&'a [Instruction]),
}

/// Its interface alone.
pub(super) fn outline(
    id: BlockId,
    block: &Block,
    interface: &Interface,
    directory: &Directory,
) -> Body {
    let mut text = String::new();
    let page = directory.symbols.code_page;
    declarations::Writer { text: &mut text, page, has_values: true }.sections(id.kind, interface);
    text.push_str("BEGIN\n");
    let flags = Vec::from_iter(
        (block.is_code_version_1 && id.kind == BlockKind::Fb).then_some("CODE_VERSION1"),
    );
    Body { text, flags, ..Body::default() }
}

pub(super) fn block(
    id: BlockId,
    block: &Block,
    interface: &Interface,
    remarks: &Remarks,
    directory: &Directory,
) -> Result<Body, Flaw> {
    let parameters = interface.data.parameters().filter(|_| id.kind == BlockKind::Fc);
    let code =
        mc7::decode(&block.contents, &parameters.map(|member| &member.shape).collect::<Vec<_>>())?;
    if ![0, mc7::checksum(id.kind, &block.contents)].contains(&block.checksum) {
        return Err(Flaw::BadChecksum);
    }
    let (starts, jumps) = networks_and_jumps(&block.networks, &code);
    let labels = labels(&code, &jumps, &remarks.labels);
    let is_implied =
        |last: &Instruction| last.mnemonic == "BE" && !labels.contains_key(&last.offset);
    let code = &code[..code.len() - usize::from(code.last().is_some_and(is_implied))];
    let scope =
        Scope { directory, kind: id.kind, is_code_version_1: block.is_code_version_1, interface };
    // Under the master control relay, an expansion's transfers may write zeros.
    let can_fold =
        !block.is_code_version_1 && !code.iter().any(|instruction| instruction.mnemonic == "MCRA");
    let mut lister = Lister {
        scope,
        labels,
        can_fold,
        body: outline(id, block, interface, directory),
        lines: 0,
    };
    let ends = starts.iter().skip(1).copied().chain([code.len()]);
    let no_remarks = Default::default();
    let networks = starts.iter().zip(ends).enumerate().map(|(index, (&start, end))| {
        let remarks =
            remarks.networks.get(index).filter(|_| remarks.networks.len() == starts.len());
        let (heading, lines) = remarks.unwrap_or(&no_remarks);
        (heading, lines, lister.items(&code[start.min(code.len())..end.min(code.len())], lines))
    });
    let networks: Vec<_> = networks.collect();
    let scratches =
        networks.iter().flat_map(|(.., items)| items).filter_map(|(_, item)| match item {
            Item::Call(call) => Some(call.scratch),
            Item::Access(access) => Some(access.scratch),
            _ => None,
        });
    let scratch = scratches.min();
    lister.lines = lister.body.text.matches('\n').count() as u32;
    for (network, (heading, lines, items)) in (1..).zip(&networks) {
        let mut text = "NETWORK\n".to_owned();
        heading.write(&mut text);
        text.lines().for_each(|line| lister.line(line, None));
        lister.network(network, items, lines, scratch.unwrap_or(0));
    }
    Ok(Body { attributes: attributes(block, interface, scratch), ..lister.body })
}

/// The frame must be as large as STEP 7 made it, and a CALL must put its copies where STEP 7 did.
fn attributes(
    block: &Block,
    interface: &Interface,
    scratch: Option<u32>,
) -> Vec<(&'static str, String)> {
    let mut attributes = Vec::new();
    if let Language::Scl | Language::Graph = block.language {
        attributes.extend(block.language.name().map(|name| ("stlc_language", name.to_owned())));
    }
    let temp_bytes = interface.temporaries.bits / 8;
    let sizes = [
        ("stlc_temp", Some(temp_bytes)),
        ("stlc_scratch", scratch),
        ("stlc_frame", Some(block.local_bytes.into())),
    ];
    for (name, bytes) in sizes.into_iter().filter(|_| u32::from(block.local_bytes) != temp_bytes) {
        attributes.extend(bytes.map(|bytes| (name, bytes.to_string())));
    }
    attributes
}

/// The index of each network's first instruction, and the offset of each jump that has a label's name.
fn networks_and_jumps(stored: &[u8], code: &[Instruction]) -> (Vec<usize>, Vec<usize>) {
    let mut rest = Cursor(stored);
    let mut list = || -> Vec<usize> {
        let count = rest.little_16().unwrap_or(0);
        (0..count).map_while(|_| rest.little_16().ok().map(usize::from)).collect()
    };
    let (lengths, jumps) = (list(), list());
    let mut starts = vec![0];
    let mut offset = 0;
    for length in &lengths[..lengths.len().saturating_sub(1)] {
        offset += length;
        starts.push(code.partition_point(|instruction| instruction.offset < offset));
    }
    (starts, jumps.into_iter().map(|words| 2 * words).collect())
}

/// By the offset that each marks.
fn labels(code: &[Instruction], jumps: &[usize], names: &[String]) -> BTreeMap<usize, String> {
    let targets: BTreeMap<usize, usize> = code
        .iter()
        .filter_map(|it| {
            if let Operand::Jump(target) = it.operand { Some((it.offset, target)) } else { None }
        })
        .collect();
    let is_label = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    let mut labels = BTreeMap::new();
    let mut taken = HashSet::new();
    for (jump, name) in jumps.iter().zip(names).filter(|_| jumps.len() == names.len()) {
        if let Some(&target) = targets.get(jump)
            && is_label(name)
            && !labels.contains_key(&target)
            && taken.insert(name.clone())
        {
            labels.insert(target, name.clone());
        }
    }
    let mut invented =
        (1..).map(|number| format!("M{number:03}")).filter(|name| !taken.contains(name));
    for &target in targets.values() {
        labels.entry(target).or_insert_with(|| invented.next().unwrap_or_default());
    }
    labels
}

struct Lister<'a> {
    scope: Scope<'a>,
    labels: BTreeMap<usize, String>,
    can_fold: bool,
    body: Body,
    lines: u32,
}

impl Item<'_> {
    /// In the editor, a CALL has one for each parameter too.
    fn lines(&self) -> usize {
        match self {
            Self::Call(call) => 1 + call.parameters,
            Self::Expanded(code) => {
                1 + code.iter().flat_map(|it| &it.pointers).map(Vec::len).sum::<usize>()
            }
            _ => 1,
        }
    }
}

impl Lister<'_> {
    /// Each with the offset of its first instruction.
    fn items<'c>(
        &self,
        mut code: &'c [Instruction],
        remarks: &[LineRemark],
    ) -> Vec<(usize, Item<'c>)> {
        let lone_opens: HashSet<usize> = remarks
            .iter()
            .filter(|remark| remark.kind == LineKind::LoneOpen)
            .map(|remark| remark.position)
            .collect();
        let mut items = Vec::new();
        let mut position = 0;
        while let Some(first) = code.first() {
            let (item, length) = self.item(code, lone_opens.contains(&position));
            position += item.lines();
            items.push((first.offset, item));
            code = &code[length..];
        }
        items
    }

    /// The first, and how many instructions it takes.
    fn item<'c>(&self, code: &'c [Instruction], is_lone: bool) -> (Item<'c>, usize) {
        let is_entered =
            |code: &[Instruction]| code[1..].iter().any(|it| self.labels.contains_key(&it.offset));
        if self.can_fold
            && let Some(access) = accesses::fold(code, &self.scope)
            && !is_entered(&code[..access.length])
        {
            let length = access.length;
            return (Item::Access(access), length);
        }
        if let Some(length) = expansions::length(code.iter().map(Instruction::bracket)) {
            let whole = &code[..length];
            let call =
                (self.can_fold && !is_entered(whole)).then(|| calls::fold(whole, &self.scope));
            return (call.flatten().map_or(Item::Expanded(whole), Item::Call), length);
        }
        if let [open, access, ..] = code
            && !is_lone
            && !is_entered(&code[..2])
            && let Some(address) = self.qualified(open, access)
        {
            return (Item::Qualified(access, address), 2);
        }
        (Item::One(&code[0]), 1)
    }

    fn qualified(&self, open: &Instruction, access: &Instruction) -> Option<Address> {
        let (Operand::Numbered(db), Operand::Address(address)) = (open.operand, access.operand)
        else {
            return None;
        };
        // After a failed OPN, an error OB would go on with the access.
        self.scope.directory.data_of(db)?;
        let is_pair = open.mnemonic == "OPN" && address.area == Area::Data;
        is_pair.then_some(Address { db: Some(db.number), ..address })
    }

    fn line(&mut self, text: &str, place: Option<EditorPlace>) {
        _ = writeln!(self.body.text, "{}", text.trim_end());
        self.lines += 1;
        self.body.places.extend(place.map(|place| (self.lines, place)));
    }

    fn network(
        &mut self,
        network: u32,
        items: &[(usize, Item)],
        remarks: &[LineRemark],
        scratch: u32,
    ) {
        let mut remarks = remarks.iter().peekable();
        let mut position = 0;
        for (statement, (offset, item)) in (1..).zip(items) {
            let mut lines = self.statement(*offset, item, scratch);
            let end = position + item.lines();
            while let Some(remark) = remarks.next_if(|remark| remark.position < end) {
                match remark.kind {
                    LineKind::Empty | LineKind::OwnLine => self.own_line(remark),
                    _ if remark.text.is_empty() => {}
                    _ => _ = write!(lines[0], " // {}", remark.text),
                }
            }
            lines.iter().for_each(|line| self.line(line, Some(EditorPlace { network, statement })));
            position = end;
        }
        remarks.filter(|remark| !remark.text.is_empty()).for_each(|remark| self.own_line(remark));
    }

    fn own_line(&mut self, remark: &LineRemark) {
        self.line(
            &if remark.kind == LineKind::Empty {
                String::new()
            } else {
                format!("// {}", remark.text)
            },
            None,
        );
    }

    fn start(&self, offset: usize, mnemonic: &str, operand: &str) -> String {
        let label = self.labels.get(&offset).map_or(String::new(), |name| format!("{name}:"));
        format!("{label:<5} {mnemonic:<5} {operand}").trim_end().to_owned()
    }

    fn statement(&self, offset: usize, item: &Item, scratch: u32) -> Vec<String> {
        match item {
            Item::One(instruction) => self.instruction(instruction, true),
            Item::Qualified(access, address) => {
                vec![self.start(offset, access.mnemonic, &self.scope.address(*address)) + ";"]
            }
            Item::Access(access) => {
                let head = self.start(offset, access.mnemonic, &access.operand);
                vec![head + &own_scratch(access.scratch, scratch) + ";"]
            }
            Item::Expanded(code) => {
                let has_own_instance =
                    !code.iter().any(|instruction| instruction.mnemonic == "CDB");
                let mut lines: Vec<_> =
                    code.iter().flat_map(|it| self.instruction(it, has_own_instance)).collect();
                if let Some(call) = code.iter().find(|instruction| instruction.mnemonic == "UC") {
                    _ = write!(
                        lines[0],
                        " // CALL {}, as STEP 7 expanded it",
                        self.scope.operand("UC", call.operand, false)
                    );
                }
                lines
            }
            Item::Call(call) => {
                let head =
                    self.start(offset, "CALL", &call.callee) + &own_scratch(call.scratch, scratch);
                let actuals =
                    call.actuals.iter().map(|(name, actual)| (format!("{name} := {actual}"), None));
                with_list(head, actuals.collect(), ["(", ")"])
            }
        }
    }

    fn instruction(&self, instruction: &Instruction, has_own_instance: bool) -> Vec<String> {
        let Instruction { offset, mnemonic, operand, ref pointers } = *instruction;
        let text = match operand {
            Operand::Jump(target) => self.labels[&target].clone(),
            _ => self.scope.operand(mnemonic, operand, has_own_instance),
        };
        let has_own_spelling = mnemonic == "OPNDI" && !matches!(operand, Operand::Parameter(_));
        let head = self.start(offset, if has_own_spelling { "OPN" } else { mnemonic }, &text);
        let pointers = pointers.as_deref().unwrap_or_default();
        let callee = if let Operand::Numbered(id) = operand {
            self.scope.directory.data_of(id)
        } else {
            None
        };
        let formals =
            callee.map(|data| &data.members[..]).filter(|formals| formals.len() == pointers.len());
        let entries = pointers.iter().enumerate().map(|(position, &pointer)| {
            let formal = formals.map(|formals| &formals[position]);
            (self.scope.list_entry(pointer, formal), formal.map(|formal| formal.name.as_str()))
        });
        with_list(head, entries.collect(), ["{", "}"])
    }
}

fn own_scratch(own: u32, of_block: u32) -> String {
    if own == of_block { String::new() } else { format!(" {{ stlc_scratch := '{own}' }}") }
}

/// A line for each entry, which may have a comment.
fn with_list(
    head: String,
    entries: Vec<(String, Option<&str>)>,
    [open, close]: [&str; 2],
) -> Vec<String> {
    let Some(last) = entries.len().checked_sub(1) else { return vec![head + ";"] };
    let lines = entries.into_iter().enumerate().map(|(position, (entry, comment))| {
        let end = if position == last { format!("{close};") } else { ",".to_owned() };
        format!(
            "{:12}{entry}{end}{}",
            "",
            comment.map_or(String::new(), |comment| format!(" // {comment}"))
        )
    });
    [format!("{head} {open}")].into_iter().chain(lines).collect()
}
