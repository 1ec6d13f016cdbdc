//! Checks a container's requests and limits as the API server does.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::{
    file::ResourceRequirements,
    kubernetes::{Amount, names},
    text::wording::{quoted, suggest},
    tree::{Path, Problems},
};

const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const HUGE_PAGES: &str = "hugepages-";

pub(super) fn check(requirements: &ResourceRequirements, path: &Path, problems: &mut Problems) {
    let limits = amounts(&requirements.limits, &path.key("limits"), problems);
    let requests = amounts(&requirements.requests, &path.key("requests"), problems);
    for (name, request) in &requests {
        let path = || path.key("requests").key(name);
        let can_overcommit = !is_extended(name) && !name.starts_with(HUGE_PAGES);
        match limits.get(name) {
            Some(limit) if !can_overcommit && request.millis() != limit.millis() => {
                problems.error(path(), format!("must equal the limit, {limit}"));
            }
            Some(limit) if request.millis() > limit.millis() => {
                problems.error(path(), format!("the request {request} is more than the limit, {limit}"));
            }
            None if !can_overcommit => problems.error(path(), "this resource needs an equal limit"),
            _ => {}
        }
    }
    let names = || limits.keys().chain(requests.keys());
    if names().any(|name| name.starts_with(HUGE_PAGES)) && !names().any(|name| matches!(*name, "cpu" | "memory")) {
        problems.error(path.clone(), "huge pages need cpu or memory beside them");
    }
    if requirements.claims.iter().flatten().next().is_some() {
        problems.error(path.key("claims"), "an agent's pod has no resource claims to refer to");
    }
}

pub(super) fn is_standard(name: &str) -> bool {
    STANDARD.contains(&name) || name.starts_with(HUGE_PAGES)
}

/// The valid entries of one list.
fn amounts<'a>(
    list: &'a Option<BTreeMap<String, Quantity>>,
    path: &Path,
    problems: &mut Problems,
) -> BTreeMap<&'a str, Amount> {
    let check = |(name, quantity): (&'a String, &Quantity)| {
        let amount = problems.check(path.key(name), amount(name, &quantity.0))?;
        if name == "memory" && (1..1000 << 20).contains(&amount.millis()) {
            problems.warn(path.key(name), format!("{amount} is less than a megabyte; megabytes are written Mi"));
        }
        Some((name.as_str(), amount))
    };
    list.iter().flatten().filter_map(check).collect()
}

fn amount(name: &str, quantity: &str) -> Result<Amount, String> {
    names::label_key(name)?;
    if !name.contains('/') && !is_standard(name) {
        return Err(format!("{} is not a resource; {}", quoted(name), suggest(name, &STANDARD)));
    }
    if is_extended(name) && (name.starts_with("requests.") || names::label_key(&format!("requests.{name}")).is_err()) {
        return Err("not the name of an extended resource, such as example.com/gpu".into());
    }
    let amount: Amount = quantity.parse()?;
    let units = |amount: &Amount| (amount.millis() + 999) / 1000;
    if amount.millis() < 0 {
        return Err("must not be negative".into());
    } else if is_extended(name) && amount.millis() % 1000 != 0 {
        return Err("must be a whole number".into());
    }
    match name.strip_prefix(HUGE_PAGES).map(str::parse::<Amount>) {
        Some(Ok(page)) if page.millis() > 0 && page.millis() % 1000 == 0 && units(&amount) % units(&page) == 0 => {
            Ok(amount)
        }
        Some(_) => Err("must be a multiple of the page size in the name".into()),
        None => Ok(amount),
    }
}

fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}
