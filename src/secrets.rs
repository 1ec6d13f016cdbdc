//! The secrets that the user has opened or typed for many clusters. They are held in memory only.

use std::collections::BTreeSet;

use drover_model::{
    draft::Draft,
    secrets_file::{ALL_CLUSTERS, Missing, Secrets},
    tree::{Node, Path, Problems},
};

use crate::ui::*;

/// A secrets file as a document.
#[derive(Clone, Copy)]
pub struct SecretsFile(RwSignal<Draft>);

impl SecretsFile {
    pub fn provide() {
        provide_context(Self(RwSignal::new(Node::Null.into())));
    }

    pub fn get() -> Self {
        expect_context()
    }

    pub fn secrets(self) -> Result<Secrets, Problems> {
        read(self.0.read().get(&Path::root()))
    }

    /// The entry of one cluster.
    pub fn entry(self, name: &str) -> Node {
        self.0.read().get(&Path::of(&[name])).clone()
    }

    /// The secrets that all clusters share, and `entry` for the cluster of this name.
    pub fn with_entry(self, name: &str, entry: Node) -> Result<Secrets, Problems> {
        let mut file = Draft::from(Node::Null);
        file.set(&Path::of(&[ALL_CLUSTERS]), self.entry(ALL_CLUSTERS));
        file.set(&Path::of(&[name]), entry);
        read(file.get(&Path::root()))
    }

    /// A button that opens a secrets file, and then calls `on_open`.
    pub fn open_button(self, on_open: impl Fn() + 'static) -> View {
        let notices = Notices::get();
        let open = move |(name, text): Picked| match text.and_then(|text| parse(&text)) {
            Ok(file) => {
                self.0.set(file);
                notices.say(format!("Opened {name}. Its secrets are kept only until this tab is closed or reloaded."));
                on_open();
            }
            Err(why) => notices.say(format!("Cannot open {name}: {why}")),
        };
        file_button("button quiet", "Open secrets file", ".yaml,.yml,.json,.txt", Function::new(open))
    }

    /// Fields for the secrets that a plan lacks.
    pub fn ask_for(self, missing: &BTreeSet<Missing>) -> View {
        let (shared, notices) = (Path::of(&[ALL_CLUSTERS]), Notices::get());
        let mut answers = Vec::new();
        let mut field = |label: String, kind: &str, path: Path| {
            let typed = RwSignal::new(String::new());
            answers.push((path, typed));
            el("label.field", (label, input(kind).attr("autocomplete", "off").attr("required", "").bind(typed)))
        };
        let mut fields = Vec::new();
        for secret in missing {
            match secret {
                Missing::Variable(name) => {
                    fields.push(field(format!("Value of {name}"), "password", shared.key("variables").key(name)));
                }
                Missing::ProxyLogin(address) => {
                    let login = shared.key("proxies").key(address);
                    fields.push(field(format!("User name for {address}"), "text", login.key("username")));
                    fields.push(field(format!("Password for {address}"), "password", login.key("password")));
                }
            }
        }
        let about = "This needs secrets that Drover does not keep. Type them here, or open your secrets file.";
        let actions = (el("button", "Use these secrets").attr("type", "submit"), self.open_button(|| ()));
        let form = el("form.stack", (banner("warning", about), div("row", fields), div("actions", actions)));
        form.on("submit", move |event| {
            event.prevent_default();
            let mut file = self.0.get_untracked();
            answers.iter().for_each(|(path, typed)| file.set(path, Node::text(&typed.get_untracked())));
            match read(file.get(&Path::root())) {
                Ok(_) => self.0.set(file),
                Err(problems) => notices.say(format!("Cannot use these secrets: {}.", problems[0].message)),
            }
        })
    }
}

/// A page has no environment, so a secret that is written as `${NAME}` is refused.
fn read(document: &Node) -> Result<Secrets, Problems> {
    Secrets::read(document, None, &|_| None)
}

fn parse(text: &str) -> Result<Draft, String> {
    let explain = |problems: Problems| match problems[0].position {
        Some(place) => format!("line {}: {}", place.line, problems[0]),
        None => problems[0].to_string(),
    };
    Secrets::parse(text, None, &|_| None).map_err(explain)?;
    drover_model::tree::parse(text).map(Draft::from).map_err(explain)
}
