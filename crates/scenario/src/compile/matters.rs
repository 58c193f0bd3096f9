//! Which of the platform's assumptions a model can be touched by.

use quotasim_engine::model::{DeviceTypeId, Hosting, Model, Owners, WhenFull};

use super::owners::exist;
use crate::facts::Assumption;
use crate::platform::{Platform, Touch};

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
    let is_touched = |touch: &Touch| match *touch {
        Touch::Limit(limit) => is_reached[limit.index()],
        Touch::UserCount(limit) => {
            is_reached[limit.index()] && people.users.as_ref().is_some_and(|users| users.shape.len() > 1)
        }
        Touch::Call(call) => is_called[call.index()],
        Touch::Queues => service
            .limits
            .iter()
            .zip(&is_reached)
            .any(|(limit, is_reached)| *is_reached && matches!(limit.when_full, WhenFull::Wait(_))),
        Touch::ServersOnDemand => people.places.iter().any(|place| matches!(place.hosting, Hosting::OnDemand { .. })),
        Touch::Anything => true,
    };
    let judge = |(assumption, touches): (&Assumption, &Vec<Touch>)| Assumption {
        matters: touches.iter().any(is_touched),
        ..assumption.clone()
    };
    platform.assumptions.iter().zip(&platform.touches).map(judge).collect()
}
