//! Writes small projects and block containers.

use std::io::{Cursor, Write};

pub const OB: u8 = 8;
pub const DB: u8 = 10;
pub const FC: u8 = 12;
pub const FB: u8 = 14;

#[derive(Clone, Default)]
pub struct Block {
    pub kind: u8,
    pub number: u16,
    /// Its MC7, or its actual values.
    pub contents: Vec<u8>,
    /// A type's code and a section's code for each variable.
    pub rows: Vec<u8>,
    pub declarations: &'static str,
    pub is_protected: bool,
    /// STEP 7's code for it.
    pub language: u8,
    /// For an instance DB, its FB.
    pub template: Option<u8>,
}

pub fn bytes(hex: &str) -> Vec<u8> {
    let digits = hex.replace(' ', "");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

impl Block {
    pub fn new(kind: u8, number: u16, contents: &str) -> Self {
        Self { kind, number, contents: bytes(contents), language: 2, ..Self::default() }
    }

    pub fn with(self, rows: &str, declarations: &'static str) -> Self {
        Self { rows: bytes(rows), declarations, ..self }
    }

    fn interface(&self) -> Vec<u8> {
        let form = match self.template {
            Some(number) => [0x0A, number, 0],
            None => [if self.kind == DB { 5 } else { 1 }, 0, 0],
        };
        [&form[..], &(self.rows.len() as u16).to_le_bytes(), &[0, 0], &self.rows].concat()
    }

    fn password(&self) -> u32 {
        if self.is_protected { 3 } else { 0 }
    }

    pub fn container(&self) -> Vec<u8> {
        let interface = self.interface();
        let length = 72 + self.contents.len() + interface.len();
        let sizes =
            [interface.len(), 0, 64, self.contents.len()].map(|size| (size as u16).to_be_bytes());
        [
            &[0x70, 0x70, 1, 1, self.language, self.kind][..],
            &self.number.to_be_bytes(),
            &(length as u32).to_be_bytes(),
            &self.password().to_be_bytes(),
            &[0; 12],
            sizes.as_flattened(),
            &self.contents,
            &interface,
            &[0; 36],
        ]
        .concat()
    }
}

fn table(columns: &str, rows: &[Vec<String>]) -> Vec<u8> {
    const WIDTH: usize = 24;
    let columns: Vec<&str> = columns.split(' ').collect();
    let mut file = vec![3, 0, 0, 0];
    file.extend((rows.len() as u32).to_le_bytes());
    file.extend((33 + 32 * columns.len() as u16).to_le_bytes());
    file.extend((1 + (WIDTH * columns.len()) as u16).to_le_bytes());
    file.resize(32, 0);
    for name in columns {
        let mut description = [0; 32];
        description[..name.len()].copy_from_slice(name.as_bytes());
        description[16] = WIDTH as u8;
        file.extend(description);
    }
    file.push(0x0D);
    for row in rows {
        file.push(b' ');
        file.extend(row.iter().flat_map(|cell| format!("{cell:WIDTH$}").into_bytes()));
    }
    file
}

fn cells(numbers: &[usize]) -> Vec<String> {
    numbers.iter().map(ToString::to_string).collect()
}

/// Gives the memo's number.
fn add_memo(file: &mut Vec<u8>, memo: &[u8]) -> usize {
    file.resize(file.len().next_multiple_of(512).max(512), 0);
    let number = file.len() / 512;
    file.extend([&[0xFF, 0xFF, 8, 0][..], &(memo.len() as u32 + 8).to_le_bytes(), memo].concat());
    number
}

pub type Files = Vec<(String, Vec<u8>)>;

fn blocks_folder(id: usize, blocks: &[Block]) -> Files {
    let (mut list, mut parts, mut memos) = (Vec::new(), Vec::new(), Vec::new());
    for (key, block) in blocks.iter().enumerate() {
        let (kind, interface) = (usize::from(block.kind), block.interface());
        list.push(cells(&[key, kind, block.number.into()]));
        let [code, rows, text] = [&block.contents[..], &interface, block.declarations.as_bytes()]
            .map(|memo| add_memo(&mut memos, memo));
        let password = block.password() as usize;
        parts.push(cells(&[
            key,
            kind,
            block.language.into(),
            1,
            1,
            password,
            32,
            code,
            block.contents.len(),
            rows,
            interface.len(),
            0,
            0,
        ]));
        let text_kind = match block.kind {
            OB => 3,
            FB => 4,
            FC => 5,
            _ => 6,
        };
        parts.push(cells(&[
            key,
            text_kind,
            0,
            0,
            0,
            0,
            0,
            text,
            block.declarations.len(),
            0,
            0,
            0,
            0,
        ]));
    }
    let columns = "OBJECTID SUBBLKTYP BLKLANG ATTRIBUTE AGRESERVED PASSWORD LOCDATALEN \
                   MC5CODE MC5LEN SSBPART SSBLEN ADDINFO ADDLEN";
    let files = [
        ("BAUSTEIN.DBF", table("ID TYP NUMMER", &list)),
        ("SUBBLK.DBF", table(columns, &parts)),
        ("SUBBLK.DBT", memos),
    ];
    files.map(|(name, bytes)| (format!("ombstx/offline/{id:08x}/{name}"), bytes)).into()
}

/// The programs are numbered from 1.
pub fn project(programs: &[(&str, Vec<Block>)]) -> Files {
    let (mut files, mut list, mut links) = (Files::new(), Vec::new(), Vec::new());
    for (id, (name, blocks)) in (1..).zip(programs) {
        list.push(vec![id.to_string(), (*name).to_owned(), links.len().to_string()]);
        let record = [links.len() as u32, 0, 1, 0, 0, 0, 0x11_6001, id as u32, 0x1E, 0];
        links.extend(record.map(u32::to_le_bytes).as_flattened());
        files.extend(blocks_folder(id, blocks));
    }
    let own = [
        ("Plant.s7p", Vec::new()),
        ("hrs/S7RESOFF.DBF", table("ID NAME RSRVD4_L", &list)),
        ("hrs/linkhrs.lnk", links),
    ];
    files.extend(own.map(|(name, bytes)| (name.to_owned(), bytes)));
    files
}

/// Gives the last program an S7-400 with these records of settings.
pub fn add_cpu(files: &mut Files, records: &str) {
    let links = &mut files.last_mut().unwrap().1;
    let count = links.len() - 32;
    links[count] = 2;
    links.extend([0, 0, 77, 5, 0x11, 0].map(u32::to_le_bytes).as_flattened());
    let mut memos = Vec::new();
    let memo = add_memo(&mut memos, &bytes(records));
    let own = [
        (
            "HOBJECT1.DBF",
            table("ID OBJTYP NAME", &[["5", "77", "CPU 416"].map(String::from).into()]),
        ),
        ("HATTRME1.DBF", table("IDM ATTRIIDM MEMOARRAYM", &[cells(&[5, 110_717, memo])])),
        ("HATTRME1.DBT", memos),
    ];
    files.extend(own.map(|(name, bytes)| (format!("hOmSave7/s7hk41ax/{name}"), bytes)));
}

pub fn archive(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive
            .start_file(format!("Plant/{name}"), zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
