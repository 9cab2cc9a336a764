name: child-left-running
authors: [Test team]
email: team@example.org
description: Leaves a process behind in a session of its own.
url: https://example.org
