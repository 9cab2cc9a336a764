"""What the portal keeps: tables, their migrations, and blobs by content hash."""
