//! Small components that know nothing about clusters. [`view`] says how to build more.
//!
//! Views import `ui::*` in place of Leptos' prelude. It has the parts of Leptos that cost the download little.

mod choices;
mod code;
mod controls;
mod draw;
mod focus;
mod function;
mod layout;
mod live;
mod loaded;
mod notices;
mod signals;
mod text;
mod view;

pub use choices::*;
pub use code::*;
pub use controls::*;
pub use drover_model::text::wording::count;
pub use function::Function;
pub use layout::*;
pub use leptos::{
    prelude::{Callable, Callback, StoredValue, Trigger, document, untrack},
    reactive::{
        owner::{LocalStorage, expect_context, on_cleanup, provide_context},
        traits::*,
    },
    task::spawn_local,
};
pub use live::*;
pub use loaded::Loaded;
pub use notices::Notices;
pub use signals::{Memo, RwSignal, constant, memo};
pub use text::*;
pub use view::{View, control, div, el};

/// An id that no other element has.
pub fn unique_id() -> String {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("drover-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
