name: memory-hog
authors: [Test team]
email: team@example.org
description: Takes 6 GB of memory.
url: https://example.org
