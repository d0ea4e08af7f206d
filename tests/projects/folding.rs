//! A folded call or access leaves what its expansion leaves. The same code with other `BLD`s stays expanded.

use crate::common::Folder;
use crate::writer::{Block, DB, FB, FC, OB};

/// The few instructions that these tests need. `W 2` is `W [AR1,P#2.0]`, and `DIW+ 2` is `DIW [AR2,P#2.0]`.
fn assemble(statement: &str, is_marked: bool) -> String {
    let words: Vec<&str> = statement.split_whitespace().collect();
    let number = |at: usize| words[at].parse::<u32>().unwrap();
    let transfer = if words[0] == "T" { 4 } else { 0 };
    match words[..] {
        ["BLD", _] => format!("10{:02X}", if is_marked { number(1) } else { 200 }),
        ["=", "L", _] => format!("4160{:04X}", number(2)),
        ["L", "P##"] => "FBCB0002".to_owned(),
        ["L", "DINO"] => "FB4D".to_owned(),
        ["L", hex] => format!("3807{hex:0>8}"),
        [_, "#", "W"] => format!("FBC{}0002", 2 + transfer),
        [_, "W", _] => format!("FB0{}{:04X}", 2 + transfer, 8 * number(2)),
        [_, "D", _] => format!("FB0{}{:04X}", 3 + transfer, 8 * number(2)),
        [_, "DIW+", _] => format!("BE5{:X}{:04X}", 10 + transfer, 8 * number(2)),
        ["OPN", "DB", "[LW", _] => format!("FB68{:04X}", number(3)),
        ["OPN", register, _] => format!("FB7{}{:04X}", 8 + u8::from(register == "DI"), number(2)),
        ["UC", "FB", _] => format!("75{:02X}", number(2)),
        ["UC", "FC", _, pointer] => format!("3D{:02X}700B0004{pointer}", number(2)),
        ["LAR2", "LD", _] => format!("FE6B{:04X}", number(2)),
        ["TAR2", "LD", _] => format!("FE6F{:04X}", number(2)),
        ["LAR2", hex] => format!("FE0B{hex}"),
        ["+AR2", _] => format!("FE0A{:04X}", 8 * number(1)),
        [_, name, _] => {
            let (area, size) = name.split_at(name.len() - 1);
            let area = 3 + ["M", "DB", "DI", "L"].iter().position(|own| *own == area).unwrap();
            format!("7E{area}{}{:04X}", 1 + "BWD".find(size).unwrap() + transfer, number(2))
        }
        _ => {
            let plain = [("CDB", "FB7C"), ("TAK", "7002"), ("LAR1", "FE04"), ("TAR2", "FE0D")];
            plain.iter().find(|(name, _)| *name == words[0]).unwrap().1.to_owned()
        }
    }
}

/// Each is a kind, a number, its statements and its interface.
fn leaves_the_same(blocks: &[(u8, u16, &str, &str)], folded: &str, flags: &str) {
    let states = [true, false].map(|is_marked| {
        let code = blocks.iter().map(|&(kind, number, statements, rows)| {
            let hex: String = statements.split(';').map(|it| assemble(it, is_marked)).collect();
            Block::new(kind, number, &(hex + "6500")).with(rows, "")
        });
        let rows = blocks.iter().find(|block| block.0 == FB).map_or("0404", |block| block.3);
        let data = [
            Block { template: Some(1), ..Block::new(DB, 1, "9999").with(rows, "") },
            Block::new(DB, 5, "5555").with("0404", ""),
            Block::new(DB, 6, "6666").with("0404", ""),
        ];
        let card: Vec<u8> = code.chain(data).flat_map(|block| block.container()).collect();
        let folder = Folder::new().with("c.wld", card);
        folder.stlc("export c.wld -o out").exits(0);
        let listings = ["OB1", "FB1", "FC1"].map(|name| folder.path(&format!("out/{name}.awl")));
        let mut texts = listings.iter().flat_map(std::fs::read_to_string);
        assert_eq!(texts.any(|text| text.contains(folded)), is_marked, "{folded}");
        folder.stlc("run c.wld --cycles 1 --dump-state s.json").exits(0);
        folder.json("s.json")
    });
    assert_eq!(states[0], states[1]);
    assert_eq!(states[0]["M"], flags);
}

fn call_of_fb_1(before: &str, after: &str) -> String {
    format!(
        "BLD 3; = L 24; CDB; OPN DI 1; TAR2 LD 20; {before} LAR2 84000000; UC FB 1; LAR2 LD 20; {after} CDB; BLD 4"
    )
}

const SHOW_INPUT: (u8, u16, &str, &str) = (FB, 1, "L DIW+ 0; T MW 0", "0401");
const EMPTY_OB_121: (u8, u16, &str, &str) = (OB, 121, "TAK; TAK", "");

#[test]
fn a_call_leaves_its_accumulators_and_its_scratch() {
    let main = "L 7; BLD 1; = L 20; OPN DB 5; L DBW 0; T LW 21; UC FC 1 870000A8; BLD 2; T MW 0; TAK; T MW 2; L LW 21; T MW 4";
    leaves_the_same(&[(OB, 1, main, ""), (FC, 1, "TAK", "0401")], "CALL  FC 1", "000755555555");
}

#[test]
fn in_the_call_of_an_fb_the_data_block_registers_are_swapped() {
    let main = (OB, 1, "OPN DB 5; OPN DI 6; UC FC 1 84000000", "");
    let reading = call_of_fb_1("L # W; T DIW 0;", "");
    leaves_the_same(&[main, (FC, 1, &reading, "0401"), SHOW_INPUT], "CALL  FB 1", "6666");
    let writing = call_of_fb_1("", "L DIW 0; T # W;") + "; OPN DB 6; L DBW 0; T MW 0";
    leaves_the_same(
        &[main, (FC, 1, &writing, "0402"), (FB, 1, "TAK", "0402")],
        "CALL  FB 1",
        "9999",
    );
}

#[test]
fn after_a_failed_load_the_copy_is_still_stored() {
    let main = call_of_fb_1("L MW 60000; T DIW 0;", "");
    leaves_the_same(&[(OB, 1, &main, ""), EMPTY_OB_121, SHOW_INPUT], "CALL  FB 1", "");
}

#[test]
fn after_a_failed_open_the_access_goes_on() {
    let main = "OPN DB 5; L 63; T LW 20; L 84000000; T LD 22; UC FC 1 870000A0";
    let access = "BLD 5; T LD 0; TAK; T LD 4; L P##; LAR1; L W 0; T LW 8; OPN DB [LW 8; L D 2; LAR1; \
                  L LD 4; L LD 0; L W 0; T MW 0";
    let blocks = [(OB, 1, main, ""), EMPTY_OB_121, (FC, 1, access, "110101 0401")];
    leaves_the_same(&blocks, "L     #", "5555");
}

#[test]
fn the_address_of_a_static_has_the_area_that_ar2_has() {
    let caller = "BLD 1; = L 4; TAR2 LD 0; L DINO; T LW 5; +AR2 0; TAR2; LAR2 LD 0; T LD 7; UC FC 1 87000028; \
                  LAR2 LD 0; BLD 2";
    let blocks = [
        (OB, 1, "OPN DI 1; LAR2 85000000; UC FB 1", ""),
        (FB, 1, caller, "0404"),
        (FC, 1, "L P##; LAR1; L D 2; T MD 0", "1401"),
    ];
    leaves_the_same(&blocks, "CALL  FC 1", "85");
}
