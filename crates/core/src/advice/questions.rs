//! The questions, in the user's terms. The page and the CLI both ask from this table.

use std::collections::BTreeMap;

use drover_model::file::Cloud;

/// One question.
#[derive(Debug)]
pub struct Question {
    /// Its name, which is also the CLI's flag.
    pub id: &'static str,
    /// What is asked.
    pub prompt: &'static str,
    /// The possible answers.
    pub choices: &'static [Choice],
    /// The answer that holds where nobody can be asked, if one is safe to assume.
    pub default: Option<&'static str>,
    /// Whether it can still change the advice, given the answers before it.
    matters: fn(&Answers) -> bool,
}

/// One possible answer.
#[derive(Debug)]
pub struct Choice {
    /// Its name, which is also the flag's value.
    pub id: &'static str,
    /// The answer.
    pub label: &'static str,
    /// What it covers; may be empty.
    pub detail: &'static str,
}

const fn choice(id: &'static str, label: &'static str, detail: &'static str) -> Choice {
    Choice { id, label, detail }
}

/// Every question, in the order of asking.
pub static QUESTIONS: [Question; 7] = [
    Question {
        id: "exists",
        prompt: "Does the cluster exist?",
        choices: &[
            choice("yes", "Yes, it is running", "kubectl can talk to it"),
            choice("machines", "Only its machines", "Servers with no Kubernetes yet"),
            choice("no", "Not yet", "Nothing has been created"),
        ],
        default: None,
        matters: |_| true,
    },
    Question {
        id: "platform",
        prompt: "What should it run on?",
        choices: &[
            choice("managed", "A cloud's Kubernetes service", "EKS, AKS or GKE"),
            choice("machines", "Virtual machines", "EC2, Azure, vSphere, Harvester and others"),
        ],
        default: None,
        matters: |answers| answers.get("exists") == "no",
    },
    Question {
        id: "distribution",
        prompt: "What runs it?",
        choices: &[
            choice("eks", "Amazon EKS", ""),
            choice("aks", "Azure AKS", ""),
            choice("gke", "Google GKE", ""),
            choice("ack", "Alibaba ACK", ""),
            choice("rke2", "RKE2", ""),
            choice("k3s", "K3s", ""),
            choice("other", "Something else", ""),
        ],
        default: None,
        matters: |answers| answers.get("exists") == "yes",
    },
    Question {
        id: "owner",
        prompt: "Does a tool own it?",
        choices: &[
            choice("none", "No", "Made by hand, by a script or in a console"),
            choice("terraform", "Terraform", "Or OpenTofu, Pulumi, Crossplane"),
            choice("capi", "Cluster API", "It has a Cluster object"),
        ],
        default: None,
        matters: |answers| answers.get("exists") == "yes",
    },
    Question {
        id: "upgrades",
        prompt: "Who should upgrade it and change its nodes?",
        choices: &[
            choice("current", "Whoever does today", "Rancher gives access and runs workloads"),
            choice("rancher", "Rancher", "As far as it can for this distribution"),
        ],
        default: None,
        matters: |answers| answers.get("owner") == "none" && (answers.cloud().is_some() || answers.is_rke2_or_k3s()),
    },
    Question {
        id: "day2",
        prompt: "Should Rancher also take etcd snapshots and rotate encryption keys?",
        choices: &[
            choice("no", "No, keep that as it is", "Rancher puts nothing on the nodes"),
            choice("yes", "Yes, with its system agent", "On every node; needs Rancher 2.15"),
        ],
        default: Some("no"),
        // The system agent is installed by the upgrade controller, which comes with Rancher's upgrades.
        matters: |answers| answers.is_rke2_or_k3s() && answers.get("upgrades") == "rancher",
    },
    Question {
        id: "reachable",
        prompt: "Can Rancher reach the cluster's API?",
        choices: &[
            choice("yes", "Yes", "It is public, or on Rancher's network"),
            choice("no", "No, or not sure", "It is private, or behind a firewall"),
        ],
        default: None,
        matters: |answers| {
            answers.get("owner") == "none" && answers.cloud().is_some() && answers.get("upgrades") == "rancher"
        },
    },
];

/// The answers so far, by question.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Answers(BTreeMap<String, String>);

impl Answers {
    /// The answer to a question; empty if there is none.
    pub fn get(&self, question: &str) -> &str {
        self.0.get(question).map_or("", String::as_str)
    }

    /// Answers a question.
    pub fn set(&mut self, question: &str, choice: &str) {
        self.0.insert(question.into(), choice.into());
    }

    /// The questions that matter, up to and including the first unanswered one.
    pub fn asked(&self) -> Vec<&'static Question> {
        let relevant = self.relevant();
        let mut asked: Vec<_> = QUESTIONS.iter().filter(|question| (question.matters)(&relevant)).collect();
        asked.truncate(
            asked.iter().position(|question| self.get(question.id).is_empty()).map_or(usize::MAX, |open| open + 1),
        );
        asked
    }

    /// The first question that matters and has no answer.
    pub fn next_question(&self) -> Option<&'static Question> {
        self.asked().pop().filter(|question| self.get(question.id).is_empty())
    }

    /// Only the answers to the questions that matter, since a changed answer can make later ones stale.
    pub(super) fn relevant(&self) -> Self {
        let mut kept = Self::default();
        for question in &QUESTIONS {
            if (question.matters)(&kept) && !self.get(question.id).is_empty() {
                kept.set(question.id, self.get(question.id));
            }
        }
        kept
    }

    pub(super) fn cloud(&self) -> Option<Cloud> {
        Cloud::ALL.into_iter().find(|cloud| cloud.key() == self.get("distribution"))
    }

    /// Whether the cluster runs a distribution that Rancher can upgrade once imported.
    pub fn is_rke2_or_k3s(&self) -> bool {
        matches!(self.get("distribution"), "rke2" | "k3s")
    }
}
