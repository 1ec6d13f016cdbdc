//! Two users save, roll out, resume and undo at once, while others edit, runs are killed, answers are lost and lists go
//! stale. Every claim of every outcome is compared with the history of what Rancher held.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    time::Duration,
};

use drover_model::{record::State, secrets_file::Secrets, text::json::Json};
use drover_ops::{
    Rancher, Result,
    change::{self, Choices, Outcome, RecordStore},
};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    ACCEPT, apply, edit, everywhere,
    fake::{Fake, Fault, TOLERATIONS, User, id},
    run, save,
    store::Store,
    toleration,
};

/// More than are read by their ids alone, so that lists are used too.
const CLUSTERS: usize = 18;
const CASES: u32 = 48;
/// A standard user's claim must still hold this long after their last write, since their writes have no guard.
const SETTLING: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
enum Action {
    Save { cluster: usize, key: u8 },
    RollOut { clusters: Range<usize>, key: u8, has_no_waves: bool },
    Resume,
    Undo,
    OutsideEdit { cluster: usize },
    StaleLists(bool),
}

#[derive(Clone, Debug)]
struct Story {
    first_user: User,
    shares_records: bool,
    /// Each user's actions, each with the milliseconds after which its process is killed.
    actions: [Vec<(Action, Option<u64>)>; 2],
    /// The fate of each request in turn, over and over.
    faults: Vec<Option<Fault>>,
}

/// What one cluster was to be like.
enum Goal {
    Tolerates(String),
    Exactly(Value),
    /// The undo of a change that was refused has nothing to do.
    Anything,
}

struct Actor<'a> {
    fake: &'a Fake,
    user: User,
    rancher: Rancher,
    store: &'a Store,
    /// How often each state was claimed, to show that the stories reach them.
    claims: &'a RefCell<BTreeMap<&'static str, usize>>,
}

#[test]
fn every_claim_matches_what_rancher_holds() {
    let claims = RefCell::default();
    let config = Config { cases: CASES, failure_persistence: None, max_shrink_iters: 40, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&story(), |story| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(play(story, &claims));
        Ok(())
    });
    result.unwrap();
    let claims = claims.take();
    for state in [
        State::Done,
        State::Saved,
        State::Unchanged,
        State::Overwritten,
        State::Refused,
        State::LeftOut,
        State::Unknown,
    ] {
        assert!(claims.contains_key(state.title()), "no story ends in `{}`: {claims:?}", state.title());
    }
}

fn story() -> impl Strategy<Value = Story> {
    let action = prop_oneof![
        2 => (0..3_usize, 0..3_u8).prop_map(|(cluster, key)| Action::Save { cluster, key }),
        5 => (0..3_usize, 3..=CLUSTERS, 0..3_u8, any::<bool>())
            .prop_map(|(start, end, key, has_no_waves)| Action::RollOut { clusters: start..end, key, has_no_waves }),
        1 => Just(Action::Resume),
        3 => Just(Action::Undo),
        2 => (0..4_usize).prop_map(|cluster| Action::OutsideEdit { cluster }),
        1 => any::<bool>().prop_map(Action::StaleLists),
    ];
    let actions = || vec((action.clone(), option::weighted(0.2, 0..1500_u64)), 2..6);
    let fault = prop_oneof![
        40 => Just(vec![None; 5]),
        8 => (0..400_u64).prop_map(|millis| vec![Some(Fault::Slow(Duration::from_millis(millis)))]),
        4 => Just(vec![Some(Fault::LostAnswer)]),
        2 => Just(vec![Some(Fault::LostRequest)]),
        2 => Just(vec![Some(Fault::Status(503))]),
        1 => Just(vec![Some(Fault::LostAnswer); 60]),
    ];
    (prop_oneof![Just(User::Admin), Just(User::Ada)], any::<bool>(), [actions(), actions()], vec(fault, 40..80))
        .prop_map(|(first_user, shares_records, actions, faults)| Story {
            first_user,
            shares_records,
            actions,
            faults: faults.concat(),
        })
}

