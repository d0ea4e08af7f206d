//! Missing blocks that Python functions stand in for.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use stlc_harness::lock;
use stlc_runtime::data::{BlockId, Value};
use stlc_runtime::image::StubCall;
use stlc_runtime::{Program, StubServer, TagTable};

use crate::values::{from_python, to_python};

#[derive(Default)]
struct State {
    functions: Mutex<BTreeMap<BlockId, Py<PyAny>>>,
    /// An exception cannot unwind through the program, so the first one waits for the scan's end.
    error: Mutex<Option<PyErr>>,
    /// Whether there is one, which every scan asks.
    has_failed: AtomicBool,
}

#[derive(Clone, Default)]
pub struct Stubs(Arc<State>);

impl Stubs {
    pub fn add(&self, block: BlockId, function: Py<PyAny>, program: Program) -> StubServer {
        lock(&self.0.functions).insert(block, function);
        let stubs = self.clone();
        Arc::new(move |call: &StubCall, values: &mut [u32]| {
            let served = Python::attach(|py| stubs.serve(py, call, values, &program.image().tags));
            served.unwrap_or_else(|error| {
                lock(&stubs.0.error).get_or_insert(error);
                stubs.0.has_failed.store(true, Ordering::Relaxed);
                false
            })
        })
    }

    pub fn has_failed(&self) -> bool {
        self.0.has_failed.load(Ordering::Relaxed)
    }

    pub fn raise_pending(&self) -> PyResult<()> {
        if !self.has_failed() {
            return Ok(());
        }
        self.0.has_failed.store(false, Ordering::Relaxed);
        lock(&self.0.error).take().map_or(Ok(()), Err)
    }

    fn serve(
        &self,
        py: Python,
        call: &StubCall,
        values: &mut [u32],
        tags: &TagTable,
    ) -> PyResult<bool> {
        let function =
            lock(&self.0.functions).get(&call.block.id).map(|function| function.clone_ref(py));
        let Some(function) = function else { return Ok(true) };
        let parameters = PyDict::new(py);
        for (parameter, &bits) in call.parameters.iter().zip(&*values) {
            parameters.set_item(
                &parameter.name,
                to_python(py, &Value::Bits(bits), &parameter.tag(tags))?,
            )?;
        }
        let outputs = function.bind(py).call1((parameters,))?;
        if outputs.is_none() {
            return Ok(true);
        }
        let mut has_succeeded = true;
        for item in outputs.cast::<PyMapping>()?.items()? {
            let (name, object): (String, Bound<PyAny>) = item.extract()?;
            match call.position(&name) {
                Some(index) => {
                    if let Value::Bits(bits) =
                        from_python(&object, &call.parameters[index].tag(tags))?
                    {
                        values[index] = bits;
                    }
                }
                None if name == "ENO" => has_succeeded = object.is_truthy()?,
                None => {
                    return Err(PyKeyError::new_err(format!(
                        "this call of {} passes no `{name}`",
                        call.block
                    )));
                }
            }
        }
        Ok(has_succeeded)
    }
}
