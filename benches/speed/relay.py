"""`relay.py SOURCE SINK` passes each message on, and does nothing else."""

import sys

import zmq

context = zmq.Context()
source, sink = context.socket(zmq.SUB), context.socket(zmq.PUB)
source.subscribe(b"")
source.connect(sys.argv[1])
sink.bind(sys.argv[2])
while True:
    sink.send_multipart([b"scores/", source.recv()])
