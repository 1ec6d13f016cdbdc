//! Both values of each setting that someone else changed too, and the user's choice between them.

use drover_core::plan::{Change, Clash, Conflict};

use crate::ui::*;

pub fn conflict_view(conflict: Conflict, save: Callback<Change>) -> View {
    let choices: Vec<RwSignal<String>> = conflict.clashes.iter().map(|_| RwSignal::new("theirs".to_owned())).collect();
    let clashes: Vec<View> =
        conflict.clashes.iter().zip(&choices).map(|(found, chosen)| clash(found, *chosen)).collect();
    let resolve = move || {
        let kept = conflict.clashes.iter().zip(&choices).filter(|(_, chosen)| chosen.get_untracked() == "theirs");
        save.run(conflict.resolve(&kept.map(|(clash, _)| clash.field.clone()).collect::<Vec<_>>()));
    };
    let what = "Someone else changed the same settings since you loaded them. Nothing was overwritten, and your edits are still in the form.";
    (banner("error", what), clashes, div("", button("primary", "Save with these choices", resolve))).into()
}

fn clash(clash: &Clash, chosen: RwSignal<String>) -> View {
    let side = |label, text: &str| {
        let text = if text.is_empty() { "# Not set" } else { text }.to_owned();
        div("", (muted(label), code(label, constant(text))))
    };
    (
        el("h2", el("code", clash.field.to_string())),
        div("row", (side("Theirs", &clash.theirs), side("Mine", &clash.mine))),
        switch("Which to keep", &[("theirs", "Keep theirs"), ("mine", "Keep mine")], chosen),
    )
        .into()
}
