name: segfault
authors: [Test team]
email: team@example.org
description: Reads address zero in fit.
url: https://example.org
