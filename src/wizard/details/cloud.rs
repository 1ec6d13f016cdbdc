//! The identity of the cloud cluster to register.

use drover_model::{file::Cloud, rancher::registered_powers};

use crate::{
    connected::cloud_picker,
    form::{Input, text_field},
    ui::*,
    wizard::Wizard,
};

pub fn cloud_cluster(wizard: Wizard) -> View {
    let cloud = memo(move || wizard.cloud());
    let chosen = memo(move || cloud.get().map_or("", Cloud::key).to_owned());
    let choose = move |key: String| {
        Cloud::ALL.into_iter().filter(|cloud| cloud.key() == key).for_each(|cloud| wizard.choose_cloud(cloud))
    };
    let chosen_cloud = move |cloud| {
        (fields(wizard, cloud), div("", (el("h3", "From now on, Rancher can"), bullets(registered_powers(cloud)))))
    };
    let clouds = cards("Cloud", &Cloud::ALL.map(|cloud| (cloud.key(), cloud.title(), "")), chosen).on_change(choose);
    let lead = "Only its identity is sent. Rancher would enforce any other field on the cloud, even an empty one.";
    section("In the cloud", lead, (clouds, live(move || cloud.get().map(chosen_cloud))))
}

fn fields(wizard: Wizard, cloud: Cloud) -> View {
    let at = wizard.cluster().key(cloud.key());
    let place: &[(&str, &'static str, &'static str)] = match cloud {
        Cloud::Eks => &[("region", "Region", "eu-west-1")],
        Cloud::Aks => &[("resourceGroup", "Resource group", ""), ("resourceLocation", "Location", "westeurope")],
        Cloud::Ack => &[("region", "Region", "cn-hangzhou"), ("clusterId", "Id in the cloud", "")],
        Cloud::Gke => {
            &[("projectID", "Project", ""), ("region", "Region", "europe-west4"), ("zone", "Or zone", "europe-west4-a")]
        }
    };
    let field =
        move |&(key, label, placeholder): &(&str, _, _)| text_field(at.key(key), label).placeholder(placeholder);
    let token = wizard.secret("token");
    let identity = View::from((
        text_field(at.key("credential"), "Cloud credential")
            .placeholder("cattle-global-data:cc-8d7fq")
            .hint("Its id in Rancher, under Cluster Management, Cloud Credentials."),
        div("row", each(place, field)),
        text_field(at.key("name"), "Name in the cloud"),
    ));
    if untrack(|| wizard.is_connected()) {
        let name = wizard.cluster().key("name");
        return (cloud_picker(cloud, at, name), fold("Or type its identity", false, identity)).into();
    }
    let command = text_field(token, "Import command")
        .input(Input::SecretLines)
        .hint("Rancher then shows a command once the cluster is registered. Paste it to get the agent manifest too.");
    (identity, fold("If Rancher cannot reach its API", token.is_set(), command)).into()
}
