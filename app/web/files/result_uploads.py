"""What the form and the API for importing results share."""

from app.competitions.creation import require_host
from app.formats.results.srbench_2022 import LIMITS
from app.web.requests.bodies import takes_upload

takes_results = takes_upload(LIMITS.packed_mb, precheck=lambda _work, user, _path: require_host(user))
