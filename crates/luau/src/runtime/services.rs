//! The host's functions through which a server's scripts reach the rest of the run.

use std::rc::Rc;

use quotasim_engine::driver::Port;

use super::Functions;
use crate::host::{Host, Shared};
use crate::ids::{Player, Server, Tag};
use crate::service::{Asked, Payload};
use crate::value::{Value, View};
use crate::vm::{Leniency, Reply, Stack};

fn payload(arguments: &Stack<'_>, position: i32) -> Payload {
    arguments.copy(position, Leniency::Refuse).map_err(|problem| (problem, arguments.type_name(position)))
}

fn lenient(arguments: &Stack<'_>, position: i32) -> Value {
    arguments.copy(position, Leniency::AsNull).unwrap_or_default()
}

fn player(arguments: &Stack<'_>, position: i32) -> Option<Player> {
    Player::of_user_id(arguments.number(position)?)
}

fn text(text: &str) -> Reply {
    Reply::Value(View::from(text).into())
}

fn request(host: &mut Host, port: Option<&mut dyn Port>, server: Server, it: &Stack<'_>) -> Reply {
    let Ok(arguments) = it.copy(5, Leniency::AsNull) else {
        return Reply::Failure("Invalid argument: it must be valid UTF-8, and tables cannot be cyclic".to_owned());
    };
    let failed_since = it.number(4).map(|tag| Tag(tag as u64));
    let asked = Asked { server, call: &it.text(1), line: it.text(2), actor: player(it, 3), failed_since, arguments };

    host.request(port, asked, payload(it, 6)).map_or_else(Reply::Failure, |tag| Reply::Value(View::from(tag).into()))
}

fn encode_json(arguments: &Stack<'_>) -> Reply {
    let value = arguments.copy(1, Leniency::AsNull);
    value.map_or_else(
        |_| Reply::Failure("Can't convert to JSON".to_owned()),
        |value| text(&value.view().json(usize::MAX)),
    )
}

fn decode_json(arguments: &Stack<'_>) -> Reply {
    let json = serde_json::from_slice(arguments.bytes(1));
    json.map_or_else(|_| Reply::Failure("Can't parse JSON".to_owned()), |json| Reply::Value(Value::from_json(&json)))
}

pub(super) fn add_functions(to: &mut Functions, shared: &Rc<Shared>, server: Server) {
    to.push(("encodeJson", Box::new(encode_json)));
    to.push(("decodeJson", Box::new(decode_json)));

    let mut ask = |name, work: fn(&mut Host, Option<&mut dyn Port>, Server, &Stack<'_>) -> Reply| {
        let shared = Rc::clone(shared);
        to.push((name, Box::new(move |arguments| shared.with(|host, port| work(host, port, server, arguments)))));
    };
    ask("request", request);
    ask("guid", |host, _, _, _| text(&host.guid()));
    ask("budget", |host, port, server, it| {
        Reply::Value(View::Number(host.budget(port, server, &it.text(1)) as f64).into())
    });
    ask("write", |host, port, _, it| {
        let problem = host.finish_update(port, Tag(it.number(1).unwrap_or(0.0) as u64), payload(it, 2), lenient(it, 3));
        problem.as_deref().map_or(Reply::Nothing, text)
    });
    ask("setRateLimit", |host, port, server, it| {
        let [base, per_player] = [2, 3].map(|position| it.number(position).unwrap_or(f64::NAN));
        host.set_rate_limit(port, server, &it.text(1), base, per_player).err().as_deref().map_or(Reply::Nothing, text)
    });
    ask("purchase", |host, _, server, it| {
        player(it, 1).map(|player| host.purchase(server, player, it.number(2).unwrap_or(0.0))).into()
    });

    let mut tell = |name, work: fn(&mut Host, Option<&mut dyn Port>, Server, &Stack<'_>)| {
        let shared = Rc::clone(shared);
        let function = move |arguments: &Stack<'_>| {
            shared.with(|host, port| work(host, port, server, arguments));
            Reply::Nothing
        };
        to.push((name, Box::new(function)));
    };
    tell("inert", |host, _, _, it| host.findings.list_inert(&it.text(1)));
    tell("warn", |host, _, _, it| host.findings.warn(it.text(1), &it.text(2)));
    tell("fail", |host, _, _, it| host.findings.fail(it.text(1), &it.text(2), it.is_true(3)));
    tell("closed", |host, _, server, _| host.end_soon(server));
    tell("subscribe", |host, port, server, it| host.set_subscription(port, server, it.text(1), it.is_true(2)));
    tell("kick", |host, _, server, it| {
        player(it, 1).into_iter().for_each(|player| host.kick(server, player, it.text(2), &it.text(3)))
    });
    tell("teleport", |host, _, server, it| {
        player(it, 1).into_iter().for_each(|player| host.teleport(server, player, lenient(it, 2)))
    });
    tell("decide", |host, _, server, it| {
        player(it, 1).into_iter().for_each(|player| host.decide_receipt(server, player, &it.text(2), it.is_true(3)));
    });
}
