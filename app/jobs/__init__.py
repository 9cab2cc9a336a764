"""The queue of work. The database is the truth; Celery's messages only wake workers."""
