//! The Cluster API page: what this Rancher has of Turtles, and the tasks that change it.

mod choices;
mod plan;
mod status;

use drover_core::turtles::{self, Found, Status, Task};
use leptos::prelude::*;
pub use plan::Planned;

use self::choices::Choices;
use crate::{
    browser,
    connected::{Connection, Link, Work},
    ui::*,
};

#[component]
pub fn TurtlesPage() -> impl IntoView {
    let choices = Choices::new();
    let content = match Connection::get().link.get_untracked() {
        Link::Up => connected(choices),
        _ => offline(choices),
    };
    let lead = "Rancher Turtles brings Cluster API's clusters into Rancher.";
    view! { <div class="stack page column turtles"><Title text="Cluster API" lead />{content}</div> }
}

fn connected(choices: Choices) -> AnyView {
    let connection = Connection::get();
    let (status, changed) = (RwSignal::new(Status::default()), Trigger::new());
    let work = Work::new(Box::new(move || {
        changed.track();
        let rancher = connection.rancher();
        Box::pin(async move { rancher.turtles(None).await.map(|found| status.set(found.status())) })
    }));
    // A plan belongs to the choices that it was made from.
    let (asked, is_running) = (RwSignal::new(None::<Task>), RwSignal::new(false));
    let plan = move || match asked.get().filter(|task| *task == choices.task()) {
        Some(task) => view! { <Planned task is_running on_end=Callback::new(move |_| changed.notify()) /> }.into_any(),
        None => view! { <div>{button("primary", "Show the plan", move || asked.set(Some(choices.task())))}</div> }
            .into_any(),
    };
    let import = move |namespace: &str, name: &str| {
        choices.import(namespace, name);
        asked.set(Some(choices.task()));
    };
    view! {
        {work.view("Looking at Rancher's own cluster…")}
        <div class="stack" inert=is_running>
            {live(move || status::view(&status.read(), import))}
            {choices.view(false)}
        </div>
        {live(plan)}
    }
    .into_any()
}

fn offline(choices: Choices) -> AnyView {
    let (version, context) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let commands = move || {
        if version.read().is_empty() {
            return muted("Give Rancher's version to see the commands.");
        }
        let plan = version.read().parse().and_then(|version| turtles::plan(&Found::offline(version), &choices.task()));
        let plan = match plan {
            Ok(plan) => plan,
            Err(why) => return banner("warning", sentence(&why) + "."),
        };
        // An empty name would mean the current context, which Drover never implies.
        let script = plan.script(Some(context.read().trim()).filter(|name| !name.is_empty()).unwrap_or("CONTEXT"));
        let save = |label, name: &'static str, text: String| {
            button("", label, move || browser::download(name, text.as_bytes()))
        };
        let buttons = vec![
            save("Download the script", "turtles.sh", script.clone()),
            plan.values().map(|values| save("Download the values", "turtles-values.yaml", values)).into_any(),
        ];
        view! { {plan::remarks(&plan)}<div class="actions">{buttons}</div><Code text=script label="Commands" /> }
            .into_any()
    };
    view! {
        <div class="inline">
            {text_input("Rancher version", "v2.12.3", version)}
            {text_input("Context of Rancher's own cluster", "From kubectl config get-contexts", context)}
        </div>
        {choices.view(true)}
        {live(commands)}
    }
    .into_any()
}
