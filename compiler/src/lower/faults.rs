//! Checks, services and the watchdog: everything that turns to the runtime.

use stlc_runtime::abi::{Check, Service};
use stlc_runtime::image::Request;
use stlc_runtime::library::LIBRARY;

use super::Lowering;
use crate::ir::builder::Value;
use crate::ir::{BlockId, Effect, Op, Operand, Site, SiteId, Terminator, Variable};
use crate::plan::{Helper, Unit, sfc};

/// The cold block that runs the error OB and then rejoins the program.
#[derive(Debug, Clone, Copy)]
pub(super) struct Resumption {
    block: BlockId,
    is_overrun: bool,
}

impl<'b> Lowering<'b> {
    pub(super) fn site(&self, request: Request) -> SiteId {
        let inlined_at = self.here.inlined_at.map(|(site, _)| site);
        self.builder.site(Site { request, source: Some((self.here.index, self.span)), inlined_at })
    }

    /// Lowers one thing that a survived fault skips the rest of: a statement, or the copy of one
    /// parameter. No `Value` lasts past its end.
    pub(super) fn step(&mut self, lower: impl FnOnce(&mut Self)) {
        let outer = self.resumption.take();
        self.scoped(lower);
        if let Some(Resumption { block, is_overrun }) =
            std::mem::replace(&mut self.resumption, outer)
        {
            let next = self.builder.label();
            self.builder.end_block(Terminator::Jump(next), block);
            self.builder.mark_cold();
            if is_overrun {
                self.take_refilled_budget();
            }
            self.run_error_ob();
            self.builder.place(next);
        }
        self.cut_long_block();
    }

    pub(super) fn run_error_ob(&mut self) {
        let Some(function) = self.plan.function(Unit::ErrorHandler) else { return };
        self.builder.emit(Op::Interrupt { function, site: self.site(Request::Call) }, &[]);
        if self.plan.calls_system_function(sfc::REPLACE_VALUE) {
            self.set(
                Variable::ACCU1,
                self.service(Service::ReplacedAccu, &[self.get(Variable::ACCU1)]),
            );
        }
    }

    pub(super) fn check(&mut self, check: Check, has_failed: Value, details: &[Value]) {
        if has_failed.constant() == Some(0) {
            return;
        }
        let is_overrun = check == Check::Watchdog;
        let can_be_masked = !is_overrun && self.plan.calls_system_function(sfc::MASK_ERRORS);
        let can_resume =
            check.error_obs().iter().any(|ob| can_be_masked || self.plan.error_obs.contains(ob));
        let resume = can_resume.then(|| {
            self.resumption
                .get_or_insert_with(|| Resumption { block: self.builder.label(), is_overrun })
                .block
        });
        self.builder.emit(
            Op::Check { site: self.site(Request::Check(check)), resume },
            &operands(has_failed, details),
        );
        if has_failed.constant().is_some() {
            self.builder.leave(Terminator::Unreachable);
        }
    }

    pub(super) fn service(&self, service: Service, arguments: &[Value]) -> Value<'b> {
        self.service_if(self.constant(true), service, arguments)
    }

    pub(super) fn service_if(
        &self,
        condition: Value,
        service: Service,
        arguments: &[Value],
    ) -> Value<'b> {
        if condition.constant() == Some(0) {
            return self.constant(0);
        }
        let effect = match service {
            Service::Math(_) => Effect::None,
            Service::ReplacedAccu | Service::RefilledBudget => Effect::Private,
            Service::WroteIo => Effect::Outputs,
            Service::Library(index) if LIBRARY[usize::from(index)].touches_only_its_instance() => {
                Effect::Data
            }
            _ => Effect::Everything,
        };
        self.builder.emit(
            Op::Service { site: self.site(Request::Service(service)), effect },
            &operands(condition, arguments),
        )
    }

    pub(super) fn help_if(
        &self,
        condition: Value,
        helper: Helper,
        arguments: &[Value],
    ) -> Value<'b> {
        let function =
            self.plan.function(Unit::Helper(helper)).expect("the plan lists every helper");
        let op = Op::Helper { function, site: self.site(Request::Call) };
        self.builder.emit(op, &operands(condition, arguments))
    }

    /// Each backward jump and each call spends one unit, so that every run of an OB ends.
    pub(super) fn spend_budget(&mut self) {
        if self.plan.needs_budget {
            self.step(|lowering| {
                let left = lowering.get(Variable::BUDGET) - 1;
                lowering.set(Variable::BUDGET, left);
                lowering.check(Check::Watchdog, left.less_than(0), &[]);
            });
        }
    }

    pub(super) fn take_refilled_budget(&self) {
        self.set(
            Variable::BUDGET,
            self.service(Service::RefilledBudget, &[self.get(Variable::BUDGET)]),
        );
    }
}

fn operands(condition: Value, rest: &[Value]) -> [Operand; 4] {
    std::array::from_fn(|index| {
        if index == 0 {
            condition.operand
        } else {
            rest.get(index - 1).map_or(Operand::ZERO, |value| value.operand)
        }
    })
}
