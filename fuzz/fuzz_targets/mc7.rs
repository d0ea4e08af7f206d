//! Any bytes as compiled blocks, through to the checks of their listings.
#![no_main]

use std::collections::BTreeSet;

use stlc_compiler::Options;
use stlc_compiler::source::{Decoded, Project};
use stlc_runtime::data::CodePage;
use stlc_step7::{Catalog, Listings, Symbols};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(catalog) = Catalog::of_bytes("fuzz.wld", bytes.to_vec()) else { return };
    for program in catalog.entries.iter().filter_map(|entry| entry.read().ok()) {
        let symbols = Symbols::of(&program, CodePage::of_files(None));
        let mut project = Project::default();
        for listing in Listings::of(&program, &symbols, &BTreeSet::new()).blocks {
            let name = listing.file_name();
            let decoded = Decoded { places: listing.places, is_protected: listing.is_protected };
            project.add_decoded(name, listing.text, decoded);
        }
        _ = stlc_compiler::check(
            &mut project,
            &Options { stub_missing: true, ..Options::default() },
        );
        project.diagnostics.render(&project.sources, |_| true, false);
    }
});
