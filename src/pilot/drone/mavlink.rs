//! ArduPilot Copter and PX4, over MAVLink.
//!
//! Four messages are ever sent: our heartbeat, a set-point, `MAV_CMD_NAV_LAND`, and a request for
//! telemetry that is overdue. A move is a position set-point, so it ends by itself if no other follows.

use std::net::SocketAddr;

use mavlink::dialects::common::{
    COMMAND_LONG_DATA, HEARTBEAT_DATA, MavAutopilot, MavCmd, MavFrame, MavMessage, MavModeFlag, MavResult,
    MavState, MavType, PositionTargetTypemask, SET_POSITION_TARGET_LOCAL_NED_DATA,
};
use mavlink::{MavHeader, MavlinkReader};

use super::socket::Socket;
use super::telemetry::Telemetry;
use super::{Drone, DroneState, LAND_TRIES, SILENCE, Steering};
use crate::pilot::{Position, Step};

const AUTOPILOT: u8 = 1;
const ONBOARD_COMPUTER: u8 = 191;
/// Use the velocity and the yaw rate; ignore position, acceleration and yaw. A yaw rate of zero keeps the
/// heading, on which left and right depend.
const VELOCITY_AND_YAW_RATE: u16 = 0b0101_1100_0111;
/// The same, with the position in place of the velocity.
const POSITION_AND_YAW_RATE: u16 = 0b0101_1111_1000;
const ARDUPILOT_GUIDED: u32 = 4;
/// PX4 keeps its main mode in the third byte of the custom mode.
const PX4_OFFBOARD: u8 = 6;
/// The least seconds between two requests to land.
const LAND_RETRY: f64 = 0.5;
/// The seconds between requests for telemetry that is overdue.
const REQUEST_EVERY: f64 = 2.0;

pub(super) struct Autopilot {
    socket: Socket,
    system: u8,
    sequence: u8,
    next_heartbeat: f64,
    /// Its last heartbeat, and when that came.
    heartbeat: Option<(f64, HEARTBEAT_DATA)>,
    telemetry: Telemetry,
    next_request: f64,
    /// When a landing was last asked for, and how often, until it is answered.
    landing: Option<(f64, u8)>,
}

impl Autopilot {
    pub(super) fn new(socket: Socket, system: u8) -> Self {
        Self {
            socket,
            system,
            sequence: 0,
            next_heartbeat: 0.0,
            heartbeat: None,
            telemetry: Telemetry::default(),
            next_request: 0.0,
            landing: None,
        }
    }

    fn send(&mut self, message: &MavMessage) {
        let header = MavHeader {
            system_id: self.system.into(),
            component_id: ONBOARD_COMPUTER,
            sequence: self.sequence,
        };
        self.sequence = self.sequence.wrapping_add(1);
        let mut datagram = Vec::new();
        if mavlink::write_v2_msg(&mut datagram, header, message).is_ok() {
            self.socket.send(&datagram);
        }
    }

    fn read(&mut self, now: f64, from: SocketAddr, datagram: &[u8], news: &mut Vec<String>) {
        // Two vehicles may have one system id. We stay with the first for as long as it is heard.
        if self.socket.peer != Some(from) && self.current(now).is_some() {
            return;
        }
        let mut reader = MavlinkReader::new(datagram);
        loop {
            match reader.read_any_message::<MavMessage>() {
                Ok((header, message))
                    if (header.system_id, header.component_id) == (self.system.into(), AUTOPILOT) =>
                {
                    self.socket.peer = Some(from);
                    self.note(now, message, news);
                }
                Err(mavlink::error::MessageReadError::Io(_)) => return,
                // Another component's message, or one of another dialect.
                _ => {}
            }
        }
    }

    fn note(&mut self, now: f64, message: MavMessage, news: &mut Vec<String>) {
        match message {
            MavMessage::HEARTBEAT(heartbeat) => {
                let mode = |beat: &HEARTBEAT_DATA| (beat.base_mode, beat.custom_mode);
                if self.current(now).map(mode) != Some(mode(&heartbeat)) {
                    self.telemetry.note_new_mode(now);
                }
                self.heartbeat = Some((now, heartbeat));
            }
            MavMessage::COMMAND_ACK(ack)
                if ack.command == MavCmd::MAV_CMD_NAV_LAND && self.landing.is_some() =>
            {
                news.push(match ack.result {
                    MavResult::MAV_RESULT_TEMPORARILY_REJECTED => return,
                    MavResult::MAV_RESULT_ACCEPTED | MavResult::MAV_RESULT_IN_PROGRESS => {
                        "the drone is landing".into()
                    }
                    refusal => format!("the drone REFUSED to land ({refusal:?}): land it by hand"),
                });
                self.landing = None;
            }
            other => self.telemetry.note(now, &other),
        }
    }

