//! A missing block, which the host may serve.

use super::call::Call;
use crate::image::SiteIndex;
use crate::machine::{Halted, Machine};

/// Gives BR. A parameter that cannot be reached reads as 0, since the real block might not touch it.
pub(crate) fn call_stub(
    machine: &mut Machine,
    stub: u32,
    site: SiteIndex,
    arguments: [u32; 3],
) -> Result<bool, Halted> {
    let Some(serve) = machine.hooks.stubs.clone() else { return Ok(true) };
    let image = machine.image.clone();
    let stub = image.stub_calls.get(stub as usize).ok_or_else(|| machine.halt_damaged())?;
    let mut call = Call::new(machine, 0, site, arguments);
    let parameters = || (1..).zip(stub.parameters.iter().map(|parameter| parameter.ty.width()));
    let before: Vec<u32> =
        parameters().map(|(number, width)| call.read(number, width).unwrap_or(0)).collect();
    let mut after = before.clone();
    let has_succeeded = serve(stub, &mut after);
    for ((number, width), (before, after)) in parameters().zip(before.into_iter().zip(after)) {
        if before != after {
            _ = call.write(number, width, after);
        }
    }
    Ok(has_succeeded)
}
