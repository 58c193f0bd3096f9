//! The calls that read or change a server's own state at once: budgets, rate limits and subscriptions.

use quotasim_engine::Amount;
use quotasim_engine::driver::{Port, Submission};

use super::Asked;
use super::calls::call_of_request_type;
use crate::host::Host;
use crate::ids::Server;
use crate::value::Value;

/// What a script is told where no limit applies.
const AMPLE_BUDGET: u64 = 1000;

impl Host {
    pub(crate) fn budget(&self, port: Option<&mut dyn Port>, server: Server, kind: &str) -> u64 {
        let in_engine = || {
            let step = self.service.call(call_of_request_type(kind))?.step?;
            let server = Some(self.servers.get(&server)?.id?);
            port?.budget(Submission { step, server, ..Submission::default() }).ok()?
        };
        in_engine().unwrap_or(AMPLE_BUDGET)
    }

    pub(crate) fn set_rate_limit(
        &mut self,
        port: Option<&mut dyn Port>,
        server: Server,
        kind: &str,
        base: f64,
        per_player: f64,
    ) -> Result<(), String> {
        let setter = self
            .game
            .setup
            .rules
            .setter
            .as_ref()
            .ok_or("SetRateLimitForRequestType is not available on this platform")?;
        let call = self.service.call(call_of_request_type(kind)).filter(|_| kind != "UpdateAsync");
        let limit =
            call.and_then(|call| call.budget).ok_or_else(|| format!("The rate limit of {kind} cannot be set"))?;
        if !setter.base.contains(&base) || !setter.per_user.contains(&per_player) {
            return Err(format!("The rate limit of {kind} is out of range"));
        }
        self.service.pending_quotas.push((server, limit, Amount::from_f64(base), Amount::from_f64(per_player)));
        port.into_iter().for_each(|port| self.send_quotas(port));
        Ok(())
    }

    pub(crate) fn send_quotas(&mut self, port: &mut dyn Port) {
        for (server, limit, base, per_player) in self.service.pending_quotas.drain(..) {
            if let Some(id) = self.servers.get(&server).and_then(|record| record.id) {
                port.set_quota(id, limit, base, per_player);
            }
        }
    }

    pub(crate) fn set_subscription(
        &mut self,
        port: Option<&mut dyn Port>,
        server: Server,
        topic: String,
        is_subscribed: bool,
    ) {
        let servers = self.service.subscribers.entry(topic.clone()).or_default();
        if is_subscribed {
            servers.insert(server);
            return;
        }
        servers.remove(&server);
        if servers.is_empty() {
            self.service.subscribers.remove(&topic);
        }
        let arguments = Value::map([("key", topic.as_str().into())]);
        let asked =
            Asked { server, call: UNSUBSCRIBE, line: String::new(), actor: None, failed_since: None, arguments };
        // No script waits for this request, and it has no value that could be refused.
        let _ = self.request(port, asked, Ok(Value::default()));
    }
}

pub(super) const UNSUBSCRIBE: &str = "Unsubscribe";
