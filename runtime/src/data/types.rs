//! Data types and where STEP 7 puts them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{BlockKind, Offset, Width, fold_case};

/// The types that fit an accumulator, numbered as in an ANY pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Elementary {
    Bool = 1,
    Byte,
    Char,
    Word,
    Int,
    DWord,
    DInt,
    Real,
    Date,
    TimeOfDay,
    Time,
    S5Time,
}

impl Elementary {
    pub fn width(self) -> Width {
        match self {
            Self::Bool => Width::Bit,
            Self::Byte | Self::Char => Width::Byte,
            Self::Word | Self::Int | Self::Date | Self::S5Time => Width::Word,
            Self::DWord | Self::DInt | Self::Real | Self::TimeOfDay | Self::Time => Width::DWord,
        }
    }

    /// The type of an absolute address.
    pub fn of_width(width: Width) -> Self {
        [Self::Bool, Self::Byte, Self::Word, Self::DWord][width as usize]
    }

    pub fn name(self) -> &'static str {
        Type::Elementary(self).keyword()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Elementary(Elementary),
    DateAndTime,
    /// With its maximum length.
    String(u8),
    /// An index into [`TypeTable::arrays`].
    Array(u32),
    /// An index into [`TypeTable::structs`].
    Struct(u32),
    Pointer,
    Any,
    /// TIMER, COUNTER and BLOCK_xx: a 16-bit number.
    Number(BlockKind),
}

impl Type {
    /// The types with a name of their own, and their code in an ANY pointer.
    const KEYWORDS: [(&str, Self, u8); 24] = [
        ("BOOL", Self::Elementary(Elementary::Bool), 0x01),
        ("BYTE", Self::Elementary(Elementary::Byte), 0x02),
        ("CHAR", Self::Elementary(Elementary::Char), 0x03),
        ("WORD", Self::Elementary(Elementary::Word), 0x04),
        ("INT", Self::Elementary(Elementary::Int), 0x05),
        ("DWORD", Self::Elementary(Elementary::DWord), 0x06),
        ("DINT", Self::Elementary(Elementary::DInt), 0x07),
        ("REAL", Self::Elementary(Elementary::Real), 0x08),
        ("DATE", Self::Elementary(Elementary::Date), 0x09),
        ("TIME_OF_DAY", Self::Elementary(Elementary::TimeOfDay), 0x0A),
        ("TOD", Self::Elementary(Elementary::TimeOfDay), 0x0A),
        ("TIME", Self::Elementary(Elementary::Time), 0x0B),
        ("S5TIME", Self::Elementary(Elementary::S5Time), 0x0C),
        ("DATE_AND_TIME", Self::DateAndTime, 0x0E),
        ("DT", Self::DateAndTime, 0x0E),
        ("STRING", Self::String(254), 0x13),
        ("BLOCK_FB", Self::Number(BlockKind::Fb), 0x17),
        ("BLOCK_FC", Self::Number(BlockKind::Fc), 0x18),
        ("BLOCK_DB", Self::Number(BlockKind::Db), 0x19),
        ("BLOCK_SDB", Self::Number(BlockKind::Sdb), 0x1A),
        ("COUNTER", Self::Number(BlockKind::Counter), 0x1C),
        ("TIMER", Self::Number(BlockKind::Timer), 0x1D),
        ("POINTER", Self::Pointer, 0),
        ("ANY", Self::Any, 0),
    ];

