//! A request from a script's call to its answer.

use quotasim_engine::driver::{Details, Port, Submission, Update};
use quotasim_engine::model::Effect;
use quotasim_engine::random::happens;
use quotasim_engine::{Bytes, Cause, RequestResult, Span};

use super::settings::UNSUBSCRIBE;
use super::stores::{Address, Entry, Operation, Write};
use super::{Asked, Call, Ending, Family, Payload, Request, Verb};
use crate::clock;
use crate::host::{Event, Host};
use crate::ids::{Player, Server, Tag};
use crate::value::{Value, View};

/// Of a leg that the engine does not see.
const CALM_LATENCY: Span = Span::from_millis(100);
/// Each full cache is swept at multiples of this size.
const CACHE_SWEEP: usize = 64;

/// What a server's script gets next.
pub(crate) enum Resumption {
    Transform(Server, Tag, Value),
    Answer(Server, Tag, Result<Value, String>),
}

fn checked(call: &Call, payload: Payload, extra: Value) -> Result<Write, String> {
    let value = payload.map_err(|(problem, type_name)| call.unstorable(problem, type_name))?;
    let needs_integer = call.family == Family::Ordered || call.verb == Verb::Increment;
    match value.view() {
        View::Number(number) if needs_integer && number.fract() != 0.0 => {
            Err("103: double is not allowed in data stores.".to_owned())
        }
        View::Number(_) | View::Nil => Ok(()),
        _ if needs_integer => Err("103: Only integers are allowed in this call.".to_owned()),
        _ => Ok(()),
    }?;
    // A message of plain text may use the whole limit.
    let plain = value.view().text().filter(|_| call.verb == Verb::Publish).map(str::len);
    let size = plain.unwrap_or_else(|| value.view().json_size());
    // The server refuses a long message itself. The service refuses a large value.
    if call.verb == Verb::Publish && call.most_bytes.is_some_and(|most| size as u64 > most.0) {
        return Err(call.too_large());
    }
    Ok(Write { size, value, extra })
}

impl Host {
    /// The error is what the script's call raises at once.
    pub(crate) fn request(
        &mut self,
        port: Option<&mut dyn Port>,
        asked: Asked<'_>,
        payload: Payload,
    ) -> Result<Tag, String> {
        let Asked { server, call, line, actor, failed_since, arguments } = asked;
        let call = self.service.call(call).ok_or("This call is not available")?;
        let [store, key] =
            ["store", "key"].map(|name| arguments.view().get(name).text().unwrap_or_default().to_owned());
        let subject =
            Player::named_in(&key).chain(Player::named_in(&store)).find(|player| self.players.contains_key(player));
        let write = checked(&call, payload, arguments.view().get("extra").into());
        self.service.last_tag.0 += 1;
        let tag = self.service.last_tag;
        let mut request = Request {
            tag,
            server,
            call,
            line,
            made: self.now,
            subscribers: self.service.subscribers.get(&key).map_or(0, |servers| servers.len() as u32),
            address: Address { family: call.family, store, key },
            arguments,
            subject,
            actor,
            write: write.clone().ok().filter(|write| !write.value.is_nil()),
            entry: None,
            read_at: None,
            written_at: None,
            trouble: None,
            items: None,
            reply: None,
            update: None,
            is_in_engine: false,
        };
        self.audit.begin_request(
            &request,
            request.key(&self.game.setup.rules.default_scope),
            subject
                .and_then(|player| self.visit(server, player))
                .map(|visit| visit.of_request(failed_since.unwrap_or(tag))),
        );
        if let Err(problem) = write {
            self.record_end(&request, Ending::Invalid);
            return Err(problem);
        }
        let operation = Operation {
            verb: call.verb,
            address: &request.address,
            arguments: request.arguments.view(),
            now: self.now,
        };
        request.items = self.service.stores.batch_size(&operation).map(|items| items as u32);
        match port.zip(self.submission(&request)) {
            Some((port, submission)) => {
                request.is_in_engine = true;
                port.submit(submission).map_err(|error| error.to_string())?;
            }
            None => self.schedule(self.now + CALM_LATENCY, Event::Serve(tag)),
        }
        self.service.requests.insert(tag, request);
        Ok(tag)
    }

