//! Where a step has left its stage.

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Running,
    Ended,
    /// Why it will never end.
    Stuck(String),
}
