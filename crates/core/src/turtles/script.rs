//! A plan as Helm and kubectl commands, for those who run it themselves.

use drover_model::text::{shell_word, yaml};
use serde_json::Value;

use super::{Action, CHART, Kind, Plan, Step, Target, install::FEATURES, step::nested};

impl Plan {
    /// A POSIX shell script that acts on `context`, which must be Rancher's own cluster.
    pub fn script(&self, context: &str) -> String {
        let mut script = String::from("#!/bin/sh\n");
        self.notes.iter().for_each(|note| script += &yaml::comment(note));
        self.risks.iter().for_each(|risk| script += &yaml::comment(&format!("RISK: {risk}")));
        script += "set -eu\n";
        // Helm needs no repository object.
        for step in self.steps.iter().filter(|step| step.target.kind != Kind::REPOSITORY) {
            script += &format!("\n{}{}\n", yaml::comment(&step.title), command(step, &shell_word(context)));
        }
        script
    }

    /// The values file of Turtles' chart, if the plan installs it.
    pub fn values(&self) -> Option<String> {
        self.steps.iter().find_map(|step| match &step.action {
            Action::Install(chart) if chart.name == CHART => Some(values_file(&chart.values)),
            _ => None,
        })
    }
}

fn command(step: &Step, context: &str) -> String {
    let Target { kind, namespace, name, selector } = &step.target;
    let within = if namespace.is_empty() { String::new() } else { format!(" -n {}", shell_word(namespace)) };
    let (kubectl, helm) =
        (format!("kubectl --context {context}{within}"), format!("helm --kube-context {context}{within}"));
    let name = shell_word(name);
    let object = match selector.as_str() {
        "" => format!("{} {name}", kind.resource()),
        _ => format!("{} -A -l {}", kind.resource(), shell_word(selector)),
    };
    let patch =
        |fields: &Value| format!("{kubectl} patch {object} --type merge -p {}", shell_word(&fields.to_string()));
    let exists = format!("until {kubectl} get {object} -o name --ignore-not-found | grep -q .; do sleep 5; done");
    let wait = |what: &str| format!("{kubectl} wait {object} --for={what} --timeout=10m");
    match &step.action {
        Action::Ensure(fields) => format!(
            "{kubectl} apply --server-side --field-manager=drover --force-conflicts -f - <<'EOF'\n{}EOF",
            yaml::to_string(&step.object(fields))
        ),
        Action::Patch(fields) => patch(fields),
        Action::Variables(variables) => {
            let entry = |(name, _): &(String, String)| match FEATURES.contains(&name.as_str()) {
                true => format!(" \\\n  --from-literal={name}=true"),
                false => format!(" \\\n  --from-literal={name}=\"${{{name}:?}}\""),
            };
            let create = format!("{kubectl} create secret generic {name}");
            format!(
                "{kubectl} get {object} >/dev/null 2>&1 || {create}\nvariables=$({create}{} \\\n  --dry-run=client -o json)\n\
                 printf %s \"$variables\" | {kubectl} patch {object} --type merge --patch-file /dev/stdin",
                variables.iter().map(entry).collect::<String>()
            )
        }
        // No command can merge into YAML that is held as text, so the user's own entry is left to an editor.
        Action::Configure(_) => format!(
            "{}if {kubectl} get {object} -o jsonpath='{{.data.{CHART}}}' | grep -q .\nthen {kubectl} edit {object}\nelse {}\nfi",
            yaml::comment(&format!("If an editor opens, merge this into `{CHART}`:\n{}", step.detail())),
            patch(&nested(&["data", CHART], step.detail().into()))
        ),
        Action::Unblock(finalizer) => format!("# Take out the finalizer {finalizer}.\n{kubectl} edit {object}"),
        Action::Delete => format!("{kubectl} delete {object} --ignore-not-found"),
        Action::Install(chart) => format!(
            "{helm} upgrade --install {name} {} \\\n  --repo {} --version {} \\\n  \
             --create-namespace --reset-then-reuse-values --wait --timeout 10m --values - <<'EOF'\n{}EOF",
            chart.name,
            shell_word(&chart.url),
            shell_word(&chart.version),
            values_file(&chart.values)
        ),
        Action::Uninstall => format!("{helm} uninstall {name} --cascade foreground --wait"),
        Action::AwaitRollout(argument) if argument.is_empty() => {
            format!("{exists}\n{kubectl} rollout status {object} --timeout=10m")
        }
        Action::AwaitRollout(argument) => format!(
            "until {kubectl} get {object} -o jsonpath='{{.spec}}' | grep -q {argument}; do sleep 5; done\n\
             {kubectl} rollout status {object} --timeout=10m"
        ),
        Action::AwaitCondition(condition) => format!("{exists}\n{}", wait(&format!("condition={condition}"))),
        Action::AwaitAgent => format!("{exists}\n{}", wait("jsonpath='{.status.agent.lastSeen}'")),
        Action::AwaitGone => wait("delete"),
    }
}

fn values_file(values: &Value) -> String {
    if values.is_null() { "{}\n".into() } else { yaml::to_string(values) }
}
