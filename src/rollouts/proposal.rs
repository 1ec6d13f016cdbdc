//! Shows what a rollout would do, checks each cluster's placement, and starts it when the user says so.

use std::{rc::Rc, time::Duration};

use drover_core::{
    Problems,
    plan::{
        self, Change, Observed, Plan,
        rollout::{self, LARGEST_WAVE, PATIENCE, Rollout, State},
        undo,
    },
};
use drover_rancher::{Depth, Placement, Rancher};
use serde_json::Value;

use super::{Record, run};
use crate::{
    check::findings,
    connected::{Connection, Work, describe},
    host::Host,
    page::Page,
    ui::*,
};

/// How many groups, and how many names in each, are shown.
const SHOWN: [usize; 2] = [30, 300];
/// The first status. It is there from the start, since an empty block cannot take the focus.
const READING: &str = "Reading the clusters…";

#[derive(Default)]
pub struct Proposal {
    pub plan: Plan,
    /// What an earlier run has saved.
    pub saved: Vec<(Change, bool)>,
    /// The clusters that these changes may have cut off, in a run that left no record here.
    pub cut_off: Vec<Observed>,
    /// The record that is resumed or undone.
    pub record: Option<Record>,
    pub is_undo: bool,
}

/// `make` gets the clusters as they are now.
pub fn proposal(make: Function<Rc<[Observed]>, Result<Proposal, Problems>>) -> View {
    let (rancher, make) = (Connection::get().rancher(), Rc::new(make));
    let (parts, status) = ([Loaded::<Rc<dyn Fn() -> View>>::new(), Loaded::new()], RwSignal::new(READING.to_owned()));
    let kept = parts.clone();
    let work = Work::new(Box::new(move || {
        let (rancher, make, [changes, controls]) = (rancher.clone(), make.clone(), kept.clone());
        Box::pin(async move {
            status.set(READING.into());
            let clusters: Result<Rc<[Observed]>, _> =
                rancher.clusters_to_plan(Depth::State, &|_| true).await.map(Into::into);
            status.set(String::new());
            let proposal = match prepare(&rancher, &make, clusters?) {
                Ok(proposal) => Rc::new(proposal),
                Err(problems) => {
                    changes.set(Rc::new(move || remarks(&problems)));
                    return Ok(());
                }
            };
            let own = proposal.clone();
            changes.set(Rc::new(move || grouped(&own.plan)));
            // The way back is never barred.
            let checked = if proposal.is_undo { &[][..] } else { &proposal.plan.changes };
            let tell = |done| status.set(format!("Checking where the agents would run: {done} of {}", checked.len()));
            let placement = Rc::new(rancher.placement(checked, &tell).await);
            status.set(String::new());
            controls.set(Rc::new(move || consent(rancher.clone(), proposal.clone(), placement.clone())));
            Ok(())
        })
    }));
    let [changes, controls] = parts.map(|part| live(move || part.get().map(|draw| untrack(|| draw()))));
    let content = div("stack proposal", (changes, live(move || waiting(&status.get())), work.view(""), controls));
    // It takes the place of the button that asked for it.
    content.group("Preview").attr("tabindex", "-1").effect(|preview| _ = preview.focus())
}

/// Drops what is done already, and adds what unfinished rollouts have saved: that must come back first.
fn prepare(
    rancher: &Rancher,
    make: &Function<Rc<[Observed]>, Result<Proposal, Problems>>,
    clusters: Rc<[Observed]>,
) -> Result<Proposal, Problems> {
    let mut proposal = make.call(clusters.clone())?;
    proposal.cut_off = rollout::cut_off(&proposal.plan.changes);
    proposal.plan.changes.retain(|change| !change.is_empty());
    if !proposal.is_undo && !proposal.plan.changes.is_empty() {
        let records: Vec<Value> = Record::all(rancher.server()).into_iter().map(|record| record.content).collect();
        proposal.saved.append(&mut undo::unproven(rancher.server(), &records, &clusters)?);
    }
    Ok(proposal)
}

fn remarks(problems: &Problems) -> View {
    let tone = if problems.has_errors() { "error" } else { "warning" };
    let rest = problems.len().saturating_sub(SHOWN[0]);
    let shown = each(problems.iter().take(SHOWN[0]), |problem| banner(tone, sentence(&problem.message)));
    (shown, when(rest > 0, || muted(&format!("And {rest} more.")))).into()
}

fn grouped(Plan { changes, warnings, .. }: &Plan) -> View {
    let groups = plan::groups(changes);
    let group = |group: &plan::Group| {
        let first = &changes[group.members[0]];
        let profiles =
            when(!first.profiles().is_empty(), || hint(&format!("Profiles: {}", first.profiles().join(", "))));
        div("stack group", (names(changes, &group.members), profiles, describe(first, &group.diff)))
    };
    let rest = groups.len().saturating_sub(SHOWN[0]);
    // Every change can be read before it is made, but thousands are drawn only on request.
    let (all, groups, is_open) = (changes.to_vec(), groups, RwSignal::new(false));
    let shown = each(groups.iter().take(SHOWN[0]), group);
    let others = move || {
        each(&groups[SHOWN[0]..], |group| {
            div("stack group", (names(&all, &group.members), describe(&all[group.members[0]], &group.diff)))
        })
    };
    let more = when(rest > 0, || {
        let toggle = flip_button("", is_open, ["Show the other changes", "Hide the other changes"]);
        (
            div("actions", (toggle, muted(&format!("There are {rest} more.")))),
            live(move || when(is_open.get(), &others)),
        )
    });
    (remarks(warnings), shown, more).into()
}

