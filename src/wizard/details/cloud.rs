//! The identity of the cloud cluster to register.

use drover_core::{model::Cloud, plan::registered_powers};
use leptos::prelude::*;

use crate::{
    connected::CloudPicker,
    form::{Input, TextField},
    ui::*,
    wizard::Wizard,
};

#[component]
pub fn CloudCluster(wizard: Wizard) -> impl IntoView {
    let cloud = memo(move || wizard.cloud());
    let chosen = Signal::derive(move || cloud.get().map_or("", Cloud::key).to_owned());
    let choose = move |key| {
        Cloud::ALL.into_iter().filter(|cloud| cloud.key() == key).for_each(|cloud| wizard.choose_cloud(cloud))
    };
    view! {
        <Section title="In the cloud" lead="Only its identity is sent. Rancher would enforce any other field on the cloud, even an empty one.">
            <Cards legend="Cloud" choices=Cloud::ALL.map(|cloud| (cloud.key(), cloud.title(), "")).into() chosen choose />
            {live(move || cloud.get().map(|cloud| view! {
                <Fields wizard cloud />
                <div><h3>"From now on, Rancher can change"</h3>{bullets(registered_powers(cloud))}</div>
            }))}
        </Section>
    }
}

#[component]
fn Fields(wizard: Wizard, cloud: Cloud) -> impl IntoView {
    let at = wizard.cluster().key(cloud.key());
    let place: &[(&str, &'static str, &'static str)] = match cloud {
        Cloud::Eks => &[("region", "Region", "eu-west-1")],
        Cloud::Aks => &[("resourceGroup", "Resource group", ""), ("resourceLocation", "Location", "westeurope")],
        Cloud::Gke => {
            &[("projectID", "Project", ""), ("region", "Region", "europe-west4"), ("zone", "Or zone", "europe-west4-a")]
        }
    };
    let field =
        move |&(key, label, placeholder): &(&str, _, _)| view! { <TextField at=at.key(key) label placeholder /> };
    let token = wizard.secret("token");
    let identity = view! {
        <TextField at=at.key("credential") label="Cloud credential" placeholder="cattle-global-data:cc-8d7fq"
            hint="Its id in Rancher, under Cluster Management, Cloud Credentials." />
        <div class="row">{each(place, field)}</div>
        <TextField at=at.key("name") label="Name in the cloud" />
    };
    if untrack(|| wizard.is_connected()) {
        let name = wizard.cluster().key("name");
        return view! { <CloudPicker cloud at name /><Fold title="Or type its identity">{identity}</Fold> }.into_any();
    }
    view! {
        {identity}
        <Fold title="If Rancher cannot reach its API" open=token.is_set()>
            <TextField at=token label="Import command" input=Input::SecretLines
                hint="Rancher then shows a command once the cluster is registered. Paste it to get the agent manifest too." />
        </Fold>
    }
    .into_any()
}
