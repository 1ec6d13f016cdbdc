//! Kubernetes' own small languages: names, quantities and label selectors.

pub mod names;

mod quantity;
mod selector;

pub use quantity::Amount;
pub use selector::Selector;
