"""When a number is worth a remark. None of these is a pass mark, and the methods section prints them."""

FEW_CONTRIBUTORS = 10
POOLING_GAP = 0.10
"""A group's ESS fraction lies this far below the pooled one."""
STEEP_DROP = 0.10
"""Concentration alone takes this part of the ESS from one time to the next."""
DOMINANT_GAIN = 0.10
"""The ESS would be this much higher without one weight."""
HEAVY_RATIO = 3.0
"""A weight is this many times its cell's mean."""
PERSISTENT_PART = 1 / 3
STABILIZED_TOLERANCE = 0.10
FEWEST_FOR_A_MEAN = 30
IMBALANCE = 0.10
NOTICEABLE = 0.02
"""The least difference, in ESS fraction or as a part of the ESS, that a comparison mentions."""
LOW_FRACTION = 0.10
LOW_PART_OF_MEDIAN = 0.5
