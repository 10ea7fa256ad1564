"""Stand-ins for an autopilot and a Tello, on loopback UDP. They note what they are told."""

import cmath
import math
import socket
import threading
import time

from pymavlink.dialects.v20 import common as mavlink

HOVER = (0.0, 0.0, 0.0)
# Radians clockwise from north: askew, so that a step in the wrong frame shows.
HEADING = 2.0


def turned(vector, angle):
    """From (forward, right, up) to (north, east, down) by the heading, or back by its negative."""
    level = complex(*vector[:2]) * cmath.exp(1j * angle)
    return level.real, level.imag, -vector[2]


class Mock(threading.Thread):
    """`orders` holds (time, step), and `faults` whatever a pilot must never send.

    Steps and the `position` are metres forward, right and up. It changes its position only if it `flies`.
    As PX4 and a Tello do, it obeys any port but answers only the first that it knew.
    """

    def __init__(self):
        super().__init__(daemon=True)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(0.02)
        self.port = self.socket.getsockname()[1]
        self.peer = None
        self.orders = []
        self.faults = []
        self.land_requests = []
        self.requests_to_lose = 0
        self.answers_to_lose = 0
        self.flies = False
        self.position = (0.0, 0.0, 2.0)
        self.target = None
        self.done = False

    def run(self):
        before = time.monotonic()
        with self.socket:
            while not self.done:
                try:
                    datagram, sender = self.socket.recvfrom(2048)
                    self.peer = self.peer or sender
                    self.receive(datagram)
                except TimeoutError:
                    pass
                except Exception as error:  # A dead thread would pass for a drone that heard nothing.
                    self.faults.append(error)
                now = time.monotonic()
                if self.flies and self.target:
                    self.position = tuple(map(self.approach, self.position, self.target, [now - before] * 3))
                self.tick(now)
                before = now

    def order(self, step):
        # PX4's step is from where it last said that it was.
        assert math.hypot(*step) <= 0.55, "no order goes much further than half a metre"
        self.orders.append((time.monotonic(), tuple(round(metres, 3) + 0.0 for metres in step)))
        self.target = None if step == HOVER else tuple(map(sum, zip(self.position, step, strict=True)))

    def write(self, datagram):
        if self.peer:
            self.socket.sendto(datagram, self.peer)

    def step(self):
        return self.orders[-1][1] if self.orders else HOVER

    def request_arrives(self):
        self.requests_to_lose -= 1
        return self.requests_to_lose < 0

    def answer_arrives(self):
        self.answers_to_lose -= 1
        return self.answers_to_lose < 0