    pub fn from_keyword(word: &str) -> Option<Self> {
        Self::KEYWORDS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(word)).map(|row| row.1)
    }

    pub fn from_any_code(code: u8) -> Option<Self> {
        Self::KEYWORDS.iter().find(|row| row.2 == code && code != 0).map(|row| row.1)
    }

    fn row(self) -> Option<&'static (&'static str, Self, u8)> {
        let named = if let Self::String(_) = self { Self::String(254) } else { self };
        Self::KEYWORDS.iter().find(|row| row.1 == named)
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Array(_) => "ARRAY",
            Self::Struct(_) => "STRUCT",
            _ => self.row().map_or("BLOCK", |row| row.0),
        }
    }

    pub fn any_code(self) -> Option<u8> {
        self.row().map(|row| row.2).filter(|&code| code != 0)
    }

    /// The width of one access, for the types that have one.
    pub fn width(self) -> Option<Width> {
        match self {
            Self::Elementary(elementary) => Some(elementary.width()),
            Self::Number(_) => Some(Width::Word),
            _ => None,
        }
    }

    /// Whether a parameter of this type can be passed by reference.
    pub fn is_complex(self) -> bool {
        matches!(self, Self::DateAndTime | Self::String(_) | Self::Array(_) | Self::Struct(_))
    }

    /// In bits.
    pub fn alignment(self) -> u32 {
        self.width().map_or(16, |width| width.bits().min(16))
    }
}

