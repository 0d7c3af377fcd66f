//! Entries and exits, and the function that routes the exits.

use pyo3::prelude::*;
use scree::{Event, Passage, Route};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Time, day, the sort of event, place, id, kind, passes, position, and the histories and fields.
pub type Row = (f64, f64, &'static str, String, u64, String, u32, [f64; 3], Vec<f64>);

pub fn row(event: &Event, columns: &[String]) -> Row {
    let (sort, place) = match &event.passage {
        Passage::Inlet(name) => ("inlet", name.clone()),
        Passage::Outlet(name) => ("outlet", name.clone()),
        _ => ("escape", String::new()),
    };
    let values = columns.iter().map(|name| event.value(name).unwrap_or(f64::NAN)).collect();
    let &Event { time, day, id, passes, position, .. } = event;
    (time, day, sort, place, id, event.kind.clone(), passes, position, values)
}

/// An exception on its way through the library, which knows only its text.
#[derive(Clone, Default)]
pub struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    pub fn slot(&self) -> MutexGuard<'_, Option<PyErr>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Asks `choose` about a [`Row`]. It answers with `None`, or an inlet, a replacement and a wait.
pub fn router(
    choose: Py<PyAny>,
    columns: Vec<String>,
    raised: Raised,
) -> impl FnMut(&Event) -> Result<Option<Route>, String> + Send {
    type Answer = Option<(Option<String>, Option<String>, f64)>;
    move |exit| {
        let ask = |py: Python| choose.call1(py, (row(exit, &columns),))?.extract::<Answer>(py);
        let answer = Python::attach(ask).map_err(|error| {
            let text = error.to_string();
            *raised.slot() = Some(error);
            text
        })?;
        Ok(answer.map(|(inlet, replacement, days)| {
            let route = inlet.map_or_else(Route::discard, Route::to).wait(days);
            replacement.into_iter().fold(route, Route::replace)
        }))
    }
}