class Autopilot(Mock):
    """ArduPilot or PX4. It calls the pilot at `pilot_port`, or without one is called.

    It sends its position only once asked, and never if it `is_mute`. PX4 is as on a slow link, and sends its
    landed state every ten seconds whatever it is asked.
    """

    def __init__(self, kind, pilot_port):
        super().__init__()
        self.px4 = kind == "px4"
        self.address = f"udpin:127.0.0.1:{pilot_port}" if pilot_port else f"udpout:127.0.0.1:{self.port}"
        self.peer = pilot_port and ("127.0.0.1", pilot_port)
        self.modes = (
            {"manual": 3 << 16, "guided": 6 << 16, "land": 4 << 16 | 6 << 24}
            if self.px4
            else {"manual": 5, "guided": 4, "land": 9}
        )
        self.link = mavlink.MAVLink(self, srcSystem=1, srcComponent=1)
        self.other_vehicle = mavlink.MAVLink(self, srcSystem=2, srcComponent=1)
        self.mode = "manual"
        self.wants_guided = True
        self.armed = self.airborne = True
        self.type = mavlink.MAV_TYPE_QUADROTOR
        self.land_result = mavlink.MAV_RESULT_ACCEPTED
        self.lands_at = math.inf
        self.next_heartbeat = self.next_landed_state = self.next_position = 0.0
        self.requested = set()
        self.is_mute = False
        self.heartbeats = 0

    def take_over(self):
        """The human pilot flicks the mode switch."""
        self.wants_guided, self.mode = False, "manual"

    def approach(self, position, target, seconds):
        return target + (position - target) * math.exp(-0.92 * seconds)

    def report_position(self):
        if mavlink.MAVLINK_MSG_ID_ATTITUDE in self.requested:
            self.link.attitude_send(0, 0, 0, HEADING, 0, 0, 0)
        if mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED in self.requested:
            self.link.local_position_ned_send(0, *turned(self.position, HEADING), 0, 0, 0)
        if mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT in self.requested:
            self.link.global_position_int_send(0, 0, 0, 0, round(1000 * self.position[2]), 0, 0, 0, 0)

    def tick(self, now):
        if now >= self.next_position and not self.is_mute:
            self.next_position = now + 0.1
            self.report_position()
        if now > self.lands_at:
            self.wants_guided, self.mode = False, "land"
        # PX4 enters OFFBOARD only after a second of set-points.
        streaming = self.orders and now - self.orders[0][0] > 1 and now - self.orders[-1][0] < 1
        if self.wants_guided:
            if self.mode != "guided":
                self.next_landed_state = now
            self.mode = "guided" if streaming or not self.px4 else "manual"
        if now < self.next_heartbeat:
            return
        self.next_heartbeat = now + 0.2
        make = mavlink.MAV_AUTOPILOT_PX4 if self.px4 else mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
        flags = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | self.armed * mavlink.MAV_MODE_FLAG_SAFETY_ARMED
        active = self.armed if self.px4 else self.airborne
        state = mavlink.MAV_STATE_ACTIVE if active else mavlink.MAV_STATE_STANDBY
        self.link.heartbeat_send(self.type, make, flags, self.modes[self.mode], state)
        self.other_vehicle.heartbeat_send(2, make, 129, self.modes["guided"], mavlink.MAV_STATE_ACTIVE)
        if self.px4 and now >= self.next_landed_state:
            self.next_landed_state = now + 10
            air, ground = mavlink.MAV_LANDED_STATE_IN_AIR, mavlink.MAV_LANDED_STATE_ON_GROUND
            self.link.extended_sys_state_send(0, air if self.airborne else ground)

    def receive(self, datagram):
        for message in self.link.parse_buffer(datagram):
            assert (message.get_srcSystem(), message.get_srcComponent()) == (1, 191)
            if message.get_type() == "HEARTBEAT":
                assert message.type == mavlink.MAV_TYPE_ONBOARD_CONTROLLER
                self.heartbeats += 1
            elif message.get_type() == "SET_POSITION_TARGET_LOCAL_NED":
                self.order(self.step_of(message))
            elif message.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
                self.requested.add(message.param1)
                self.link.command_ack_send(message.command, mavlink.MAV_RESULT_ACCEPTED)
            else:
                assert (message.get_type(), message.command) == ("COMMAND_LONG", mavlink.MAV_CMD_NAV_LAND)
                self.land(message)

    def step_of(self, message):
        assert (message.target_system, message.yaw_rate, message.vx, message.vy, message.vz) == (
            1,
            0,
            0,
            0,
            0,
        )
        form = message.coordinate_frame, message.type_mask
        if form == (mavlink.MAV_FRAME_BODY_NED, 1479):
            return HOVER
        if not self.px4:
            assert form == (mavlink.MAV_FRAME_BODY_OFFSET_NED, 1528)
            return message.x, message.y, -message.z
        assert form == (mavlink.MAV_FRAME_LOCAL_NED, 1528), "PX4 takes a position in no other frame"
        target = turned((message.x, message.y, message.z), -HEADING)
        return tuple(to - at for to, at in zip(target, self.position, strict=True))

    def land(self, message):
        self.land_requests.append(message.confirmation)
        if not self.request_arrives():
            return
        if self.answer_arrives():
            self.link.command_ack_send(message.command, self.land_result)
        if self.land_result == mavlink.MAV_RESULT_ACCEPTED:
            # The new mode shows late, so that a lost ACK is not covered up by it.
            self.lands_at = min(self.lands_at, time.monotonic() + 2)


class Tello(Mock):
    """It answers a step once it has flown it, and says `ok` to things that it was not asked."""

    def __init__(self):
        super().__init__()
        self.address = f"tello:127.0.0.1:{self.port}"
        self.takes_commands = False
        self.speed = 0.0
        self.arrives = math.inf

    def approach(self, position, target, seconds):
        return position + max(-self.speed * seconds, min(target - position, self.speed * seconds))

    def halt(self, answer):
        self.arrives = math.inf
        self.order(HOVER)
        self.write(answer)

    def tick(self, now):
        if now >= self.arrives:
            self.halt(b"ok")

    def receive(self, datagram):
        word, *numbers = datagram.decode().split()
        if word == "command":
            self.takes_commands = True
            self.write(b"ok")
            return
        assert self.takes_commands, "`command` comes first"
        if word == "battery?":
            self.write(b"87\r\n")
        elif word == "height?":
            self.write(b"%ddm\r\n" % round(10 * self.position[2]))
        elif word == "go":
            forward, left, up, self.speed = (int(number) / 100 for number in numbers)
            metres = math.hypot(forward, left, up)
            assert metres > 0.2
            assert 0.1 <= self.speed <= 1
            assert self.arrives - time.monotonic() < 0.5 or not self.target, "one step at a time"
            self.order((forward, -left, up))
            self.arrives = time.monotonic() + metres / self.speed
            self.write(b"ok")
        elif word == "stop":
            self.halt(b"forced stop")
        else:
            assert word == "land", "`rc` above all is never sent: it stays in force"
            self.land_requests.append(len(self.land_requests))
            self.write(b"ok")
            if self.request_arrives() and self.answer_arrives():
                self.position = (*self.position[:2], 0.0)
