//! A game's own scripts, and the audit of what they save.

use quotasim_engine::{Share, Span, Varying};

use crate::syntax::read::{Many, Name, section};

section!(GameSpec {
    /// A Rojo project, a .rbxl or .rbxlx place, or one script.
    project: Name,
    /// The scripts to start, as in ServerScriptService.Data. Default: every enabled server script.
    run: Many<Name>,
    /// What each player does: a Luau file that returns function(player, sim), or that function itself.
    play: Name,
});

section!(AuditSpec {
    /// A path from the player, as in leaderstats.Coins; or a Luau function(player), or a file that returns one.
    value: Name,
    /// Whether a player may come back to more than it left with. Default false.
    grows: bool,
    /// Whether the total over all players must stay the same, as for items that are only traded. Default false.
    conserved: bool,
    /// Only purchases change the value, each by this much, and each must be granted exactly once.
    per_purchase: f64,
});

section!(ScriptsSpec {
    /// The share of failed writes that take effect all the same.
    failed_writes_applied: Share,
    /// From publishing a message until a subscriber gets it.
    message_delay: Varying<Span>,
    /// The share of granted receipts that are offered again.
    receipts_repeated: Share,
});
