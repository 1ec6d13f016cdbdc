//! The contexts of a kubeconfig.

use drover_core::bulk::{self, Batch};
use drover_model::{text::yaml, tree};

use crate::{assert_rows, checked};

pub const SECRET: &str = "hunter2";

/// A kubeconfig with one line for each context, from line 3. Each is a name, a user and its cluster's fields.
pub fn kubeconfig(contexts: &[(&str, &str, &str)]) -> String {
    let (mut named, mut clusters) = (String::new(), String::new());
    for (index, (name, user, cluster)) in contexts.iter().enumerate() {
        named += &format!("- {{name: '{name}', context: {{cluster: c{index}, user: {user}}}}}\n");
        clusters += &format!("- name: c{index}\n  cluster: {{{cluster}}}\n");
    }
    format!("kind: Config\ncontexts:\n{named}clusters:\n{clusters}users:\n- name: me\n  user:\n    token: {SECRET}\n")
}

#[test]
fn a_context_gives_the_clusters_own_name() {
    for (context, name) in [
        ("arn:aws:eks:eu-west-1:123456789012:cluster/Shop_EU", "shop-eu"),
        ("arn:aws-cn:eks:cn-north-1:123456789012:cluster/shop", "shop"),
        ("me@example.com@shop.eu-west-1.eksctl.io", "shop"),
        ("gke_my-project_europe-west4-a_search", "search"),
        ("connectgateway_my-project_global_search", "search"),
        ("default/api-ocp-example-com:6443/kube:admin", "ocp-example-com"),
        ("kubernetes-admin@plant", "plant"),
        ("c0-admin", "c0"),
        ("shop-admin", "shop-admin"),
        (" My\u{a0}cluster (old) ", "my-cluster-old"),
        (&format!("{}.b", "a".repeat(62)), &"a".repeat(62)),
    ] {
        let batch = checked(&kubeconfig(&[(context, "me", "server: 'https://a'")]));
        assert_rows(&batch, &[&format!("line 3 {name} new")]);
        assert_eq!(batch.rows[0].context, context);
    }
}

#[test]
fn no_cluster_is_imported_twice_and_no_name_is_guessed() {
    let text = kubeconfig(&[
        ("shop", "me", "server: 'https://shop:443', certificate-authority-data: AA"),
        ("shop-viewer", "me", "server: 'https://SHOP/'"),
        ("tunnel", "me", "server: 'https://shop', certificate-authority-data: BB"),
        ("gke_a_x_prod", "me", "server: 'https://a'"),
        ("gke_b_x_prod", "me", "server: 'https://b'"),
        ("lab", "lab", "server: 'https://rancher.example.com/k8s/clusters/c-7xk2p'"),
        ("lab-fqdn", "lab", "server: 'https://lab'"),
        ("gone", "me", ""),
        ("Zürich", "me", "server: 'https://c'"),
    ]);
    let expected = [
        "line 3 shop new",
        "line 4 shop-viewer skipped: the same server as line 3",
        "line 5 tunnel new",
        "line 6 prod invalid: line 7 has this name too",
        "line 7 prod invalid: line 6 has this name too",
        "line 8 lab skipped: it goes through a Rancher",
        "line 9 lab-fqdn skipped: it goes through a Rancher",
        "line 10 gone invalid: the kubeconfig has no server",
        "line 11  invalid: the context's name gives no cluster name",
    ];
    assert_rows(&checked(&text), &expected);
    assert_rows(&checked(&text.replace('\n', "\r\n")), &expected);
    let as_json = yaml::value(&tree::parse(&text).unwrap());
    for json in [format!("{as_json}"), format!("{as_json:#}")] {
        assert_eq!(checked(&json).draft(), checked(&text).draft());
    }

    let mut batch = Batch::read(&text).unwrap();
    assert!(batch.leave_out("gke_b_x_prod") && !batch.leave_out("other"));
    batch.check_offline().unwrap();
    assert_eq!(batch.summary(), "3 new, 4 skipped, 2 invalid");
}

#[test]
fn no_credential_leaves_the_reader() {
    let server = format!("server: 'https://me:{SECRET}@a', proxy-url: 'http://me:{SECRET}@p'");
    let proxied = format!("server: 'https://me:{SECRET}@r/k8s/clusters/c-7xk2p'");
    let whole = kubeconfig(&[("a", "me", &server), ("b", "me", &server), ("c", "me", &proxied)]);
    let repeated = format!("{whole}    token:{SECRET}: a\n    token:{SECRET}: b\n");
    let tail = format!("name:\n    token: {SECRET}\n");
    for (text, is_read) in [(&whole, true), (&repeated, false), (&tail, false), (&format!("{whole}\t["), false)] {
        let result = Batch::read(text);
        assert_eq!(result.is_ok(), is_read);
        assert!(!format!("{result:?}").contains(SECRET) && bulk::may_hold_credentials(text), "{result:?}");
    }
    assert!(!bulk::may_hold_credentials(crate::csv::CLEAN));
}

#[test]
fn a_context_at_a_ranchers_own_address_is_no_new_cluster() {
    let downloaded = kubeconfig(&[
        ("renamed", "me", "server: 'https://Rancher.example.com:443/'"),
        ("shop", "me", "server: 'https://rancher.example.com/k8s/clusters/c-7xk2p'"),
        ("direct", "me", "server: 'https://rancher.example.com:6443'"),
    ]);
    let own = "line 3 renamed skipped: it leads to the cluster that a Rancher runs on";
    assert_rows(&checked(&downloaded), &[own, "line 4 shop skipped", "line 5 direct new"]);

    // A kubeconfig that was downloaded for no cluster has only this context.
    let alone = kubeconfig(&[("rancher", "rancher", "server: 'https://rancher.example.com'")]).replace("c0", "rancher");
    assert_rows(&checked(&alone), &["line 3 rancher skipped"]);
}
