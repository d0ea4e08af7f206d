//! From a case's statements to its actions.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;

use stlc_runtime::data::{Literal, fold_case};
use stlc_runtime::{Event, Restart, Tag};

use super::arguments::Arguments;
use super::assertion::{Claim, Rule, without_repeats};
use super::case::{Action, Assignment, Case, Source};
use super::datum::{BOOL, DINT};
use super::readings::is_bits;
use super::scope::Scope;
use super::syntax::{Bound, CaseSyntax, Form, Mistake, Operator, Shape, Statement, Term};
use super::typing::Relation;
use crate::runner::Length;
use crate::stimuli::{OpenText, OutputColumns, Stimuli};

/// Gives the text of a file that a test names.
pub type ReadFile<'a> = &'a (dyn Fn(&str) -> Result<OpenText<'static>, Box<dyn Error>> + Sync);

pub(super) fn bind<'a>(
    syntax: &'a CaseSyntax,
    scope: &Scope,
    read_file: ReadFile,
) -> Bound<Case<'a>> {
    let mut binder = Binder { syntax, scope, read_file, files: HashMap::new() };
    let mut actions = Vec::new();
    let mut tags = Vec::new();
    for statement in &syntax.statements {
        let action = binder.action(statement)?;
        if let Action::Write(Assignment { target, .. }) | Action::Force(Assignment { target, .. }) =
            &action
        {
            let shown = if is_bits(target.ty) {
                scope.readings(target).first().of(target.ty)
            } else {
                target.ty
            };
            tags.push(Tag { ty: shown, ..target.clone() });
        }
        if let Action::Follows { trigger, .. } = &action {
            tags.extend(trigger.tags());
        }
        tags.extend(action.claim().into_iter().flat_map(Claim::tags));
        actions.push((statement, action));
    }
    Ok(Case { actions, tags: without_repeats(tags), tests_one_block: scope.unit.is_some() })
}

struct Binder<'a> {
    syntax: &'a CaseSyntax,
    scope: &'a Scope<'a>,
    read_file: ReadFile<'a>,
    /// The inputs that have been read, by the name of their file.
    files: HashMap<String, Arc<Stimuli>>,
}

fn text_of(term: &Term) -> Bound<String> {
    match &term.shape {
        Shape::Literal(text) if let Ok(Literal::Text(text)) = Literal::parse(text) => Ok(text),
        Shape::Name(name) if name.starts_with('"') => Ok(name.trim_matches('"').to_owned()),
        _ => Mistake::at(&term.span, "a text in quotes is needed here"),
    }
}

