//! What two versions have not been seen to differ in.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::circuit::LatchId;
use crate::design::{Design, Guess, Merges, Namesakes, Twins};

pub(super) struct Likeness {
    namesakes: Namesakes,
    /// Where each guess is among the namesakes' words.
    word_of: FxHashMap<Guess, usize>,
    /// The namesakes that have been the same so far.
    pub partners: Merges,
    /// The twins that have not.
    parted: FxHashSet<usize>,
}

impl Likeness {
    pub fn new(namesakes: Namesakes) -> Self {
        let mut word_of = FxHashMap::default();
        for (word, guesses) in namesakes.words.iter().enumerate() {
            word_of.extend(guesses.iter().map(|&guess| (guess, word)));
        }
        Self {
            partners: namesakes.latches.clone(),
            namesakes,
            word_of,
            parted: FxHashSet::default(),
        }
    }

    pub fn has_two_versions(&self) -> bool {
        !self.namesakes.latches.is_empty()
    }

    /// Whether they have differed or not.
    pub fn counterpart(&self, latch: LatchId) -> Option<Option<LatchId>> {
        self.partners.get(&latch).or(self.namesakes.latches.get(&latch)).copied()
    }

    pub fn twins_of(&self, design: &Design) -> Vec<Twins> {
        design.twins.iter().copied().filter(|twins| !self.parted.contains(&twins.id)).collect()
    }

    pub fn forget(&mut self, guess: Guess) {
        let word =
            self.word_of.get(&guess).map(|&word| std::mem::take(&mut self.namesakes.words[word]));
        for guess in word.into_iter().flatten().chain([guess]) {
            match guess {
                Guess::Latch(id) => _ = self.partners.remove(&id),
                Guess::Twins(id) => _ = self.parted.insert(id),
            }
        }
    }

    /// For a design in which these latches have given way to others.
    pub fn follow(&mut self, merges: &Merges) {
        for partner in self.partners.values_mut() {
            while let Some(&merged) = partner.and_then(|id| merges.get(&id)) {
                *partner = merged;
            }
        }
    }
}
