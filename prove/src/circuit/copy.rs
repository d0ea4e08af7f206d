//! Copies as much of a circuit as is asked for, and simplifies it on the way.

use super::{Bits, Circuit, Lit, Node, Operation, Part, PartId};

/// What becomes of a variable or a part.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Treatment {
    Keep,
    /// Something else in the source takes its place.
    Replace(Lit),
    /// A part loses its arguments, and a latch becomes free.
    Open,
    /// A part gives way to its definition. One that has none is opened.
    Close,
}

pub(crate) struct Copier<'a> {
    source: &'a Circuit,
    images: Vec<Option<Lit>>,
}

impl<'a> Copier<'a> {
    pub fn of(source: &'a Circuit) -> Self {
        let mut images = vec![None; source.size()];
        images[0] = Some(Lit::FALSE);
        Self { source, images }
    }

    /// If it has been copied.
    pub fn image(&self, lit: Lit) -> Option<Lit> {
        self.images[lit.node()].map(|image| image.negated_if(lit.is_negated()))
    }

    pub fn set(&mut self, variable: Lit, image: Lit) {
        self.images[variable.node()] = Some(image);
    }

    /// `treat` is asked of each variable and part that is met, perhaps more than once.
    pub fn get(
        &mut self,
        target: &mut Circuit,
        root: Lit,
        treat: &mut impl FnMut(Node) -> Treatment,
    ) -> Lit {
        let mut left = vec![root];
        loop {
            let Some(&lit) = left.last() else { return self.image(root).unwrap_or(root) };
            if self.image(lit).is_some() {
                left.pop();
                continue;
            }
            let node = self.source.nodes()[lit.node()];
            let treatment = if let Node::And(..) = node { Treatment::Keep } else { treat(node) };
            self.images[lit.node()] = match (node, treatment) {
                (Node::And(a, b), _) => match self.image(a).zip(self.image(b)) {
                    Some((a, b)) => Some(target.and(a, b)),
                    None => {
                        left.extend([a, b]);
                        None
                    }
                },
                (_, Treatment::Replace(other)) => {
                    left.push(other);
                    self.image(other)
                }
                (Node::Output(id), _) => {
                    self.copy_part(target, id, treatment, &mut left);
                    continue;
                }
                (_, Treatment::Open) => Some(target.open_part(Operation::Unknown(""), 1)[0]),
                (variable, _) => Some(target.variable(variable)),
            };
        }
    }

    /// Unless it first has to ask for its arguments.
    fn copy_part(
        &mut self,
        target: &mut Circuit,
        id: PartId,
        treatment: Treatment,
        left: &mut Vec<Lit>,
    ) {
        let Part { operation, ref arguments, width } = *self.source.part(id);
        let outputs = match (treatment, operation) {
            (Treatment::Open, Operation::Stops) => vec![Lit::FALSE],
            (Treatment::Open, _) | (Treatment::Close, Operation::Unknown(_)) => {
                target.open_part(operation, width)
            }
            _ => {
                let copied: Option<Bits> = arguments.iter().map(|&bit| self.image(bit)).collect();
                let Some(arguments) = copied else { return left.extend(arguments) };
                let part = Part { operation, arguments, width };
                let closed =
                    if let Treatment::Close = treatment { target.define(&part) } else { None };
                closed.unwrap_or_else(|| target.seal(part))
            }
        };
        for (output, image) in self.source.outputs_of(id).into_iter().zip(outputs) {
            self.set(output, image);
        }
    }
}
