//! An error in a block that the run cannot reach stops nothing: the block is left out.
//!
//! A block with errors may have lost some of its calls, so this goes by the names in its text.

use rustc_hash::{FxHashMap, FxHashSet};
use stlc_runtime::SymbolTarget;
use stlc_runtime::data::{BlockId, BlockKind, fold_case};

use crate::diagnostic::{Code, Diagnostic};
use crate::ir::is_error_ob;
use crate::source::{FileId, Project, Span};
use crate::syntax::ast::{Block, BlockName, Body, File};
use crate::syntax::lexer::{TokenKind, tokenize};
use crate::{Options, Reach};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Key {
    Block(BlockId),
    Name(String),
    /// Any FC or FB, by a computed number.
    Kind(BlockKind),
}

pub(crate) struct Reached {
    blocks: FxHashSet<Span>,
    /// The files in which a stray error could hide something that runs.
    files: FxHashSet<FileId>,
}

struct Names(FxHashMap<String, BlockId>);

impl Names {
    fn key(&self, name: &str) -> Key {
        let name = fold_case(name);
        self.0.get(&name).map_or(Key::Name(name), |&id| Key::Block(id))
    }

    fn of(&self, block: &Block) -> Key {
        match &block.name {
            BlockName::Number(id, _) => Key::Block(*id),
            BlockName::Symbol(name) => self.key(&name.text),
        }
    }

    fn in_text(&self, text: &str) -> Vec<Key> {
        let tokens = tokenize(text).code;
        let spelling =
            |index: usize| &text[tokens[index].start as usize..tokens[index].end as usize];
        let mut keys = Vec::new();
        for (index, pair) in tokens.windows(2).enumerate() {
            let (Some(TokenKind::Word | TokenKind::Quoted | TokenKind::Local), next) =
                (pair[0].kind, pair[1].kind)
            else {
                continue;
            };
            let word = spelling(index).trim_start_matches('#').trim_matches('"');
            keys.push(self.key(word));
            let upper = word.to_ascii_uppercase();
            let number = if next == Some(TokenKind::Integer) { spelling(index + 1) } else { "" };
            keys.extend(BlockId::parse(&(upper.replacen("DI", "DB", 1) + number)).map(Key::Block));
            let computed = if next == Some(TokenKind::LeftBracket) {
                Some(&*upper)
            } else {
                upper.strip_prefix("BLOCK_")
            };
            keys.extend(
                computed
                    .and_then(BlockKind::parse)
                    .filter(|kind| kind.is_callable())
                    .map(Key::Kind),
            );
        }
        keys
    }
}

impl Reached {
    /// `None` if no error may be passed over.
    pub fn of(files: &[File], project: &Project, options: &Options) -> Option<Self> {
        let targets = project.rows.iter().filter_map(|row| match row.symbol.target {
            SymbolTarget::Block(id) => Some((fold_case(&row.symbol.name), id)),
            _ => None,
        });
        let names = Names(targets.collect());
        let mut by_key: FxHashMap<Key, Vec<&Block>> = FxHashMap::default();
        let mut pending = Vec::new();
        for block in files.iter().flat_map(|file| &file.blocks) {
            let key = names.of(block);
            let is_idle = options.reach == Reach::Drivers
                && matches!(key, Key::Block(id) if !is_error_ob(id.number));
            pending.extend((block.kind == BlockKind::Ob && !is_idle).then(|| key.clone()));
            by_key.entry(key).or_default().push(block);
            by_key.entry(Key::Kind(block.kind)).or_default().push(block);
        }
        for driver in &options.drivers {
            let actuals = driver.actuals.iter().map(|(_, actual)| actual);
            pending.extend(
                [&driver.block].into_iter().chain(actuals).flat_map(|text| names.in_text(text)),
            );
        }
        // Sources with no OB are a library, all of which counts.
        if options.reach == Reach::Everything || pending.is_empty() {
            return None;
        }
        let mut blocks = FxHashSet::default();
        while let Some(key) = pending.pop() {
            for block in
                by_key.remove(&key).into_iter().flatten().filter(|block| blocks.insert(block.span))
            {
                pending.extend(names.in_text(project.sources.text(block.span)));
            }
        }
        let may_hide_ob = |file: &FileId| {
            project.sources[*file].text.to_ascii_uppercase().contains("ORGANIZATION_BLOCK")
        };
        let hiding = files.iter().map(|file| file.id).filter(may_hide_ob);
        Some(Self { files: blocks.iter().map(|span| span.file).chain(hiding).collect(), blocks })
    }

    pub fn is_beyond(&self, place: Span, files: &[File]) -> bool {
        let Some(file) = file_at(place, files) else { return false };
        match block_at(place, &files[file]) {
            Some(block) => !self.blocks.contains(&files[file].blocks[block].span),
            None => !self.files.contains(&place.file),
        }
    }
}

/// A block that lacks its end is blamed where the next one starts.
pub(crate) fn place_of(error: &Diagnostic) -> Option<Span> {
    let start = error.related.first().filter(|_| error.code == Code::UnexpectedEnd);
    start.map(|(span, _)| *span).or(error.span)
}

fn file_at(place: Span, files: &[File]) -> Option<usize> {
    files.binary_search_by_key(&place.file, |file| file.id).ok()
}

fn block_at(place: Span, file: &File) -> Option<usize> {
    let index =
        file.blocks.partition_point(|block| block.span.start <= place.start).checked_sub(1)?;
    (place.start < file.blocks[index].span.end).then_some(index)
}

/// A block whose error is in its code keeps its interface, which a healthy data block may need.
pub(crate) fn leave_out(places: &[Span], files: &mut [File]) {
    let mut broken = FxHashSet::default();
    for &place in places {
        let Some(file) = file_at(place, files).map(|file| &mut files[file]) else { continue };
        let Some(block) = block_at(place, file).map(|block| &mut file.blocks[block]) else {
            continue;
        };
        if place.start < block.body_start || block.kind == BlockKind::Db {
            broken.insert(block.span);
        }
        block.body = Body::default();
    }
    for file in files {
        file.blocks.retain(|block| !broken.contains(&block.span));
    }
}

pub(crate) fn as_warning(error: Diagnostic) -> Diagnostic {
    let message = format!(
        "{} ({}), in a part that this run cannot reach",
        error.message,
        error.code.as_str()
    );
    Diagnostic { code: Code::UnreachedError, message, ..error }
}
