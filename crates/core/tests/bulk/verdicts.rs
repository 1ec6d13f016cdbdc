//! Rows against the clusters that a Rancher has, with profiles.

use drover_core::{bulk::Batch, plan::Context};
use drover_model::{
    file::{Rancher, Settings, TlsMode},
    rancher::{Lookup, Observed},
    secrets_file::Secrets,
    server::Server,
};
use serde_json::{Value, json};

use crate::{assert_rows, kubeconfig::kubeconfig};

const PROFILES: &str = "version: 1
profiles:
- {name: all, selector: '', scope: rancher, clusterAgent: {appendTolerations: [{key: a, operator: Exists}]}}
- {name: idle, selector: env=none}
clusters: [{name: unused, route: import}]";

fn plan(batch: &mut Batch) -> Result<(), String> {
    let settings = Settings { agent_tls_mode: Some(TlsMode::SystemStore), ..Settings::default() };
    let (url, version) = ("https://rancher.example.com".into(), "v2.15.0".into());
    let server = Server::new(Rancher { url, version, settings, ..Rancher::default() }).unwrap();
    let cluster = |id: &str, spec: Value| {
        Observed::new(
            &server.version,
            json!({"metadata": {"name": id}, "spec": spec}),
            Lookup::NotRead,
            Lookup::NotRead,
        )
        .unwrap()
    };
    let observed = [
        cluster("c-shop1", json!({"displayName": "shop"})),
        cluster("c-other", json!({"displayName": "other"})),
        cluster("c-host1", json!({"displayName": "hosted", "eksConfig": {"imported": false}})),
    ];
    let context = Context { server, reaches_local: true, allows_scheduling: false };
    batch.plan(&context, &Secrets::default(), &observed).map_err(|problems| problems.to_string())
}

#[test]
fn only_new_rows_are_created_and_they_get_the_profiles() {
    let mut batch = Batch::read("name,route\nshop\nhosted\nfresh\nturtle,capi\nLoud\nunticked").unwrap();
    batch.share(PROFILES).unwrap();
    plan(&mut batch).unwrap();
    assert_rows(
        &batch,
        &[
            "row 2 shop exists: Rancher has it as c-shop1, with other clusterAgent.appendTolerations; an import never",
            "row 3 hosted invalid: column name: Rancher has another cluster of this name (c-host1, Hosted)",
            "row 4 fresh new: import, with clusterAgent.appendTolerations",
            "row 5 turtle skipped: only Rancher Turtles",
            "row 6 Loud invalid",
            "row 7 unticked new",
        ],
    );
    assert!(batch.warnings.iter().any(|warning| warning.contains("`idle` matches no row")), "{:?}", batch.warnings);
    assert!(batch.rows[1].detail.contains("choose another name"));
    batch.rows[5].is_left_out = true;
    let [fresh] = &batch.pending()[..] else { panic!("not one change") };
    assert!(fresh.objects().unwrap().contains("operator: Exists"));
    let file = batch.draft().to_yaml();
    assert!(["shop", "fresh", "profiles"].iter().all(|word| file.contains(word)), "{file}");
    assert!(!["hosted", "unticked", "unused"].iter().any(|word| file.contains(word)), "{file}");
}

#[test]
fn a_bad_cluster_of_a_cluster_file_stops_only_itself_and_a_bad_profile_stops_all() {
    let file = "version: 1\nclusters:\n- {name: a, route: import, lables: {}}\n- {name: b, route: import}\n- 7\n";
    let mut batch = Batch::read(file).unwrap();
    plan(&mut batch).unwrap();
    assert_rows(&batch, &["line 3 a invalid: lables: unknown key", "line 4 b new", "line 5  invalid: must be a map"]);

    let mut batch = Batch::read("name\na").unwrap();
    batch.share(&PROFILES.replace("Exists", "Exist")).unwrap();
    assert!(plan(&mut batch).unwrap_err().starts_with("profiles[0].clusterAgent"));
    let mut batch = Batch::read(&format!("{file}rancher: {{url: 'https://other.example.com'}}")).unwrap();
    assert!(plan(&mut batch).unwrap_err().contains("you are connected to"));
}

#[test]
fn a_cloud_cluster_is_registered_once() {
    let rows = "name,eks.name,eks.region,eks.credential\na,pay,eu-west-1,n:c\nb,pay,eu-west-1,n:c\nc,pay,us-east-1,n:c";
    let mut batch = Batch::read(rows).unwrap();
    plan(&mut batch).unwrap();
    assert_rows(&batch, &["row 2 a new", "row 3 b invalid: `a` registers this cloud cluster too", "row 4 c new"]);
}

#[test]
fn a_context_is_recognised_as_a_cluster_that_rancher_has() {
    let mut batch = Batch::read(&kubeconfig(&[
        ("added-later", "me", "server: 'https://shop'"),
        ("shop", "me", "server: 'https://shop'"),
        ("mine", "me", "server: 'https://rancher.example.com:443/k8s/clusters/c-hid3n'"),
        ("alias", "me", "server: 'https://alias.example.com/k8s/clusters/c-other'"),
        ("theirs", "me", "server: 'https://old.example.com/k8s/clusters/c-elsew'"),
    ]))
    .unwrap();
    plan(&mut batch).unwrap();
    assert_rows(
        &batch,
        &[
            "line 3 added-later skipped: the same server as line 4",
            "line 4 shop exists: Rancher has it as c-shop1",
            "line 5 mine exists: the context is for c-hid3n of this Rancher",
            "line 6 alias exists",
            "line 7 theirs skipped: it belongs to another Rancher",
        ],
    );
    assert!(batch.pending().is_empty());
}

#[test]
fn a_context_at_this_ranchers_address_is_its_own_cluster() {
    let mut batch = Batch::read(&kubeconfig(&[("renamed", "me", "server: 'https://rancher.example.com'")])).unwrap();
    plan(&mut batch).unwrap();
    assert_rows(&batch, &["line 3 renamed exists: the context is for local of this Rancher"]);
    assert!(batch.pending().is_empty() && batch.unconnected().is_empty());
}
