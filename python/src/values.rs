//! A PLC's values as Python's, and back.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};
use stlc_runtime::data::{Elementary, Literal, Type, Value};
use stlc_runtime::{Given, Tag, Typing};

pub fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// Times are whole milliseconds. A date is its STL literal, and a structure its bytes.
pub fn to_python(py: Python, value: &Value, tag: &Tag) -> PyResult<Py<PyAny>> {
    use Elementary::{Bool, Date, Real, TimeOfDay};
    if let (Value::Bits(bits), Type::Elementary(Bool)) = (value, tag.ty) {
        return (*bits != 0).into_py_any(py);
    }
    if let Some(characters) = value.characters(tag.ty) {
        return tag.code_page.decode(&characters).into_py_any(py);
    }
    let number = value.number(tag.ty);
    match (value, tag.ty) {
        (_, Type::Elementary(Date | TimeOfDay) | Type::DateAndTime) => {
            tag.show(value).into_py_any(py)
        }
        (Value::Bytes(bytes), _) => bytes.as_slice().into_py_any(py),
        _ if tag.ty == Real.into() || number.is_nan() => number.into_py_any(py),
        _ => (number as i64).into_py_any(py),
    }
}

pub fn from_python(object: &Bound<PyAny>, tag: &Tag) -> PyResult<Value> {
    let Ok(text) = object.cast::<PyString>() else {
        return tag.value_of(&given(object, tag)?).map_err(value_error);
    };
    let text = text.to_cow()?;
    let is_text = match tag.ty {
        Type::String(_) => true,
        // By its address it also takes the literal of a byte.
        Type::Elementary(Elementary::Char) => {
            tag.typing != Typing::Addressed || text.chars().count() == 1
        }
        _ => false,
    };
    let value = if is_text {
        tag.value_of(&Given::Literal(Literal::Text(text.into())))
    } else {
        tag.parse_value(&text)
    };
    value.map_err(value_error)
}

fn given(object: &Bound<PyAny>, tag: &Tag) -> PyResult<Given> {
    if let Ok(truth) = object.cast::<PyBool>() {
        return Ok(truth.is_true().into());
    }
    if let Ok(number) = object.cast::<PyFloat>() {
        return Ok(Given::fraction(number.value()));
    }
    // NumPy's scalars and their like only convert.
    let converted = match object.extract() {
        Ok(whole) => Ok(Given::Whole(whole)),
        Err(_) if object.is_instance_of::<PyInt>() && tag.ty != Elementary::Real.into() => {
            return Err(value_error(format!("{object} does not fit {}", tag.name)));
        }
        // A list of numbers would be taken for bytes too.
        Err(_) if tag.ty.width().is_none() => object
            .extract::<PyBackedBytes>()
            .map(|bytes| Given::Bytes(bytes.to_vec()))
            .map_err(PyErr::from),
        Err(_) => object
            .extract::<bool>()
            .map(Given::from)
            .or_else(|_| object.extract().map(Given::fraction)),
    };
    converted.map_err(|_| PyTypeError::new_err(format!("{object:?} is no value for {}", tag.name)))
}
