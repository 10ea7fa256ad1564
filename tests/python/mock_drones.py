"""Stand-ins for an autopilot and a Tello, on loopback UDP. They note what they are told."""

import math
import socket
import threading
import time

from pymavlink.dialects.v20 import common as mavlink

HOVER = (0.0, 0.0, 0.0)


class Mock(threading.Thread):
    """`orders` holds (time, (forward, right, up)), and `faults` whatever a pilot must never send."""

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
        self.done = False

    def run(self):
        with self.socket:
            while not self.done:
                try:
                    datagram, self.peer = self.socket.recvfrom(2048)
                    self.receive(datagram)
                except TimeoutError:
                    pass
                except Exception as error:  # A dead thread would pass for a drone that heard nothing.
                    self.faults.append(error)
                self.tick()

    def tick(self):
        pass

    def write(self, datagram):
        if self.peer:
            self.socket.sendto(datagram, self.peer)

    def velocity(self):
        return self.orders[-1][1] if self.orders else None

    def request_arrives(self):
        self.requests_to_lose -= 1
        return self.requests_to_lose < 0

    def answer_arrives(self):
        self.answers_to_lose -= 1
        return self.answers_to_lose < 0


class Autopilot(Mock):
    """ArduPilot, to which the pilot calls, or PX4, which calls the pilot at `pilot_port`."""

    def __init__(self, kind, pilot_port):
        super().__init__()
        self.px4 = kind == "px4"
        self.address = f"udpin:127.0.0.1:{pilot_port}" if self.px4 else f"udpout:127.0.0.1:{self.port}"
        self.peer = ("127.0.0.1", pilot_port) if self.px4 else None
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
        self.next_heartbeat = 0.0
        self.heartbeats = 0

    def take_over(self):
        """The human pilot flicks the mode switch."""
        self.wants_guided, self.mode = False, "manual"

    def tick(self):
        now = time.monotonic()
        if now > self.lands_at:
            self.wants_guided, self.mode = False, "land"
        # PX4 enters OFFBOARD only after a second of set-points.
        streaming = self.orders and now - self.orders[0][0] > 1 and now - self.orders[-1][0] < 1
        if self.wants_guided:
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
        if self.px4:
            air, ground = mavlink.MAV_LANDED_STATE_IN_AIR, mavlink.MAV_LANDED_STATE_ON_GROUND
            self.link.extended_sys_state_send(0, air if self.airborne else ground)

    def receive(self, datagram):
        for message in self.link.parse_buffer(datagram):
            assert (message.get_srcSystem(), message.get_srcComponent()) == (1, 191)
            if message.get_type() == "HEARTBEAT":
                assert message.type == mavlink.MAV_TYPE_ONBOARD_CONTROLLER
                self.heartbeats += 1
            elif message.get_type() == "SET_POSITION_TARGET_LOCAL_NED":
                assert (message.target_system, message.coordinate_frame, message.type_mask) == (1, 8, 1479)
                assert message.yaw_rate == 0
                velocity = tuple(round(speed, 3) for speed in (message.vx, message.vy, -message.vz))
                self.orders.append((time.monotonic(), velocity))
            else:
                assert (message.get_type(), message.command) == ("COMMAND_LONG", mavlink.MAV_CMD_NAV_LAND)
                self.land(message)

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
    """Its sticks are noted as the nominal speeds that they stand for."""

    def __init__(self):
        super().__init__()
        self.address = f"tello:127.0.0.1:{self.port}"
        self.takes_commands = False

    def receive(self, datagram):
        word, *numbers = datagram.decode().split()
        if word == "command":
            self.takes_commands = True
            self.write(b"ok")
            return
        assert self.takes_commands, "`command` comes first"
        if word == "battery?":
            self.write(b"87\r\n")
        elif word == "rc":
            right, forward, up, yaw = map(int, numbers)
            assert yaw == 0
            self.orders.append((time.monotonic(), (forward / 50, right / 50, up / 50)))
        else:
            assert word == "land"
            self.land_requests.append(len(self.land_requests))
            if self.request_arrives() and self.answer_arrives():
                self.write(b"ok")
