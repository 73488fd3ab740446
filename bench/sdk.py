"""Time the Python SDK: sdk.py DIRECTORY|URL REQUESTS prints the median in nanoseconds."""

import sys

from skillroute import load_skills
from timing import measure_median_nanoseconds, read_requests

with load_skills(sys.argv[1]) as router:
    print(measure_median_nanoseconds(router.route, read_requests(sys.argv[2])))
