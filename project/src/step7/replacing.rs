//! Sources that take the place of a project's blocks.

use std::collections::{BTreeSet, HashMap};

use stlc_compiler::diagnostic::{Checked, Code};
use stlc_compiler::source::{FoundFile, Project};
use stlc_compiler::syntax::ast::BlockName;
use stlc_compiler::{sema, syntax};
use stlc_runtime::data::{BlockId, BlockKind, CodePage};
use stlc_runtime::{SymbolTarget, ob};
use stlc_step7::Replacement;

/// Whatever is wrong with the sources is reported when they are compiled.
pub(super) fn defined_blocks(project: &Project, allows_tests: bool) -> BTreeSet<BlockId> {
    let by_name: HashMap<String, &SymbolTarget> = project
        .rows
        .iter()
        .map(|row| (row.symbol.name.to_lowercase(), &row.symbol.target))
        .collect();
    let files = project
        .units
        .iter()
        .map(|&file| syntax::parse(file, &project.sources[file].text, allows_tests).0);
    let number = |name| match name {
        BlockName::Number(id, _) => Some(id),
        BlockName::Symbol(name) => match by_name.get(&name.text.to_lowercase())? {
            SymbolTarget::Block(id) => Some(*id),
            _ => None,
        },
    };
    files.flat_map(|file| file.blocks).filter_map(|block| number(block.name)).collect()
}

pub(super) fn have_main(files: &[FoundFile], encoding: Option<CodePage>) -> bool {
    let mut project = Project { encoding, ..Project::default() };
    project.load(files);
    defined_blocks(&project, true).contains(&BlockKind::Ob.numbered(ob::MAIN))
}

/// Compiled blocks reach another's variables by address, so those must stay where they were.
pub(crate) fn require_fit(
    replacements: &[Replacement],
    program: &sema::Program,
    project: &mut Project,
) -> Checked<()> {
    for Replacement { id, user, variables, names, may_grow } in replacements {
        let Some(block) = program.blocks.iter().find(|block| block.id == *id) else { continue };
        let fields = block.interface.fields.iter();
        let own: Vec<_> =
            fields.map(|field| (field.section, program.tags.types.bits(field.ty))).collect();
        let fits = if *may_grow { own.starts_with(variables) } else { own == *variables };
        let has_moved = |(position, name): (usize, &String)| {
            block.interface.position(name).is_some_and(|now| now != position)
        };
        if !fits || names.iter().enumerate().any(has_moved) {
            let message = format!(
                "{id} has another interface than in the project, whose {user} was compiled for that one: \
                 keep the interface, or give a source for {user} too"
            );
            project.diagnostics.add(Code::Step7Project, block.name_span, message);
        }
    }
    project.diagnostics.stop_on_errors()
}
