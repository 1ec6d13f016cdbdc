//! Collects the user's choices and consent for a proposal, and starts its run.

use std::rc::Rc;

use drover_model::record::State;
use drover_ops::{
    Blocker, Consents,
    change::{Choices, Proposal, Run, Schedule},
};

use super::{proposal::names, record::BrowserRecords, run};
use crate::{
    check::findings,
    connected::{Connection, failure, not_checked, risk_consent},
    host::Host,
    page::Page,
    ui::*,
};

/// How many of the clusters that may have been cut off are named.
const NAMED: usize = 30;

/// What the user has typed and ticked.
#[derive(Clone, Copy, Default)]
struct Answers {
    canary: RwSignal<String>,
    wave_size: RwSignal<String>,
    wave_timeout: RwSignal<String>,
    skips_stranded: RwSignal<bool>,
    accepts_risks: RwSignal<bool>,
    allows_no_node: RwSignal<bool>,
    has_other_cause: RwSignal<bool>,
}

pub fn consent(proposal: Rc<Proposal>, records: Rc<BrowserRecords>) -> View {
    if proposal.is_idle() {
        return match proposal.comparison().left_out.is_empty() {
            true => (banner("success", "There is nothing to change."), not_checked(&proposal.comparison().not_checked))
                .into(),
            false => banner("warning", "Nothing can be changed. What is named above stays as it is."),
        };
    }
    let (rancher, host, notices) = (Connection::get().rancher(), Host::get(), Notices::get());
    let answers = Answers::default();
    answers.wave_size.set(proposal.pace().wave_size.to_string());
    answers.wave_timeout.set(proposal.pace().wave_timeout.to_string());
    let questions = match proposal.schedule(&Choices::default()) {
        Ok(schedule) => answers.questions(&proposal, &schedule),
        Err(error) => return failure(&error),
    };
    let go = move || {
        let Some(choices) = answers.choices(&proposal) else {
            return banner("error", "Both numbers must be whole, and at least 1.");
        };
        let schedule = match proposal.schedule(&choices) {
            Ok(schedule) => schedule,
            Err(error) => return failure(&error),
        };
        let consents = answers.consents();
        let is_held = schedule.review().check(consents).is_err();
        let outline = muted(&schedule.rollout().outline());
        let label = match schedule.rollout().count(State::Queued) {
            0 => "Check the saved clusters".into(),
            queued if proposal.is_undo() => format!("Undo on {}", count(queued, "cluster")),
            queued => format!("Roll out to {}", count(queued, "cluster")),
        };
        let (rancher, proposal, records) = (rancher.clone(), proposal.clone(), records.clone());
        let start = move || match Run::new(&rancher, &proposal, schedule.clone(), consents) {
            _ if run::is_running() => notices.say("Another rollout is under way in this tab. Pause it first."),
            Err(error) => notices.say(full_sentence(&error.to_string())),
            Ok(agreed) => {
                run::start(agreed, records.clone(), proposal.is_undo());
                host.go(&Page::Rollouts);
            }
        };
        (outline, div("", button("primary", label, start).attr_if(is_held, "disabled", ""))).into()
    };
    (questions, live(go)).into()
}

impl Answers {
    /// What the review of `schedule` has found, each with the tick that gets past it.
    fn questions(self, proposal: &Proposal, schedule: &Schedule) -> View {
        let review = schedule.review();
        let stranded = proposal.stranded();
        let no_node = when(!stranded.is_empty(), || {
            let group = |(finding, changes): &(&_, Vec<&_>)| {
                (names(changes.iter().copied()), findings(std::slice::from_ref(*finding), None))
            };
            (
                each(&stranded, group),
                checkbox("Leave out the clusters where an agent would have no node", self.skips_stranded),
                checkbox("Change them all the same: an autoscaler will add a node", self.allows_no_node),
            )
        });
        let cut_off: Vec<_> =
            review.blockers.iter().filter(|blocker| matches!(blocker, Blocker::CutOff { .. })).collect();
        let cut_off = when(!cut_off.is_empty(), || {
            let reasons = each(cut_off.iter().take(NAMED), |blocker| banner("error", format!("{blocker}.")));
            (reasons, checkbox("Go on all the same: the disconnection has another cause", self.has_other_cause))
        });
        let pace = when(schedule.rollout().has_waves(), || {
            let mut options = vec![(String::new(), "Automatic".into())];
            options.extend(schedule.rollout().candidates().map(|step| (step.id.clone(), step.name())));
            let canary =
                picker("Canary", options, memo(move || self.canary.get())).on_change(move |id| self.canary.set(id));
            let about = hint("The canary is changed first, alone. If an agent is not back in time, the rollout stops.");
            let numbers =
                (text_input("Largest wave", "", self.wave_size), text_input("Seconds to wait", "", self.wave_timeout));
            div("row", (canary, numbers, about))
        });
        let risks = each(schedule.general_risks(), |risk| banner("warning", risk));
        let accept = when(!review.severe_risks.is_empty(), || risk_consent(self.accepts_risks));
        (no_node, cut_off, not_checked(&review.not_checked), pace, risks, accept).into()
    }

    /// Nothing if a number is mistyped.
    fn choices(self, proposal: &Proposal) -> Option<Choices> {
        let number = |text: RwSignal<String>| text.get().trim().parse::<usize>().ok().filter(|number| *number > 0);
        let stranded =
            proposal.stranded().into_iter().flat_map(|(_, changes)| changes).filter(|_| self.skips_stranded.get());
        Some(Choices {
            wave_size: Some(number(self.wave_size)?),
            wave_timeout: Some(number(self.wave_timeout)? as u64),
            canary: Some(self.canary.get()).filter(|id| !id.is_empty()),
            skip: stranded.filter_map(|change| Some(change.base()?.id().into())).collect(),
            ..Choices::default()
        })
    }

    fn consents(self) -> Consents {
        Consents {
            accepts_risks: self.accepts_risks.get(),
            allows_no_node: self.allows_no_node.get(),
            has_other_cause: self.has_other_cause.get(),
        }
    }
}
