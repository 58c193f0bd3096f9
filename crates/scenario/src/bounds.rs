//! Upper bounds on a scenario. Each is far above real use, and is checked before memory is allocated.

use quotasim_engine::{Bytes, Span};

const DAY: u64 = 86_400;

pub const FILE_BYTES: usize = 1 << 20;
/// Levels of lists and maps inside each other.
pub const NESTING: usize = 32;
/// Values in a file, after aliases and variables are expanded.
pub const VALUES: usize = 200_000;
/// Characters in a name or a value.
pub const TEXT: usize = 4_096;
/// Platform files that extend each other, and workloads that call each other.
pub const CHAIN: usize = 8;
/// Concurrent users; and likewise homes, their users, devices, servers and clients.
pub const PEOPLE: u64 = 50_000_000;
/// Places, groups of users, teams, kinds of home, device types, projects, libraries or queues.
pub const KINDS: usize = 255;
/// Workloads; and likewise calls, limits, pacers, stores, events, groups of clients and variables.
pub const ENTRIES: usize = 4_096;
/// Workloads times limits and pacers, as a run counts for each pair.
pub const PAIRS: usize = 1_000_000;
/// Steps in a workload, with every page of a list.
pub const STEPS: usize = 10_000;
/// Parallel requests of one step, which all take their memory at once.
pub const PARALLEL: u32 = 1_000;
/// Attempts with no wait between them, during which time may stand still.
pub const ATTEMPTS_WITHOUT_WAIT: u32 = 100_000;
pub const ALL_STEPS: usize = 100_000;
/// Workloads that others wait for with `after`.
pub const AWAITED: usize = 16;
/// The length of a run.
pub const DURATION: Span = Span::from_secs(366 * DAY);
/// Any other duration.
pub const SPAN: Span = Span::from_secs(36_600 * DAY);
/// The size of a request.
pub const SIZE: Bytes = Bytes(1 << 30);
/// Any other size, and a whole number that is calculated with, so that it can be written out and read again.
pub const WHOLE: f64 = 1e18;
/// Any count.
pub const COUNT: u32 = 1_000_000_000;
/// A limit's allowance, in requests or bytes.
pub const ALLOWANCE: f64 = 1e12;
/// Requests that one firing of a workload starts, over all of its owners.
pub const BURST: f64 = 1e8;
/// Requests, joins and teleports in a run, as estimated before it and without retries.
pub const REQUESTS: f64 = 1e11;
/// Requests in all the replications of a run or a sweep together.
pub const ALL_REQUESTS: f64 = 1e13;
pub const REPLICATIONS: u32 = 10_000;
pub const SWEEP_POINTS: usize = 100_000;
