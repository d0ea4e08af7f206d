//! Whether a fault is the one that a test expects.

use stlc_runtime::Halt;

/// A caller's statement is left out, since it names blocks that have no part in the fault.
pub(super) fn mentions(halt: &Halt, text: &str) -> bool {
    let mut halt = halt.clone();
    halt.chain.iter_mut().skip(1).for_each(|caller| caller.text.clear());
    let message = halt.to_string();
    let starts =
        message.char_indices().map(|(at, _)| at).filter(|&at| message[at..].starts_with(text));
    starts.into_iter().any(|at| {
        !runs_on(text.chars(), message[..at].chars().next_back())
            && !runs_on(text.chars().rev(), message[at + text.len()..].chars().next())
    })
}

/// Whether a name or a number at this edge of the text goes on in the message. A plain word may.
fn runs_on(inwards: impl Iterator<Item = char>, outside: Option<char>) -> bool {
    let mut word = inwards.take_while(|character| character.is_alphanumeric());
    outside.is_some_and(char::is_alphanumeric) && word.any(|character| !character.is_lowercase())
}
