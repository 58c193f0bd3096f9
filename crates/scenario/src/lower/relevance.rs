//! Which of the platform's assumptions could change a model's result.

use quotasim_engine::model::{DeviceTypeId, Hosting, Model, Owners, Trigger, WhenFull};

use super::owners::exist;
use crate::facts::Assumption;
use crate::lower::platform::{Dependency, Platform};

pub(super) fn assumptions(platform: &Platform, model: &Model) -> Vec<Assumption> {
    let (service, people) = (&model.service, &model.people);
    let mut is_called = vec![false; service.calls.len()];
    let mut is_reached = vec![false; service.limits.len()];
    for workload in &model.workloads {
        let concerns = |device_type: DeviceTypeId| match workload.actors() {
            Owners::Devices(None) => exist(people, Owners::Devices(Some(device_type)), &workload.groups),
            other => other == Owners::Rows || other == Owners::Devices(Some(device_type)),
        };
        for step in &workload.steps {
            is_called[step.call.index()] = true;
            for charge in service.charges(step) {
                is_reached[charge.limit.index()] |=
                    service.limits[charge.limit.index()].device_type.is_none_or(concerns);
            }
        }
    }
    let is_used = |dependency: &Dependency| match *dependency {
        Dependency::Limit(limit) => is_reached[limit.index()],
        Dependency::UserCount(limit) => {
            is_reached[limit.index()] && people.users.as_ref().is_some_and(|users| users.shape.len() > 1)
        }
        Dependency::Call(call) => is_called[call.index()],
        Dependency::Queues => (service.limits.iter().zip(&is_reached))
            .any(|(limit, is_reached)| *is_reached && matches!(limit.when_full, WhenFull::Wait(_))),
        Dependency::ServersOnDemand => {
            people.places.iter().any(|place| matches!(place.hosting, Hosting::OnDemand { .. }))
        }
        Dependency::Scripts => model.workloads.iter().any(|workload| matches!(workload.trigger, Trigger::Driver(_))),
        Dependency::Anything => true,
    };
    let judge = |(assumption, dependencies): (&Assumption, &Vec<Dependency>)| Assumption {
        is_relevant: dependencies.iter().any(is_used),
        ..assumption.clone()
    };
    platform.assumptions.iter().zip(&platform.dependencies).map(judge).collect()
}
