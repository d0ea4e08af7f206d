//! The binary form of an interface: a row for each variable, and then the initial values.

use stlc_compiler::limits::{ARRAY_DIMENSIONS, DATA_BYTES};
use stlc_runtime::data::{BlockKind, Bounds, Section, Type, Width};

use super::{Initial, Interface, Member, Shape, Structure};
use crate::Flaw;
use crate::bytes::Cursor;

const ARRAY: u8 = 0x10;
const STRUCT: u8 = 0x11;
const STRING: u8 = 0x13;
const POINTER: u8 = 0x14;
const FB_INSTANCE: u8 = 0x15;
const ANY: u8 = 0x16;
const SFB_INSTANCE: u8 = 0x1B;

const RETURNED: u8 = 6;
const HAS_VALUE: u8 = 1 << 3;
const HAS_EXTRA_BYTE: u8 = 1 << 4;
/// STEP 7 allows 8 levels of structures, and as many of instances.
const DEEPEST: usize = 30;

struct Reader<'a> {
    rows: Cursor<'a>,
    /// `None` once they have turned out to be unreadable.
    values: Option<Cursor<'a>>,
}

impl Interface {
    pub fn parse(bytes: &[u8]) -> Result<Self, Flaw> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let mut header = Cursor(bytes);
        let (origin, number) = (header.byte()?, header.little_16()?);
        let (row_bytes, value_bytes) = (header.little_16()?, header.little_16()?);
        let rows = Cursor(header.take(row_bytes.into())?);
        let values = header.take(value_bytes.into()).ok().map(Cursor);
        let template = match origin {
            0x0A => Some(BlockKind::Fb),
            0x0B => Some(BlockKind::Sfb),
            0x0C => Some(BlockKind::Udt),
            _ => None,
        };
        let mut reader = Reader { rows, values };
        let mut members = reader.all()?;
        let has_lost_initial_values = reader.values.is_none_or(|rest| rest.0.len() > 1);
        if has_lost_initial_values {
            members = Reader { rows, values: None }.all()?;
        }
        let (temporaries, mut data): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|member| member.section == Section::Temp);
        let has_sections = origin == 1 || template.is_some_and(BlockKind::has_instance);
        if !has_sections {
            data.iter_mut().for_each(|member| member.section = Section::Static);
        }
        if !data.is_sorted_by_key(|member| member.section) {
            return Err(Flaw::BadInterface);
        }
        Ok(Self {
            template: template.map(|kind| kind.numbered(number)),
            data: Structure::lay_out(data, has_sections),
            temporaries: Structure::lay_out(temporaries, false),
            has_lost_initial_values,
        })
    }
}

/// STEP 7 has none in an array, where they would take time and no room.
fn has_empty_part(shape: &Shape) -> bool {
    shape.structure().is_some_and(|structure| {
        structure.members.is_empty()
            || structure.members.iter().any(|member| has_empty_part(&member.shape))
    })
}

