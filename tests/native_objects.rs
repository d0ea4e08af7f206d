//! What linkers and unwinders find in an object. `system/test_linking.py` asks real ones.

use object::{File, FileFlags, Object, ObjectSection, ObjectSymbol, Section, SymbolKind, macho};
use stlc_compiler::source::Project;
use stlc_compiler::{Options, TARGETS, Target};

/// FC 1 keeps INTs and REALs across branches, so that it needs registers that it must save. It
/// also calls FC 2, which is missing.
fn source() -> String {
    let mut body = String::new();
    for step in 0..12 {
        let address = 4 * step;
        body += &format!(
            "L MD {address}; L {step}.5; *R; L MD {address}; /R; T MD {address}
             L MW {address}; L IW {address}; *I; T MW {address}; A I 0.0; JC M{step}
             CALL FC 2\nM{step}: NOP 0\n"
        );
    }
    format!(
        "FUNCTION FC 1: VOID BEGIN\n{body} END_FUNCTION
         FUNCTION FC 3: VOID BEGIN SET; = Q 0.0 END_FUNCTION
         ORGANIZATION_BLOCK OB 1 BEGIN\nCALL FC 1\nCALL FC 3\nEND_ORGANIZATION_BLOCK"
    )
}

/// Has routines of every kind: the entry, whole functions, a driver and pieces.
fn build(target: Target) -> Vec<u8> {
    let options = Options {
        target,
        stub_missing: true,
        inline_budget: 0,
        piece_size: 60,
        ..Options::default()
    };
    let mut project = Project::of_source("p.awl", source().as_bytes());
    stlc_compiler::compile(&mut project, &options).unwrap()
}

fn for_each_target(check: impl Fn(&str, &File)) {
    for (triple, _) in TARGETS {
        let bytes = build(Target::Named(triple.to_owned()));
        check(triple, &File::parse(&*bytes).unwrap());
    }
}

fn text<'data, 'file>(file: &'file File<'data>) -> Section<'data, 'file> {
    file.section_by_name(".text").unwrap()
}

/// Where each routine starts in the text, in order.
fn routine_starts(file: &File) -> Vec<u64> {
    let routines = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let mut starts: Vec<u64> = routines.map(|symbol| symbol.address()).collect();
    starts.sort();
    assert!(starts.len() > 5, "only {} routines", starts.len());
    starts
}

#[test]
fn the_text_has_no_relocations_and_no_imports() {
    for_each_target(|triple, file| {
        assert_eq!(text(file).relocations().count(), 0, "{triple}");
        assert!(file.symbols().all(|symbol| !symbol.is_undefined()), "{triple}");
    });
}

#[test]
fn no_linker_is_allowed_to_split_the_text() {
    for_each_target(|triple, file| {
        let mut routines = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let section = Some(text(file).index());
        assert!(routines.all(|routine| routine.section_index() == section), "{triple}");
        assert_eq!(routine_starts(file)[0], text(file).address(), "{triple}");
        if let FileFlags::MachO { flags } = file.flags() {
            assert_eq!(flags & macho::MH_SUBSECTIONS_VIA_SYMBOLS, 0, "{triple}");
        }
    });
}
