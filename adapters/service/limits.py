"""What the service refuses to take on, and how long it waits."""

MAX_HEAD_BYTES = 64 * 1024
MAX_BODY_BYTES = 8 * 1024 * 1024
MAX_FORM_BYTES = 64 * 1024
MAX_EVENT_BYTES = 512 * 1024  # Room for a match of 1,000 players with the longest ids.
MAX_JSON_VALUES = 950_000  # Keys count too. The longest matchmaking queue has 900,000.
MAX_JSON_KEYS = 1000  # In one object.
MAX_BATCH = 1000
MAX_PAGE = 1000
MAX_PROFILES = 100
MAX_RECENT = 100
MAX_QUEUED_WRITES = 10_000
MAX_QUEUED_JOBS = 256
MAX_WAIT_SECONDS = 60

REQUEST_SECONDS: float = 30  # To be sent, to reach a worker, and to get the write lock.
JOB_SECONDS: float = 900  # For a worker's job, once it has begun.
IDLE_WORKER_SECONDS: float = 60  # For a job to use no processor time, as when the database hangs.
SILENT_CONNECTION_SECONDS: float = 10
STALLED_WRITES_SECONDS: float = 10  # Before the service calls itself unhealthy.
