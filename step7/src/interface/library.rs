//! The interfaces of the built-in blocks, as the compiler will declare them.

use std::sync::{LazyLock, OnceLock};

use stlc_compiler::syntax::ast::{BlockName, Declaration, TypeName};
use stlc_runtime::data::Section;
use stlc_runtime::library::{LIBRARY, LibraryBlock};

use super::{Declarations, Initial, Member, Shape, Structure};

/// By its index in the library.
pub(crate) fn built_in(index: usize) -> Option<&'static Structure> {
    static ALL: LazyLock<Vec<OnceLock<Option<Structure>>>> =
        LazyLock::new(|| LIBRARY.iter().map(|_| OnceLock::new()).collect());
    ALL[index].get_or_init(|| structure_of(&LIBRARY[index])).as_ref()
}

fn structure_of(block: &LibraryBlock) -> Option<Structure> {
    let mut variables = Declarations::of_source(block.declaration()).variables;
    variables.sort_by_key(|(section, _)| *section);
    let members = variables.iter().map(|(section, declaration)| member(*section, declaration));
    Some(Structure::lay_out(members.collect::<Option<_>>()?, true))
}

fn member(section: Section, declaration: &Declaration) -> Option<Member> {
    let name = declaration.name.text.clone();
    Some(Member {
        name,
        initial: Initial::Unknown,
        ..Member::new(section, shape(&declaration.ty)?)
    })
}

fn shape(ty: &TypeName) -> Option<Shape> {
    Some(match ty {
        TypeName::Builtin(ty) => Shape::Simple(*ty),
        TypeName::Array { bounds, element, .. } => {
            Shape::Array(bounds.clone(), Box::new(shape(element)?))
        }
        TypeName::Struct(declarations, _) => {
            let members =
                declarations.iter().map(|declaration| member(Section::Static, declaration));
            Shape::Struct(Structure::lay_out(members.collect::<Option<_>>()?, false))
        }
        TypeName::Block(BlockName::Number(of, _)) => {
            let data = built_in(LibraryBlock::numbered(*of)?)?.clone();
            Shape::Instance { of: *of, is_current: true, data }
        }
        _ => return None,
    })
}
