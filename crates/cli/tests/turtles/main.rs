//! `drover turtles` against the test bed, which plays Rancher's apps, Turtles and Cluster API.

mod bed;
mod caapf;
mod clusters;
mod install;
mod offline;
mod retries;
#[path = "../support/run.rs"]
mod run;
