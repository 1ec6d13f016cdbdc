//! Both values of each setting that someone else changed too, and the user's choice between them.

use drover_core::plan::{Change, Clash, Conflict};
use leptos::prelude::*;

use crate::ui::*;

#[component]
pub fn ConflictView(conflict: Conflict, save: Callback<Change>) -> impl IntoView {
    let choices: Vec<RwSignal<String>> = conflict.clashes.iter().map(|_| RwSignal::new("theirs".to_owned())).collect();
    let clashes: Vec<AnyView> =
        conflict.clashes.iter().zip(&choices).map(|(found, chosen)| clash(found, *chosen)).collect();
    let resolve = move || {
        let kept = conflict.clashes.iter().zip(&choices).filter(|(_, chosen)| chosen.get_untracked() == "theirs");
        save.run(conflict.resolve(&kept.map(|(clash, _)| clash.field.clone()).collect::<Vec<_>>()));
    };
    view! {
        {banner("error", "Someone else changed the same settings since you loaded them. Nothing was overwritten, and your edits are still in the form.")}
        {clashes}
        <div>{button("primary", "Save with these choices", resolve)}</div>
    }
}

fn clash(clash: &Clash, chosen: RwSignal<String>) -> AnyView {
    let side = |label, text: &str| {
        let text = if text.is_empty() { "# Not set" } else { text }.to_owned();
        view! { <div>{muted(label)}<Code text label /></div> }
    };
    view! {
        <h2><code>{clash.field.to_string()}</code></h2>
        <div class="row">{side("Theirs", &clash.theirs)}{side("Mine", &clash.mine)}</div>
        <Switch label="Which to keep" choices=vec![("theirs", "Keep theirs"), ("mine", "Keep mine")] chosen choose=move |key: &str| chosen.set(key.into()) />
    }
    .into_any()
}
