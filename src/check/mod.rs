//! The checks: a page for pasted output, a cluster's diagnosis, and live placement in the agent editor.

mod diagnosis;
mod evidence;
mod findings;
mod placement;

pub use diagnosis::diagnosis;
use drover_core::check::{self, DUMP_COMMAND, Known, LOG_COMMAND, Question};
pub use evidence::Evidence;
pub use findings::findings;
use leptos::prelude::*;
pub use placement::{live_placement, wizard_placement};

use crate::ui::*;

/// Checks what the user pastes. It needs no Rancher, and sends nothing anywhere.
pub fn check_page() -> AnyView {
    let evidence = Evidence::of_app();
    let (question, version) = (RwSignal::new("after".to_owned()), RwSignal::new(String::new()));
    let result = move || {
        if !evidence.is_given() {
            return muted("What Drover finds appears here.");
        }
        let asked = if question.get() == "before" { Question::Before } else { Question::After };
        let version = version.get();
        let parsed = version.parse();
        let known = Known { version: parsed.as_ref().ok(), ..Known::default() };
        let report = check::run(asked, &evidence.snapshot.read(), known);
        let refusal = parsed.err().filter(|_| !version.is_empty()).map(|why| hint(&sentence(&why)));
        vec![refusal.into_any(), findings::verdict(&report, None), findings::background(&report)].into_any()
    };
    let choices = vec![("after", "Why is it not Active?"), ("before", "Will the agents run?")];
    view! {
        <div class="split page">
            <div class="stack">
                <Title text="Check a cluster" lead="Paste what kubectl prints, or the agent's log. It stays in this tab, and is not saved." />
                <Switch label="Question" choices chosen=question choose=move |key: &str| question.set(key.into()) />
                {evidence.input(&[DUMP_COMMAND, LOG_COMMAND])}
                {text_input("Rancher version, if the output does not tell", "v2.13.8", version)}
            </div>
            <section class="panel stack results" aria-label="Results" aria-live="polite">{live(result)}</section>
        </div>
    }
    .into_any()
}
