//! Small components that know nothing about clusters.

mod choices;
mod code;
mod controls;
mod live;
mod notices;
mod text;

pub use choices::{Cards, Switch};
pub use code::{Code, Command, CopyButton, Reveal, reveal_button};
pub use controls::*;
use leptos::{html, prelude::*};
pub use live::*;
pub use notices::Notices;
pub use text::*;

/// A page's title. It takes the focus when the page appears, so that keyboards and screen readers start there.
#[component]
pub fn Title(#[prop(into)] text: Signal<String>, #[prop(optional)] lead: &'static str) -> impl IntoView {
    let heading = NodeRef::<html::H1>::new();
    effect(move || heading.get().map(|heading| heading.focus()));
    view! { <h1 node_ref=heading tabindex="-1">{live(move || text.get())}</h1>{paragraph("lead", lead)} }
}

#[component]
pub fn Section(title: &'static str, #[prop(optional)] lead: &'static str, children: Children) -> impl IntoView {
    view! { <section class="section"><h2>{title}</h2>{muted(lead)}{children()}</section> }
}

/// A section that is closed unless it starts with something in it.
#[component]
pub fn Fold(title: &'static str, #[prop(optional)] open: bool, children: Children) -> impl IntoView {
    view! {
        <details class="fold" open=open>
            <summary>{title}</summary>
            <div class="stack">{children()}</div>
        </details>
    }
}

/// An id that no other element has.
pub fn unique_id() -> String {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("drover-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
