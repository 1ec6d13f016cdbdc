//! The live preview beside the form.

use drover_core::{export::Format, render::File};
use drover_model::{file::Route, tree::Problems};

use super::Wizard;
use crate::{browser, form::summary, page::Step, ui::*};

pub fn preview(wizard: Wizard, step: Step) -> View {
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
    let effective = memo(move || wizard.inventory.with(|inventory| wizard.agents.effective(inventory.as_ref().ok())));
    let content = move || match shown.get() {
        (true, _) => code("Effective result", effective),
        (_, true) => file_view(file),
        _ => ().into(),
    };
    el("section.panel.preview", (switch("What to preview", &choices, tab), remaining(wizard, problems), live(content)))
        .label("Preview")
}

/// What must be fixed before anything is generated, and any warnings.
pub fn remaining(wizard: Wizard, problems: Memo<Problems>) -> View {
    let is_blocked = memo(move || problems.with(Problems::has_errors));
    let heading = live(move || when(is_blocked.get(), || el("h2.eyebrow", "Needed before anything is generated")));
    (heading, summary(problems, Function::new(move |path| wizard.visit(path)))).into()
}

/// A file with its buttons. Copying and downloading give the real text, whatever is masked.
pub fn file_view(file: Memo<Option<File>>) -> View {
    let revealed = Reveal::get();
    let part = move |read: fn(&File, bool) -> String| {
        memo(move || file.with(|file| file.as_ref().map(|file| read(file, revealed.get())).unwrap_or_default()))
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
    let bar = (
        el("code", live(move || name.get())),
        live(move || when(holds_secrets.get(), reveal_button)),
        copy_button(content),
        button("", "Download", download),
    );
    (div("actions file-bar", bar), code("File content", shown)).into()
}
