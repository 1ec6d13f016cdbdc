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
use drover_rancher::Error;
pub use list::cluster_list;
pub use review::{describe, review};
pub use work::Work;

use crate::ui::*;

pub fn failure(error: &Error) -> View {
    banner("error", format!("{}.", sentence(error.to_string().trim_end_matches('.'))))
}
