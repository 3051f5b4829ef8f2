"""Events, rule sets and the rules themselves. No I/O, no clock."""
