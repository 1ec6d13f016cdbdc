//! Each export, applied with its real tool to real API servers behind the stand-in for Rancher.

mod bed;
mod clean_up;
mod command;
mod gitops;
mod helm;
mod job;
mod recovery;
mod repair;
mod terraform;
