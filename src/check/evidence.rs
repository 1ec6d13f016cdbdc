//! What the user has pasted or opened, on top of what Rancher showed. It is held in memory only.

use drover_core::check::Snapshot;

use crate::ui::*;

#[derive(Clone, Copy)]
pub struct Evidence {
    /// All of it.
    pub snapshot: RwSignal<Snapshot>,
    /// What was read from Rancher and from files.
    base: RwSignal<Snapshot>,
    text: RwSignal<String>,
    /// The names of the files.
    files: RwSignal<String>,
    error: RwSignal<String>,
}

impl Evidence {
    pub fn new() -> Self {
        let (snapshot, base, text, files, error) = Default::default();
        let evidence = Self { snapshot, base, text, files, error };
        effect(move || {
            let mut all = base.get();
            match all.read(&text.read()) {
                Ok(_) => error.set(String::new()),
                Err(why) => {
                    error.set(format!("Cannot read what was pasted: {why}."));
                    all = base.get();
                }
            }
            snapshot.set(all);
        });
        evidence
    }

    /// The evidence that the wizard and the page of checks share, so that it outlasts a change of page.
    pub fn of_app() -> Self {
        expect_context()
    }

    /// Replaces all but the pasted text.
    pub fn start_from(self, snapshot: Snapshot) {
        self.files.set(String::new());
        self.base.set(snapshot);
    }

    pub fn is_given(self) -> bool {
        !self.files.read().is_empty() || !self.text.read().trim().is_empty() && self.error.read().is_empty()
    }

    /// The box to paste into, under the commands whose output it wants.
    pub fn input(self, commands: &[&'static str]) -> View {
        let open = move |(name, text): Picked| {
            let Some(mut snapshot) = self.base.try_get_untracked() else { return };
            match text.and_then(|text| snapshot.read(&text)) {
                Ok(_) => {
                    self.files.set(format!("{} `{name}`", self.files.get_untracked()));
                    self.base.set(snapshot);
                }
                Err(why) => self.error.set(format!("Cannot read {name}: {why}.")),
            }
        };
        let clear = move || {
            self.text.set(String::new());
            if !self.files.read_untracked().is_empty() {
                self.start_from(Snapshot::default());
            }
        };
        let notes = move || {
            let (files, error) = (self.files.get(), self.error.get());
            vec![
                when(!files.is_empty(), || hint(&format!("Also read:{files}"))),
                when(!error.is_empty(), || banner("error", error)),
            ]
        };
        (
            each(commands, |text| command(text)),
            el("label.field", ("Output and logs", text_area("8").attr("wrap", "off").bind(self.text))),
            div(
                "actions",
                (file_button("button", "Add a file", "", Function::new(open)), button("quiet", "Clear", clear)),
            ),
            live(notes),
        )
            .into()
    }
}
