//! The Cluster API page: what this Rancher has of Turtles, and the tasks that change it.

mod choices;
mod plan;
mod status;

use drover_core::turtles::{self, Found, Status, Task};
pub use plan::planned;

use self::choices::Choices;
use crate::{
    browser,
    connected::{Connection, Link, Work},
    ui::*,
};

pub fn turtles_page() -> View {
    let choices = Choices::new();
    let content = match Connection::get().link.get_untracked() {
        Link::Up => connected(choices),
        _ => offline(choices),
    };
    let lead = "Rancher Turtles brings Cluster API's clusters into Rancher.";
    div("stack page column turtles", (title("Cluster API", lead), content))
}

fn connected(choices: Choices) -> View {
    let connection = Connection::get();
    let (status, changed) = (RwSignal::new(Status::default()), Trigger::new());
    let work = Work::new(Box::new(move || {
        changed.track();
        let rancher = connection.rancher();
        Box::pin(async move {
            status.set(rancher.turtles(None).await?.status());
            Ok(())
        })
    }));
    // A plan belongs to the choices that it was made from.
    let (asked, is_running) = (RwSignal::new(None::<Task>), RwSignal::new(false));
    let plan = move || match asked.get().filter(|task| *task == choices.task()) {
        Some(task) => planned(task, is_running, Callback::new(move |_| changed.notify())),
        None => div("", button("primary", "Show the plan", move || asked.set(Some(choices.task())))),
    };
    let import = move |namespace: &str, name: &str| {
        choices.import(namespace, name);
        asked.set(Some(choices.task()));
    };
    let form = div("stack", (live(move || status::view(&status.read(), import)), choices.view(false)));
    let form = form.live_attr("inert", move || is_running.get().then_some(""));
    (work.view("Looking at Rancher's own cluster…"), form, live(plan)).into()
}

fn offline(choices: Choices) -> View {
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
        let save = |label: &str, name: &'static str, text: String| {
            button("", label, move || browser::download(name, text.as_bytes()))
        };
        let buttons = vec![
            save("Download the script", "turtles.sh", script.clone()),
            plan.values().map(|values| save("Download the values", "turtles-values.yaml", values)).into(),
        ];
        (plan::remarks(&plan), div("actions", buttons), code("Commands", constant(script))).into()
    };
    let facts = (
        text_input("Rancher version", "v2.12.3", version),
        text_input("Context of Rancher's own cluster", "From kubectl config get-contexts", context),
    );
    (div("inline", facts), choices.view(true), live(commands)).into()
}
