"""A mock of the calls of pykinect_azure 0.0.4 that the example makes. It sees two people."""

import ctypes
import time
from types import SimpleNamespace

K4A_COLOR_RESOLUTION_OFF = 0
K4A_DEPTH_MODE_NFOV_UNBINNED = 2
default_configuration = SimpleNamespace(color_resolution=1, depth_mode=3)
_state = SimpleNamespace(track_body=False, started=False, captures=0)


def initialize_libraries(module_k4a_path=None, module_k4abt_path=None, track_body=False):
    _state.track_body = track_body


def start_device(device_index=0, config=default_configuration):
    def update():
        time.sleep(1 / 30)
        _state.captures += 1
        return _state.captures

    _state.started = True
    return SimpleNamespace(update=update)


def start_body_tracker():
    assert _state.track_body and _state.started
    return SimpleNamespace(update=Frame)


class Frame:
    def __init__(self, capture):
        self.capture = capture

    def get_device_timestamp_usec(self):
        return 200_000 + 33_333 * self.capture

    def get_num_bodies(self):
        return 2

    def get_body_id(self, index=0):
        return 11 + index

    def get_body_skeleton(self, index=0):
        def joint(number):
            place = (1500 * index + 60 * (number % 7) + self.capture % 5, 40 * number - 600, 2500)
            level = {30: 1, 31: 0}.get(number, 2)
            return SimpleNamespace(
                position=SimpleNamespace(v=(ctypes.c_float * 3)(*place)), confidence_level=level
            )

        return SimpleNamespace(joints=[joint(number) for number in range(32)])
