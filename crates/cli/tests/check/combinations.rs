//! Seeded combinations of nodes, other pods and agent settings. Every name and topology holds the seed, so that many
//! combinations can share one cluster.

use std::cell::RefCell;

use drover_model::file::Agent;
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub struct Combination {
    pub name: String,
    pub agent: Agent,
    pub version: &'static str,
    pub settings: Value,
    pub nodes: Vec<Value>,
    pub pods: Vec<Value>,
}

struct Dice {
    random: RefCell<TestRng>,
    name: String,
}

pub fn combination(seed: u64) -> Combination {
    let bytes: Vec<u8> = (1..=4).flat_map(|part| (seed * 4 + part).to_le_bytes()).collect();
    let dice = Dice { random: TestRng::from_seed(RngAlgorithm::ChaCha, &bytes).into(), name: format!("s{seed}") };
    let agent = dice.pick(&Agent::ALL);
    let version = if agent == Agent::Webhook { "v2.15.0" } else { dice.pick(&["v2.11.3", "v2.13.8", "v2.15.0"]) };
    let nodes: Vec<Value> = (0..dice.pick(&[1, 2, 2, 3, 4])).map(|number| dice.node(number)).collect();
    let pods = (0..dice.pick(&[0, 1, 2, 4])).map(|number| dice.pod(number, nodes.len(), agent)).collect();
    Combination { settings: dice.settings(), name: dice.name, agent, version, nodes, pods }
}

impl Dice {
    fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.random.borrow_mut().next_u32() as usize % choices.len()].clone()
    }

    fn one_in(&self, times: u32) -> bool {
        self.random.borrow_mut().next_u32().is_multiple_of(times)
    }

    fn some(&self, counts: &[usize], make: fn(&Self) -> Value) -> Vec<Value> {
        let mut made: Vec<Value> = Vec::new();
        for _ in 0..self.pick(counts) {
            let item = make(self);
            if !made.iter().any(|other| other["key"] == item["key"] && item["key"].is_string()) {
                made.push(item);
            }
        }
        made
    }

    fn taint(&self) -> Value {
        let (key, value) = self.pick(&[
            ("dedicated", "platform"),
            ("dedicated", "batch"),
            ("CriticalAddonsOnly", ""),
            ("cattle.io/os", "linux"),
            ("node-role.kubernetes.io/control-plane", ""),
            ("node-role.kubernetes.io/master", ""),
            ("node.kubernetes.io/not-ready", ""),
            ("node.kubernetes.io/unschedulable", ""),
        ]);
        json!({"key": key, "value": value, "effect": self.pick(&["NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"])})
    }

    fn toleration(&self) -> Value {
        let mut toleration = self.taint();
        if self.one_in(2) {
            toleration = json!({"key": toleration["key"], "operator": "Exists", "effect": toleration["effect"]});
        }
        if self.one_in(2) {
            toleration.as_object_mut().unwrap().remove("effect");
        }
        toleration
    }

    fn node(&self, number: usize) -> Value {
        let (name, os) = (format!("{}-{number}", self.name), if self.one_in(8) { "windows" } else { "linux" });
        let mut labels = json!({"seed": self.name, "kubernetes.io/hostname": name, "kubernetes.io/os": os, "beta.kubernetes.io/os": os});
        for (key, values) in [("pool", ["a", "b"]), ("size", ["2", "8"])] {
            if !self.one_in(3) {
                labels[key] = self.pick(&values).into();
            }
        }
        if !self.one_in(4) {
            labels["zone"] = format!("{}-{}", self.name, self.pick(&["x", "y"])).into();
        }
        let room = json!({"cpu": self.pick(&["1", "1930m", "4"]), "memory": self.pick(&["1Gi", "3977916Ki"]), "pods": self.pick(&["1", "2", "110", "110"])});
        let spec = json!({"taints": self.some(&[0, 0, 1, 1, 2], Self::taint), "unschedulable": self.one_in(8)});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": spec, "status": {"allocatable": room, "capacity": room}})
    }

    fn resources(&self) -> Value {
        let amounts = json!({"cpu": self.pick(&["0", "100m", "500m", "1", "2"]), "memory": self.pick(&["64Mi", "512Mi", "1Gi", "2G"])});
        json!({self.pick(&["requests", "requests", "limits"]): amounts})
    }

    fn term(&self, selector: Value) -> Value {
        let mut term =
            json!({"labelSelector": selector, "topologyKey": self.pick(&["zone", "kubernetes.io/hostname"])});
        match self.pick(&[0, 1, 2, 3]) {
            0 => term["namespaces"] = json!(["default", "cattle-system"]),
            1 => term["namespaceSelector"] = json!({"matchLabels": {"kubernetes.io/metadata.name": "default"}}),
            2 => term["namespaceSelector"] = json!({}),
            _ => {}
        }
        term
    }

    fn pod(&self, number: usize, nodes: usize, agent: Agent) -> Value {
        let node = format!("{}-{}", self.name, self.pick(&(0..nodes).collect::<Vec<_>>()));
        let mut spec =
            json!({"nodeName": node, "containers": [{"name": "main", "image": "a", "resources": self.resources()}]});
        for name in ["first", "second"].into_iter().take(self.pick(&[0, 0, 1, 2])) {
            let policy = self.one_in(2).then_some("Always");
            let container = json!({"name": name, "image": "a", "resources": self.resources(), "restartPolicy": policy});
            spec["initContainers"] =
                spec["initContainers"].as_array().into_iter().flatten().cloned().chain([container]).collect();
        }
        if self.one_in(6) {
            let app = drover_core::check::Component::ALL[agent as usize].name();
            spec["affinity"] =
                json!({"podAntiAffinity": {REQUIRED: [self.term(json!({"matchLabels": {"app": app}}))]}});
        }
        let labels = json!({"team": format!("{}-{}", self.name, self.pick(&["a", "b"]))});
        let metadata = json!({"name": format!("{}-other-{number}", self.name), "namespace": self.pick(&["default", "cattle-system"]), "labels": labels});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    }

    fn requirement(&self) -> Value {
        match self.pick(&["In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]) {
            operator @ ("In" | "NotIn") => {
                json!({"key": "pool", "operator": operator, "values": [self.pick(&["a", "b"])]})
            }
            operator @ ("Gt" | "Lt") => {
                json!({"key": "size", "operator": operator, "values": [self.pick(&["2", "4", "10"])]})
            }
            operator => json!({"key": self.pick(&["pool", "zone"]), "operator": operator}),
        }
    }

    fn node_term(&self) -> Value {
        if self.one_in(6) {
            let rule = json!({"key": "metadata.name", "operator": self.pick(&["In", "NotIn"]), "values": [format!("{}-0", self.name)]});
            return json!({"matchFields": [rule]});
        }
        json!({"matchExpressions": self.some(&[1, 1, 2], Self::requirement)})
    }

    fn settings(&self) -> Value {
        let mut settings = json!({"appendTolerations": self.some(&[0, 1, 2, 3], Self::toleration)});
        if self.one_in(2) {
            settings["overrideResourceRequirements"] = self.resources();
        }
        if self.one_in(3) {
            settings["overrideAffinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"] =
                self.some(&[1, 2], Self::node_term).into();
        }
        for kind in ["podAffinity", "podAntiAffinity"] {
            if self.one_in(6) {
                let selector = json!({"matchExpressions": [{"key": "team", "operator": "In", "values": [format!("{}-a", self.name)]}]});
                settings["overrideAffinity"][kind][REQUIRED] = json!([self.term(selector)]);
            }
        }
        settings
    }
}
