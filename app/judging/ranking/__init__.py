"""From runs to summaries to standings, and how uncertain those are."""
