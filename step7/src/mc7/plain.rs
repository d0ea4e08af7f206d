//! The instructions that are one fixed word.

use super::Operand;

#[rustfmt::skip]
const WITHOUT_OPERAND: &[(u16, &str)] = &[
    (0x0100, "INVI"), (0x0500, "BEC"), (0x0900, "NEGI"), (0x4100, "AW"), (0x4900, "OW"), (0x5100, "XOW"),
    (0x5900, "-I"), (0x7900, "+I"), (0x6500, "BE"), (0x6501, "BEU"), (0x7002, "TAK"),

    (0x2120, ">I"), (0x2140, "<I"), (0x2160, "<>I"), (0x2180, "==I"), (0x21A0, ">=I"), (0x21C0, "<=I"),
    (0x3120, ">R"), (0x3140, "<R"), (0x3160, "<>R"), (0x3180, "==R"), (0x31A0, ">=R"), (0x31C0, "<=R"),
    (0x3920, ">D"), (0x3940, "<D"), (0x3960, "<>D"), (0x3980, "==D"), (0x39A0, ">=D"), (0x39C0, "<=D"),

    (0x6000, "/I"), (0x6001, "MOD"), (0x6002, "ABS"), (0x6003, "/R"), (0x6004, "*I"), (0x6006, "NEGR"),
    (0x6007, "*R"), (0x6008, "ENT"), (0x6009, "-D"), (0x600A, "*D"), (0x600B, "-R"), (0x600D, "+D"),
    (0x600E, "/D"), (0x600F, "+R"), (0x6010, "SIN"), (0x6011, "COS"), (0x6012, "TAN"), (0x6013, "LN"),
    (0x6014, "SQRT"), (0x6018, "ASIN"), (0x6019, "ACOS"), (0x601A, "ATAN"), (0x601B, "EXP"), (0x601C, "SQR"),

    (0x6806, "DTR"), (0x6807, "NEGD"), (0x6808, "ITB"), (0x680A, "DTB"), (0x680C, "BTI"), (0x680D, "INVD"),
    (0x680E, "BTD"), (0x6812, "SLW"), (0x6813, "SLD"), (0x6817, "RLD"), (0x6818, "RLDA"), (0x681A, "CAW"),
    (0x681B, "CAD"), (0x681C, "CLR"), (0x681D, "SET"), (0x681E, "ITD"), (0x6822, "SRW"), (0x6823, "SRD"),
    (0x6824, "SSI"), (0x6825, "SSD"), (0x6827, "RRD"), (0x6828, "RRDA"), (0x682C, "SAVE"), (0x682D, "NOT"),
    (0x682E, "PUSH"), (0x6837, "AD"), (0x683A, "MCRA"), (0x683B, "MCRD"), (0x683C, "MCR("), (0x683D, ")MCR"),
    (0x683E, "POP"), (0x6847, "OD"), (0x684E, "LEAVE"), (0x6857, "XOD"), (0x685C, "RND"), (0x685D, "RND-"),
    (0x685E, "RND+"), (0x685F, "TRUNC"),

    (0xBA00, "A("), (0xBB00, "O("), (0xBF00, ")"), (0xFB00, "O"), (0xFB7C, "CDB"),
    (0xFFF1, "AN("), (0xFFF3, "ON("), (0xFFF4, "X("), (0xFFF5, "XN("),
    (0xFE04, "LAR1"), (0xFE05, "TAR1"), (0xFE06, "+AR1"), (0xFE08, "CAR"),
    (0xFE0C, "LAR2"), (0xFE0D, "TAR2"), (0xFE0E, "+AR2"),
];

#[rustfmt::skip]
const WITH_WORD: &[(u16, &str, &str)] = &[
    (0x0000, "NOP", "0"), (0xFFFF, "NOP", "1"), (0x7006, "L", "STW"), (0x7007, "T", "STW"),
    (0xFB3C, "L", "DBLG"), (0xFB3D, "L", "DILG"), (0xFB4C, "L", "DBNO"), (0xFB4D, "L", "DINO"),
    (0xFE01, "LAR1", "AR2"), (0xFE09, "TAR1", "AR2"),
];

pub(super) fn decode(opcode: u16) -> Option<(&'static str, Operand)> {
    let bare = WITHOUT_OPERAND.iter().find(|row| row.0 == opcode).map(|row| (row.1, Operand::None));
    bare.or_else(|| {
        WITH_WORD.iter().find(|row| row.0 == opcode).map(|row| (row.1, Operand::Word(row.2)))
    })
}
