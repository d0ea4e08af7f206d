//! English or German. The parser takes both, so only `SE` needs an answer.

use stlc_runtime::data::Language;

use super::ast::{File, LanguageClues};
use super::mnemonics::Meanings;
use crate::diagnostic::{Code, Diagnostic, Diagnostics};

fn merge(clues: impl Iterator<Item = LanguageClues>) -> LanguageClues {
    clues.fold(LanguageClues::default(), |all, next| LanguageClues {
        english: all.english.or(next.english),
        german: all.german.or(next.german),
    })
}

fn clues_of(file: &File) -> LanguageClues {
    merge(file.blocks.iter().map(|block| block.languages))
}

fn verdict(clues: LanguageClues) -> Option<Language> {
    match (clues.english, clues.german) {
        (Some(_), None) => Some(Language::English),
        (None, Some(_)) => Some(Language::German),
        _ => None,
    }
}

/// Gives each `SE` its meaning: by its block, its file, the option or the other files, in that order.
pub fn settle_languages(
    mut files: Vec<&mut File>,
    option: Option<Language>,
    diagnostics: &mut Diagnostics,
) {
    let fallback = option.or(verdict(merge(files.iter().map(|file| clues_of(file)))));
    for file in &mut files {
        let in_file = clues_of(file);
        let file_is_silent = in_file.english.is_none() && in_file.german.is_none();
        for block in &mut file.blocks {
            if let LanguageClues { english: Some(english), german: Some(german) } = block.languages
            {
                let message =
                    "STEP 7 would refuse this: the block mixes English and German mnemonics";
                diagnostics.report(
                    Diagnostic::new(Code::Step7WouldRefuse, german, message)
                        .related(english, "English"),
                );
            }
            let language = verdict(block.languages).or(verdict(in_file)).or(if file_is_silent {
                fallback
            } else {
                option
            });
            for &index in &block.body.ambiguous {
                let statement = &mut block.body.statements[index];
                let meanings = Meanings::of(statement.mnemonic.english);
                let Some(mnemonic) = language.and_then(|language| meanings?.in_language(language))
                else {
                    let message = "`SE` is an extended pulse in English and an on-delay in German, \
                                   and the sources do not show which is meant";
                    let error = Diagnostic::new(Code::AmbiguousMnemonics, statement.span, message);
                    diagnostics.report(error.help("pass `--mnemonics en` or `--mnemonics de`"));
                    break;
                };
                statement.mnemonic = mnemonic;
            }
        }
    }
}