    /// Its last heartbeat, if that is recent.
    fn current(&self, now: f64) -> Option<&HEARTBEAT_DATA> {
        self.heartbeat.as_ref().filter(|(at, _)| now < at + SILENCE).map(|(_, heartbeat)| heartbeat)
    }

    fn is_px4(&self) -> bool {
        self.heartbeat.as_ref().is_some_and(|(_, beat)| beat.autopilot == MavAutopilot::MAV_AUTOPILOT_PX4)
    }

    /// Whether the human pilot has handed over a flying multicopter.
    fn handed_over(&self, now: f64) -> Result<(), &'static str> {
        use MavType::*;
        let require = |holds: bool, why| if holds { Ok(()) } else { Err(why) };
        let heartbeat = self.current(now).ok_or("no heartbeat comes from the autopilot (see system)")?;
        // On a plane or a rover the same mode number means something else.
        let is_copter = matches!(
            heartbeat.mavtype,
            MAV_TYPE_QUADROTOR
                | MAV_TYPE_HEXAROTOR
                | MAV_TYPE_OCTOROTOR
                | MAV_TYPE_DECAROTOR
                | MAV_TYPE_DODECAROTOR
                | MAV_TYPE_TRICOPTER
                | MAV_TYPE_COAXIAL
                | MAV_TYPE_HELICOPTER
        );
        require(is_copter, "the vehicle is not a copter")?;
        match heartbeat.autopilot {
            MavAutopilot::MAV_AUTOPILOT_ARDUPILOTMEGA => {
                require(heartbeat.custom_mode == ARDUPILOT_GUIDED, "the drone is not in GUIDED mode")?;
            }
            MavAutopilot::MAV_AUTOPILOT_PX4 => {
                let main_mode = heartbeat.custom_mode.to_le_bytes()[2];
                require(main_mode == PX4_OFFBOARD, "the drone is not in OFFBOARD mode")?;
                // On the ground, an upward set-point would be a take-off.
                let airborne = self.telemetry.is_airborne(now);
                require(airborne, "the drone does not report being in the air (EXTENDED_SYS_STATE)")?;
            }
            _ => return Err("the autopilot is neither ArduPilot nor PX4"),
        }
        require(
            heartbeat.base_mode.contains(MavModeFlag::MAV_MODE_FLAG_SAFETY_ARMED),
            "the drone is not armed",
        )?;
        // ArduPilot reports STANDBY until it has left the ground.
        require(
            heartbeat.system_status == MavState::MAV_STATE_ACTIVE,
            "the drone is on the ground or in a failsafe",
        )
    }

    fn request_telemetry(&mut self, now: f64) {
        if now < self.next_request || self.current(now).is_none() {
            return;
        }
        self.next_request = now + REQUEST_EVERY;
        for (id, seconds) in self.telemetry.overdue(now, self.is_px4()) {
            self.send(&MavMessage::COMMAND_LONG(COMMAND_LONG_DATA {
                command: MavCmd::MAV_CMD_SET_MESSAGE_INTERVAL,
                target_system: self.system,
                target_component: AUTOPILOT,
                param1: id as f32,
                param2: seconds * 1e6,
                ..COMMAND_LONG_DATA::DEFAULT
            }));
        }
    }

    /// The frame and the position of a step's end. PX4 refuses the body-offset frame and drops a position
    /// in the body frame, so it gets one in its local frame, if it has said where it is.
    fn target(&self, now: f64, step: Step) -> Option<(MavFrame, Position)> {
        if self.is_px4() {
            return Some((MavFrame::MAV_FRAME_LOCAL_NED, self.telemetry.local_target(now, step.offset())?));
        }
        let [forward, right, up] = step.offset().into();
        #[allow(deprecated, reason = "it is the frame that was measured on ArduCopter")]
        Some((MavFrame::MAV_FRAME_BODY_OFFSET_NED, Position::new(forward, right, -up)))
    }

    fn ask_to_land(&mut self, now: f64, confirmation: u8) {
        self.landing = Some((now, confirmation + 1));
        // "Here, with this heading" is NaN to PX4, and zero to ArduPilot.
        let unset = if self.is_px4() { f32::NAN } else { 0.0 };
        self.send(&MavMessage::COMMAND_LONG(COMMAND_LONG_DATA {
            command: MavCmd::MAV_CMD_NAV_LAND,
            target_system: self.system,
            target_component: AUTOPILOT,
            confirmation,
            param4: unset,
            param5: unset,
            param6: unset,
            param7: unset,
            ..COMMAND_LONG_DATA::DEFAULT
        }));
    }

    /// Asks again only after a new heartbeat has shown that the mode is still ours, so that a repeat does
    /// not take the drone from a human pilot who has stepped in.
    fn follow_up_landing(&mut self, now: f64, news: &mut Vec<String>) {
        let Some((asked, tries)) = self.landing else { return };
        let is_due = self.heartbeat.as_ref().is_some_and(|(heard, _)| *heard >= asked + LAND_RETRY);
        match self.handed_over(now) {
            Err(why) => news.push(format!("no longer asking to land: {why}")),
            Ok(()) if !is_due => return,
            Ok(()) if tries < LAND_TRIES => return self.ask_to_land(now, tries),
            Ok(()) => news.push("the drone has NOT accepted the order to land: land it by hand".into()),
        }
        self.landing = None;
    }
}