    fn submission(&self, request: &Request) -> Option<Submission> {
        let (call, arguments) = (&request.call, request.arguments.view());
        let stored_size = || self.service.stores.read(&request.address, self.now).size;
        let details = Details {
            units: request.items.map(|items| self.game.setup.rules.units(call.name, items)),
            items: request.items,
            subscribers: Some(request.subscribers),
            expires: arguments.get("expires").number().map(Span::from_secs_f64),
            ..Details::default()
        };
        Some(Submission {
            tag: request.tag.0,
            step: if arguments.get("skipsCache").is_true() { call.uncached_step? } else { call.step? },
            server: Some(self.servers.get(&request.server)?.id?),
            store: Some(request.address.store.clone()),
            key: request.key(&self.game.setup.rules.default_scope).to_owned(),
            size: Some(Bytes(request.write.as_ref().map_or_else(stored_size, |write| write.size).max(1) as u64)),
            details: Some(Box::new(details)),
            ..Submission::default()
        })
    }

    /// Goes on with an update whose transform has returned. Returns the error that its call will raise, if any.
    pub(crate) fn finish_update(
        &mut self,
        port: Option<&mut dyn Port>,
        tag: Tag,
        payload: Payload,
        extra: Value,
    ) -> Option<String> {
        let request = self.service.requests.get_mut(&tag)?;
        let write = checked(&request.call, payload, extra);
        request.write = write.clone().ok().filter(|write| !write.value.is_nil());
        request.reply = request.write.is_none().then(|| write.clone().map(|_| Value::default()));
        let after = if request.write.is_some() { CALM_LATENCY } else { Span::ZERO };
        match port.zip(request.update.take()) {
            Some((port, update)) => {
                port.finish_update(update, request.write.as_ref().map(|write| Bytes(write.size as u64)))
            }
            None => self.schedule(self.now + after, Event::Serve(tag)),
        }
        write.err()
    }

    /// A leg has reached its key. Returns false if it is an update's write, and the key has changed since its read.
    pub(crate) fn apply(&mut self, tag: Tag) -> bool {
        let Some(mut request) = self.service.requests.remove(&tag) else { return true };
        let is_applied = self.perform(&mut request);
        self.audit.update_request(&request, None);
        self.service.requests.insert(tag, request);
        is_applied
    }

    fn perform(&mut self, request: &mut Request) -> bool {
        let (now, verb, stores) = (self.now, request.call.verb, &mut self.service.stores);
        let operation = Operation { verb, address: &request.address, arguments: request.arguments.view(), now };
        let (current, write) = (stores.read(&request.address, now), request.write.clone());
        let (new, reply) = match (verb, write) {
            _ if request.call.family == Family::Queue => {
                let value = request.write.clone().unwrap_or_default().value;
                (None, Ok(stores.use_queue(&operation, value)))
            }
            (Verb::Get | Verb::Update, None) => {
                request.reply = (verb == Verb::Get).then(|| Ok(current.reply()));
                (request.entry, request.read_at) = (Some(current), Some(now));
                return true;
            }
            (Verb::Update, Some(_)) if request.entry.as_ref().is_some_and(|read| read.version != current.version) => {
                request.write = None;
                return false;
            }
            (Verb::Set, Some(write)) if !request.call.family.is_data_store() => (
                Some(stores.write(&operation, write)),
                Ok(Value::map([("isNew", View::Boolean(current.value.is_nil()))])),
            ),
            (Verb::Set, Some(write)) => {
                let entry = stores.write(&operation, write);
                let version = Value::map([("version", entry.version_id().as_str().into())]);
                (Some(entry), Ok(version))
            }
            (Verb::Update, Some(write)) => {
                let entry = stores.write(&operation, write);
                (Some(entry.clone()), Ok(entry.reply()))
            }
            (Verb::Increment, Some(delta)) => match (current.value.view(), delta.value.view()) {
                (old @ (View::Nil | View::Number(_)), View::Number(delta_number)) => {
                    let sum = View::Number(old.number().unwrap_or(0.0) + delta_number);
                    let entry = stores.write(&operation, Write { value: sum.into(), size: sum.json_size(), ..delta });
                    (Some(entry.clone()), Ok(entry.reply()))
                }
                _ => (None, Err(request.call.error_text("InvalidValue"))),
            },
            (Verb::Remove, _) => (Some(stores.write(&operation, Write::default())), Ok(current.reply())),
            (Verb::Publish, write) => {
                self.publish(&request.address.key, &write.unwrap_or_default().value);
                (None, Ok(Value::default()))
            }
            _ => {
                request.read_at = Some(now);
                (None, stores.query(&operation))
            }
        };
        request.written_at = new.is_some().then_some(now);
        (request.entry, request.reply) = (new, Some(reply));
        true
    }

