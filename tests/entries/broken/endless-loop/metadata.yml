name: endless-loop
authors: [Test team]
email: team@example.org
description: Ignores the alarm and never returns.
url: https://example.org
