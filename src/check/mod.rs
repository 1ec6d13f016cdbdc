//! The checks: a page for pasted output, a cluster's diagnosis, and live placement in the agent editor.

mod diagnosis;
mod evidence;
mod findings;
mod placement;

pub use diagnosis::diagnosis;
use drover_core::check::{self, DUMP_COMMAND, Known, LOG_COMMAND, Question};
pub use evidence::Evidence;
pub use findings::findings;
pub use placement::{live_placement, wizard_placement};

use crate::ui::*;

/// Checks what the user pastes. It needs no Rancher, and sends nothing anywhere.
pub fn check_page() -> View {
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
        vec![refusal.into(), findings::verdict(&report, None), findings::background(&report)].into()
    };
    let choices = [("after", "Why is it not Active?"), ("before", "Will the agents run?")];
    let form = (
        title(
            "Check a cluster",
            "Paste what kubectl prints, or the agent's log. It stays in this tab, and is not saved.",
        ),
        switch("Question", &choices, question),
        evidence.input(&[DUMP_COMMAND, LOG_COMMAND]),
        text_input("Rancher version, if the output does not tell", "v2.13.8", version),
    );
    div("split page", (div("stack", form), el("section.panel.stack.results", live(result)).label("Results").polite()))
}
