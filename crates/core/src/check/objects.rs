//! Adding up the resources that pods ask for.

use compact_str::CompactString;
use drover_model::{kubernetes::Amount, tree::Node};

/// Resources by name, in thousandths.
#[derive(Clone, Default)]
pub(super) struct Amounts(pub Vec<(CompactString, i128)>);

impl Amounts {
    pub fn of(quantities: &Node) -> Self {
        let read =
            |(name, text): &(CompactString, Node)| Some((name.clone(), text.as_str().parse::<Amount>().ok()?.millis()));
        Self(quantities.entries().iter().filter_map(read).collect())
    }

    /// What a container requests. The API server copies a limit that has no request.
    pub fn requested(resources: &Node) -> Self {
        let mut requests = Self::of(resources.field("limits"));
        requests.merge(&Self::of(resources.field("requests")), |_, request| request);
        requests
    }

    /// What the scheduler counts for a pod: the most that it needs at any moment of its start, and its overhead.
    pub fn of_pod(spec: &Node) -> Self {
        let sum = |a, b| a + b;
        let (mut running, mut starting) = (Self::default(), Self::default());
        for container in spec.list("initContainers") {
            let mut own = Self::requested(container.field("resources"));
            own.merge(&running, sum);
            starting.merge(&own, i128::max);
            if container.string("restartPolicy") == "Always" {
                running = own;
            }
        }
        spec.list("containers").iter().for_each(|own| running.merge(&Self::requested(own.field("resources")), sum));
        running.merge(&starting, i128::max);
        running.merge(&Self::of(spec.at("resources.requests")), |_, whole| whole);
        running.merge(&Self::of(spec.field("overhead")), sum);
        running.0.shrink_to_fit();
        running
    }

    pub fn get(&self, name: &str) -> Option<i128> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, amount)| *amount)
    }

    fn merge(&mut self, other: &Self, combine: fn(i128, i128) -> i128) {
        for (name, amount) in &other.0 {
            match self.0.iter_mut().find(|(own, _)| own == name) {
                Some((_, own)) => *own = combine(*own, *amount),
                None => self.0.push((name.clone(), *amount)),
            }
        }
    }
}
