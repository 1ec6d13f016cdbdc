//! A cluster as Rancher has it: up to three objects, and the settings that they amount to.

pub mod places;

mod kind;
mod objects;
mod observed;

pub use kind::{ClusterKind, registered_powers};
pub use objects::{
    Condition, Conditions, FleetCluster, Lookup, Malformed, ManagementCluster, ManagementStatus, Metadata,
    ProvisioningCluster,
};
pub use observed::{Object, Observed};
