//! Tests of the test bed itself.

mod control_plane;
