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

pub use cloud::{CloudPicker, ReleasePicker};
pub use cluster::ClusterPage;
pub use connection::{Connection, Link, connect_page};
use drover_rancher::Error;
use leptos::prelude::*;
pub use list::ClusterList;
pub use review::Review;
pub use work::Work;

use crate::ui::*;

pub fn failure(error: &Error) -> AnyView {
    banner("error", format!("{}.", sentence(error.to_string().trim_end_matches('.'))))
}
