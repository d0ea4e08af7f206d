//! Types from declarations, laid out as STEP 7 lays them out.

use stlc_runtime::data::{
    ArrayType, BlockKind, Bounds, Field, Offset, Section, StructType, Type, with_article,
};

use super::Checker;
use super::directory::{EntryId, Origin};
use super::missing::{MissingId, Need};
use crate::diagnostic::{Checked, Code, Diagnostic, Reported};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{Block, BlockName, Declaration, TypeName};

/// What only the compiler knows of a structured type.
#[derive(Debug, Default)]
pub(super) struct StructInfo {
    pub initial: Vec<u8>,
    /// The FB whose instance data this is.
    pub instance_of: Option<EntryId>,
    /// The missing block that this stands in for.
    pub missing: Option<MissingId>,
    /// After an error, a member that is not here may only have been dropped.
    pub is_incomplete: bool,
    nesting: usize,
    /// The size of this and all earlier types.
    running_bytes: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Structure {
    BeingLaidOut,
    Done(Checked<Type>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrangement {
    Packed,
    /// An FC's parameters, which take no room. Each offset is a position in the parameter list.
    List,
}

impl<'a> Checker<'a> {
    pub(super) fn info(&self, ty: Type) -> Option<&StructInfo> {
        if let Type::Struct(index) = ty { self.struct_info.get(index as usize) } else { None }
    }

    /// The structure of a UDT or a data block, an FB's instance data, or an FC's parameters.
    pub(super) fn structure_of(&mut self, entry: EntryId) -> Checked<Type> {
        let (id, ast) = (self.directory[entry].id, self.directory[entry].ast);
        match self.structures.get(&entry) {
            Some(Structure::Done(result)) => return *result,
            Some(Structure::BeingLaidOut) => {
                let message = format!("{} contains itself", self.directory.describe(id));
                return self.fail(Code::BadDeclaration, ast.name.span(), message);
            }
            None => _ = self.structures.insert(entry, Structure::BeingLaidOut),
        }
        let user =
            if let Origin::Code(index) = self.directory[entry].origin { Some(index) } else { None };
        let outer_user = std::mem::replace(&mut self.user, user);
        let result = match &ast.template {
            Some(template) => self.named_type(template, Need::Template),
            None => self.own_structure(entry, ast),
        };
        self.user = outer_user;
        self.structures.insert(entry, Structure::Done(result));
        result
    }

    fn own_structure(&mut self, entry: EntryId, ast: &'a Block) -> Checked<Type> {
        let mut members = Vec::new();
        for (section, declaration) in &ast.variables {
            let allows = match ast.kind {
                BlockKind::Fb => true,
                BlockKind::Fc => *section != Section::Static,
                BlockKind::Ob if *section == Section::Input => continue,
                BlockKind::Ob => *section == Section::Temp,
                _ => *section == Section::Static,
            };
            if !allows {
                let keyword =
                    ["VAR_INPUT", "VAR_OUTPUT", "VAR_IN_OUT", "VAR", "VAR_TEMP"][*section as usize];
                self.diagnostics.add(
                    Code::BadDeclaration,
                    declaration.name.span,
                    format!("this kind of block has no {keyword} section"),
                );
            } else if *section != Section::Temp {
                members.push((*section, declaration));
            }
        }
        members.sort_by_key(|(section, _)| *section);
        if members.iter().filter(|(section, _)| section.is_parameter()).count() > limits::PARAMETERS
        {
            return self.fail(
                Code::LimitExceeded,
                ast.name.span(),
                format!("more than {} parameters", limits::PARAMETERS),
            );
        }
        let arrangement =
            if ast.kind == BlockKind::Fc { Arrangement::List } else { Arrangement::Packed };
        let ty @ Type::Struct(index) =
            self.lay_out(&members, arrangement, ast.kind == BlockKind::Fb, ast.name.span())?
        else {
            unreachable!("members make a structure")
        };
        let described = &self.directory[entry];
        self.types.structs[index as usize].name = Some(match described.origin {
            Origin::Library(_) => format!("{} {}", described.id, ast.name),
            _ => self.directory.describe(described.id),
        });
        let info = &mut self.struct_info[index as usize];
        info.instance_of = (ast.kind == BlockKind::Fb).then_some(entry);
        info.is_incomplete |= ast.is_damaged;
        Ok(ty)
    }

    pub(super) fn lay_out(
        &mut self,
        members: &[(Section, &Declaration)],
        arrangement: Arrangement,
        is_fb: bool,
        span: Span,
    ) -> Checked<Type> {
        let (mut structure, mut info) = (StructType::default(), StructInfo::default());
        let (mut end, mut previous_section) = (0u32, None);
        for &(section, declaration) in members {
            let Ok(ty) = self.member_type(declaration, section, is_fb) else {
                info.is_incomplete = true;
                continue;
            };
            let mut field = Field {
                name: declaration.name.text.clone(),
                ty,
                offset: Offset(structure.fields.len() as u32),
                section,
            };
            if declaration.overlays.is_some() {
                let Ok(offset) = self.overlay(declaration, ty, &structure, arrangement) else {
                    continue;
                };
                field.offset = offset;
            } else if arrangement == Arrangement::Packed {
                let stored = if field.holds_reference() { Type::Pointer } else { ty };
                let starts_section = previous_section.replace(section) != Some(section);
                field.offset = Offset(end.next_multiple_of(if starts_section {
                    16
                } else {
                    stored.alignment()
                }));
                end = field.offset.0 + self.types.bits(stored);
                self.require_size(end.into(), span)?;
                info.initial.resize(end.next_multiple_of(16) as usize / 8, 0);
                if stored == ty {
                    self.initialise(ty, &declaration.initial, &mut info.initial, field.offset);
                }
            }
            info.nesting = info.nesting.max(self.nesting_of(ty) + 1);
            if !structure.push(field) {
                self.diagnostics.add(
                    Code::DefinedTwice,
                    declaration.name.span,
                    format!("`{}` is declared twice", declaration.name.text),
                );
            }
        }
        if info.nesting > limits::NESTING {
            return self.too_deep(span);
        }
        structure.bytes = end.next_multiple_of(16) / 8;
        self.add_struct(structure, info, span)
    }

    fn add_struct(
        &mut self,
        structure: StructType,
        mut info: StructInfo,
        span: Span,
    ) -> Checked<Type> {
        info.running_bytes =
            self.struct_info.last().map_or(0, |last| last.running_bytes) + info.initial.len();
        if info.running_bytes > limits::ALL_DATA_BYTES {
            return self.fail(
                Code::LimitExceeded,
                span,
                format!("the types hold more than {} MB in all", limits::ALL_DATA_BYTES >> 20),
            );
        }
        self.types.structs.push(structure);
        self.struct_info.push(info);
        Ok(Type::Struct(self.struct_info.len() as u32 - 1))
    }

    fn nesting_of(&self, ty: Type) -> usize {
        let element = self.types.array(ty).map_or(ty, |array| array.element);
        self.info(element).map_or(0, |info| info.nesting)
    }

    fn too_deep<T>(&mut self, span: Span) -> Checked<T> {
        self.fail(
            Code::LimitExceeded,
            span,
            format!("types nest more than {} deep", limits::NESTING),
        )
    }

    fn require_size(&mut self, bits: u64, span: Span) -> Checked<()> {
        if bits <= u64::from(limits::DATA_BYTES) * 8 {
            return Ok(());
        }
        self.fail(
            Code::LimitExceeded,
            span,
            format!(
                "this needs more than the {} bytes that a pointer can reach",
                limits::DATA_BYTES
            ),
        )
    }

    /// The offset of `name AT other`.
    fn overlay(
        &mut self,
        declaration: &Declaration,
        ty: Type,
        so_far: &StructType,
        arrangement: Arrangement,
    ) -> Checked<Offset> {
        let name = declaration.overlays.as_ref().ok_or(Reported)?;
        let Some(field) = so_far.field(&name.text) else {
            return self.fail(
                Code::UnknownName,
                name.span,
                format!("`{}` is not declared above", name.text),
            );
        };
        if arrangement == Arrangement::List || field.holds_reference() {
            return self.fail(
                Code::Unsupported,
                name.span,
                "AT on a parameter that is passed by reference is not supported",
            );
        }
        // An array of eight BOOLs is padded to two bytes, and still fits one.
        let is_padding =
            self.types.bytes(ty) == 2 && self.types.stride(field.ty) == 8 && ty.width().is_none();
        if self.types.stride(ty) > self.types.stride(field.ty) && !is_padding {
            return self.fail(
                Code::BadDeclaration,
                declaration.name.span,
                format!("this is larger than `{}`", name.text),
            );
        }
        Ok(field.offset)
    }

    fn member_type(
        &mut self,
        declaration: &Declaration,
        section: Section,
        is_in_fb: bool,
    ) -> Checked<Type> {
        let ty = self.resolve_type(&declaration.ty)?;
        let element = self.types.array(ty).map_or(ty, |array| array.element);
        let instance_of = self.info(element).and_then(|info| info.instance_of);
        let problem = match element {
            Type::Number(_) if section != Section::Input => "can only be an input parameter",
            Type::Number(_) | Type::Pointer | Type::Any if element != ty => {
                "cannot be an array's element"
            }
            _ if instance_of.is_some() && !(is_in_fb && section == Section::Static) => {
                "can only be a static variable of an FB"
            }
            _ if instance_of
                .is_some_and(|entry| self.directory[entry].ast.attributes.is_code_version_1) =>
            {
                "is marked CODE_VERSION1, and cannot be a multi-instance"
            }
            _ => return Ok(ty),
        };
        self.fail(
            Code::BadDeclaration,
            declaration.name.span,
            format!("{} {problem}", with_article(self.type_name(element))),
        )
    }

    pub(super) fn resolve_type(&mut self, name: &TypeName) -> Checked<Type> {
        match name {
            TypeName::Builtin(ty) => Ok(*ty),
            TypeName::Block(name) => self.named_type(name, Need::Type),
            TypeName::Struct(members, span) => {
                let members: Vec<_> =
                    members.iter().map(|member| (Section::Static, member)).collect();
                self.deeper(*span, |checker| {
                    checker.lay_out(&members, Arrangement::Packed, false, *span)
                })
            }
            TypeName::Array { bounds, element, span } => {
                let element = self.deeper(*span, |checker| checker.resolve_type(element))?;
                self.array_of(element, bounds, *span)
            }
            TypeName::Unsupported(name) => {
                let error = Diagnostic::new(
                    Code::Unsupported,
                    name.span,
                    format!("{} is not supported", name.text),
                );
                Err(self.diagnostics.report(
                    error.help("only the S7-1200 and S7-1500 have it, and stlc is an S7-300/400"),
                ))
            }
        }
    }

    fn deeper(
        &mut self,
        span: Span,
        resolve: impl FnOnce(&mut Self) -> Checked<Type>,
    ) -> Checked<Type> {
        if self.depth > 2 * limits::NESTING {
            return self.too_deep(span);
        }
        self.depth += 1;
        let result = resolve(self);
        self.depth -= 1;
        result
    }

    fn named_type(&mut self, name: &BlockName, need: Need) -> Checked<Type> {
        match self.directory.find(name) {
            Ok(entry)
                if matches!(self.directory[entry].ast.kind, BlockKind::Udt | BlockKind::Fb) =>
            {
                self.deeper(name.span(), |checker| checker.structure_of(entry))
            }
            Ok(entry) => self.fail(
                Code::BadDeclaration,
                name.span(),
                format!("{} is neither a UDT nor an FB", self.directory[entry].id),
            ),
            Err(absent) => {
                let missing = Some(self.note_missing(absent, need, name.span()));
                let info = StructInfo { missing, is_incomplete: true, ..StructInfo::default() };
                self.add_struct(StructType::default(), info, name.span())
            }
        }
    }

    fn array_of(&mut self, element: Type, bounds: &[Bounds], span: Span) -> Checked<Type> {
        if bounds.len() > limits::ARRAY_DIMENSIONS {
            return self.fail(
                Code::LimitExceeded,
                span,
                format!("an ARRAY has at most {} dimensions", limits::ARRAY_DIMENSIONS),
            );
        }
        if let Some(Bounds { low, high }) = bounds.iter().find(|bounds| bounds.low > bounds.high) {
            return self.fail(
                Code::BadDeclaration,
                span,
                format!("the lower bound {low} is above the upper bound {high}"),
            );
        }
        if let Type::Array(_) = element {
            return self.fail(
                Code::BadDeclaration,
                span,
                "an ARRAY cannot hold ARRAYs: give it another dimension",
            );
        }
        let mut strides = vec![0; bounds.len()];
        let (mut bits, mut count) = (u64::from(self.types.stride(element)), 1);
        for (stride, bounds) in strides.iter_mut().zip(bounds).rev() {
            *stride = bits as u32;
            // Each row of BOOLs starts a new byte.
            (bits, count) = ((bits * bounds.count()).next_multiple_of(8), count * bounds.count());
            self.require_size(bits.max(count), span)?;
        }
        let bytes = (bits.next_multiple_of(16) / 8) as u32;
        self.types.arrays.push(ArrayType { element, bounds: bounds.to_vec(), strides, bytes });
        Ok(Type::Array(self.types.arrays.len() as u32 - 1))
    }

    /// Whether two types have the same members at the same places, whatever their names.
    pub(super) fn is_same_shape(&self, a: Type, b: Type) -> bool {
        let types = &self.types;
        let is_unknown = |ty| self.info(ty).is_some_and(|info| info.is_incomplete);
        if a == b || is_unknown(a) || is_unknown(b) {
            return true;
        }
        match (types.array(a).zip(types.array(b)), types.structure(a).zip(types.structure(b))) {
            (Some((a, b)), _) => {
                let counts = |array: &ArrayType| {
                    array.bounds.iter().map(|bounds| bounds.count()).collect::<Vec<_>>()
                };
                counts(a) == counts(b) && self.is_same_shape(a.element, b.element)
            }
            (_, Some((a, b))) if a.bytes == 0 => b.bytes == 0,
            (_, Some((a, b))) => {
                let same_field = |(a, b): (&Field, &Field)| {
                    a.offset == b.offset && self.is_same_shape(a.ty, b.ty)
                };
                a.fields.len() == b.fields.len() && a.fields.iter().zip(&b.fields).all(same_field)
            }
            _ => false,
        }
    }
}
