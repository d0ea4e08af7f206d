//! Holds the generated tables against regex-automata's own matching, which uses no DFA of ours.

#[path = "../src/syntax/spec.rs"]
mod spec;

use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::{Anchored, Input, MatchKind};
use stlc_compiler::syntax::lexer::MODES;

const PIECES: &str = "T|title|TITLE| |\t|=|\n|\r|#|P#|W#16#|16#|S5T#|B#(|bool#|1|09|_|.|..|e|E-|+|-|(*|*)|*|\
    (|)|/*|*/|=>|//|/|'|$|\"|ä|Ж|\u{A0}|\x1A|:|:=|<|>|,|MW|CHAR#|[|]|{|}|%|;|?";

#[test]
fn the_longest_match_and_its_rule_are_the_regex_engines() {
    let (spec, mut rng) = (spec::stl(), fastrand::Rng::with_seed(7));
    let pieces: Vec<_> = PIECES.split('|').collect();
    for (mode, table) in spec.modes.iter().zip(MODES) {
        let all_matches = PikeVM::config().match_kind(MatchKind::All);
        let build = |regex| PikeVM::builder().configure(all_matches.clone()).build(regex).unwrap();
        let engines: Vec<_> = mode.rules.iter().map(|rule| build(&rule.regex)).collect();
        let mut caches: Vec<_> = engines.iter().map(PikeVM::create_cache).collect();
        let mut has_won = vec![false; mode.rules.len()];
        for _ in 0..30_000 {
            let text: String =
                (0..rng.usize(1..7)).map(|_| *rng.choice(&pieces).unwrap()).collect();
            let matches = engines.iter().zip(&mut caches).enumerate().filter_map(
                |(index, (engine, cache))| {
                    let found = engine.find(cache, Input::new(&text).anchored(Anchored::Yes))?;
                    Some((found.end(), mode.rules[index].priority, index))
                },
            );
            let expected = matches.max().map(|(length, _, index)| {
                has_won[index] = true;
                let rule = &mode.rules[index];
                (length, (!rule.is_skipped).then(|| rule.name.to_owned()))
            });
            let actual = table.longest_match(&text);
            let actual = actual
                .map(|(length, action)| (length, action.token.map(|kind| format!("{kind:?}"))));
            assert_eq!(actual, expected, "{text:?}");
        }
        assert!(has_won.iter().all(|&won| won), "the texts never reach a rule: {has_won:?}");
    }
}