impl Binder<'_> {
    fn action(&mut self, statement: &Statement) -> Bound<Action> {
        let (name, arguments) = match &statement.form {
            Form::Assignment(target, value) => {
                return self.assignment(target, value).map(Action::Write);
            }
            Form::Call { name, arguments } => (name, arguments),
        };
        let mut arguments = Arguments { span: &statement.span, left: arguments.iter().collect() };
        let keyword = name.to_ascii_uppercase();
        let action = match keyword.strip_prefix("ASSERT.") {
            Some(kind) => self.assertion(kind, &mut arguments)?,
            None => self.command(&keyword, &mut arguments)?,
        };
        arguments.require_all_taken(name)?;
        Ok(action)
    }

    fn assignment(&self, target: &Term, value: &Term) -> Bound<Assignment> {
        let tag = self.scope.tag(target)?;
        let is_it = |name: &str| fold_case(&format!("#{name}")) == fold_case(&tag.name);
        let mut wired = self.syntax.unit.iter().flat_map(|unit| &unit.actuals);
        match wired.find(|(name, _)| is_it(name)) {
            Some((name, actual)) => Mistake::at(
                &target.span,
                format!("`{name}` is wired to {actual}, and gets its value from there"),
            ),
            None => self.value_for(tag, value),
        }
    }

    fn value_for(&self, target: Tag, value: &Term) -> Bound<Assignment> {
        let source = match &value.shape {
            Shape::Literal(text) => match target.parse_value(text) {
                Ok(constant) => Source::Constant(constant),
                Err(error) => return Mistake::at(&value.span, error.to_string()),
            },
            _ => Source::Computed(self.scope.source(value, &target)?),
        };
        Ok(Assignment { target, source })
    }

    fn word(&self, term: &Term) -> Bound<u16> {
        let number = self.scope.constant(term, DINT, 0)?;
        number.try_into().or_else(|_| Mistake::at(&term.span, "this is more than 65535"))
    }

    fn command(&mut self, name: &str, arguments: &mut Arguments) -> Bound<Action> {
        Ok(match name {
            "RUN" => Action::Run(match arguments.named("Time") {
                Some(time) => Length::Time(self.scope.time(time)?),
                None => Length::Scans(self.scope.constant(arguments.take("Cycles")?, DINT, 1)?),
            }),
            "FORCE" => {
                Action::Force(self.assignment(arguments.take("Tag")?, arguments.take("Value")?)?)
            }
            "RELEASE" => Action::Release(self.scope.tag(arguments.take("Tag")?)?),
            "PLAY" => self.play(arguments.take("File")?)?,
            "RESTART" => {
                let kind = arguments.take("Kind")?;
                match &*kind.name()?.to_ascii_lowercase() {
                    "warm" => Action::Restart(Restart::Warm),
                    "cold" => Action::Restart(Restart::Cold),
                    _ => return Mistake::at(&kind.span, "a restart is Warm or Cold"),
                }
            }
            "RAISE" => self.raise(arguments)?,
            "STUB" => self.stub(arguments)?,
            "EXPECT.FAULT" => {
                Action::ExpectStop(arguments.optional("Text").map_or(Ok(String::new()), text_of)?)
            }
            "ASSUME" | "FREE" | "FIXED" => {
                return Mistake::at(arguments.span, format!("{name} belongs in a PROOF"));
            }
            _ => {
                let message = "the commands are RUN, FORCE, RELEASE, PLAY, RESTART, RAISE, STUB, \
                               EXPECT.Fault and the ASSERTs";
                return Mistake::at(arguments.span, message);
            }
        })
    }

    fn play(&mut self, term: &Term) -> Bound<Action> {
        let file = text_of(term)?;
        if !self.files.contains_key(&file) {
            let text = (self.read_file)(&file)
                .or_else(|error| Mistake::at(&term.span, error.to_string()))?;
            let stimuli = Stimuli::read(&text, self.scope.cpu, OutputColumns::Played)
                .or_else(|error| Mistake::at(&term.span, format!("{file}: {error}")))?;
            self.files.insert(file.clone(), Arc::new(stimuli));
        }
        let stimuli = self.files[&file].clone();
        Ok(Action::Play(file, stimuli))
    }

    fn raise(&self, arguments: &mut Arguments) -> Bound<Action> {
        let ob = self.word(arguments.take("OB")?)?;
        if self.scope.unit.is_some() {
            return Mistake::at(
                arguments.span,
                "a case that is FOR one block runs no OB, so it cannot raise one",
            );
        }
        if !Event::can_raise(ob) {
            return Mistake::at(
                arguments.span,
                "only OB 10 to 47, 82, 83, 85 and 86 can be raised",
            );
        }
        let address = arguments.named("Address").map_or(Ok(0), |term| self.word(term))?;
        let incoming =
            arguments.named("Incoming").map_or(Ok(1), |term| self.scope.constant(term, BOOL, 0))?;
        Ok(Action::Raise(Event { ob, is_incoming: incoming == 1, address }))
    }

    fn stub(&self, arguments: &mut Arguments) -> Bound<Action> {
        let term = arguments.take("Block")?;
        let name = term.name()?;
        let image = self.scope.cpu.program().image();
        let calls: Vec<_> =
            image.stub_calls.iter().filter(|call| call.block.is_named(name)).collect();
        let Some(first) = calls.first() else {
            return Mistake::at(&term.span, format!("the program calls no stubbed block {name}"));
        };
        let values = std::mem::take(&mut arguments.left).into_iter().map(|(parameter, value)| {
            let parameter = fold_case(parameter.as_deref().unwrap_or_default());
            let passed =
                calls.iter().find_map(|call| call.parameters.get(call.position(&parameter)?));
            let target = match passed {
                Some(passed) => Tag { name: parameter, ..passed.tag(&image.tags) },
                None if parameter == fold_case("ENO") => self.scope.place_for(&parameter, BOOL),
                None => {
                    let message =
                        format!("no call of {name} passes an elementary parameter of this name");
                    return Mistake::at(&value.span, message);
                }
            };
            self.value_for(target, value)
        });
        Ok(Action::Stub(first.block.id, values.collect::<Bound<_>>()?))
    }

    fn condition(&self, arguments: &mut Arguments, truth: bool) -> Bound<Claim> {
        Ok(Claim {
            actual: self.scope.expression(arguments.take("Condition")?, BOOL)?,
            rule: Rule::Is(truth),
        })
    }

    fn assertion(&self, kind: &str, arguments: &mut Arguments) -> Bound<Action> {
        let operator = match kind {
            "TRUE" | "FALSE" => {
                return self.condition(arguments, kind == "TRUE").map(Action::Assert);
            }
            "ALWAYS" | "NEVER" => {
                return self.condition(arguments, kind == "ALWAYS").map(Action::Always);
            }
            "WITHIN" | "HOLDS" => {
                let time = self.scope.time(arguments.take("Time")?)?;
                let action = if kind == "WITHIN" { Action::Within } else { Action::Holds };
                return Ok(action(time, self.condition(arguments, true)?));
            }
            "FOLLOWS" => {
                let time = self.scope.time(arguments.take("Time")?)?;
                let [trigger, response] = [arguments.take("Trigger")?, arguments.take("Response")?];
                let claim = |term| {
                    Ok(Claim { actual: self.scope.expression(term, BOOL)?, rule: Rule::Is(true) })
                };
                return Ok(Action::Follows {
                    time,
                    trigger: Box::new(claim(trigger)?),
                    response: claim(response)?,
                });
            }
            "INRANGE" => {
                let terms =
                    [arguments.take("Actual")?, arguments.take("Low")?, arguments.take("High")?];
                let [actual, low, high] = self.scope.operands(terms, Relation::Compared)?;
                return Ok(Action::Assert(Claim { actual, rule: Rule::InRange(low, high) }));
            }
            "EQUAL" => Operator::Equal,
            "NOTEQUAL" => Operator::NotEqual,
            "GREATERTHAN" => Operator::Greater,
            "GREATERTHANOREQUAL" => Operator::GreaterOrEqual,
            "LESSTHAN" => Operator::Less,
            "LESSTHANOREQUAL" => Operator::LessOrEqual,
            _ => {
                let message = "the assertions are Equal, NotEqual, GreaterThan, GreaterThanOrEqual, LessThan, \
                               LessThanOrEqual, InRange, True, False, Always, Never, Within, Holds and Follows";
                return Mistake::at(arguments.span, message);
            }
        };
        self.comparison(operator, arguments).map(Action::Assert)
    }

    fn comparison(&self, operator: Operator, arguments: &mut Arguments) -> Bound<Claim> {
        let terms = [arguments.take("Actual")?, arguments.take("Expected")?];
        let [actual, expected] = self.scope.operands(terms, Relation::Compared)?;
        let is_number = actual.ty != BOOL && actual.ty.width().is_some();
        let takes_tolerance = is_number && matches!(operator, Operator::Equal | Operator::NotEqual);
        match takes_tolerance.then(|| arguments.optional("Tolerance")).flatten() {
            None => Ok(Claim { actual, rule: Rule::Compares(operator, expected) }),
            Some(Term { shape: Shape::Literal(text), span }) if text.starts_with('-') => {
                Mistake::at(span, "a tolerance cannot be negative")
            }
            Some(tolerance) => {
                let [actual, expected, tolerance] =
                    self.scope.operands([terms[0], terms[1], tolerance], Relation::Compared)?;
                let is_wanted = operator == Operator::Equal;
                Ok(Claim { actual, rule: Rule::Near { expected, tolerance, is_wanted } })
            }
        }
    }
}
