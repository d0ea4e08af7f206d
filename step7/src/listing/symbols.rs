//! A program's symbol table, without the rows that the editor would mark as faulty.

use std::collections::{HashMap, HashSet};

use stlc_runtime::data::{Address, Area, BlockId, CodePage, Elementary, Type, fold_case};

use super::remarks::one_line;
use crate::Program;

#[derive(Debug)]
pub struct Symbols {
    pub code_page: CodePage,
    rows: Vec<[String; 4]>,
    blocks: HashMap<BlockId, String>,
    addresses: HashMap<Address, (String, Elementary)>,
}

impl Symbols {
    pub fn of(program: &Program, code_page: CodePage) -> Self {
        let mut symbols =
            Self { code_page, rows: Vec::new(), blocks: HashMap::new(), addresses: HashMap::new() };
        let mut taken = HashSet::new();
        for row in &program.symbols {
            let [name, target, ty, comment] =
                row.each_ref().map(|cell| one_line(&code_page.decode(cell)));
            if name.is_empty() || name.contains('"') || taken.contains(&fold_case(&name)) {
                continue;
            }
            if let Some([target, ty]) = symbols.add(&name, &target, &ty) {
                taken.insert(fold_case(&name));
                symbols.rows.push([name, target, ty, comment]);
            }
        }
        symbols.rows.sort();
        symbols
    }

    /// Gives its address and its type, as the table is to have them.
    fn add(&mut self, name: &str, target: &str, ty: &str) -> Option<[String; 2]> {
        if let Some(id) = BlockId::parse(target) {
            self.blocks.entry(id).or_insert_with(|| name.to_owned());
            return Some([id.to_string(), ty.split_whitespace().collect::<Vec<_>>().join(" ")]);
        }
        let address = Address::parse(target)?.ok().filter(|address| address.area <= Area::Flag)?;
        let ty = match Type::from_keyword(ty) {
            Some(Type::Elementary(ty)) if ty.width() == address.width => ty,
            _ => Elementary::of_width(address.width),
        };
        self.addresses.entry(address).or_insert_with(|| (name.to_owned(), ty));
        Some([super::operands::spell_address(address), ty.name().to_owned()])
    }

    pub(super) fn of_block(&self, id: BlockId) -> Option<&str> {
        self.blocks.get(&id).map(String::as_str)
    }

    pub(super) fn of_address(&self, address: Address) -> Option<(&str, Elementary)> {
        self.addresses.get(&address).map(|(name, ty)| (name.as_str(), *ty))
    }

    /// As an .sdf file. `None` if there is no symbol.
    pub fn table(&self) -> Option<String> {
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
        self.rows.iter().try_for_each(|row| writer.write_record(row)).ok()?;
        String::from_utf8(writer.into_inner().ok()?).ok().filter(|text| !text.is_empty())
    }
}
