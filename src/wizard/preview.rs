//! The live preview beside the form.

use drover_core::{
    Problems,
    model::Route,
    render::{File, Format},
};
use leptos::prelude::*;

use super::Wizard;
use crate::{browser, form::Summary, page::Step, ui::*};

#[component]
pub fn Preview(wizard: Wizard, step: Step) -> impl IntoView {
    let route = wizard.route.get_untracked();
    let has_agent_side = matches!(route, Route::Import | Route::Custom) && !untrack(|| wizard.is_connected());
    let tabs = [
        (step == Step::Agents).then_some(("effective", "Effective result")),
        has_agent_side.then_some(("agent", if route == Route::Custom { "Node commands" } else { "Agent manifest" })),
        Some(("rancher", "Rancher side")),
    ];
    let choices: Vec<_> = tabs.into_iter().flatten().collect();
    let tab = RwSignal::new(choices[0].0.to_owned());
    let rendered = memo(move || {
        wizard.render(if has_agent_side && tab.get() != "rancher" { Format::Agent } else { Format::Rancher })
    });
    let problems = memo(move || {
        rendered.with(|rendered| rendered.as_ref().err().cloned()).unwrap_or_else(|| wizard.form.problems.get())
    });
    let file = memo(move || rendered.with(|rendered| rendered.as_ref().ok()?.files.first().cloned()));
    let shown = memo(move || (tab.get() == "effective", file.with(Option::is_some)));
    let effective =
        Signal::derive(move || wizard.inventory.with(|inventory| wizard.agents.effective(inventory.as_ref().ok())));
    let content = move || match shown.get() {
        (true, _) => view! { <Code text=effective label="Effective result" /> }.into_any(),
        (_, true) => view! { <FileView file /> }.into_any(),
        _ => ().into_any(),
    };
    view! {
        <section class="panel preview" aria-label="Preview">
            <Switch label="What to preview" choices chosen=tab choose=move |key: &str| tab.set(key.into()) />
            <Remaining wizard problems />
            {live(content)}
        </section>
    }
}

/// What must be fixed before anything is generated, and any warnings.
#[component]
pub fn Remaining(wizard: Wizard, #[prop(into)] problems: Signal<Problems>) -> impl IntoView {
    let is_blocked = memo(move || problems.with(Problems::has_errors));
    view! {
        {live(move || when(is_blocked.get(), || view! { <h2 class="eyebrow">"Needed before anything is generated"</h2> }))}
        <Summary problems visit=move |path| wizard.visit(path) />
    }
}

/// A file with its buttons. Copying and downloading give the real text, whatever is masked.
#[component]
pub fn FileView(file: Memo<Option<File>>) -> impl IntoView {
    let revealed = Reveal::get();
    let part = move |read: fn(&File, bool) -> String| {
        Signal::derive(move || {
            file.with(|file| file.as_ref().map(|file| read(file, revealed.get())).unwrap_or_default())
        })
    };
    let (name, content) = (part(|file, _| file.name.clone()), part(|file, _| file.content.clone()));
    let shown = part(|file, revealed| if revealed { file.content.clone() } else { file.mask(&file.content) });
    let holds_secrets = memo(move || file.with(|file| file.as_ref().is_some_and(File::holds_secrets)));
    let download = move || {
        browser::download(
            name.get_untracked().rsplit('/').next().unwrap_or_default(),
            content.get_untracked().as_bytes(),
        )
    };
    view! {
        <div class="actions file-bar">
            <code>{live(move || name.get())}</code>
            {live(move || when(holds_secrets.get(), reveal_button))}
            <CopyButton text=content />
            {button("", "Download", download)}
        </div>
        <Code text=shown label="File content" />
    }
}
