//! A real limiter: nginx's `limit_req` on loopback, against a replay of its own access log.
//!
//! Needs nginx (Debian's `nginx-light`): `cargo test -p quotasim --features nginx --test nginx -- --nocapture`.

use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

type Fallible<T> = Result<T, Box<dyn Error>>;

const REQUESTS: u32 = 6_000;
const CLIENTS: u32 = 40;
const PER_SECOND: u32 = 10;
const BURST: u32 = 4;

/// One nginx process, which ends with the test.
struct Nginx(Child);

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn start(folder: &Path, address: SocketAddr) -> Fallible<Nginx> {
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {{}}
        http {{
            client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
            uwsgi_temp_path tmp; scgi_temp_path tmp;
            log_format calls '$msec,get,$arg_client,$status';
            access_log off;
            limit_req_zone $arg_client zone=clients:1m rate={PER_SECOND}r/s;
            keepalive_requests 1000000;
            server {{
                listen {address};
                location /limited {{ limit_req zone=clients burst={BURST} nodelay; access_log calls.csv calls; empty_gif; }}
                location /done {{ empty_gif; }}
            }}
        }}"
    );
    fs::write(folder.join("nginx.conf"), config)?;
    fs::write(folder.join("calls.csv"), "time,call,client,status\n")?;
    // Debian leaves /usr/sbin off an ordinary user's path.
    let program = if Path::new("/usr/sbin/nginx").exists() { "/usr/sbin/nginx" } else { "nginx" };
    let child = Command::new(program).arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "stderr"]).spawn();
    Ok(Nginx(child.map_err(|error| format!("cannot start nginx: {error}; install nginx-light"))?))
}

fn connect(address: SocketAddr) -> Fallible<BufReader<TcpStream>> {
    for _ in 0..200 {
        if let Ok(stream) = TcpStream::connect(address) {
            stream.set_read_timeout(Some(Duration::from_secs(30)))?;
            return Ok(BufReader::new(stream));
        }
        sleep(Duration::from_millis(50));
    }
    Err("nginx did not start listening".into())
}

/// Whether nginx refused the request.
fn ask(connection: &mut BufReader<TcpStream>, path: &str) -> Fallible<bool> {
    connection.get_mut().write_all(format!("HEAD {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())?;
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if connection.read_line(&mut head)? == 0 {
            return Err("nginx closed the connection".into());
        }
    }
    Ok(head.starts_with("HTTP/1.1 503"))
}

/// Sends random traffic, in which some clients are far over their rate and others under it, and counts the refusals.
fn send_traffic(address: SocketAddr) -> Fallible<u32> {
    let (mut connection, mut rng, mut refused) = (connect(address)?, Xoshiro256PlusPlus::seed_from_u64(1), 0);
    for _ in 0..REQUESTS {
        if rng.random_ratio(1, 4) {
            sleep(Duration::from_micros(rng.random_range(0..8_000)));
        }
        let client = (rng.random::<f64>().powi(2) * f64::from(CLIENTS)) as u32;
        refused += u32::from(ask(&mut connection, &format!("/limited?client=c{client}"))?);
    }
    // nginx logs a request after answering it; one more answer shows that the last one is in the log.
    ask(&mut connection, "/done")?;
    Ok(refused)
}

fn replay(folder: &Path) -> Fallible<Value> {
    // `burst` counts the requests beyond the first, so the bucket holds one more.
    let scenario = format!(
        "duration: 1h\nreplay: calls.csv\ncalls: {{get: {{charges: [nginx.clients]}}}}\n\
         limits: {{nginx: {{clients: {{algorithm: token_bucket, by: [client], base: {PER_SECOND}, period: 1s, cap: {}}}}}}}\n",
        BURST + 1
    );
    let path = folder.join("nginx.yaml");
    fs::write(&path, scenario)?;
    let output =
        Command::new(env!("CARGO_BIN_EXE_quotasim")).arg("run").arg(path).args(["--json", "--no-report"]).output()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

#[test]
fn a_replay_of_the_access_log_predicts_the_refusals_within_one_percent() -> Fallible<()> {
    let folder = tempfile::tempdir()?;
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
    let nginx = start(folder.path(), address)?;
    let refused = f64::from(send_traffic(address)?);
    drop(nginx);

    let result = replay(folder.path())?;
    let predicted = result["dropped"].as_f64().ok_or("no `dropped` in the result")?;
    let agreement = result["replay"]["agreement"].as_f64().ok_or("no `replay.agreement` in the result")?;
    println!(
        "of {REQUESTS} requests nginx refused {refused}, predicted {predicted}; rows predicted rightly: {agreement:.4}"
    );
    assert_eq!(result["requests"].as_f64(), Some(REQUESTS.into()));
    assert!(refused > f64::from(REQUESTS) / 10.0, "too few refusals to judge by");
    assert!((predicted - refused).abs() <= refused / 100.0);
    assert!(agreement > 0.95);
    Ok(())
}
