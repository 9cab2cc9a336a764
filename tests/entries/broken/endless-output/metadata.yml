name: endless-output
authors: [Test team]
email: team@example.org
description: Never stops printing.
url: https://example.org
