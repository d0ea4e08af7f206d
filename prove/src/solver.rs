//! Questions about a circuit, for the SAT solver. It learns of a gate only when a question needs it.

use batsat::{Callbacks, ClauseKind, SolverInterface, lbool};

use crate::circuit::{Circuit, Lit, Node};
use crate::effort::{Effort, Spent, Ticks};

const TICKS_PER_GATE: Ticks = 300;
const TICKS_PER_PROPAGATION: Ticks = 60;
const TICKS_PER_CALL: Ticks = 2_000;

/// Charges for conflicts as they come, since one question may take any time.
struct Meter<'a> {
    effort: &'a Effort<'a>,
    ticks_per_conflict: Ticks,
    is_spent: bool,
}

impl Callbacks for Meter<'_> {
    fn on_new_clause(&mut self, _: &[batsat::Lit], kind: ClauseKind) {
        if let ClauseKind::Learnt = kind {
            self.is_spent = self.effort.spend(self.ticks_per_conflict).is_err();
        }
    }

    fn stop(&self) -> bool {
        self.is_spent
    }
}

/// A literal of the solver's own.
pub(crate) type Term = batsat::Lit;

pub(crate) struct Solver<'a> {
    sat: batsat::Solver<Meter<'a>>,
    /// By node.
    terms: Vec<Option<Term>>,
    clause: Vec<Term>,
    retired: Vec<Term>,
    guesses_gates: bool,
    /// The work that has been charged for.
    charged: (u32, u64),
}

impl<'a> Solver<'a> {
    pub fn new(effort: &'a Effort<'a>) -> Self {
        let meter = Meter { effort, ticks_per_conflict: 0, is_spent: false };
        let sat = batsat::Solver::new(batsat::SolverOpts::default(), meter);
        Self {
            sat,
            terms: Vec::new(),
            clause: Vec::new(),
            retired: Vec::new(),
            guesses_gates: true,
            charged: (0, 0),
        }
    }

    /// It guesses only inputs and latches, which is far quicker where there is little to learn.
    pub fn for_logic(effort: &'a Effort<'a>) -> Self {
        Self { guesses_gates: false, ..Self::new(effort) }
    }

    pub fn size(&self) -> usize {
        self.sat.num_vars() as usize
    }

    /// One that stands for no node.
    pub fn new_term(&mut self) -> Term {
        Term::new(self.sat.new_var_default(), true)
    }

    pub fn add_clause(&mut self, terms: impl IntoIterator<Item = Term>) {
        self.clause.clear();
        self.clause.extend(terms);
        self.sat.add_clause_reuse(&mut self.clause);
    }

    pub fn known_term(&self, lit: Lit) -> Option<Term> {
        let term = (*self.terms.get(lit.node())?)?;
        Some(if lit.is_negated() { !term } else { term })
    }

    pub fn term(&mut self, circuit: &Circuit, root: Lit) -> Term {
        self.terms.resize(circuit.size(), None);
        let mut left = vec![root];
        loop {
            if let Some(term) = self.known_term(root) {
                return term;
            }
            let lit = left.pop().unwrap_or(root);
            if self.known_term(lit).is_some() {
                continue;
            }
            let node = circuit.nodes()[lit.node()];
            let operands = match node {
                Node::And(a, b) => match self.known_term(a).zip(self.known_term(b)) {
                    None => {
                        left.extend([lit, a, b]);
                        continue;
                    }
                    both => both,
                },
                _ => None,
            };
            // The solver tries the negation of a variable first, and should try what is usual.
            let variable = self.sat.new_var(lbool::UNDEF, self.guesses_gates || operands.is_none());
            let term = Term::new(variable, !circuit.usual(Lit::of_node(lit.node())));
            self.terms[lit.node()] = Some(term);
            if let Some((a, b)) = operands {
                self.add_clause([!term, a]);
                self.add_clause([!term, b]);
                self.add_clause([term, !a, !b]);
            } else if node == Node::False {
                self.add_clause([!term]);
            }
        }
    }

    /// Switches it off for good, once the present solution is no longer needed.
    pub fn retire(&mut self, switch: Term) {
        self.retired.push(switch);
    }

    pub fn require(&mut self, circuit: &Circuit, lit: Lit) {
        let term = self.term(circuit, lit);
        self.add_clause([term]);
    }

    pub fn can_hold(&mut self, circuit: &Circuit, lits: &[Lit]) -> Result<bool, Spent> {
        let terms: Vec<Term> = lits.iter().map(|&lit| self.term(circuit, lit)).collect();
        self.solve(&terms)
    }

    pub fn solve(&mut self, assumed: &[Term]) -> Result<bool, Spent> {
        while let Some(switch) = self.retired.pop() {
            self.add_clause([!switch]);
        }
        let (effort, variables) = (self.sat.cb().effort, self.sat.num_vars());
        effort.spend(TICKS_PER_CALL + Ticks::from(variables - self.charged.0) * TICKS_PER_GATE)?;
        let (conflicts, ticks_per_conflict) =
            (self.sat.num_conflicts(), 10_000 + Ticks::from(variables));
        *self.sat.cb_mut() = Meter { effort, ticks_per_conflict, is_spent: false };
        let answer = self.sat.solve_limited(assumed);
        let propagations = self.sat.num_propagations();
        let prepaid = (self.sat.num_conflicts() - conflicts) * ticks_per_conflict;
        _ = effort.spend(
            ((propagations - self.charged.1) * TICKS_PER_PROPAGATION).saturating_sub(prepaid),
        );
        self.charged = (variables, propagations);
        if answer == lbool::UNDEF { Err(Spent) } else { Ok(answer == lbool::TRUE) }
    }

    /// In the solution that has just been found. A variable that it does not know is 0.
    pub fn holds(&self, lit: Lit) -> bool {
        self.known_term(lit)
            .map_or(lit.is_negated(), |term| self.sat.value_lit(term) == lbool::TRUE)
    }

    /// After a question with no solution: those of its assumptions that were to blame.
    pub fn culprits(&self) -> impl Iterator<Item = Term> {
        self.sat.unsat_core().iter().map(|&term| !term)
    }
}