/// Which clusters: by name if they are few, and else behind a count.
fn names(changes: &[Change], members: &[usize]) -> View {
    let names: Vec<&str> = members.iter().take(SHOWN[1]).map(|member| changes[*member].name()).collect();
    let names = names.join(", ") + if members.len() > SHOWN[1] { ", …" } else { "" };
    match members.len() {
        ..=3 => el("h3", names),
        many => el("details.aside", (el("summary", el("b", count(many, "cluster"))), el("p.muted", names))),
    }
}

fn consent(rancher: Rancher, proposal: Rc<Proposal>, placement: Rc<Placement>) -> View {
    let (changes, is_undo) = (&proposal.plan.changes, proposal.is_undo);
    if changes.is_empty() && (proposal.saved.is_empty() || proposal.record.is_none()) {
        return banner("success", "There is nothing to change.");
    }
    let (host, notices) = (Host::get(), Notices::get());
    let [accepts_risk, skips, allows_no_node, has_other_cause] = [false; 4].map(RwSignal::new);
    let [canary, size, seconds] = [String::new(), LARGEST_WAVE.to_string(), PATIENCE.to_string()].map(RwSignal::new);
    let is_severe = changes.iter().any(|change| change.risks().iter().any(|risk| risk.is_severe));
    let (own, found) = (proposal.clone(), placement.clone());
    let rollout = Rc::new(move || {
        let number = |text: RwSignal<String>| text.get().trim().parse().ok().filter(|number| *number > 0);
        let (size, seconds) = number(size).zip(number(seconds)).ok_or("Both numbers must be whole, and at least 1.")?;
        let mut rollout = Rollout::new(&own.plan.changes, &own.saved, (!is_undo).then_some(size));
        for (index, _) in found.stranded.iter().filter(|_| skips.get()) {
            rollout.skip(own.plan.changes[*index].base().map_or("", Observed::id));
        }
        _ = rollout.choose_canary(&canary.get());
        Ok::<_, &str>((rollout, Duration::from_secs(seconds as u64)))
    });
    let first = rollout().map(|(rollout, _)| rollout).unwrap_or_default();
    let mut options = vec![(String::new(), "Automatic".into())];
    options.extend(first.candidates().map(|step| (step.id.clone(), step.name())));
    let pace = when(first.has_waves(), || {
        let picker = picker("Canary", options, memo(move || canary.get())).on_change(move |id| canary.set(id));
        let about = hint("The canary is changed first, alone. If an agent is not back in time, the rollout stops.");
        div("row", (picker, text_input("Largest wave", "", size), text_input("Seconds to wait", "", seconds), about))
    });
    let stranded = each(placement.grouped(), |(finding, members)| {
        (names(changes, &members), findings(std::slice::from_ref(finding), None))
    });
    let has_stranded = !placement.stranded.is_empty();
    let choices = when(has_stranded, || {
        (
            checkbox("Leave out the clusters where an agent would have no node", skips),
            checkbox("Change them all the same: an autoscaler will add a node", allows_no_node),
        )
    });
    let unseen = when(placement.unseen > 0, || {
        banner(
            "info",
            format!("No node can be seen on {}, so placement is unchecked there.", count(placement.unseen, "cluster")),
        )
    });
    let doubts = first.doubts(&proposal.cut_off, &proposal.saved);
    let is_doubted = !doubts.is_empty();
    let doubts = when(is_doubted, || {
        let reasons = each(doubts.iter().take(SHOWN[0]), |(_, why)| banner("error", format!("{why}.")));
        (reasons, checkbox("Go on all the same: the disconnection has another cause", has_other_cause))
    });
    let label = if is_undo { "Undo on" } else { "Roll out to" };
    let go = move || {
        let (planned, patience) = match rollout() {
            Ok(found) => found,
            Err(why) => return banner("error", why),
        };
        let is_held = is_severe && !accepts_risk.get()
            || has_stranded && !skips.get() && !allows_no_node.get()
            || is_doubted && !has_other_cause.get();
        let (outline, queued) = (planned.outline(), planned.count(State::Queued));
        let label = match queued {
            0 => "Check the saved clusters".into(),
            number => format!("{label} {}", count(number, "cluster")),
        };
        let (rancher, earlier) = (rancher.clone(), proposal.record.clone());
        let start = move || {
            if run::is_running() {
                return notices.say("Another rollout is under way in this tab. Pause it first.");
            }
            let mut record = earlier.clone().unwrap_or_else(|| Record::new(Value::Null));
            if !is_undo {
                record.content = undo::record(rancher.server(), &planned, &record.content);
                Record::prune(rancher.server());
                if !record.store() {
                    record.download();
                    notices.say("This browser will not keep the undo record, so it was downloaded. Keep that file.");
                }
            }
            run::start(rancher.clone(), planned.clone(), record, patience, is_undo);
            host.go(&Page::Rollouts);
        };
        (muted(&outline), div("", button("primary", label, start).attr_if(is_held, "disabled", ""))).into()
    };
    let risk = when(is_severe, || checkbox("I understand the risk, and have the way back", accepts_risk));
    (stranded, choices, doubts, unseen, pace, risk, live(go)).into()
}
