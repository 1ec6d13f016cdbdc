//! Both values of each setting that someone else changed too, and the user's choice between them.

use drover_core::plan::{Change, Clash, Conflict, Keep};

use crate::ui::*;

pub fn conflict_view(conflict: Conflict, save: Callback<Change>) -> View {
    let choices: Vec<RwSignal<String>> = conflict.clashes.iter().map(|_| RwSignal::new("theirs".to_owned())).collect();
    let clashes: Vec<View> =
        conflict.clashes.iter().zip(&choices).map(|(found, chosen)| clash(found, *chosen)).collect();
    let resolve = move || {
        let keep = |clash: &Clash| {
            let chosen = conflict.clashes.iter().zip(&choices).find(|(other, _)| other.setting == clash.setting);
            match chosen.map(|(_, chosen)| chosen.get_untracked()).as_deref() {
                Some("mine") => Keep::Mine,
                Some("both") => Keep::Both,
                _ => Keep::Theirs,
            }
        };
        save.run(conflict.resolve(keep));
    };
    let what = "Someone else changed the same settings since you loaded them. Nothing was overwritten, and your edits are still in the form.";
    (banner("error", what), clashes, div("", button("primary", "Save with these choices", resolve))).into()
}

fn clash(clash: &Clash, chosen: RwSignal<String>) -> View {
    let side = |label, text: &str| {
        let text = if text.is_empty() { "# Not set" } else { text }.to_owned();
        div("", (muted(label), code(label, constant(text))))
    };
    let mut choices = vec![("theirs", "Keep theirs"), ("mine", "Keep mine")];
    choices.extend(clash.can_keep_both().then_some(("both", "Keep both")));
    (
        el("h2", el("code", clash.setting.to_string())),
        div("row", (side("Theirs", &clash.theirs), side("Mine", &clash.mine))),
        switch("Which to keep", &choices, chosen),
    )
        .into()
}
