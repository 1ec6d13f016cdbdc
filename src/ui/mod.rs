//! Small components that know nothing about clusters.

mod choices;
mod code;
mod notices;

pub use choices::{Cards, Switch};
pub use code::{Code, Command, CopyButton, Reveal, RevealButton};
use leptos::{html, prelude::*};
pub use notices::Notices;

/// A page's title. It takes the focus when the page appears, so that keyboards and screen readers start there.
#[component]
pub fn Title(#[prop(into)] text: Signal<String>, #[prop(optional)] lead: &'static str) -> impl IntoView {
    let heading = NodeRef::<html::H1>::new();
    Effect::new(move |_| heading.get().map(|heading| heading.focus()));
    view! {
        <h1 node_ref=heading tabindex="-1">{text}</h1>
        {(!lead.is_empty()).then(|| view! { <p class="lead">{lead}</p> })}
    }
}

#[component]
pub fn Section(title: &'static str, #[prop(optional)] lead: &'static str, children: Children) -> impl IntoView {
    view! {
        <section class="section">
            <h2>{title}</h2>
            {(!lead.is_empty()).then(|| view! { <p class="muted">{lead}</p> })}
            {children()}
        </section>
    }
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

pub fn button(class: &'static str, label: &'static str, action: impl Fn() + 'static) -> AnyView {
    fn erased(class: &'static str, label: &'static str, action: Box<dyn Fn()>) -> AnyView {
        view! { <button type="button" class=class on:click=move |_| action()>{label}</button> }.into_any()
    }
    erased(class, label, Box::new(action))
}

/// A box of text. `tone` is `info`, `warning`, `error` or `success`.
pub fn banner(tone: &'static str, text: impl Into<String>) -> AnyView {
    let role = (tone == "error").then_some("alert");
    view! { <p class=format!("banner {tone}") role=role>{prose(&text.into())}</p> }.into_any()
}

pub fn bullets(lines: impl IntoIterator<Item = impl AsRef<str>>) -> AnyView {
    let items: Vec<AnyView> =
        lines.into_iter().map(|line| view! { <li>{prose(line.as_ref())}</li> }.into_any()).collect();
    view! { <ul class="bullets">{items}</ul> }.into_any()
}

/// A message of the core, with its `quoted` words set as code.
pub fn prose(text: &str) -> Vec<AnyView> {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect()
}

/// An id that no other element has.
pub fn unique_id() -> String {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("drover-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
