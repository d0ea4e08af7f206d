//! Any files as a STEP 7 project, through to its listings. Each file is a mark, a name, a line end and bytes.
#![no_main]

use std::collections::BTreeSet;
use std::io::{Cursor, Write};

use stlc_runtime::data::CodePage;
use stlc_step7::{Catalog, Listings, Symbols};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const MARK: &[u8] = b"<<file>>";

/// A mutated archive would only ever fail its checksums.
fn archive(bytes: &[u8]) -> Option<Vec<u8>> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let starts: Vec<usize> = memchr::memmem::find_iter(bytes, MARK).chain([bytes.len()]).collect();
    for file in starts.windows(2).map(|pair| &bytes[pair[0] + MARK.len()..pair[1]]) {
        let (name, contents) = file.split_at(memchr::memchr(b'\n', file)?);
        archive.start_file(String::from_utf8_lossy(name), options).ok()?;
        archive.write_all(&contents[1..]).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(Ok(catalog)) = archive(bytes).map(|zip| Catalog::of_bytes("fuzz.zip", zip)) else {
        return;
    };
    for entry in &catalog.entries {
        entry.identity();
        _ = entry.languages();
        if let Ok(program) = entry.read() {
            let symbols = Symbols::of(&program, CodePage::of_files(program.code_page));
            symbols.table();
            Listings::of(&program, &symbols, &BTreeSet::new());
        }
    }
});
