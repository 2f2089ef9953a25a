//! Composing with a small model: it writes a short program, and then says when a schedule runs under
//! a schema that allows only the request's own numbers.

mod change;
mod create;
mod forms;
mod formula;
mod schedule;
mod schema;
mod weekdays;

use super::review::{Review, conclude};
use super::{Composer, Composition};
use crate::plan::{Plan, Remarks};
use crate::workflow::compile::compile;

impl Composer<'_> {
    fn unclear(&self, review: &mut Review<'_>, question: &str) -> Composition {
        let remarks = Remarks { ask: vec![question.into()], ..Remarks::default() };
        conclude(review.judge(remarks, compile(Plan::default(), self.catalog)))
    }
}