impl Reader<'_> {
    fn all(&mut self) -> Result<Vec<Member>, Flaw> {
        let mut members = Vec::new();
        while !self.rows.0.is_empty() {
            members.push(self.row(0, false)?);
        }
        Ok(members)
    }

    /// The row of an array's element has no values of its own.
    fn row(&mut self, depth: usize, is_element: bool) -> Result<Member, Flaw> {
        if depth > DEEPEST {
            return Err(Flaw::BadInterface);
        }
        let code = self.rows.byte()?;
        if let FB_INSTANCE | SFB_INSTANCE = code {
            let kind = if code == FB_INSTANCE { BlockKind::Fb } else { BlockKind::Sfb };
            let of = kind.numbered(self.rows.little_16()?);
            let Shape::Struct(inner) = self.row(depth + 1, false)?.shape else {
                return Err(Flaw::BadInterface);
            };
            let data = Structure::lay_out(inner.members, true);
            return Ok(Member::new(
                Section::Static,
                Shape::Instance { of, is_current: false, data },
            ));
        }
        let flags = self.rows.byte()?;
        if flags & HAS_EXTRA_BYTE != 0 {
            self.rows.byte()?;
        }
        let section = match flags & 7 {
            1 => Section::Input,
            2 | RETURNED => Section::Output,
            3 => Section::InOut,
            5 => Section::Temp,
            _ => Section::Static,
        };
        let shape = self.shape(code, depth)?;
        if shape.bits() > 8 * DATA_BYTES {
            return Err(Flaw::BadInterface);
        }
        let runs =
            if flags & HAS_VALUE != 0 && !is_element { self.initial(&shape) } else { Vec::new() };
        Ok(Member {
            is_returned: flags & 7 == RETURNED,
            initial: Initial::Runs(runs),
            ..Member::new(section, shape)
        })
    }

    fn shape(&mut self, code: u8, depth: usize) -> Result<Shape, Flaw> {
        Ok(match code {
            ARRAY => {
                let dimensions = usize::from(self.rows.byte()?);
                let bounds =
                    (0..dimensions).map(|_| self.bounds()).collect::<Result<Vec<_>, _>>()?;
                let element = self.row(depth + 1, true)?.shape;
                if !(1..=ARRAY_DIMENSIONS).contains(&dimensions)
                    || matches!(element, Shape::Array(..))
                    || has_empty_part(&element)
                {
                    return Err(Flaw::BadInterface);
                }
                Shape::Array(bounds, Box::new(element))
            }
            STRUCT => {
                let mut left = match self.rows.byte()? {
                    0xFF => self.rows.little_16()?,
                    count => count.into(),
                };
                let mut members = Vec::new();
                while left > 0 {
                    let member = self.row(depth + 1, false)?;
                    // A multi-instance counts as its marker and its structure.
                    left = left.saturating_sub(if let Shape::Instance { .. } = member.shape {
                        2
                    } else {
                        1
                    });
                    members.push(member);
                }
                Shape::Struct(Structure::lay_out(members, false))
            }
            STRING => Shape::Simple(Type::String(self.rows.byte()?.min(254))),
            POINTER => Shape::Simple(Type::Pointer),
            ANY => Shape::Simple(Type::Any),
            _ => Shape::Simple(Type::from_any_code(code).ok_or(Flaw::UnknownType(code))?),
        })
    }

    fn bounds(&mut self) -> Result<Bounds, Flaw> {
        let low = i32::from(self.rows.little_16()? as i16);
        let high = i32::from(self.rows.little_16()? as i16);
        if low <= high { Ok(Bounds { low, high }) } else { Err(Flaw::BadInterface) }
    }

    fn initial(&mut self, shape: &Shape) -> Vec<(u16, Vec<u8>)> {
        let Some(values) = &mut self.values else { return Vec::new() };
        runs(values, shape).unwrap_or_else(|_| {
            self.values = None;
            Vec::new()
        })
    }
}

fn runs(values: &mut Cursor, shape: &Shape) -> Result<Vec<(u16, Vec<u8>)>, Flaw> {
    match shape {
        Shape::Simple(ty) => Ok(vec![(1, value(values, *ty)?)]),
        Shape::Array(_, element) if let Shape::Simple(ty) = **element => {
            let count = values.little_16()?;
            values.big_16()?;
            (0..count).map(|_| Ok((values.little_16()?, value(values, ty)?))).collect()
        }
        // Their members have the values.
        _ => Ok(Vec::new()),
    }
}

fn value(values: &mut Cursor, ty: Type) -> Result<Vec<u8>, Flaw> {
    match (ty, ty.width()) {
        (_, Some(Width::Bit)) => Ok(vec![u8::from(values.byte()? != 0)]),
        (_, Some(width)) => {
            Ok(values.take(width.bytes() as usize)?.iter().rev().copied().collect())
        }
        (Type::DateAndTime, _) => Ok(values.take(8)?.to_vec()),
        (Type::String(capacity), _) => {
            let [_, length] = values.array()?;
            let mut bytes =
                [&[capacity, length.min(capacity)], values.take(length.into())?].concat();
            bytes.resize(usize::from(capacity) + 2, 0);
            Ok(bytes)
        }
        _ => Err(Flaw::BadInterface),
    }
}