impl Drone for Autopilot {
    fn poll(&mut self, now: f64, news: &mut Vec<String>) -> DroneState {
        self.telemetry.odometer.reckon(now);
        for (from, datagram) in self.socket.receive() {
            self.read(now, from, &datagram, news);
        }
        if now >= self.next_heartbeat {
            self.next_heartbeat = now + 1.0;
            self.send(&MavMessage::HEARTBEAT(HEARTBEAT_DATA {
                custom_mode: 0,
                mavtype: MavType::MAV_TYPE_ONBOARD_CONTROLLER,
                autopilot: MavAutopilot::MAV_AUTOPILOT_INVALID,
                base_mode: MavModeFlag::empty(),
                system_status: MavState::MAV_STATE_ACTIVE,
                mavlink_version: 3,
            }));
        }
        self.follow_up_landing(now, news);
        self.request_telemetry(now);
        let is_lost = self.is_px4() && self.telemetry.local_target(now, Position::zeros()).is_none();
        DroneState {
            obeys: self
                .handed_over(now)
                .and(self.landing.map_or(Ok(()), |_| Err("the drone is being asked to land"))),
            can_move: if is_lost {
                Err("the drone does not report where it is (LOCAL_POSITION_NED, ATTITUDE)")
            } else {
                Ok(())
            },
            ..self.telemetry.odometer.state(now)
        }
    }

    fn steer(&mut self, now: f64, steering: Steering) {
        let step = steering.step();
        let target = step.and_then(|step| self.target(now, step));
        self.telemetry.odometer.follow(target.and(step).map_or(Position::zeros(), super::cruise_velocity));
        // PX4 enters and stays in OFFBOARD only while set-points come. To ArduPilot they would override
        // what a ground station orders in GUIDED, so it gets none while nobody has control.
        if steering == Steering::Idle && !self.is_px4() {
            return;
        }
        #[allow(deprecated, reason = "its successor is not taken by both autopilots")]
        let (coordinate_frame, mask, position) = match target {
            Some((frame, position)) => (frame, POSITION_AND_YAW_RATE, position),
            None => (MavFrame::MAV_FRAME_BODY_NED, VELOCITY_AND_YAW_RATE, Position::zeros()),
        };
        self.send(&MavMessage::SET_POSITION_TARGET_LOCAL_NED(SET_POSITION_TARGET_LOCAL_NED_DATA {
            time_boot_ms: (now * 1e3) as u64 as u32,
            target_system: self.system,
            target_component: AUTOPILOT,
            coordinate_frame,
            type_mask: PositionTargetTypemask::from_bits_retain(mask),
            x: position.x,
            y: position.y,
            z: position.z,
            ..SET_POSITION_TARGET_LOCAL_NED_DATA::DEFAULT
        }));
    }

    fn land(&mut self, now: f64) {
        self.ask_to_land(now, 0);
    }
}
