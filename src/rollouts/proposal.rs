//! Shows what a rollout, its resumption or its undo would do.

use std::rc::Rc;

use drover_core::plan::{self, Change};
use drover_model::{inventory::Inventory, record::Scope, secrets_file::Secrets, tree::Problems};
use drover_ops::{
    Error, Event, Rancher,
    change::{self, Choices, Comparison, File, Proposal},
};

use super::{consent::consent, record::BrowserRecords};
use crate::{
    connected::{Connection, Work, describe},
    secrets::SecretsFile,
    ui::*,
};

/// How many groups, and how many names in each, are shown.
const SHOWN_GROUPS: usize = 30;
const SHOWN_NAMES: usize = 300;
/// The first status. It is there from the start, since an empty block cannot take the focus.
const READING: &str = "Reading the clusters…";

/// What the user asks for. A record goes by its time.
#[derive(Clone)]
pub enum Request {
    Apply(Rc<Inventory>, Scope),
    Resume(u64),
    Undo(u64),
}

pub fn proposal(request: Request) -> View {
    let (rancher, notices, secrets) = (Connection::get().rancher(), Notices::get(), SecretsFile::get());
    let (ready, status) =
        (Loaded::<(Result<Rc<Proposal>, Problems>, Rc<BrowserRecords>)>::new(), RwSignal::new(READING.to_owned()));
    let kept = ready.clone();
    let work = Work::new(Box::new(move || {
        let (rancher, request, ready, secrets) = (rancher.clone(), request.clone(), kept.clone(), secrets.secrets());
        Box::pin(async move {
            ready.clear();
            status.set(READING.into());
            let records = BrowserRecords::new(rancher.server(), request.record(), notices);
            let proposal = async { request.prepare(&rancher, &secrets?, &records, status).await }.await;
            status.set(String::new());
            let proposal = match proposal {
                Err(Error::Invalid(problems)) => Err(problems),
                other => Ok(Rc::new(other?)),
            };
            ready.set((proposal, Rc::new(records)));
            Ok(())
        })
    }));
    let result = move || {
        ready.get().map(|(proposal, records)| {
            untrack(|| match proposal {
                Err(problems) => remarks(&problems),
                Ok(proposal) => {
                    let missing = &proposal.comparison().missing_secrets;
                    let ask = when(!missing.is_empty(), || secrets.ask_for(missing));
                    (grouped(proposal.comparison()), ask, consent(proposal.clone(), records)).into()
                }
            })
        })
    };
    let content = div("stack proposal", (live(move || waiting(&status.get())), work.view(""), live(result)));
    // It takes the place of the button that asked for it.
    content.group("Preview").attr("tabindex", "-1").effect(|preview| _ = preview.focus())
}

impl Request {
    fn record(&self) -> Option<u64> {
        match self {
            Self::Apply(..) => None,
            Self::Resume(time) | Self::Undo(time) => Some(*time),
        }
    }

    async fn prepare(
        &self,
        rancher: &Rancher,
        secrets: &Secrets,
        records: &BrowserRecords,
        status: RwSignal<String>,
    ) -> Result<Proposal, Error> {
        let show_progress = |event: Event<'_>| {
            if let Event::Progress { work, done, total } = event {
                status.set(format!("{}: {done} of {total}", sentence(work)));
            }
        };
        match self {
            Self::Apply(inventory, scope) => {
                let file = File { inventory, secrets, scope };
                change::prepare_file(rancher, file, &Choices::default(), records, &show_progress).await
            }
            Self::Resume(_) => change::prepare_resume(rancher, secrets, records, &show_progress).await,
            Self::Undo(_) => change::prepare_undo(rancher, secrets, records).await,
        }
    }
}

fn remarks(problems: &Problems) -> View {
    let tone = if problems.has_errors() { "error" } else { "warning" };
    let rest = problems.len().saturating_sub(SHOWN_GROUPS);
    let shown = each(problems.iter().take(SHOWN_GROUPS), |problem| banner(tone, sentence(&problem.message)));
    (shown, when(rest > 0, || muted(&format!("And {rest} more.")))).into()
}

fn grouped(Comparison { changes, warnings, .. }: &Comparison) -> View {
    let groups = plan::groups(changes);
    let group = |group: &plan::Group| {
        let first = &changes[group.members[0]];
        let profiles =
            when(!first.profiles().is_empty(), || hint(&format!("Profiles: {}", first.profiles().join(", "))));
        div(
            "stack group",
            (names(group.members.iter().map(|member| &changes[*member])), profiles, describe(first, &group.diff)),
        )
    };
    let rest = groups.len().saturating_sub(SHOWN_GROUPS);
    // Every change can be read before it is made, but thousands are drawn only on request.
    let (all, groups, is_open) = (changes.to_vec(), groups, RwSignal::new(false));
    let shown = each(groups.iter().take(SHOWN_GROUPS), group);
    let others = move || {
        each(&groups[SHOWN_GROUPS..], |group| {
            div(
                "stack group",
                (
                    names(group.members.iter().map(|member| &all[*member])),
                    describe(&all[group.members[0]], &group.diff),
                ),
            )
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
pub(super) fn names<'a>(changes: impl ExactSizeIterator<Item = &'a Change>) -> View {
    let number = changes.len();
    let names: Vec<&str> = changes.take(SHOWN_NAMES).map(Change::name).collect();
    let names = names.join(", ") + if number > SHOWN_NAMES { ", …" } else { "" };
    match number {
        ..=3 => el("h3", names),
        many => el("details.aside", (el("summary", el("b", count(many, "cluster"))), el("p.muted", names))),
    }
}
