//! Believes only what the real CPU does, and keeps a story for each goal that it reaches.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::Story;
use super::replay::Stage;
use super::script::Script;
use super::shrinking::shrink;
use crate::effort::{Effort, MILLISECOND, Ticks};
use crate::problem::{Aim, Question};
use crate::search::{Fields, Judge, Prospect, Standing, State, Step};

const TICKS_FOR_A_REPLAY: Ticks = 10_000 * MILLISECOND;
/// The stories after the first get less and less of this.
const TICKS_FOR_SHRINKING: Ticks = 3_000 * MILLISECOND;

pub(crate) struct Court<'a> {
    stage: Stage<'a>,
    fields: &'a Fields,
    /// By their goals.
    pub stories: BTreeMap<usize, Story>,
    /// Once two versions are known to differ, the work ends after this long with nothing decided.
    patience: Option<Duration>,
    /// How many goals are decided, and since when.
    news: Cell<(usize, Instant)>,
}

impl<'a> Court<'a> {
    pub fn new(
        question: &'a Question,
        aims: &'a [Aim],
        fields: &'a Fields,
        size: usize,
        effort: &'a Effort,
    ) -> Self {
        let now = Instant::now();
        Self {
            stage: Stage { question, aims, effort, ticks_per_scan: 300 + size as Ticks / 30 },
            fields,
            stories: BTreeMap::new(),
            patience: (question.versions.len() > 1)
                .then(|| effort.deadline().saturating_duration_since(now) / 3),
            news: (0, now).into(),
        }
    }

    fn has_gap(&self, standings: &[Standing]) -> bool {
        let mut all = self.stage.aims.iter().zip(standings);
        all.any(|(aim, own)| {
            matches!((aim, &own.state), (Aim::Gap(_), State::Reached | State::Doubtful(_)))
        })
    }

    /// A short script is likely to show more than the goal that it was shrunk for.
    fn tell_stories(&mut self, script: &Script, mut shown: Vec<(usize, u64)>) {
        let stage = self.stage;
        let mut shortened: BTreeMap<usize, Script> = BTreeMap::new();
        shown.reverse();
        while let Some((goal, scans)) = shown.pop() {
            let script = shortened.remove(&goal).unwrap_or_else(|| script.until(scans));
            let share = TICKS_FOR_SHRINKING / (1 + self.stories.len() as Ticks).pow(2).min(100);
            let script = stage.effort.within(share, || shrink(script, goal, stage, self.fields));
            let others: Vec<usize> = shown
                .iter()
                .map(|&(goal, _)| goal)
                .filter(|goal| !shortened.contains_key(goal))
                .collect();
            let (also, _) = stage.effort.within(share, || stage.play(&script, &others));
            shortened.extend(also.into_iter().map(|(goal, scans)| (goal, script.until(scans))));
            self.stories.insert(goal, Story::of(&script, goal, stage));
        }
    }
}

impl Judge for Court<'_> {
    fn hear(&mut self, claimed: &[usize], path: &[Step], standings: &[Standing]) -> Vec<usize> {
        let Stage { aims, effort, .. } = self.stage;
        let is_gap = |goal: &usize| matches!(aims[*goal], Aim::Gap(_));
        // Past a gap the CPU may do what the model cannot.
        let has_gap = claimed.iter().any(is_gap) || self.has_gap(standings);
        let is_sought =
            |own: &Standing| own.is_sought() || has_gap && own.state == State::Unreachable;
        let sought: Vec<usize> =
            (0..aims.len()).filter(|goal| is_sought(&standings[*goal]) && !is_gap(goal)).collect();
        let script = Script::of(path, self.fields);
        let play = || self.stage.play(&script, &sought).0;
        let mut shown = if claimed.is_empty() {
            effort.at_most(TICKS_FOR_A_REPLAY, play)
        } else {
            effort.within(TICKS_FOR_A_REPLAY, play)
        };
        let reached = shown
            .iter()
            .map(|&(goal, _)| goal)
            .chain(claimed.iter().copied().filter(is_gap))
            .collect();
        shown.retain(|&(goal, _)| aims[goal].is_asked());
        self.tell_stories(&script, shown);
        reached
    }

    fn prospect(&self, standings: &[Standing]) -> Prospect {
        let all = || self.stage.aims.iter().zip(standings.iter().map(|standing| &standing.state));
        let asked = || all().filter(|(aim, _)| aim.is_asked()).map(|(_, state)| state);
        let decided = standings.iter().filter(|standing| !standing.is_sought()).count();
        if decided != self.news.get().0 {
            self.news.set((decided, Instant::now()));
        }
        self.stage.effort.note_decided(decided, standings.len());
        let is_tired = !self.stories.is_empty()
            && self.patience.is_some_and(|most| self.news.get().1.elapsed() > most);
        let has_gap = self.has_gap(standings);
        let is_unmet =
            all().any(|(aim, state)| matches!((aim, state), (Aim::Meets(_), State::Unreachable)));
        match () {
            () if is_unmet && asked().all(|state| *state != State::Open) => Prospect::Settled,
            () if is_tired || asked().all(|state| *state == State::Reached) => Prospect::Settled,
            () if all()
                .any(|(aim, state)| *state == State::Open && (aim.is_asked() || !has_gap)) =>
            {
                Prospect::Open
            }
            () if has_gap || decided < standings.len() => Prospect::Hopeless,
            () => Prospect::Settled,
        }
    }
}