impl From<Elementary> for Type {
    fn from(elementary: Elementary) -> Self {
        Self::Elementary(elementary)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub low: i32,
    pub high: i32,
}

impl Bounds {
    pub fn count(self) -> u64 {
        u64::from(self.high.abs_diff(self.low)) + 1
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ArrayType {
    pub element: Type,
    pub bounds: Vec<Bounds>,
    /// For each dimension, the bits from one index to the next.
    pub strides: Vec<u32>,
    pub bytes: u32,
}

impl ArrayType {
    pub fn element_count(&self) -> u64 {
        self.bounds.iter().map(|bounds| bounds.count()).product()
    }

    /// The offset of each element. The last index varies fastest.
    pub fn offsets(&self) -> impl Iterator<Item = Offset> {
        (0..self.element_count()).map(|mut position| {
            let mut bits = 0;
            for (bounds, stride) in self.bounds.iter().zip(&self.strides).rev() {
                bits += (position % bounds.count()) as u32 * stride;
                position /= bounds.count();
            }
            Offset(bits)
        })
    }
}

/// Where a variable is declared. Instance data lies in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Section {
    Input,
    Output,
    InOut,
    Static,
    Temp,
}

impl Section {
    pub fn is_parameter(self) -> bool {
        self <= Self::InOut
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub offset: Offset,
    pub section: Section,
}

impl Field {
    /// An FB's complex IN_OUT parameter holds a POINTER to the data, not the data.
    pub fn holds_reference(&self) -> bool {
        self.section == Section::InOut && self.ty.is_complex()
    }
}

/// A STRUCT, a UDT, or the instance data of an FB.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StructType {
    /// The UDT or FB that declares it.
    pub name: Option<String>,
    pub fields: Vec<Field>,
    pub bytes: u32,
    by_name: BTreeMap<String, usize>,
}

impl StructType {
    /// Adds a field, unless its name is taken.
    pub fn push(&mut self, field: Field) -> bool {
        let index = *self.by_name.entry(fold_case(&field.name)).or_insert(self.fields.len());
        let is_new = index == self.fields.len();
        self.fields.extend(is_new.then_some(field));
        is_new
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(&fold_case(name)).copied()
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(self.position(name)?)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeTable {
    pub arrays: Vec<ArrayType>,
    pub structs: Vec<StructType>,
}

impl TypeTable {
    pub fn array(&self, ty: Type) -> Option<&ArrayType> {
        if let Type::Array(index) = ty { self.arrays.get(index as usize) } else { None }
    }

    pub fn structure(&self, ty: Type) -> Option<&StructType> {
        if let Type::Struct(index) = ty { self.structs.get(index as usize) } else { None }
    }

    /// Of the names, types and places of all its parts. It is the same in another table that has the same type.
    pub fn checksum(&self, ty: Type) -> u64 {
        let mut sum = DefaultHasher::new();
        if let Some(structure) = self.structure(ty) {
            for field in &structure.fields {
                (&field.name, field.offset, self.checksum(field.ty)).hash(&mut sum);
            }
        } else if let Some(array) = self.array(ty) {
            array.bounds.iter().for_each(|bounds| (bounds.low, bounds.high).hash(&mut sum));
            self.checksum(array.element).hash(&mut sum);
        } else {
            self.name(ty).hash(&mut sum);
        }
        sum.finish()
    }

    /// The size without the padding that follows an odd STRING. A BOOL counts as one byte.
    pub fn bytes(&self, ty: Type) -> u32 {
        match ty {
            Type::Elementary(elementary) => elementary.width().bytes(),
            Type::DateAndTime => 8,
            Type::String(length) => u32::from(length) + 2,
            Type::Array(_) => self.array(ty).map_or(0, |array| array.bytes),
            Type::Struct(_) => self.structure(ty).map_or(0, |structure| structure.bytes),
            Type::Pointer => 6,
            Type::Any => 10,
            Type::Number(_) => 2,
        }
    }

    /// The bits that a member of this type takes. A byte may follow an odd STRING at once.
    pub fn bits(&self, ty: Type) -> u32 {
        ty.width().map_or_else(|| 8 * self.bytes(ty), Width::bits)
    }

    /// The bits from an element of this type to the next one.
    pub fn stride(&self, ty: Type) -> u32 {
        ty.width().map_or_else(|| self.bytes(ty).next_multiple_of(2) * 8, Width::bits)
    }

    /// The type and offset of `[indices]` in an array, or of a character in a string.
    pub fn element(&self, ty: Type, indices: &[i32]) -> Result<(Type, Offset), String> {
        let offset = |bounds: &[Bounds], strides: &[u32]| {
            if indices.len() != bounds.len() {
                return Err(format!(
                    "{} takes {} indices, not {}",
                    self.name(ty),
                    bounds.len(),
                    indices.len()
                ));
            }
            let mut offset = Offset(0);
            for ((index, Bounds { low, high }), stride) in indices.iter().zip(bounds).zip(strides) {
                if !(low..=high).contains(&index) {
                    return Err(format!("index {index} is not in {low} to {high}"));
                }
                offset = offset + Offset(index.abs_diff(*low).saturating_mul(*stride));
            }
            Ok(offset)
        };
        match (ty, self.array(ty)) {
            (_, Some(array)) => Ok((array.element, offset(&array.bounds, &array.strides)?)),
            (Type::String(length), _) => {
                let offset = offset(&[Bounds { low: 1, high: length.into() }], &[8])?;
                Ok((Elementary::Char.into(), Offset::of_byte(2) + offset))
            }
            _ => Err(format!("{} has no elements", self.name(ty))),
        }
    }

    /// As STL, with every structure written out. Retain files hold its checksum, so the text must not change.
    pub fn declaration(&self, ty: Type) -> String {
        let mut text = String::new();
        self.declare(ty, 0, &mut text);
        text
    }

    fn declare(&self, ty: Type, depth: u32, text: &mut String) {
        // Only a damaged table comes near these limits.
        if depth > 256 || text.len() > 1 << 24 {
            return;
        }
        if let Some(array) = self.array(ty) {
            let bounds = array.bounds.iter().map(|Bounds { low, high }| format!("{low}..{high}"));
            *text += &format!("ARRAY[{}] OF ", bounds.collect::<Vec<_>>().join(", "));
            self.declare(array.element, depth + 1, text);
        } else if let Some(structure) = self.structure(ty) {
            *text += "STRUCT ";
            for field in &structure.fields {
                *text += &format!("\"{}\" : ", field.name);
                self.declare(
                    if field.holds_reference() { Type::Pointer } else { field.ty },
                    depth + 1,
                    text,
                );
                *text += "; ";
            }
            *text += "END_STRUCT";
        } else {
            *text += &self.name(ty);
        }
    }

    pub fn name(&self, ty: Type) -> String {
        let simple_name =
            |ty| match (ty, self.structure(ty).and_then(|structure| structure.name.clone())) {
                (_, Some(name)) => name,
                (Type::String(length), _) => format!("STRING[{length}]"),
                _ => ty.keyword().to_owned(),
            };
        let Some(array) = self.array(ty) else { return simple_name(ty) };
        let bounds: Vec<_> =
            array.bounds.iter().map(|Bounds { low, high }| format!("{low}..{high}")).collect();
        format!("ARRAY[{}] OF {}", bounds.join(", "), simple_name(array.element))
    }
}
