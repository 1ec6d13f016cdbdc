//! Agent deployment customization, under Rancher's own field names.

use super::{Affinity, ResourceRequirements, Toleration, file_struct};
use crate::{
    kubernetes::Amount,
    version::{Capability, Version},
};

/// One of the workloads that Rancher runs in a cluster and lets users customize.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Agent {
    /// `cattle-cluster-agent`, which holds the tunnel to Rancher.
    Cluster,
    /// `fleet-agent`, which deploys what Fleet assigns to the cluster.
    Fleet,
    /// `rancher-webhook`.
    Webhook,
}

impl Agent {
    /// Every agent.
    pub const ALL: [Self; 3] = [Self::Cluster, Self::Fleet, Self::Webhook];

    /// The one that has this key in the cluster file.
    pub fn with_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.key() == key)
    }

    /// The agent's key in the cluster file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Cluster => "clusterAgent",
            Self::Fleet => "fleetAgent",
            Self::Webhook => "webhook",
        }
    }

    /// The agent's field in the `spec` of Rancher's cluster objects.
    pub fn rancher_field(self) -> String {
        format!("{}DeploymentCustomization", self.key())
    }

    /// The agent's name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Cluster => "Cluster agent",
            Self::Fleet => "Fleet agent",
            Self::Webhook => "Webhook",
        }
    }

    /// Whether `version` lets users customize this agent.
    pub fn is_customizable(self, version: &Version) -> bool {
        self != Self::Webhook || version.has(Capability::WebhookCustomization)
    }

    /// What a release needs for this agent to take `schedulingCustomization`. The webhook never takes it.
    pub fn scheduling(self) -> Option<Capability> {
        match self {
            Self::Cluster => Some(Capability::ClusterAgentScheduling),
            Self::Fleet => Some(Capability::FleetAgentScheduling),
            Self::Webhook => None,
        }
    }
}

file_struct! {
    "camelCase"
    /// Where an agent runs and what it may use.
    pub struct Customization {
        /// Tolerations in addition to Rancher's own.
        pub append_tolerations: Option<Vec<Toleration>>,
        /// Replaces the whole default affinity, the rule against Windows nodes included. `{}` means no affinity.
        pub override_affinity: Option<Affinity>,
        /// Resource requests and limits. By default there are none.
        pub override_resource_requirements: Option<ResourceRequirements>,
        /// Not for the webhook. The cluster agent has it from Rancher 2.11, and the Fleet agent from 2.14.
        pub scheduling_customization: Option<Scheduling>,
        /// Webhook only: how many pods to run.
        pub replica_count: Option<i32>,
        /// Webhook only: its disruption budget.
        pub pod_disruption_budget: Option<DisruptionBudget>,
    }
}

impl Customization {
    /// Spells valid settings as Rancher stores them, so that a later comparison finds no difference.
    pub(crate) fn normalize(&mut self) {
        for toleration in self.append_tolerations.iter_mut().flatten() {
            for field in [&mut toleration.key, &mut toleration.operator, &mut toleration.value, &mut toleration.effect]
            {
                field.take_if(|text| text.is_empty());
            }
        }
        if let Some(requirements) = &mut self.override_resource_requirements {
            for (_, quantity) in requirements.requests.iter_mut().chain(&mut requirements.limits).flatten() {
                if let Ok(amount) = quantity.0.parse::<Amount>() {
                    quantity.0 = amount.to_string();
                }
            }
        }
        self.scheduling_customization.take_if(|scheduling| *scheduling == Scheduling::default());
    }

    /// The appended tolerations.
    pub fn tolerations(&self) -> &[Toleration] {
        self.append_tolerations.as_deref().unwrap_or_default()
    }
}

file_struct! {
    "camelCase"
    /// Priority and disruption budget. Rancher's feature `cluster-agent-scheduling-customization` must be on.
    pub struct Scheduling {
        /// A priority class that Rancher creates for the agent.
        pub priority_class: Option<PriorityClass>,
        /// A disruption budget that Rancher creates for the agent.
        pub pod_disruption_budget: Option<DisruptionBudget>,
    }
}

file_struct! {
    "camelCase"
    /// A priority class.
    pub struct PriorityClass {
        /// The priority, from -1000000000 to 1000000000.
        pub value: i64,
        /// `PreemptLowerPriority` or `Never`.
        pub preemption_policy: Option<String>,
    }
}

file_struct! {
    "camelCase"
    /// A disruption budget. Exactly one of its values is other than zero.
    pub struct DisruptionBudget {
        /// How many pods must stay up: a whole number or a percentage.
        #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "integer"])))]
        pub min_available: String,
        /// How many pods may be down: a whole number or a percentage.
        #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "integer"])))]
        pub max_unavailable: String,
    }
}

impl DisruptionBudget {
    /// Whether Rancher counts one of the two values as unset.
    pub fn is_unset(value: &str) -> bool {
        matches!(value, "" | "0")
    }
}
