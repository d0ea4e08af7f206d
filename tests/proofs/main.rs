//! `stlc prove`, proofs in test files, and a `diff` that decides.

#[path = "../common/mod.rs"]
mod common;
mod differences;
mod properties;
mod soundness;
mod test_files;

/// OB 1 with these statements, after these blocks.
fn with_blocks(blocks: &str, statements: &str) -> String {
    format!("{blocks}\nORGANIZATION_BLOCK OB 1\nBEGIN\n{statements};\nEND_ORGANIZATION_BLOCK\n")
}

fn data_block(number: u16, members: &str) -> String {
    format!("DATA_BLOCK DB {number}\nSTRUCT\n{members};\nEND_STRUCT;\nBEGIN\nEND_DATA_BLOCK\n")
}
