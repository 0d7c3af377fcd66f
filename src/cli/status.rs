//! Exit statuses.

pub const SUCCESS: u8 = 0;
pub const FAILURE: u8 = 1;
pub const BAD_INPUT: u8 = 2;
/// `EX_TEMPFAIL` of `sysexits.h`.
pub const RESUMABLE: u8 = 75;
