"""Joins two TUN devices, and holds each IP packet for a fixed time. Ends when its input does.

The kernel's netem is often missing, and Node cannot open a TUN device.
Usage: delay-line.py NAME NAME DELAY_MS
"""

import collections
import fcntl
import os
import select
import struct
import sys
import time

TUNSETIFF = 0x400454CA
IFF_TUN_WITHOUT_HEADER = 0x1001


def open_tun(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN_WITHOUT_HEADER))
    return device


near, far = open_tun(sys.argv[1]), open_tun(sys.argv[2])
delay = float(sys.argv[3]) / 1000
held = collections.deque()
print("ready", flush=True)

while True:
    timeout = max(0, held[0][0] - time.monotonic()) if held else None
    readable, _, _ = select.select([near, far, sys.stdin], [], [], timeout)
    if sys.stdin in readable:
        break
    for device in readable:
        held.append((time.monotonic() + delay, far if device == near else near, os.read(device, 65536)))
    while held and held[0][0] <= time.monotonic():
        _, device, packet = held.popleft()
        try:
            os.write(device, packet)
        except OSError:
            pass  # The other device is not up yet.
