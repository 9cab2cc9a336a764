"""Whether a worker is fit to take work. One that is not leaves the queue alone, and so uses up no tries."""

import shutil

from app.faults import PortalFault
from app.portal import Portal
from tasks.worker_settings import WorkerSettings


def ailment(portal: Portal, settings: WorkerSettings) -> str:
    """What is wrong, or nothing."""
    free_mb = shutil.disk_usage(settings.data_dir).free >> 20
    if free_mb < settings.min_free_disk_mb:
        return f"Its disk is nearly full: under {settings.min_free_disk_mb} MB are free."
    try:
        portal.blobs.require_reachable()
    except PortalFault as fault:
        return str(fault)
    return ""
