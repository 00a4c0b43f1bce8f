"""encode.py SOURCE TARGET CODEC RATE CHANNELS [OPTION=VALUE...]: saves a recording another way.

Run by the Python of the installed voice engines, which has PyAV. The options are the container's.
"""

import sys

import av

source, target, codec, rate, channels, *options = sys.argv[1:]
with (
    av.open(source) as given,
    av.open(target, "w", options=dict(option.split("=") for option in options)) as saved,
):
    track = saved.add_stream(codec, rate=int(rate), layout=("mono", "stereo")[int(channels) - 1])
    track.bit_rate = 24000 * int(channels)
    for frame in given.decode(audio=0):
        saved.mux(track.encode(frame))
    saved.mux(track.encode(None))
