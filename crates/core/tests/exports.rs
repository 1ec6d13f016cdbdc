//! What holds for every export, whatever its tool. The CLI's tests meet the tools themselves.

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_core::{
    export::{Format, MARK, render, render_all},
    render::{File, Output, Repository},
};
use drover_model::{draft::Draft, inventory::Inventory, secrets_file::Secrets};

const TOKEN: &str = "bcdfghjklmnpqrstvwxz2456789";
const CLUSTERS: &str = r#"
- name: shop
  route: import
  registry: {url: mirror.example.com}
  agentEnvVars:
  - {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
  - {name: STORE, value: "postgres://me:inline-password@db.example.com/a"}
- {name: a-very-long-name-that-no-release-could-hold-together-with-more, route: import}
- {name: local, route: import, id: local}
- {name: pay, route: register, eks: {name: pay, region: eu-west-1, credential: "cattle-global-data:cc-8d7fq"}}
- {name: edge.1, route: capi}
- {name: edge-2, route: capi, id: c-7xk2p}
- {name: metal, route: custom, kubernetesVersion: v1.33.5+rke2r1}
"#;

/// The files of each export of one imported cluster. Programs rely on these names. A new format adds its row.
#[rustfmt::skip]
const LAYOUTS: &[(&str, &str)] = &[
    ("terraform", "drover-chart/Chart.yaml drover-chart/templates/agent.yaml drover.tf shop.cluster.tf shop.values.yaml"),
    ("helm", "shop/README.md shop/agent/Chart.yaml shop/agent/templates/agent.yaml shop/agent/values.yaml \
              shop/rancher/Chart.yaml shop/rancher/templates/rancher.yaml shop/rancher/values.yaml"),
    ("kustomize", "shop/README.md shop/agent/bootstrap.yaml shop/agent/kustomization.yaml \
                   shop/rancher/cluster.yaml shop/rancher/kustomization.yaml"),
    ("argocd", "shop/README.md shop/agent/bootstrap.yaml shop/agent/kustomization.yaml shop/argocd-agent.yaml \
                shop/argocd-rancher.yaml shop/rancher/cluster.yaml shop/rancher/kustomization.yaml"),
    ("flux", "shop/README.md shop/agent/bootstrap.yaml shop/agent/kustomization.yaml shop/flux-agent.yaml \
              shop/flux-rancher.yaml shop/rancher/cluster.yaml shop/rancher/kustomization.yaml"),
];

#[test]
fn each_export_has_its_layout() {
    assert!(exports().map(Format::key).eq(LAYOUTS.iter().map(|(key, _)| *key)), "a format has no row");
    for (format, (_, layout)) in exports().zip(LAYOUTS) {
        let mut names: Vec<String> =
            one("route: import", format).unwrap().files.into_iter().map(|file| file.name).collect();
        names.sort();
        assert_eq!(names.join(" "), *layout);
    }
}

#[test]
fn no_file_holds_a_secret() {
    let inventory = inventory(CLUSTERS);
    let with = |word: &str| {
        let login = format!("{{username: {word}-user, password: {word}-password}}");
        Secrets::parse(
            &format!("shop: {{token: {word}{TOKEN}, registry: {login}, proxy: {login}}}"),
            Some(&inventory),
            &|_| None,
        )
        .unwrap()
    };
    for format in exports() {
        let files = whole(&inventory, &with("first"), format);
        // Files that do not change with the secrets cannot hold them in any encoding.
        assert_eq!(files, whole(&inventory, &with("other"), format));
        assert!(files.iter().any(|file| file.content.contains("drover-registry")), "{format:?}");
        for file in files.iter().chain(&whole(&inventory, &Secrets::default(), format)) {
            assert!(!file.holds_secrets(), "{}", file.name);
            let inline = "postgres://me:inline-password@db.example.com/a";
            assert!(
                !file.content.contains("inline-password") && !file.content.contains(&BASE64_STANDARD.encode(inline))
            );
        }
    }
}

#[test]
fn exports_of_single_clusters_add_up_to_the_whole() {
    let (inventory, secrets) = (inventory(CLUSTERS), Secrets::default());
    for format in exports() {
        let mut parts: Vec<File> = Vec::new();
        for file in inventory.clusters().iter().flat_map(|one| render(&inventory, one, &secrets, format).unwrap().files)
        {
            assert!(file.content.lines().next().unwrap().contains(MARK), "{}", file.name);
            assert!(file.content.ends_with('\n') && !file.content.ends_with("\n\n"), "{}", file.name);
            match parts.iter().find(|known| known.name == file.name) {
                Some(known) => assert_eq!(*known, file),
                None => parts.push(file),
            }
        }
        assert_eq!(parts, whole(&inventory, &secrets, format));
    }
}

#[test]
fn only_an_imported_cluster_gets_an_agent() {
    let files = whole(&inventory(CLUSTERS), &Secrets::default(), Format::Flux);
    let having = |ending: &str| files.iter().filter_map(|file| file.name.strip_suffix(ending)).collect::<Vec<_>>();
    let long = "a-very-long-name-that-no-release-could-hold-together-with-more";
    assert_eq!(having("/flux-agent.yaml"), ["shop", long]);
    assert_eq!(having("/flux-rancher.yaml"), ["shop", long, "local", "pay", "edge-2", "metal"]);
    assert_eq!(having(".capi-patch.yaml"), ["edge.1/edge.1", "edge-2/edge-2"]);
    let names =
        files.iter().flat_map(|file| file.content.lines()).filter_map(|line| line.strip_prefix("  name: drover-"));
    assert_eq!(names.map(str::len).max(), Some("bootstrap-12345678".len()));
}

#[test]
fn terraform_says_what_it_cannot_express() {
    for (settings, words) in [
        ("webhook: {replicaCount: 2}", "`webhook`"),
        ("labels: {provider.cattle.io/a: b}", "under cattle.io"),
        ("description: ' a'", "trims"),
        ("registry: {url: mirror.example.com}", "`registry` is not set there yet"),
        ("id: c-7xk2p, registry: {url: mirror.example.com, pullSecrets: [mirror]}", "`registry.pullSecrets`"),
        ("fleetAgent: {schedulingCustomization: {priorityClass: {value: 1}}}", "`schedulingCustomization`"),
        ("clusterAgent: {overrideResourceRequirements: {limits: {ephemeral-storage: 1Gi}}}", "other than CPU"),
        ("clusterAgent: {appendTolerations: [{key: a, effect: NoExecute, tolerationSeconds: 0}]}", "below 1"),
        ("clusterAgent: {appendTolerations: [{key: a}]}", "one is written for each"),
    ] {
        let output = one(&format!("route: import, {settings}"), Format::Terraform).unwrap();
        // What the provider would erase also keeps it from updating an agent's block.
        let expected = 1 + usize::from(settings.contains("ephemeral-storage"));
        assert!(output.notes.len() == expected && output.notes[0].contains(words), "{settings}: {:?}", output.notes);
        assert!(output.files[1].content.contains(output.notes[0]));
    }
    assert_eq!(one("route: import", Format::Terraform).unwrap().notes, [""; 0]);
    let left_out = one("route: capi", Format::Terraform).unwrap();
    assert!(left_out.files.is_empty() && left_out.notes[0].contains("left out"));
}

#[test]
fn terraform_adopts_only_what_rancher_may_have() {
    let module = |fields: &str| one(fields, Format::Terraform).unwrap().files.remove(1).content;
    assert!(!module("route: import").contains("import {"));
    assert!(
        module("route: import, id: c-7xk2p").contains("import {\n  to = rancher2_cluster.shop\n  id = \"c-7xk2p\"\n}")
    );
    assert!(module("route: import, id: c-a1b3e").contains("setintersection(var.existing_ids, [\"c-a1b3e\"])"));
}

#[test]
fn terraform_never_updates_an_agent_where_that_would_erase_a_setting() {
    let ignores_agent = |fields: &str| {
        let module =
            one(&format!("route: import, clusterAgent: {{overrideAffinity: {{}}}}, {fields}"), Format::Terraform);
        module.unwrap().files.remove(1).content.contains("cluster_agent_deployment_customization,")
    };
    assert!(!ignores_agent("registry: {url: mirror.example.com}"));
    for lacking in [
        "webhook: {replicaCount: 2}",
        "agentImageOverride: example.com/agent:1",
        "registry: {url: mirror.example.com, pullSecrets: [login]}",
        "fleetAgent: {overrideResourceRequirements: {limits: {ephemeral-storage: 1Gi}}}",
    ] {
        assert!(ignores_agent(lacking), "{lacking}");
    }
}

#[test]
fn terraform_has_the_fleet_agents_priority_and_keeps_off_alibaba() {
    let fields = "route: import, id: c-7xk2p, fleetAgent: {schedulingCustomization: {priorityClass: {value: 5}}}";
    let mut output = one(fields, Format::Terraform).unwrap();
    let module = output.files.remove(1).content;
    assert!(module.contains("scheduling_customization {") && output.notes.iter().any(|note| note.contains("14.1")));
    assert!(module.contains(r#"["AKS", "Alibaba", "EKS", "GKE"], self.driver"#), "{module}");
    let ack =
        "route: register, ack: {name: a, clusterId: c1, region: cn-hangzhou, credential: 'cattle-global-data:cc-a'}";
    assert_eq!(one(ack, Format::Terraform).unwrap().files, []);
}

#[test]
fn a_setting_that_would_be_lost_or_leaked_is_refused() {
    let referring = "route: import, agentEnvVars: [{name: A, valueFrom: {secretKeyRef: {name: a, key: a}}}]";
    assert!(one(referring, Format::Terraform).unwrap_err().contains("would empty `A`"));
    assert!(one(referring, Format::Helm).is_ok());
    let custom =
        "route: custom, kubernetesVersion: v1.33.5+k3s1, agentEnvVars: [{name: HTTP_PROXY, value: 'http://a:b@c:1'}]";
    for format in exports().filter(|format| *format != Format::Terraform) {
        assert!(one(custom, format).unwrap_err().contains("a variable holds a secret"));
    }
}

fn exports() -> impl Iterator<Item = Format> {
    Format::ALL.into_iter().filter(|format| format.is_export())
}

fn inventory(clusters: &str) -> Inventory {
    let rancher = "{url: https://rancher.example.com, version: v2.15.0, settings: {agent-tls-mode: system-store}}";
    Draft::parse(&format!("version: 1\nrancher: {rancher}\nclusters: {clusters}")).unwrap().validate().unwrap()
}

/// The export of one cluster with these fields.
fn one(fields: &str, format: Format) -> Result<Output, String> {
    let inventory = inventory(&format!("[{{name: shop, {fields}}}]"));
    render(&inventory, &inventory.clusters()[0], &Secrets::default(), format).map_err(|problems| problems.to_string())
}

fn whole(inventory: &Inventory, secrets: &Secrets, format: Format) -> Vec<File> {
    let repository = Repository::default();
    let outputs = render_all(inventory, inventory.clusters(), secrets, format, &repository).unwrap();
    outputs.flat_map(|(_, output)| output.files).collect()
}
