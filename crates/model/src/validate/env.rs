//! Checks the agents' environment variables.

use std::collections::HashSet;

use crate::{
    draft::NOT_STORED,
    file::{EnvVar, proxy},
    kubernetes::names,
    secret::{
        self,
        variable::{self, PLACEHOLDER},
    },
    text::wording::quoted,
    tree::{Path, Problems},
    version::{Capability, Version},
};

const MAX_VARIABLES: usize = 1_000;

/// Checks one list of variables, which lies at `path`.
pub fn env_vars(variables: &[EnvVar], path: &Path, problems: &mut Problems) {
    if variables.len() > MAX_VARIABLES {
        return problems.error(path.clone(), "more than the limit of 1,000 variables");
    }
    let mut seen = HashSet::new();
    for (index, variable) in variables.iter().enumerate() {
        let (path, name, value) = (path.index(index), variable.name.as_str(), proxy::value_of(variable));
        if name.is_empty() {
            problems.error(path.key("name"), "required");
        } else if !is_name(name, b"_-.") || name == "." || name.starts_with("..") {
            // Kubernetes allows more only from 1.32, and supported clusters go back to 1.28.
            let rule = "letters, digits, `_`, `-` and `.`, and must not start with a digit";
            problems.error(path.key("name"), format!("{} may hold only {rule}", quoted(name)));
        } else if !seen.insert(name) {
            problems.error(path.key("name"), format!("{} is set twice", quoted(name)));
        }
        problems.check(path.key("value"), check_value(name, value));
        if variable::names_proxy(name) && secret::login_in_proxy(value).is_some() {
            problems.warn(path.key("value"), "holds a password; put a proxy's login in the secrets, under `proxy`");
        } else if variable::is_secret(name, value) && !value.contains(secret::MASK) && value != NOT_STORED {
            let advice = format!("write `{PLACEHOLDER}` here, and put the value in the secrets, under `variables`");
            problems.warn(path.key("value"), format!("looks like a secret; {advice}"));
        }
        problems.check(path.key("valueFrom"), source(variable));
    }
}

/// Checks a cluster's variables together with those of its profiles.
pub(super) fn effective(
    variables: &[EnvVar],
    is_custom: bool,
    version: &Version,
    path: &Path,
    problems: &mut Problems,
) {
    let missing = proxy::missing_exceptions(variables);
    if !missing.is_empty() {
        let risk = "so the agent may send the cluster's own traffic to the proxy";
        problems.warn(path.clone(), format!("NO_PROXY lacks {}, {risk}", missing.join(",")));
    }
    for variable in variables {
        let name = quoted(&variable.name);
        let is_spaced_list = variable.name == proxy::NO_PROXY && proxy::value_of(variable).contains(' ');
        if is_spaced_list && is_custom && version.has(Capability::WithoutRke1) {
            problems.error(path.clone(), "Rancher refuses spaces in NO_PROXY; separate entries with commas alone");
        }
        if is_custom && (variable.value_from.is_some() || !is_name(&variable.name, b"_")) {
            let rule = "it needs a plain `value`, and a name of letters, digits and `_`";
            problems.error(path.clone(), format!("{name} goes into the node command, so {rule}"));
        }
    }
}

fn check_value(name: &str, value: &str) -> Result<(), String> {
    // Kubernetes puts the value of another variable in place of `$(NAME)`.
    let is_address = variable::names_proxy(name) && !["", PLACEHOLDER].contains(&value) && !value.contains("$(");
    if value.contains('\0') {
        Err("a variable cannot hold a NUL character".into())
    } else if value == NOT_STORED {
        Err("type it again: the browser keeps nothing that is named like a secret".into())
    } else if is_address {
        proxy::check_address(value)
    } else {
        Ok(())
    }
}

fn is_name(name: &str, marks: &[u8]) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.bytes().all(|c| c.is_ascii_alphanumeric() || marks.contains(&c))
}

fn source(variable: &EnvVar) -> Result<(), String> {
    let Some(from) = &variable.value_from else { return Ok(()) };
    let references = [
        from.secret_key_ref.as_ref().map(|reference| [&reference.name, &reference.key]),
        from.config_map_key_ref.as_ref().map(|reference| [&reference.name, &reference.key]),
    ];
    let others = usize::from(from.field_ref.is_some()) + usize::from(from.resource_field_ref.is_some());
    if !proxy::value_of(variable).is_empty() {
        return Err("give `value` or `valueFrom`, not both".into());
    } else if references.iter().flatten().count() + others != 1 {
        return Err("needs exactly one of secretKeyRef, configMapKeyRef, fieldRef and resourceFieldRef".into());
    }
    for [name, key] in references.into_iter().flatten() {
        names::dns_subdomain(name).map_err(|why| format!("name: {why}"))?;
        if key.is_empty() || !key.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(&c)) {
            return Err("key: required, and may hold only letters, digits, `-`, `_` and `.`".into());
        }
    }
    if let Some(field) = from.field_ref.as_ref().map(|reference| &reference.field_path) {
        const FIELDS: [&str; 9] = [
            "metadata.name",
            "metadata.namespace",
            "metadata.uid",
            "spec.nodeName",
            "spec.serviceAccountName",
            "status.hostIP",
            "status.hostIPs",
            "status.podIP",
            "status.podIPs",
        ];
        let subscript = ["metadata.labels['", "metadata.annotations['"].iter().find_map(|map| field.strip_prefix(map));
        match subscript.and_then(|rest| rest.strip_suffix("']")) {
            Some(key) => names::label_key(key)?,
            None => super::one_of(field, &FIELDS)?,
        }
    }
    match from.resource_field_ref.as_ref().map(|reference| reference.resource.split_once('.')) {
        Some(Some(("limits" | "requests", name))) if super::resources::is_standard(name) => Ok(()),
        Some(_) => Err("resource: must be a request or a limit, such as limits.memory".into()),
        None => Ok(()),
    }
}
