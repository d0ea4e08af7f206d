//! The frame of each kind of compiled function.

use stlc_runtime::abi::Service;
use stlc_runtime::data::BlockKind;
use stlc_runtime::image::Request;

use super::Lowering;
use super::activation::{Activation, Arguments, Held};
use crate::Options;
use crate::ir::builder::Builder;
use crate::ir::{
    Effect, Function, FunctionId, FunctionKind, Op, Site, Terminator, Variable, is_error_ob,
};
use crate::plan::{Plan, Unit};
use crate::sema::Program;

/// What the dispatcher leaves in `CALLEE` when it has found its block.
pub(super) const CALLEE_FOUND: u32 = 1 << 16;

pub fn lower(unit: Unit, program: &Program, plan: &Plan, options: &Options) -> Function {
    let (name, kind) = match unit {
        Unit::Block(index) => match &program.blocks[index] {
            block if block.id.kind == BlockKind::Ob => (
                block.to_string(),
                FunctionKind::Ob { number: block.id.number, stack: plan.blocks[index].stack.start },
            ),
            block => (block.to_string(), FunctionKind::Called),
        },
        Unit::Dispatcher(kind) => (format!("any {kind}"), FunctionKind::Called),
        Unit::Helper(helper) => (helper.to_string(), FunctionKind::Helper),
        Unit::ErrorHandler => ("error handler".to_owned(), FunctionKind::ErrorHandler),
    };
    let builder = Builder::new(name, kind, &plan.memory);
    match unit {
        Unit::Block(index) => {
            let block = &program.blocks[index];
            let here = Activation::new(index, block, &plan.blocks[index]);
            let free_variable = Variable::MACHINE_COUNT as u8;
            Lowering {
                builder: &builder,
                program,
                plan,
                options,
                here,
                span: block.name_span,
                resumption: None,
                free_variable,
            }
            .function();
        }
        Unit::Dispatcher(kind) => {
            let callable = program
                .blocks
                .iter()
                .enumerate()
                .filter(|(_, block)| block.can_be_called_indirectly(kind));
            let mut targets: Vec<_> = callable
                .filter_map(|(index, block)| {
                    Some((block.id.number, plan.function(Unit::Block(index))?))
                })
                .collect();
            targets.sort_unstable();
            dispatch(&builder, &targets);
        }
        Unit::Helper(helper) => super::timer_helpers::lower(helper, &builder, &plan.memory.layout),
        Unit::ErrorHandler => handle_errors(&builder, program, plan),
    }
    builder.leave(Terminator::Return);
    builder.finish()
}

impl Lowering<'_> {
    fn function(mut self) {
        if self.here.block.id.kind == BlockKind::Ob {
            self.start_ob();
        } else {
            let mut arguments = Arguments::default();
            for (variable, held) in arguments.each() {
                *held = self.hold(self.get(variable));
            }
            self.here.arguments = arguments;
            self.cross_block_boundary();
        }
        self.body();
        if self.options.marks && self.here.block.id.kind == BlockKind::Ob {
            self.mark(0);
        }
    }

    /// An error OB inherits the registers of the code that it interrupts. Every other OB starts with zeros.
    fn start_ob(&mut self) {
        let first = if is_error_ob(self.here.block.id.number) {
            Variable::MCR_OFF
        } else {
            Variable::ACCU1
        };
        for variable in (first.0..Variable::MACHINE_COUNT as u8).map(Variable) {
            self.set(
                variable,
                if variable == Variable::BUDGET { self.options.sizes.watchdog } else { 0 },
            );
        }
        let (frame, stack_end) = (
            Held::constant(self.here.plan.stack.start),
            Held::constant(self.here.plan.stack.end()),
        );
        // An OB has no caller, so its area V is empty.
        self.here.arguments =
            Arguments { frame, caller_frame: stack_end, stack_end, ..Arguments::default() };
    }
}

fn call(builder: &Builder, function: FunctionId) {
    let site = builder.site(Site { request: Request::Call, source: None, inlined_at: None });
    builder.emit(Op::Call { function, site }, &[]);
}

/// A binary search for the block whose number is in `CALLEE`.
fn dispatch(builder: &Builder, targets: &[(u16, FunctionId)]) {
    let (number, other) = (builder.get(Variable::CALLEE), builder.label());
    match *targets {
        [] => {}
        [(wanted, function)] => {
            builder.exit_if(number.differs_from(u32::from(wanted)), other);
            call(builder, function);
            builder.set(Variable::CALLEE, CALLEE_FOUND);
            builder.place(other);
        }
        _ => {
            let (lower, upper) = targets.split_at(targets.len() / 2);
            builder.exit_if(!number.below(u32::from(upper[0].0)), other);
            dispatch(builder, lower);
            builder.end_block(Terminator::Return, other);
            dispatch(builder, upper);
        }
    }
}

/// Runs the error OB that the runtime asks for, if it asks for one.
fn handle_errors(builder: &Builder, program: &Program, plan: &Plan) {
    let serve = |service, argument| {
        let site = builder.site(Site {
            request: Request::Service(service),
            source: None,
            inlined_at: None,
        });
        builder.emit(Op::Service { site, effect: Effect::Everything }, &[true.into(), argument])
    };
    let wanted = serve(Service::EnterErrorOb, 0.into());
    let obs = plan.error_obs.iter().filter_map(|&number| {
        Some((number, plan.function(Unit::Block(program.ob(number)?))?, builder.label()))
    });
    let obs: Vec<_> = obs.collect();
    obs.iter()
        .for_each(|&(number, _, label)| builder.exit_if(wanted.equals(u32::from(number)), label));
    for (_, function, label) in obs {
        builder.end_block(Terminator::Return, label);
        call(builder, function);
        serve(Service::LeaveErrorOb, builder.get(Variable::BUDGET).into());
    }
}
