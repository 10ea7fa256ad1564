"""Publishes the bodies that an Azure Kinect tracks.

    pip install pykinect_azure pyzmq
    python examples/publish_azure_kinect.py

It needs Microsoft's Sensor SDK and Body Tracking SDK. It has been run only against a mock.
"""

import argparse
import contextlib
from typing import Any

import pykinect_azure as kinect
import zmq

# By the SDK's level: out of range, hidden and so predicted, seen, and one that it reserves.
CONFIDENCE = [0.0, 0.5, 1.0, 1.0]


def person(bodies: Any, index: int) -> dict[str, Any]:
    """The 32 joints in the SDK's own order, axes and millimetres, which `azure-kinect` names."""
    joints = bodies.get_body_skeleton(index).joints
    return {
        "id": bodies.get_body_id(index),
        "joints": [list(joint.position.v) for joint in joints],
        "confidence": [CONFIDENCE[joint.confidence_level] for joint in joints],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Publish an Azure Kinect's bodies for gramline.")
    parser.add_argument("--device", type=int, default=0, help="the sensor's number")
    parser.add_argument("--to", default="tcp://127.0.0.1:5555", help="the endpoint to publish on")
    parser.add_argument("--stream", default="cam0", help="the stream's name")
    args = parser.parse_args()

    kinect.initialize_libraries(track_body=True)
    config = kinect.default_configuration
    config.color_resolution = kinect.K4A_COLOR_RESOLUTION_OFF
    config.depth_mode = kinect.K4A_DEPTH_MODE_NFOV_UNBINNED
    device = kinect.start_device(device_index=args.device, config=config)
    tracker = kinect.start_body_tracker()

    with zmq.Context() as context, context.socket(zmq.PUB) as socket:
        socket.linger = 0
        socket.bind(args.to)
        while True:
            bodies = tracker.update(device.update())
            t = bodies.get_device_timestamp_usec() / 1e6
            people = [person(bodies, index) for index in range(bodies.get_num_bodies())]
            socket.send_string(args.stream, zmq.SNDMORE)
            socket.send_json({"t": t, "layout": "azure-kinect", "people": people})


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
