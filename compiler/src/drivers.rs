//! OBs that call one FB or FC alone, so that a test can run it without the rest of the program.

use rustc_hash::FxHashMap;
use stlc_runtime::data::{BlockId, Section, Type, TypeTable, fold_case};
use stlc_runtime::{SymbolTarget, ob};

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::sema::{CodeBlock, Program};

/// What a test asks to have called.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Driver {
    /// A block's number or its symbol.
    pub block: String,
    /// Parameters that are wired as in a CALL, each with its actual as STL.
    pub actuals: Vec<(String, String)>,
    /// The file and the line of the first test that asks for it.
    pub origin: String,
}

/// All the drivers, as STL.
pub(crate) fn source(
    drivers: &[Driver],
    program: &Program,
    diagnostics: &mut Diagnostics,
) -> String {
    let blocks: FxHashMap<BlockId, &CodeBlock> =
        program.blocks.iter().map(|block| (block.id, block)).collect();
    let mut source = String::new();
    for (index, driver) in drivers.iter().enumerate() {
        let callee = driver.callee(program).and_then(|id| blocks.get(&id));
        let callee =
            callee.ok_or_else(|| format!("the program has no FB or FC called {}", driver.block));
        match callee.and_then(|callee| driver.source(index, callee, program)) {
            Ok(text) => source += &text,
            Err(reason) => {
                let message = format!("{}: {reason}", driver.origin);
                diagnostics.report(Diagnostic::general(Code::BadCall, message));
            }
        }
    }
    source
}

impl Driver {
    pub fn ob(index: usize) -> u16 {
        ob::FIRST_DRIVER + index as u16
    }

    /// The symbols of the data blocks that hold the parameters and the instance. No STL source is likely to use them.
    pub fn data_blocks(index: usize) -> [String; 2] {
        ["parameters", "instance"].map(|role| format!("\"<{role} of test block {index}>\""))
    }

    /// The names of the IN_OUT parameters that are not wired.
    pub fn open_in_outs<'a>(&self, program: &'a Program) -> Vec<&'a str> {
        let callee = program.blocks.iter().find(|block| Some(block.id) == self.callee(program));
        let fields = callee.into_iter().flat_map(|block| &block.interface.fields);
        let open =
            fields.filter(|field| field.section == Section::InOut && !self.wires(&field.name));
        open.map(|field| &*field.name).collect()
    }

    fn wires(&self, parameter: &str) -> bool {
        self.actuals
            .iter()
            .any(|(name, _)| fold_case(name.trim_matches('"')) == fold_case(parameter))
    }

    fn callee(&self, program: &Program) -> Option<BlockId> {
        let named =
            || match program.tags.symbols.get(&fold_case(self.block.trim_matches('"')))?.target {
                SymbolTarget::Block(id) => Some(id),
                _ => None,
            };
        BlockId::parse(&self.block).or_else(named).filter(|id| id.kind.is_callable())
    }

    /// Each parameter that an instance does not hold gets a variable of its own name.
    fn source(
        &self,
        index: usize,
        callee: &CodeBlock,
        program: &Program,
    ) -> Result<String, String> {
        let [parameters, instance] = Self::data_blocks(index);
        let has_instance = callee.id.kind.has_instance();
        let mut actuals: Vec<String> =
            self.actuals.iter().map(|(name, actual)| format!("{name} := {actual}")).collect();
        let mut members = String::new();
        for field in &callee.interface.fields {
            if self.wires(&field.name) || has_instance && !field.holds_reference() {
                continue;
            }
            let name = &field.name;
            if matches!(field.ty, Type::Any | Type::Pointer | Type::Number(_)) {
                return Err(format!(
                    "the {} `{name}` of {callee} needs an actual, as in `FOR {} ({name} := ...)`",
                    field.ty.keyword(),
                    self.block
                ));
            }
            members += &format!("\"{name}\" : {};\n", declaration(field.ty, &program.tags.types));
            actuals.push(format!("\"{name}\" := {parameters}.\"{name}\""));
        }
        let mut source = format!(
            "DATA_BLOCK {parameters}\nSTRUCT\n{members}\"<BR>\" : BOOL;\nEND_STRUCT\nBEGIN\nEND_DATA_BLOCK\n"
        );
        let mut call = format!("CALL {}", self.block);
        if has_instance {
            source += &format!("DATA_BLOCK {instance}\n{}\nBEGIN\nEND_DATA_BLOCK\n", self.block);
            call += &format!(", {instance}");
        }

        let body = format!("{call} ({})\nA BR\n= {parameters}.\"<BR>\"", actuals.join(",\n"));
        Ok(source
            + &format!(
                "ORGANIZATION_BLOCK OB {}\nBEGIN\n{body}\nEND_ORGANIZATION_BLOCK\n",
                Self::ob(index)
            ))
    }
}

/// A UDT goes by its name, so that it brings its initial values.
fn declaration(ty: Type, types: &TypeTable) -> String {
    let element = types.array(ty).map_or(ty, |array| array.element);
    match types.structure(element).and_then(|structure| structure.name.as_deref()) {
        Some(described) => types.name(ty).replace(
            described,
            &described[described.find('"').unwrap_or(0)
                ..=described.rfind('"').unwrap_or(described.len() - 1)],
        ),
        None => types.declaration(ty),
    }
}
