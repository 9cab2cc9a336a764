"""Files that come in and go out, through pages and the API alike."""
