//! The pages that talk to a Rancher.

mod cloud;
mod cluster;
mod conflict;
mod connection;
mod editor;
mod list;
mod progress;
mod review;
mod work;

pub use cloud::{cloud_picker, release_picker};
pub use cluster::cluster_page;
pub use connection::{Connection, Link, connect_page};
use drover_ops::Error;
pub use list::cluster_list;
pub use review::{Saving, describe, not_checked, review, risk_consent};
pub use work::Work;

use crate::ui::*;

pub fn failure(error: &Error) -> View {
    banner("error", full_sentence(&error.to_string()))
}
