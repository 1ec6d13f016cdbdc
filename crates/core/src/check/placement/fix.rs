//! The smallest change of settings that gets a pod a node.

use drover_model::{
    file::Settings,
    server::effective::{self, OS_LABEL, REQUIRED},
    tree::{Node, Path},
    version::Version,
};

use super::{Group, Obstacle, PodRequirements, Trial, filter, requirements::toleration_of};
use crate::check::{Fix, machine::Machine};

/// Taints that say a node is unwell, on its way in or out, or no ordinary node. Tolerating them helps nobody.
const NEVER_TOLERATED: [&str; 9] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node.cluster.x-k8s.io/",
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/",
    "eks.amazonaws.com/compute-type",
    "virtual-kubelet.io/",
    "aws-node-termination-handler/",
    "cloud.google.com/impending-node-termination",
];
/// The words by which any other tool's taint says so.
const SIGNS_OF_ILLNESS: [&str; 6] = ["not-ready", "unschedulable", "reboot", "drain", "unhealthy", "terminat"];
const MEBIBYTE: i128 = 1000 << 20;

/// The nodes that are cheapest to open among those that `allows` takes, and the settings that open them.
/// A pod that no setting reaches has none, so only its taints count.
pub fn smallest<'a, 'b>(
    trial: &'b Trial<'a>,
    version: &Version,
    allows: &dyn Fn(&Group<'_>, &Machine) -> bool,
) -> Option<(&'b Group<'a>, &'a Machine, Option<Fix>)> {
    let requirements = &trial.requirements;
    let mut best = None;
    for group in &trial.groups {
        let Some(cost) = group.obstacles.iter().map(|obstacle| cost(requirements, obstacle)).sum::<Option<u32>>()
        else {
            continue;
        };
        let usable = || group.machines.iter().copied().filter(|own| !own.is_windows && allows(group, own));
        let spot = usable().filter(|own| own.is_spot).count();
        let lacking =
            || group.obstacles.iter().filter_map(|own| if let Obstacle::Room(name) = own { Some(name) } else { None });
        for machine in usable().filter(|own| lacking().all(|name| lowered(requirements, own, name).is_some())) {
            let room = lacking().next().map_or(0, |name| filter::free(requirements, machine, name));
            let rank = (cost, spot > 0, usize::MAX - group.machines.len(), -room);
            if best.as_ref().is_none_or(|(known, _, _)| rank < *known) {
                best = Some((rank, group, machine));
            }
        }
    }
    let (_, group, machine) = best?;
    Some((group, machine, requirements.is_customizable.then(|| fix(requirements, version, machine, &group.obstacles))))
}

/// The affinity with Rancher's rule against Windows nodes put back into each of its terms.
pub fn keep_off_windows(requirements: &PodRequirements) -> Fix {
    let mut rule = Node::of_texts(&[("key", OS_LABEL), ("operator", "NotIn")]);
    rule.set(&Path::of(&["values"]), Node::List(vec![Node::text("windows")]));
    let (mut affinity, terms) =
        (requirements.affinity.clone(), Path::of(&["nodeAffinity", REQUIRED, "nodeSelectorTerms"]));
    for index in 0..affinity.get(&terms).items().len().max(1) {
        affinity.set(&terms.index(index).key("matchExpressions").index(usize::MAX), rule.clone());
    }
    Fix::default().with(&["clusterAgent", "overrideAffinity"], affinity)
}

/// Adding a toleration costs less than taking back what the user asked for. `None` is for what no setting fixes.
fn cost(requirements: &PodRequirements, obstacle: &Obstacle<'_>) -> Option<u32> {
    match obstacle {
        Obstacle::Taint(taint) => match taint.string("key") {
            key if SIGNS_OF_ILLNESS.iter().any(|word| key.contains(word))
                || NEVER_TOLERATED.iter().any(|known| key.starts_with(known)) =>
            {
                None
            }
            key if key.starts_with("node-role.kubernetes.io/") || key.contains("gpu") => Some(3),
            _ => Some(2),
        },
        _ if !requirements.is_customizable => None,
        Obstacle::Room(_) => Some(7),
        Obstacle::NodeAffinity | Obstacle::PodAffinity | Obstacle::PodAntiAffinity => Some(8),
        _ => None,
    }
}

/// The largest request that fits, with its unit, if there is room to speak of.
fn lowered(requirements: &PodRequirements, machine: &Machine, resource: &str) -> Option<(i64, &'static str)> {
    let free = filter::free(requirements, machine, resource) / requirements.containers;
    let (amount, unit) = match resource {
        "cpu" => (free, "m"),
        "memory" | "ephemeral-storage" => (free / MEBIBYTE, "Mi"),
        _ => return None,
    };
    (amount > 0).then_some((amount as i64, unit))
}

fn fix(requirements: &PodRequirements, version: &Version, machine: &Machine, obstacles: &[Obstacle<'_>]) -> Fix {
    let Some(agent) = requirements.component.agent() else { return Fix::default() };
    let mut tolerations = requirements.own.list("appendTolerations").to_vec();
    let (mut affinity, mut resources) =
        (requirements.affinity.clone(), requirements.own.field("overrideResourceRequirements").clone());
    let default = Node::of(&effective::default_affinity(agent, version, &Settings::default()));
    let mut fix = Fix::default();
    for obstacle in obstacles {
        let (key, value) = match obstacle {
            Obstacle::Taint(taint) => {
                tolerations.push(toleration_of(taint));
                ("appendTolerations", Node::List(tolerations.clone()))
            }
            Obstacle::Room(resource) => {
                let (amount, unit) = lowered(requirements, machine, resource).unwrap_or_default();
                resources.set(&Path::of(&["requests", resource]), Node::text(&format!("{amount}{unit}")));
                ("overrideResourceRequirements", resources.clone())
            }
            _ => {
                let kind = match obstacle {
                    Obstacle::PodAffinity => "podAffinity",
                    Obstacle::PodAntiAffinity => "podAntiAffinity",
                    _ => "nodeAffinity",
                };
                let path = Path::of(&[kind, REQUIRED]);
                match default.get(&path) {
                    Node::Null => affinity.remove(&path, &|_| false),
                    rule => affinity.set(&path, rule.clone()),
                }
                ("overrideAffinity", affinity.clone())
            }
        };
        fix = fix.with(&[agent.key(), key], value);
    }
    fix
}
