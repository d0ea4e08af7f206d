//! Every instruction, in both languages, by the class of operand that it takes.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use stlc_runtime::abi::{MathFunction, Relation};
use stlc_runtime::data::Language;

use super::opcode::{
    Arithmetic, Condition, Gate, Logic, NumberType, Opcode, Register, Rounding, Shift, Size,
    TimerKind,
};

/// What may follow a mnemonic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OperandClass {
    Nothing,
    Contact,
    ContactOrNothing,
    Bit,
    BitOrCounter,
    BitTimerOrCounter,
    Timer,
    Counter,
    TimerOrCounter,
    Source,
    Destination,
    DataBlock,
    Label,
    Call,
    Block,
    Mask,
    Count,
    SmallConstant,
    Integer,
    PointerSource,
    PointerDestination,
    Offset,
    Pair,
}

impl OperandClass {
    pub fn may_be_absent(self) -> bool {
        use OperandClass::*;
        matches!(
            self,
            Nothing | ContactOrNothing | Mask | Count | PointerSource | PointerDestination | Offset
        )
    }

    /// Completes "`X` takes ...".
    pub fn description(self) -> &'static str {
        match self {
            Self::Nothing => "no operand",
            Self::Contact | Self::ContactOrNothing => "a bit, a timer, a counter or a status bit",
            Self::Bit => "a bit",
            Self::BitOrCounter => "a bit or a counter",
            Self::BitTimerOrCounter => "a bit, a timer or a counter",
            Self::Timer => "a timer",
            Self::Counter => "a counter",
            Self::TimerOrCounter => "a timer or a counter",
            Self::Source => "a byte, a word, a double word, a constant, a timer or a counter",
            Self::Destination => "a byte, a word or a double word that can be written",
            Self::DataBlock => "a data block",
            Self::Label => "a label",
            Self::Call | Self::Block => "an FC, FB, SFC or SFB",
            Self::Mask => "a constant of its own width, or no operand",
            Self::Count => "a count up to 15 for a word and 32 for a double word, or no operand",
            Self::SmallConstant => "a number from 0 to 255",
            Self::Integer => "an integer constant",
            Self::PointerSource => "a pointer constant, a double word, AR2 or no operand",
            Self::PointerDestination => "a double word, AR2 or no operand",
            Self::Offset => "an offset up to P#4095.7, or no operand",
            Self::Pair => "two values",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mnemonic {
    pub english: &'static str,
    pub german: &'static str,
    pub opcode: Opcode,
    pub class: OperandClass,
}

/// `English|German`, or one spelling for both.
type Row = (&'static str, Opcode);

#[rustfmt::skip]
const TABLE: &[(OperandClass, &[Row])] = {
    use {Arithmetic::*, Condition::*, Gate::*, NumberType::*, Opcode::*, Register::*, Relation::*, Size::*};
    const fn is(gate: Gate) -> Logic { Logic { gate, is_negated: false } }
    const fn not(gate: Gate) -> Logic { Logic { gate, is_negated: true } }
    &[
        (OperandClass::Contact, &[
            ("A|U", Check(is(And))), ("AN|UN", Check(not(And))), ("ON", Check(not(Or))),
            ("X", Check(is(Xor))), ("XN", Check(not(Xor))),
        ]),
        (OperandClass::ContactOrNothing, &[("O", Check(is(Or)))]),
        (OperandClass::Bit, &[("=", Assign), ("FP", RisingEdge), ("FN", FallingEdge)]),
        (OperandClass::BitOrCounter, &[("S", Set)]),
        (OperandClass::BitTimerOrCounter, &[("R", Reset)]),
        (OperandClass::Timer, &[
            ("SP|SI", StartTimer(TimerKind::Pulse)), ("SE|SV", StartTimer(TimerKind::ExtendedPulse)),
            ("SD|SE", StartTimer(TimerKind::OnDelay)), ("SS", StartTimer(TimerKind::RetentiveOnDelay)),
            ("SF|SA", StartTimer(TimerKind::OffDelay)),
        ]),
        (OperandClass::Counter, &[("CU|ZV", CountUp), ("CD|ZR", CountDown)]),
        (OperandClass::TimerOrCounter, &[("FR", Enable), ("LC", LoadBcd)]),
        (OperandClass::Source, &[("L", Load)]),
        (OperandClass::Destination, &[("T", Transfer)]),
        (OperandClass::DataBlock, &[("OPN|AUF", OpenDataBlock), ("OPNDI|AUFDI", OpenDataBlock)]),
        (OperandClass::Label, &[
            ("JU|SPA", Jump), ("JL|SPL", JumpList), ("LOOP", Loop),
            ("JC|SPB", JumpOnRlo { when: true, saves: false }), ("JCN|SPBN", JumpOnRlo { when: false, saves: false }),
            ("JCB|SPBB", JumpOnRlo { when: true, saves: true }), ("JNB|SPBNB", JumpOnRlo { when: false, saves: true }),
            ("JBI|SPBI", JumpOnBr { when: true }), ("JNBI|SPBIN", JumpOnBr { when: false }),
            ("JO|SPO", JumpOn(Overflow)), ("JOS|SPS", JumpOn(StoredOverflow)), ("JUO|SPU", JumpOn(Unordered)),
            ("JZ|SPZ", JumpOn(Result(Equal))), ("JN|SPN", JumpOn(Result(NotEqual))),
            ("JP|SPP", JumpOn(Result(Greater))), ("JM|SPM", JumpOn(Result(Less))),
            ("JPZ|SPPZ", JumpOn(Result(GreaterOrEqual))), ("JMZ|SPMZ", JumpOn(Result(LessOrEqual))),
        ]),
        (OperandClass::Call, &[("CALL", Call)]),
        (OperandClass::Block, &[("UC", UnconditionalCall), ("CC", ConditionalCall)]),
        (OperandClass::Mask, &[
            ("AW|UW", WordLogic(And, Word)), ("OW", WordLogic(Or, Word)), ("XOW", WordLogic(Xor, Word)),
            ("AD|UD", WordLogic(And, Double)), ("OD", WordLogic(Or, Double)), ("XOD", WordLogic(Xor, Double)),
        ]),
        (OperandClass::Count, &[
            ("SLW", Opcode::Shift(self::Shift::Left, Word)), ("SLD", Opcode::Shift(self::Shift::Left, Double)),
            ("SRW", Opcode::Shift(self::Shift::Right, Word)), ("SRD", Opcode::Shift(self::Shift::Right, Double)),
            ("SSI", Opcode::Shift(self::Shift::Signed, Word)), ("SSD", Opcode::Shift(self::Shift::Signed, Double)),
            ("RLD", Rotate { is_left: true }), ("RRD", Rotate { is_left: false }),
        ]),
        (OperandClass::SmallConstant, &[("INC", Increment), ("DEC", Decrement), ("BLD", Nothing), ("NOP", Nothing)]),
        (OperandClass::Integer, &[("+", AddConstant), ("__SLEEP", Sleep)]),
        (OperandClass::PointerSource, &[("LAR1", LoadAddress(Ar1)), ("LAR2", LoadAddress(Ar2))]),
        (OperandClass::PointerDestination, &[("TAR1", TransferAddress(Ar1)), ("TAR2", TransferAddress(Ar2))]),
        (OperandClass::Offset, &[("+AR1", AddToAddress(Ar1)), ("+AR2", AddToAddress(Ar2))]),
        (OperandClass::Pair, &[
            ("__ASSERT==", Assert(Equal)), ("__ASSERT<>", Assert(NotEqual)), ("__ASSERT>", Assert(Greater)),
            ("__ASSERT<", Assert(Less)), ("__ASSERT>=", Assert(GreaterOrEqual)), ("__ASSERT<=", Assert(LessOrEqual)),
        ]),
        (OperandClass::Nothing, &[
            ("A(|U(", Nest(is(And))), ("AN(|UN(", Nest(not(And))), ("O(", Nest(is(Or))), ("ON(", Nest(not(Or))),
            ("X(", Nest(is(Xor))), ("XN(", Nest(not(Xor))), (")", Unnest),
            ("NOT", Not), ("SET", SetRlo(true)), ("CLR", SetRlo(false)), ("SAVE", Save),
            ("==I", Compare(Equal, Int)), ("==D", Compare(Equal, DInt)), ("==R", Compare(Equal, Real)),
            ("<>I", Compare(NotEqual, Int)), ("<>D", Compare(NotEqual, DInt)), ("<>R", Compare(NotEqual, Real)),
            (">I", Compare(Greater, Int)), (">D", Compare(Greater, DInt)), (">R", Compare(Greater, Real)),
            ("<I", Compare(Less, Int)), ("<D", Compare(Less, DInt)), ("<R", Compare(Less, Real)),
            (">=I", Compare(GreaterOrEqual, Int)), (">=D", Compare(GreaterOrEqual, DInt)), (">=R", Compare(GreaterOrEqual, Real)),
            ("<=I", Compare(LessOrEqual, Int)), ("<=D", Compare(LessOrEqual, DInt)), ("<=R", Compare(LessOrEqual, Real)),
            ("+I", Compute(Add, Int)), ("+D", Compute(Add, DInt)), ("+R", Compute(Add, Real)),
            ("-I", Compute(Subtract, Int)), ("-D", Compute(Subtract, DInt)), ("-R", Compute(Subtract, Real)),
            ("*I", Compute(Multiply, Int)), ("*D", Compute(Multiply, DInt)), ("*R", Compute(Multiply, Real)),
            ("/I", Compute(Divide, Int)), ("/D", Compute(Divide, DInt)), ("/R", Compute(Divide, Real)), ("MOD", Modulo),
            ("NEGI", Negate(Int)), ("NEGD", Negate(DInt)), ("NEGR", Negate(Real)),
            ("INVI", Invert(Word)), ("INVD", Invert(Double)), ("CAW|TAW", SwapBytes(Word)), ("CAD|TAD", SwapBytes(Double)),
            ("BTI", FromBcd(Word)), ("BTD", FromBcd(Double)), ("ITB", ToBcd(Word)), ("DTB", ToBcd(Double)),
            ("ITD", IntToDInt), ("DTR", DIntToReal),
            ("RND", Round(Rounding::Nearest)), ("RND+", Round(Rounding::Up)), ("RND-", Round(Rounding::Down)),
            ("TRUNC", Round(Rounding::TowardZero)), ("ABS", Absolute), ("SQR", Square), ("SQRT", SquareRoot),
            ("EXP", Math(MathFunction::Exp)), ("LN", Math(MathFunction::Ln)),
            ("SIN", Math(MathFunction::Sin)), ("COS", Math(MathFunction::Cos)), ("TAN", Math(MathFunction::Tan)),
            ("ASIN", Math(MathFunction::Asin)), ("ACOS", Math(MathFunction::Acos)), ("ATAN", Math(MathFunction::Atan)),
            ("RLDA", RotateThroughCc1 { is_left: true }), ("RRDA", RotateThroughCc1 { is_left: false }),
            ("TAK", SwapAccus), ("PUSH", Push), ("POP", Pop), ("ENT", Enter), ("LEAVE", Leave),
            ("CAR|TAR", SwapAddresses), ("CDB|TDB", SwapDataBlocks),
            ("BE", End), ("BEU|BEA", End), ("BEC|BEB", EndIf),
            ("MCR(", OpenMcr), (")MCR", CloseMcr), ("MCRA", ActivateMcr(true)), ("MCRD", ActivateMcr(false)),
            ("__STWRST", ClearStatusWord),
        ]),
    ]
};

pub static MNEMONICS: LazyLock<Vec<Mnemonic>> = LazyLock::new(|| {
    let rows = TABLE.iter().flat_map(|&(class, rows)| rows.iter().map(move |&row| (class, row)));
    let mnemonics = rows.map(|(class, (names, opcode))| {
        let (english, german) = names.split_once('|').unwrap_or((names, names));
        Mnemonic { english, german, opcode, class }
    });
    mnemonics.collect()
});

/// What one spelling means in each language.
#[derive(Debug, Clone, Copy, Default)]
pub struct Meanings {
    pub english: Option<&'static Mnemonic>,
    pub german: Option<&'static Mnemonic>,
}

impl Meanings {
    pub fn of(spelling: &str) -> Option<Self> {
        static BY_SPELLING: LazyLock<FxHashMap<&[u8], Meanings>> = LazyLock::new(|| {
            let mut map = FxHashMap::<_, Meanings>::default();
            for mnemonic in MNEMONICS.iter() {
                map.entry(mnemonic.english.as_bytes()).or_default().english = Some(mnemonic);
                map.entry(mnemonic.german.as_bytes()).or_default().german = Some(mnemonic);
            }
            map
        });
        let mut buffer = [0; 16];
        let upper = buffer.get_mut(..spelling.len())?;
        upper.copy_from_slice(spelling.as_bytes());
        upper.make_ascii_uppercase();
        BY_SPELLING.get(&*upper).copied()
    }

    pub fn in_language(self, language: Language) -> Option<&'static Mnemonic> {
        if language == Language::English { self.english } else { self.german }
    }

    /// The only language that has this spelling.
    pub fn language(self) -> Option<Language> {
        match (self.english, self.german) {
            (Some(_), None) => Some(Language::English),
            (None, Some(_)) => Some(Language::German),
            _ => None,
        }
    }

    pub fn is_ambiguous(self) -> bool {
        self.english.zip(self.german).is_some_and(|(english, german)| english != german)
    }
}

impl Mnemonic {
    /// TIA's spelling of `OPN DI`.
    pub fn opens_instance(&self) -> bool {
        self.english == "OPNDI"
    }

    pub fn is_test_instruction(&self) -> bool {
        self.english.starts_with("__")
    }
}
