//! What generated code can ask of the runtime.

use serde::{Deserialize, Serialize};

use crate::data::{BlockKind, Width};
use crate::{Probe, ob};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MathFunction {
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
}

impl MathFunction {
    /// Computed in `f64` by `libm` and rounded, so that every host gives the same bits.
    pub fn apply(self, bits: u32) -> u32 {
        let function = match self {
            Self::Exp => libm::exp,
            Self::Ln => libm::log,
            Self::Sin => libm::sin,
            Self::Cos => libm::cos,
            Self::Tan => libm::tan,
            Self::Asin => libm::asin,
            Self::Acos => libm::acos,
            Self::Atan => libm::atan,
        };
        let result = function(f32::from_bits(bits).into()) as f32;
        if result.is_nan() { 0x7FFF_FFFF } else { result.to_bits() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Relation {
    Equal,
    NotEqual,
    Greater,
    Less,
    GreaterOrEqual,
    LessOrEqual,
}

impl Relation {
    pub fn sign(self) -> &'static str {
        ["==", "<>", ">", "<", ">=", "<="][self as usize]
    }
}

/// Each comment lists the arguments, and the result after `->`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Service {
    /// `real -> real`
    Math(MathFunction),
    /// `to, from, bytes`, in the arena
    Copy,
    /// `pointer, bytes`: the program wrote to P, or to a computed address in I or Q.
    WroteIo,
    /// `milliseconds`
    Sleep,
    /// `parameter list or instance, caller's frame, DB | DI << 16 -> BR`, with an index into the library
    Library(u16),
    /// The same arguments, with an index into [`crate::image::Image::stub_calls`].
    Stub(u32),
    /// What a traced program reports.
    Observe(Probe),
    /// `-> OB number, or 0`: puts the registers aside and writes the start information.
    EnterErrorOb,
    /// `budget left`: brings the registers back.
    LeaveErrorOb,
    /// `accu1 -> accu1`, which SFC 44 may have replaced
    ReplacedAccu,
    /// `budget -> budget`, which SFC 43 or a first overrun may have refilled
    RefilledBudget,
}

/// A rule that the running program can break. Each comment lists the details that go with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Check {
    /// `pointer, data block`
    Access {
        width: Width,
        is_write: bool,
    },
    /// `number`: a timer, counter or block that does not exist
    Number(BlockKind),
    /// `value`
    Bcd,
    NestingOverflow,
    NestingUnderflow,
    McrOverflow,
    McrUnderflow,
    /// A reference to the caller's local data is passed on to a third block.
    ForwardedLocal,
    CallDepth,
    LocalStack,
    Watchdog,
    /// `left, right`
    Assert(Relation),
}

impl Check {
    /// The OBs that may let the program go on. Without them, the CPU stops.
    pub fn error_obs(self) -> &'static [u16] {
        match self {
            Self::Access { .. } => &[ob::PROGRAMMING_ERROR, ob::ACCESS_ERROR],
            Self::Number(_) | Self::Bcd => &[ob::PROGRAMMING_ERROR],
            Self::Watchdog => &[ob::TIME_ERROR],
            _ => &[],
        }
    }
}