async fn play(story: Story, claims: &RefCell<BTreeMap<&'static str, usize>>) {
    let (fake, stores) = (Fake::with(CLUSTERS), [Store::default(), Store::default()]);
    let actor = async |user, store| Actor { fake: &fake, user, rancher: fake.connect(user).await, store, claims };
    let first = actor(story.first_user, &stores[0]).await;
    let second = actor(User::Bob, &stores[usize::from(!story.shares_records)]).await;
    let mut faults = story.faults.into_iter().cycle();
    fake.script(move |_| faults.next().flatten());
    tokio::join!(first.play(&story.actions[0]), second.play(&story.actions[1]));

    // No write has lost an edit of another setting, and no retry has added anything twice.
    let world = fake.world();
    for (id, cluster) in &world.clusters {
        let outside = world.history.iter().rfind(|old| old.author.is_none() && old.cluster.text("metadata.name") == id);
        assert_eq!(cluster.at("spec.description"), outside.unwrap().cluster.at("spec.description"), "{id}");
        let keys: BTreeSet<&str> = cluster.items(TOLERATIONS).iter().map(|own| own.text("key")).collect();
        assert_eq!(keys.len(), cluster.items(TOLERATIONS).len(), "{id}");
    }
}

impl Actor<'_> {
    async fn play(&self, actions: &[(Action, Option<u64>)]) {
        for (action, kill) in actions {
            let (start, first_version) = (Instant::now(), self.fake.world().history.len());
            let mut goals = BTreeMap::new();
            let lifetime = kill.map_or(Duration::from_secs(86_400), Duration::from_millis);
            let ended = timeout(lifetime, self.act(action, &mut goals)).await;
            let written: BTreeMap<String, Instant> = (self.fake.world().history[first_version..].iter())
                .filter(|version| version.author == Some(self.user))
                .map(|version| (version.cluster.text("metadata.name").into(), version.time))
                .collect();
            assert!(written.keys().all(|id| goals.contains_key(id)), "it wrote to a cluster that was not asked for");
            if matches!(action, Action::RollOut { .. } | Action::Resume) && !written.is_empty() {
                let record = self.store.newest();
                let has_way_back = |id: &String| record.edits.iter().any(|edit| edit.id == *id && !edit.is_queued);
                assert!(written.keys().all(has_way_back), "a change is not in the record");
            }
            match ended {
                Ok(Ok(Some(outcome))) => self.judge(&outcome, &goals, &written, start),
                Ok(Err(error)) => assert!(written.is_empty(), "an error has hidden a write: {error}"),
                Ok(Ok(None)) | Err(_) => {}
            }
        }
    }

    async fn act(&self, action: &Action, goals: &mut BTreeMap<String, Goal>) -> Result<Option<Outcome>> {
        let Self { rancher, store, .. } = self;
        match action {
            Action::Save { cluster, key } => {
                goals.insert(id(*cluster), Goal::Tolerates(format!("saved-{key}")));
                let change =
                    edit(rancher, &rancher.cluster(&id(*cluster)).await?, &toleration(&format!("saved-{key}")));
                save(rancher, &change, ACCEPT).await.map(Some)
            }
            Action::RollOut { clusters, key, has_no_waves } => {
                goals.extend(clusters.clone().map(|number| (id(number), Goal::Tolerates(format!("key-{key}")))));
                let names: Vec<String> = clusters.clone().map(|number| format!("site-{number}")).collect();
                let file =
                    everywhere(&format!("clusters: [{}], {}", names.join(", "), toleration(&format!("key-{key}"))));
                apply(rancher, &file, &Choices { has_no_waves: *has_no_waves, ..Choices::default() }, *store)
                    .await
                    .map(Some)
            }
            Action::Resume | Action::Undo => {
                let Some(record) = store.read()?.into_iter().next() else { return Ok(None) };
                let is_undo = matches!(action, Action::Undo);
                let edits = record.edits.into_iter().filter(|edit| !(is_undo && edit.is_queued));
                goals.extend(edits.map(|edit| match edit.state {
                    Some(State::Refused) if is_undo => (edit.id, Goal::Anything),
                    _ => (edit.id, Goal::Exactly(if is_undo { edit.before } else { edit.after })),
                }));
                let proposal = match is_undo {
                    true => change::prepare_undo(rancher, &Secrets::default(), *store).await?,
                    false => change::prepare_resume(rancher, &Secrets::default(), *store, &|_| {}).await?,
                };
                run(rancher, &proposal, &Choices::default(), *store).await.map(Some)
            }
            Action::OutsideEdit { cluster } => {
                sleep(Duration::from_millis(300)).await;
                let mut world = self.fake.world();
                let theirs = json!({"appendTolerations": [{"key": "outside", "operator": "Exists"}]});
                let spec = json!({"description": world.history.len().to_string(), "clusterAgentDeploymentCustomization": theirs});
                world.meddle(*cluster, &json!({"spec": spec}));
                Ok(None)
            }
            Action::StaleLists(are_stale) => {
                let mut world = self.fake.world();
                world.stale_list = are_stale.then(|| world.clusters.values().cloned().collect());
                Ok(None)
            }
        }
    }

    fn judge(
        &self,
        outcome: &Outcome,
        goals: &BTreeMap<String, Goal>,
        written: &BTreeMap<String, Instant>,
        start: Instant,
    ) {
        let settling = if self.user == User::Admin { Duration::ZERO } else { SETTLING };
        let last_read = written.values().max().map_or(start, |last| *last + settling);
        assert_ne!(outcome.ending(), change::Ending::Paused, "nobody asked for a pause");
        for (id, goal) in goals {
            let claim = outcome.clusters.iter().find(|cluster| cluster.id.as_ref() == Some(id));
            let state = claim.unwrap_or_else(|| panic!("{id} has no outcome: {}", outcome.tally())).state;
            *self.claims.borrow_mut().entry(state.title()).or_default() += 1;
            let is_true = match state {
                // A run that could not read its changes back at the end says so, and vouches only for the moment.
                _ if state.is_saved() && outcome.error.is_none() => self.has_held(id, goal, last_read, true),
                State::Done | State::Saved | State::Waiting | State::Stuck | State::Unchanged => {
                    self.has_held(id, goal, start, true)
                }
                State::Queued | State::Skipped => !written.contains_key(id),
                State::Refused | State::LeftOut | State::Overwritten => {
                    self.has_held(id, goal, *written.get(id).unwrap_or(&start), false)
                }
                State::Unknown => true,
            };
            assert!(is_true, "{:?} was told that {id} is {}: {}", self.user, state.title(), outcome.headline());
            assert!(!outcome.is_success() || state.is_saved() || state == State::Unchanged, "{}", outcome.headline());
        }
    }

    /// Whether, at some moment from `since` until now, it `was_so` that the cluster was at its goal.
    fn has_held(&self, id: &str, goal: &Goal, since: Instant, was_so: bool) -> bool {
        let world = self.fake.world();
        let versions: Vec<_> =
            world.history.iter().filter(|version| version.cluster.text("metadata.name") == id).collect();
        let current = versions.iter().rposition(|version| version.time < since).unwrap_or(0);
        versions[current..].iter().any(|version| {
            let is_reached = match goal {
                Goal::Tolerates(key) => version.cluster.items(TOLERATIONS).iter().any(|own| own["key"] == *key),
                Goal::Anything => was_so,
                Goal::Exactly(value) => version.cluster.at(TOLERATIONS) == value,
            };
            is_reached == was_so
        })
    }
}