    fn publish(&mut self, topic: &str, data: &Value) {
        let sent = View::Number(clock::unix_milliseconds(self.now) / 1000.0);
        let message = Value::map([("Data", data.view()), ("Sent", sent)]);
        for server in self.service.subscribers.get(topic).cloned().unwrap_or_default() {
            let delay = self.game.setup.rules.message_delay.draw(&mut self.rng);
            self.schedule(self.now + delay, Event::Deliver(server, topic.to_owned(), message.clone()));
        }
    }

    pub(crate) fn note_trouble(&mut self, tag: Tag, cause: Cause) {
        if let Some(request) = self.service.requests.get_mut(&tag) {
            request.trouble = Some(cause);
            self.audit.update_request(request, None);
        }
    }

    /// The service will answer a leg with an error. A write may take effect all the same.
    pub(crate) fn fail(&mut self, tag: Tag, cause: Cause, effect: Effect) {
        self.note_trouble(tag, cause);
        if effect == Effect::Write && happens(self.game.setup.rules.failed_writes_applied, &mut self.rng) {
            self.apply(tag);
        }
    }

    /// What a server's cache holds. A workload beside the scripts may have filled it, and then it is the stored value.
    fn cached(&self, request: &Request) -> Entry {
        let own = self.service.caches.get(&request.server).and_then(|cache| cache.get(&request.address));
        let own = own.filter(|(_, until)| self.now < *until).map(|(entry, _)| entry.clone());
        own.unwrap_or_else(|| self.service.stores.read(&request.address, self.now))
    }

    fn remember(&mut self, request: &Request) {
        let Some(entry) = request.entry.clone().filter(|_| request.call.cache_lifetime > Span::ZERO) else { return };
        let (cache, now) = (self.service.caches.entry(request.server).or_default(), self.now);
        let is_new = cache.insert(request.address.clone(), (entry, now + request.call.cache_lifetime)).is_none();
        if is_new && cache.len().is_multiple_of(CACHE_SWEEP) {
            cache.retain(|_, (_, until)| now < *until);
        }
    }

    /// An update's read has been answered. `update` is handed back if no script waits for it any more.
    pub(crate) fn read_for_update(&mut self, tag: Tag, update: Option<Update>) -> Result<Resumption, Option<Update>> {
        let Some(mut request) = self.service.requests.remove(&tag) else { return Err(update) };
        if request.read_at.is_none() {
            (request.entry, request.read_at) = (Some(self.cached(&request)), Some(self.now));
        } else {
            self.remember(&request);
        }
        let resumption =
            Resumption::Transform(request.server, tag, request.entry.as_ref().map(Entry::reply).unwrap_or_default());
        request.update = update;
        self.service.requests.insert(tag, request);
        Ok(resumption)
    }

    /// The engine has met a conflict, or has been told of one, and reads again.
    pub(crate) fn begin_read(&mut self, tag: Tag) {
        self.service.requests.entry(tag).and_modify(|request| request.write = None);
    }

