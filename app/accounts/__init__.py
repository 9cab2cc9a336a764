"""Who people are: accounts, sign-in, tokens and notices."""
