//! The form that describes a task.

use drover_core::turtles::{Install, Task};

use crate::ui::*;

/// Each task's key, name and summary.
const TASKS: [(&str, &str, &str); 5] = [
    ("install", "Set up", "Installs Turtles, or finishes and checks what is there."),
    ("import", "Import", "Labels a cluster, or a whole namespace, and follows it to Active."),
    (
        "fleet",
        "Fleet owner",
        "Gives all Fleet agents to Rancher, or to CAAPF, the Cluster API add-on provider for Fleet.",
    ),
    ("hand-over", "Hand over", "Makes way for the built-in Turtles, just before an upgrade to Rancher 2.13."),
    ("remove", "Remove", "Uninstalls Turtles, and gives Rancher its own Cluster API controller back."),
];

/// What was chosen. It is held in memory only, since variables may be secrets.
#[derive(Clone, Copy)]
pub struct Choices {
    task: RwSignal<String>,
    version: RwSignal<String>,
    secret: RwSignal<String>,
    variables: RwSignal<String>,
    owner: RwSignal<String>,
    namespace: RwSignal<String>,
    name: RwSignal<String>,
    has_own_operator: RwSignal<bool>,
    lacks_cert_manager: RwSignal<bool>,
    is_whole_namespace: RwSignal<bool>,
}

impl Choices {
    pub fn new() -> Self {
        let text = |text: &str| RwSignal::new(text.to_owned());
        Self {
            task: text("install"),
            version: text(""),
            secret: text(""),
            variables: text(""),
            owner: text(""),
            namespace: text("default"),
            name: text(""),
            has_own_operator: RwSignal::new(false),
            lacks_cert_manager: RwSignal::new(false),
            is_whole_namespace: RwSignal::new(false),
        }
    }

    pub fn import(self, namespace: &str, name: &str) {
        self.task.set("import".into());
        self.namespace.set(namespace.into());
        self.name.set(name.into());
        self.is_whole_namespace.set(false);
    }

    pub fn task(self) -> Task {
        let text = |signal: RwSignal<String>| signal.read().trim().to_owned();
        let variable = |line: &str| {
            let (name, value) = line.split_once('=').unwrap_or((line, ""));
            (name.trim().to_owned(), value.to_owned())
        };
        match self.task.read().as_str() {
            "import" => {
                let name = (!self.is_whole_namespace.get()).then(|| text(self.name));
                Task::Import { namespace: text(self.namespace), name }
            }
            "fleet" => Task::Fleet(text(self.owner) == "caapf"),
            "hand-over" => Task::HandOver,
            "remove" => Task::Remove,
            _ => Task::Install(Install {
                version: text(self.version),
                has_own_operator: self.has_own_operator.get(),
                lacks_cert_manager: self.lacks_cert_manager.get(),
                secret: text(self.secret),
                variables: self.variables.read().lines().filter(|line| !line.trim().is_empty()).map(variable).collect(),
                caapf: Some(text(self.owner)).filter(|owner| !owner.is_empty()).map(|owner| owner == "caapf"),
            }),
        }
    }

    pub fn view(self, is_offline: bool) -> View {
        let fields = move || {
            let task = self.task.get();
            let about = TASKS.iter().find(|(key, ..)| *key == task).map_or("", |(.., about)| about);
            let fields = match task.as_str() {
                "install" => fold("Options", false, self.options(is_offline)),
                "import" => vec![
                    text_input("Namespace", "", self.namespace),
                    checkbox("Every cluster of the namespace, now and later", self.is_whole_namespace),
                    live(move || when(!self.is_whole_namespace.get(), || text_input("Cluster", "", self.name))),
                ]
                .into(),
                "fleet" => self.owner("Rancher", false),
                _ => ().into(),
            };
            vec![muted(about), fields]
        };
        let choices = TASKS.map(|(key, title, _)| (key, title));
        div("stack", (el("h2", "Tasks"), switch("Task", &choices, self.task), live(fields)))
    }

    fn options(self, is_offline: bool) -> Vec<View> {
        let label =
            if is_offline { "More variables, a name on each line" } else { "More variables, NAME=value on each line" };
        vec![
            text_input("Turtles version", "The newest for this Rancher", self.version),
            self.owner("Rancher, where there is a choice", true),
            checkbox("I run the Cluster API operator myself (Turtles 0.21 and earlier)", self.has_own_operator),
            when(is_offline, || checkbox("Install cert-manager too", self.lacks_cert_manager)),
            text_input("Your own variables Secret", "None: use capi-env-variables", self.secret),
            el("label.field", (label, text_area("3").bind(self.variables))),
        ]
    }

    /// An empty choice is the default, which only an install tells apart from Rancher.
    fn owner(self, default: &str, is_install: bool) -> View {
        let options = [("", default), ("rancher", "Rancher"), ("caapf", "CAAPF")];
        let options = options.iter().filter(|(key, _)| is_install || *key != "rancher");
        let options = options.map(|(key, title)| ((*key).into(), (*title).into())).collect();
        if !is_install && self.owner.get_untracked() == "rancher" {
            self.owner.set(String::new());
        }
        picker("Who deploys Fleet agents", options, memo(move || self.owner.get()))
            .on_change(move |key| self.owner.set(key))
    }
}