    pub(crate) fn answer(&mut self, tag: Tag, result: RequestResult) -> Option<Resumption> {
        let mut request = self.service.requests.remove(&tag)?;
        let error =
            |id: quotasim_engine::model::ErrorId| Err(request.call.error_text(&self.service.errors[id.index()]));
        let (ending, reply) = match result {
            RequestResult::Cached => {
                let entry = self.cached(&request);
                (request.entry, request.read_at) = (Some(entry.clone()), Some(self.now));
                (Ending::Cached, Ok(entry.reply()))
            }
            RequestResult::Dropped { limit, error: id } => {
                let reply = error(id);
                request.trouble = Some(Cause::Limit(limit));
                (Ending::Dropped, reply)
            }
            RequestResult::Failed(id) => {
                let is_too_large = request.call.most_bytes.is_some_and(|most| request.size() as u64 > most.0);
                let reply = error(id);
                request.trouble = if is_too_large { Some(Cause::TooLarge) } else { request.trouble };
                (Ending::Failed, reply)
            }
            _ => {
                self.remember(&request);
                match request.reply.take().unwrap_or(Ok(Value::default())) {
                    Err(problem) => (Ending::Invalid, Err(problem)),
                    reply if request.call.verb == Verb::Update && request.write.is_none() => (Ending::Cancelled, reply),
                    reply => (Ending::Ok, reply),
                }
            }
        };
        self.record_end(&request, ending);
        (request.call.name != UNSUBSCRIBE).then_some(Resumption::Answer(request.server, tag, reply))
    }

    /// Takes a request's current leg to its end, without the engine.
    pub(crate) fn serve(&mut self, tag: Tag) -> Option<Resumption> {
        let request = self.service.requests.get_mut(&tag)?;
        if request.call.most_bytes.is_some_and(|most| request.size() as u64 > most.0) {
            (request.reply, request.trouble) = (Some(Err(request.call.too_large())), Some(Cause::TooLarge));
        }
        if request.reply.is_none() && !self.apply(tag) {
            self.apply(tag);
        }
        match self.service.requests.get(&tag)?.reply {
            None => self.read_for_update(tag, None).ok(),
            Some(_) => self.answer(tag, RequestResult::Ok),
        }
    }

    /// The run has ended, so the requests that the engine has not answered go on without it.
    pub(crate) fn take_over_requests(&mut self) {
        let in_engine = self.service.requests.values().filter(|request| request.is_in_engine);
        for tag in in_engine.map(|request| request.tag).collect::<Vec<_>>() {
            self.schedule(self.now + CALM_LATENCY, Event::Serve(tag));
        }
    }

    /// What a server has asked for and has not taken effect is lost with it.
    pub(crate) fn cut_off_requests(&mut self, server: Server) {
        let own: Vec<_> = self.service.requests.extract_if(.., |_, request| request.server == server).collect();
        own.iter().for_each(|(_, request)| self.record_end(request, Ending::CutOff));
        self.service.caches.remove(&server);
        self.service.subscribers.retain(|_, servers| {
            servers.remove(&server);
            !servers.is_empty()
        });
    }

    fn record_end(&mut self, request: &Request, ending: Ending) {
        self.audit.update_request(request, Some((ending, self.now)));
        if let Some((observations, server)) = self.observations.as_mut().zip(self.servers.get(&request.server)) {
            observations.add_request(
                request,
                request.key(&self.game.setup.rules.default_scope),
                ending,
                server,
                self.now,
            );
        }
        if self.service.is_counting(request.made) && request.call.name != UNSUBSCRIBE {
            let calls =
                self.findings.outcome.calls.entry((request.line.clone(), request.call.name.to_owned())).or_default();
            calls.requests += 1;
            calls.dropped += u64::from(ending == Ending::Dropped);
            calls.failed += u64::from(matches!(ending, Ending::Failed | Ending::Invalid));
            calls.cut_off += u64::from(ending == Ending::CutOff);
            calls.largest = calls.largest.max(Bytes(request.size() as u64));
            calls.slowest = calls.slowest.max(self.now - request.made);
        }
    }
}
