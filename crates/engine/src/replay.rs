//! The driver that replays a log.

use crate::RunError;
use crate::driver::*;
use crate::model::{Replay, Row, Rows, Workload};
use crate::units::{Quantity, Span, Time};

struct LogDriver<'m> {
    rows: Box<dyn Rows + 'm>,
    /// The row that the timer is set for.
    next: Row,
    speed: f64,
    from: Time,
}

impl DriverFactory for Replay {
    fn create(&self, workload: &Workload) -> Result<Box<dyn Driver + '_>, RunError> {
        let rows = self.log.open().map_err(RunError::Log)?;
        Ok(Box::new(LogDriver { rows, next: Row::default(), speed: self.speed, from: workload.from }))
    }

    fn reserved(&self) -> Reserved {
        Reserved { users: self.users, clients: self.clients, devices: self.devices.clone() }
    }

    fn listens(&self) -> bool {
        false
    }
}

impl Driver for LogDriver<'_> {
    fn handle(&mut self, notice: Notice, port: &mut dyn Port) -> Result<(), RunError> {
        if notice != Notice::Start && port.now() >= self.from {
            port.submit(submission(&self.next, port)?)?;
        }
        if self.rows.read(&mut self.next).map_err(RunError::Log)? {
            let logged = Span(self.next.at.0);
            port.set_timer(
                Time::at(if self.speed == 1.0 { logged } else { Span::from_f64(logged.to_f64() / self.speed) }),
                0,
            );
        }
        Ok(())
    }
}

fn submission(row: &Row, port: &dyn Port) -> Result<Submission, RunError> {
    let &Row { line, step, client, device, project, size, .. } = row;
    let not_open =
        |position| RunError::LogServer { at: port.now(), line, needed: position + 1, open: port.open_servers() };
    let server = row.server.map(|position| port.server_at(position).ok_or_else(|| not_open(position))).transpose()?;
    let user = row.user.and_then(|position| port.user_at(position));
    let details =
        (!row.amounts.is_empty()).then(|| Box::new(Details { amounts: row.amounts.clone(), ..Details::default() }));
    let known_result = row.was_refused.map(|was_refused| KnownResult { line, was_refused });
    Ok(Submission {
        tag: line,
        step,
        server,
        client,
        user,
        device,
        project,
        store: None,
        key: row.key.clone(),
        size,
        details,
        known_result,
    })
}
